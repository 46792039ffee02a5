"""Bringing the catalogue up to date with the shards and with what is live."""

import sqlite3
from bisect import bisect
from collections.abc import Collection
from typing import NamedTuple

from camtrail_central.archive import barred
from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among, shard_days
from camtrail_wire.database import transaction

# A track's identity is reconsidered as it grows, until it is this old.
YOUNG_MS = 120_000
AGES_MS = (2000, 8000, 30_000, 90_000)
"""On a crowded site that happens only as it passes these ages, and when it ends."""
CROWDED_LAG_MS = 2500  # of a provisional end behind what has been shown


class _Row(NamedTuple):
    track: int
    day: str | None
    camera: str
    kind: str
    start_ms: int
    end_ms: int
    ended: bool
    continues: int | None


def is_behind(archive: Archive, revision: int) -> bool:
    query = "SELECT coalesce(max(revision), 0) FROM shards"
    reached: int = archive.catalogue.execute(query).fetchone()[0]
    return reached < revision


def latest_revision(archive: Archive) -> int:
    for day in shard_days(archive.folder)[-1:]:
        with archive.shard(day) as shard:
            return int(shard.execute("SELECT value FROM revision").fetchone()[0])
    return 0


def heed_bars(archive: Archive) -> None:
    """Have what is live obey the erasures and options that any process has entered."""
    if barred.stamp(archive.catalogue) != archive.live.barred.stamp:
        archive.live.obey(barred.Barred.read(archive.catalogue))


def catch_up(archive: Archive) -> None:
    """Note every changed track, and queue people's tracks for matching.

    The catalogue records the revision that it has reached in the same transaction, so a crash
    between a shard's commit and this one costs nothing.
    """
    catalogue, live = archive.catalogue, archive.live
    heed_bars(archive)
    query = "SELECT day, revision FROM shards ORDER BY day DESC LIMIT 1"
    latest, reached = catalogue.execute(query).fetchone() or ("", -1)
    for day in shard_days(archive.folder):
        if day >= latest:
            with archive.shard(day) as shard:
                shard.execute("BEGIN")  # one snapshot for every read
                _copy_changes(archive, shard, day, reached if day == latest else -1)
    shown = live.take_changed()
    provisional = catalogue.execute("SELECT track FROM sightings WHERE day IS NULL")
    lapsed = [track for (track,) in provisional if live.shown(track) is None]
    if shown or lapsed:
        rows = [
            _Row(
                s.id, None, s.epoch.camera, s.piece.kind, s.start_ms, s.end_ms, s.piece.ended, None
            )
            for s in shown
        ]
        with transaction(catalogue):
            for track in lapsed:
                _forget(catalogue, track)
            _note(archive, rows, {each.id for each in shown if each.newly_described})


def _forget(catalogue: sqlite3.Connection, track: int) -> None:
    """Drop a track that was shown and never committed. Its person may have been named after it."""
    catalogue.execute(
        """INSERT OR IGNORE INTO unmatched SELECT track FROM sightings
        WHERE person = (SELECT person FROM sightings WHERE track = ?)""",
        (track,),
    )
    for table in ("sightings", "unmatched"):
        catalogue.execute(f"DELETE FROM {table} WHERE track = ?", (track,))


def _copy_changes(archive: Archive, shard: sqlite3.Connection, day: str, reached: int) -> None:
    catalogue = archive.catalogue
    revision = shard.execute("SELECT value FROM revision").fetchone()[0]
    if revision == reached:
        return
    with transaction(catalogue):
        query = """SELECT id, ?, camera, kind, start_ms, end_ms, ended, continues
            FROM tracks WHERE revision > ?"""
        changed = shard.execute(query, (day, reached))
        while rows := changed.fetchmany(10_000):
            _note(archive, [_Row(*row) for row in rows])
        _queue_for_rules(catalogue, shard, reached)
        query = """SELECT camera, id, start_ms, end_ms, last_frame, source, ? FROM footage
            WHERE revision > ?"""
        catalogue.executemany(
            """INSERT INTO footage VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
            end_ms = max(end_ms, excluded.end_ms),
            last_frame = max(last_frame, excluded.last_frame)""",
            map(tuple, shard.execute(query, (day, reached))),
        )
        span_ms = shard.execute("SELECT min(start_ms), max(end_ms) FROM footage").fetchone()
        catalogue.execute(
            """INSERT INTO shards (day, revision, start_ms, end_ms) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT DO UPDATE SET revision = ?2, start_ms = ?3, end_ms = ?4""",
            (day, revision, *span_ms),
        )


def _queue_for_rules(
    catalogue: sqlite3.Connection, shard: sqlite3.Connection, reached: int
) -> None:
    """Call it before the footage is copied, since what is new is what lies beyond that."""
    for insert, select in (
        (
            """INSERT INTO unwatched (camera, since_ms, until_ms) VALUES (?1,
            coalesce((SELECT end_ms FROM footage WHERE camera = ?1 AND id = ?2), ?3), ?4)""",
            "SELECT camera, id, start_ms, end_ms FROM footage WHERE revision > ?",
        ),
        (
            "INSERT OR IGNORE INTO undecided (camera, time_ms) VALUES (?, ?)",
            """SELECT camera, time_ms FROM changes WHERE revision > ?1
            UNION SELECT camera, time_ms FROM states WHERE revision > ?1""",
        ),
        (
            "INSERT OR IGNORE INTO views (camera, time_ms, state) VALUES (?, ?, ?)",
            "SELECT camera, time_ms, state FROM states WHERE revision > ? AND door IS NULL",
        ),
    ):
        catalogue.executemany(insert, map(tuple, shard.execute(select, (reached,))))


def _note(archive: Archive, rows: list[_Row], described: Collection[int] = ()) -> None:
    catalogue, crowded = archive.catalogue, archive.live.is_crowded
    tracks = among([row.track for row in rows])
    query = f"SELECT track FROM tombstones WHERE track {AMONG}"
    erased = {row[0] for row in catalogue.execute(query, tracks)}  # just after they were read
    query = f"SELECT {', '.join(_Row._fields)} FROM sightings WHERE track {AMONG}"
    known = {row[0]: _Row(*row) for row in catalogue.execute(query, tracks)}
    changed, queued, committed = [], [], 0
    for told in rows:
        old = known.get(told.track)
        if told.track in erased or not (new := _updated(old, told)):
            continue
        telling = not crowded or not old or new.track in described or _tells_more(old, new)
        if telling or new.day or (old and new.end_ms - old.end_ms > CROWDED_LAG_MS):
            changed.append(new)
        if new.kind == "person":
            committed += bool(new.day and not (old and old.day))
            if telling and (not old or new.ended or new.end_ms - new.start_ms < YOUNG_MS):
                queued.append((new.track,))
    catalogue.executemany(
        """INSERT INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?, NULL, ?) ON CONFLICT DO UPDATE SET
            day = coalesce(excluded.day, day), end_ms = excluded.end_ms, ended = excluded.ended""",
        changed,
    )
    # Apart, since naming a column rewrites its indexes whether it has changed or not.
    moved = (r for r in changed if r.track in known and r.start_ms != known[r.track].start_ms)
    query = "UPDATE sightings SET start_ms = ? WHERE track = ?"
    catalogue.executemany(query, ((row.start_ms, row.track) for row in moved))
    catalogue.executemany("INSERT OR IGNORE INTO unmatched VALUES (?)", queued)
    if committed:
        catalogue.execute("UPDATE layout SET news = news + ?", (committed,))


def _updated(old: _Row | None, new: _Row) -> _Row | None:
    """None where the catalogue knows better."""
    if old and new.day is None:
        return None if old.day and old.ended else new._replace(start_ms=old.start_ms)
    if old and not new.ended:  # the provisional end is ahead of the committed one
        ended = old.ended and new.end_ms <= old.end_ms
        return new._replace(end_ms=max(new.end_ms, old.end_ms), ended=ended)
    return new


def _tells_more(old: _Row, new: _Row) -> bool:
    if old.ended or new.ended:
        return old.ended != new.ended or abs(new.end_ms - old.end_ms) > CROWDED_LAG_MS
    return bisect(AGES_MS, new.end_ms - new.start_ms) != bisect(AGES_MS, old.end_ms - old.start_ms)
