"""Deleting what is past its time. A crash at any point leaves work that the next turn finds."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from camtrail_central.access import audit
from camtrail_central.archive.days import begin_day
from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import (
    AMONG,
    among,
    delete_tracks,
    latest_day,
    shard_file,
    shard_files,
)
from camtrail_central.cases import holds, store
from camtrail_central.events.alerts import drop_emptied
from camtrail_central.events.store import drop_events
from camtrail_central.index.keeper import Keeper
from camtrail_central.index.rows import MOMENT, RELATION, TRAJECTORY, UNKNOWN, Contents, ShelfName
from camtrail_central.index.segment import Segment
from camtrail_central.people import site_layout
from camtrail_central.privacy import removing
from camtrail_central.privacy.clock import Reading, day_ms, day_of
from camtrail_central.privacy.retention import RETENTION, older_than
from camtrail_central.service import settle
from camtrail_wire.clock import DAY_MS
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError
from camtrail_wire.reels import merged

log = logging.getLogger(__name__)

BATCH = 500
CATCH_UP_S = 10.0
EXPIRED = "expired "
"""Before the id of a recording whose records are gone. Its times stay, for search to tell of."""
_NOTHING = Contents([], np.zeros(0, MOMENT), np.zeros(0, RELATION), {})
_CENTRAL = audit.Actor("system:central", "retention")


class StoppedError(Exception):
    """Central is stopping, and the rest is left for its next start."""


def expire(archive: Archive, keeper: Keeper, now: Reading, stop: threading.Event) -> list[str]:
    """Returns the days that went. Only the holder of the privacy lock may."""
    catalogue, policy = archive.catalogue, RETENTION.get(archive.catalogue)
    expired = older_than(archive, policy.days)
    faded = older_than(archive, policy.embedding_days or policy.days, "looks != 'gone'")
    _go_on(archive, now, {*expired, *faded})
    if not expired and not faded:
        return []
    settle(archive, CATCH_UP_S)
    # The catalogue has finished with a shard once it has begun on a later one.
    reached = catalogue.execute("SELECT coalesce(max(day), '') FROM shards").fetchone()[0]
    gone = [day for day in expired if day < reached]
    for day in gone:
        _drop_day(archive, keeper, day, now.wall_ms - policy.days * DAY_MS, stop)
        audit.record(archive.folder, _CENTRAL, "retention.expire", {"day": day})
        log.info("The records that arrived on %s have expired.", day)
    for day in (day for day in faded if day < reached and day not in gone):
        _drop_looks(archive, keeper, day)
        audit.record(archive.folder, _CENTRAL, "retention.embeddings", {"day": day})
    if not archive.sightings("day > ? LIMIT 1", (max(expired + faded),)):
        site_layout.outdate(catalogue)  # its averages of looks would otherwise stay for good
    return gone


def _go_on(archive: Archive, now: Reading, due: set[str]) -> None:
    """The latest shard has the cursors, and so needs a successor before anything is done to it.

    One that a wrong clock has named after a day to come needs one too, or it would never end.
    """
    over = older_than(archive, 0)
    if over and (last := over[-1]) == latest_day(archive.folder):
        query = "SELECT 1 FROM untidy_shards WHERE day = ?"
        untidy = archive.catalogue.execute(query, (last,)).fetchone()
        if last in due or untidy or last > day_of(now.wall_ms):
            begin_day(archive.folder, day_of(max(now.wall_ms, day_ms(last) + DAY_MS)))


def _drop_day(
    archive: Archive, keeper: Keeper, day: str, before_ms: int, stop: threading.Event
) -> None:
    catalogue = archive.catalogue
    later = [file.stem for file in shard_files(archive.folder) if file.stem > day]
    query = """SELECT 1 FROM shards WHERE day = ?
        AND shards.end_ms >= case_items.start_ms AND shards.start_ms <= case_items.end_ms"""
    holds.copy_evidence(
        archive, store.items(catalogue, f"{holds.HELD} AND EXISTS ({query})", (day,))
    )
    tracks = [
        row[0] for row in catalogue.execute("SELECT track FROM sightings WHERE day = ?", (day,))
    ]
    # These never ended, and were carried from day to day although nothing more of them came.
    query = "SELECT track FROM carried WHERE day <= ?"
    stranded = [row[0] for row in _rows(archive, later, query, day)]
    _in_batches(catalogue, tracks + stranded, removing.forget_tracks, stop)
    _drop_watched(archive, day, later, stop)
    with transaction(catalogue):
        drop_emptied(catalogue)
    query = """SELECT number FROM notices WHERE time_ms < ?
        OR type LIKE 'alert.%' AND data ->> 'id' NOT IN (SELECT id FROM alerts)"""
    notices = [row[0] for row in catalogue.execute(query, (min(before_ms, day_ms(day) + DAY_MS),))]
    _in_batches(catalogue, notices, _drop_notices, stop)
    if stranded:
        for _, shard in removing.each_shard(archive.folder, day):
            with transaction(shard):
                delete_tracks(shard, stranded)
            removing.empty_log(shard)
        removing.unindex(archive, keeper, stranded)
    keeper.rewrite(archive, lambda own, _: _NOTHING if own == day else None)
    _join_expired_spans(archive, day)
    for suffix in ("-wal", "-shm", ""):
        file = shard_file(archive.folder, day)
        file.with_name(file.name + suffix).unlink(missing_ok=True)


def _drop_watched(archive: Archive, day: str, later: list[str], stop: threading.Event) -> None:
    """What was found in the day's footage and names no track, and what was yet to be looked for."""
    catalogue = archive.catalogue
    going_on = set(map(tuple, _rows(archive, later, "SELECT camera, id FROM footage")))
    watched = _rows(archive, [day], "SELECT camera, start_ms, end_ms, id FROM footage")
    for camera, *span_ms, footage in watched:
        query = """SELECT id FROM events
            WHERE camera = ?1 AND start_ms <= ?3 AND end_ms BETWEEN ?2 AND ?3"""
        events = [row[0] for row in catalogue.execute(query, (camera, *span_ms))]
        _in_batches(catalogue, events, _drop_events, stop)
        with transaction(catalogue):
            for table, column in (("unwatched", "until_ms"), ("undecided", "time_ms")):
                query = f"DELETE FROM {table} WHERE camera = ? AND {column} BETWEEN ? AND ?"
                catalogue.execute(query, (camera, *span_ms))
            if (camera, footage) not in going_on:
                query = """UPDATE OR REPLACE footage SET id = ? || id
                    WHERE camera = ? AND id = ? AND NOT live"""
                catalogue.execute(query, (EXPIRED, camera, footage))


def _rows(archive: Archive, days: list[str], query: str, *values: object) -> list[sqlite3.Row]:
    """A damaged shard must not keep itself, or any other, from expiring."""
    rows = []
    for day in days:
        try:
            with archive.shard(day) as shard:
                rows += shard.execute(query, values).fetchall()
        except (CamtrailError, sqlite3.DatabaseError) as error:
            log.warning("Retention cannot read the shard of %s: %s", day, error)
    return rows


def _join_expired_spans(archive: Archive, day: str) -> None:
    """Search tells a gap for each expired day's span, and a live camera's all begin together."""
    with transaction(catalogue := archive.catalogue):
        query = "SELECT day, start_ms, end_ms FROM shards WHERE day <= ? AND start_ms NOTNULL"
        rows = catalogue.execute(query, (day,)).fetchall()
        rows = [r for r in rows if r[0] == day or not shard_file(archive.folder, r[0]).exists()]
        spans_ms = merged((row[1], row[2]) for row in rows)
        for at, (own, *_) in enumerate(reversed(rows)):
            span_ms = spans_ms[at] if at < len(spans_ms) else (None, None)
            query = "UPDATE shards SET start_ms = ?, end_ms = ? WHERE day = ?"
            catalogue.execute(query, (*span_ms, own))


def _drop_events(catalogue: sqlite3.Connection, ids: list[int]) -> None:
    drop_events(catalogue, f"id {AMONG}", among(ids))


def _drop_notices(catalogue: sqlite3.Connection, ids: list[int]) -> None:
    catalogue.execute(f"DELETE FROM notices WHERE number {AMONG}", among(ids))


def _in_batches(
    catalogue: sqlite3.Connection,
    ids: list[int],
    drop: Callable[[sqlite3.Connection, list[int]], None],
    stop: threading.Event,
) -> None:
    """Each in a transaction, with as long a rest after it, so that an alert never waits long."""
    for at in range(0, len(ids), BATCH):
        began_s = time.monotonic()
        with transaction(catalogue):
            drop(catalogue, ids[at : at + BATCH])
        if stop.wait(time.monotonic() - began_s):
            raise StoppedError


def _drop_looks(archive: Archive, keeper: Keeper, day: str) -> None:
    def without_looks(own: str, segment: Segment) -> Contents | None:
        if own != day:
            return None
        contents = segment.contents()
        for column in ("upper", "lower", "bag"):
            contents.moments[column] = UNKNOWN
        kept = (n for n in contents.shelves if ShelfName.parse(n).descriptor == TRAJECTORY)
        return replace(contents, shelves={name: contents.shelves[name] for name in kept})

    mark = "UPDATE arrivals SET looks = ? WHERE day = ?"
    archive.catalogue.execute(mark, ("going", day))
    with archive.shard(day) as shard:
        shard.execute("DELETE FROM looks")
        emptied = removing.empty_log(shard)
    for _, shard in removing.each_shard(archive.folder, day):
        query = "DELETE FROM looks WHERE track IN (SELECT track FROM carried WHERE day <= ?)"
        if shard.execute(query, (day,)).rowcount:
            removing.empty_log(shard)
    keeper.rewrite(archive, without_looks)
    if emptied:
        archive.catalogue.execute(mark, ("gone", day))
