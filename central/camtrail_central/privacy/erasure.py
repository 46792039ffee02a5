"""Erasing tracks. One transaction leaves the tombstones, and the rest follows from those."""

import sqlite3
from collections.abc import Collection

from camtrail_central.archive.barred import Barred
from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import (
    AMONG,
    among,
    delete_tracks,
    latest_day,
    read_tracks,
    shard_file,
    shard_files,
)
from camtrail_central.cases import exports, store
from camtrail_central.cases.store import Case
from camtrail_central.events.alerts import drop_emptied
from camtrail_central.fleet.erasures import TrackName, erase_on_boxes
from camtrail_central.index.keeper import Keeper
from camtrail_central.notices import feed
from camtrail_central.people import site_layout
from camtrail_central.people.numbering import NotFoundError
from camtrail_central.privacy import ledger, removing
from camtrail_central.privacy.marks import unmark
from camtrail_central.tracks import Track, track_id
from camtrail_central.video import shelf
from camtrail_models.video.change_pictures import PICTURED_MS, may_show
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError
from camtrail_wire.records import TRACKS_PER_EPOCH

MOST_TRACKS = 10_000
QUICK_BYTES = 100 * 2**20
ABOUT = f"EXISTS (SELECT 1 FROM json_each(tracks) AS own WHERE own.value {AMONG})"
"""The items of cases that are about any of some tracks."""


def holding(archive: Archive, tracks: Collection[int]) -> list[Case]:
    condition = f"held AND id IN (SELECT case_id FROM case_items WHERE {ABOUT})"
    return store.cases(archive, condition, among(tracks))


def refuse_if_held(archive: Archive, tracks: Collection[int]) -> None:
    if held := holding(archive, tracks):
        named = " and ".join(f"case {case.id} ({case.name!r})" for case in held)
        raise CamtrailError(f"That is evidence under a hold, in {named}. Release the hold first.")


def begin(archive: Archive, tracks: Collection[int], who: str) -> int:
    """From here on nobody is shown them, and `finish` does the rest, also after a crash."""
    with transaction(archive.catalogue):
        refuse_if_held(archive, tracks)
        found = {each.track for each in archive.sightings(f"track {AMONG}", among(tracks))}
        if missing := set(tracks) - found:
            raise NotFoundError(f"There is no track {min(missing)}.")
        epochs = {number: name for name, number in _epoch_numbers(archive).items()}
        parts = (divmod(track, TRACKS_PER_EPOCH) for track in found)
        erasure = bury(archive, {(*epochs[epoch], number) for epoch, number in parts}, who)
    archive.live.obey(Barred.read(archive.catalogue))
    assert erasure is not None
    return erasure


def bury(archive: Archive, names: set[TrackName], who: str) -> int | None:
    """In a transaction. It heeds no hold: one that was lifted since a backup is back after it."""
    catalogue = archive.catalogue
    if not (names := names and names - Barred.read(catalogue).names):
        return None
    query = "INSERT INTO erasures VALUES (NULL, ?, ?, NULL)"
    erasure, numbers = catalogue.execute(query, (who, utc_ms())).lastrowid, _epoch_numbers(archive)
    ids = {name: track_id(numbers[name[:2]], name[2]) for name in names if name[:2] in numbers}
    catalogue.executemany(
        """INSERT INTO tombstones SELECT ?, ?, ?, ?, ?5, start_ms, end_ms
        FROM (SELECT 1) LEFT JOIN sightings ON track = ?5""",
        [(*name, erasure, ids.get(name)) for name in sorted(names)],
    )
    erase_on_boxes(catalogue, names)
    _forget(catalogue, list(ids.values()))
    return erasure


def finish(archive: Archive, keeper: Keeper) -> None:
    """Carry out every erasure that is not done. Only the holder of the privacy lock may."""
    catalogue = archive.catalogue
    _forget_stragglers(catalogue)
    pending = [row[0] for row in catalogue.execute("SELECT id FROM erasures WHERE done_ms ISNULL")]
    if not pending:
        return
    ledger.write_ledgers(archive.folder, catalogue)
    query = f"SELECT camera, epoch, number FROM tombstones WHERE erasure {AMONG}"
    numbers, rows = _epoch_numbers(archive), catalogue.execute(query, among(pending)).fetchall()
    ids = [track_id(numbers[row[:2]], row[2]) for row in rows if row[:2] in numbers]
    emptied = _erase_from_shards(archive, ids)
    removing.unindex(archive, keeper, ids)
    unmark(archive, set(ids))
    exports.sweep(archive)
    shelf.clear(archive.folder)  # a film is their journey, with their box drawn in
    site_layout.outdate(catalogue)
    if removing.empty_log(catalogue) and emptied:
        query = f"UPDATE erasures SET done_ms = ? WHERE id {AMONG}"
        catalogue.execute(query, (utc_ms(), *among(pending)))


def rewrite_shards(archive: Archive, most_bytes: float = float("inf")) -> bool:
    """SQLite zeroes a deleted row, but not a copy that moving it between pages once left behind.

    Rewriting the file does. That holds up its writer, so a large one waits until its day is over.
    Returns whether all that was rewritten has reached its file.
    """
    emptied = True
    for (day,) in archive.catalogue.execute("SELECT day FROM untidy_shards").fetchall():
        if (file := shard_file(archive.folder, day)).exists():
            if file.stat().st_size > (
                QUICK_BYTES if day == latest_day(archive.folder) else most_bytes
            ):
                continue
            with archive.shard(day) as shard:
                shard.execute("VACUUM")
                if not removing.empty_log(shard):
                    emptied = False
                    continue
        archive.catalogue.execute("DELETE FROM untidy_shards WHERE day = ?", (day,))
    return emptied


def _epoch_numbers(archive: Archive) -> dict[tuple[str, str], int]:
    for file in shard_files(archive.folder)[-1:]:
        with archive.shard(file.stem) as shard:
            return {(c, e): n for n, c, e in shard.execute("SELECT number, camera, id FROM epochs")}
    return {}


def _forget(catalogue: sqlite3.Connection, tracks: list[int]) -> None:
    catalogue.execute(
        f"""DELETE FROM case_exports WHERE case_id IN (SELECT case_id FROM case_items AS item
        JOIN tombstones AS t USING (camera) WHERE track {AMONG}
        AND t.end_ms >= item.start_ms - ?2 AND t.start_ms <= item.end_ms + ?2)""",
        (*among(tracks), store.MARGIN_MS),
    )
    store.drop_items(catalogue, store.items(catalogue, ABOUT, among(tracks)))
    catalogue.execute(f"DELETE FROM held_tracks WHERE track {AMONG}", among(tracks))
    removing.forget_tracks(catalogue, tracks)
    drop_emptied(catalogue)
    feed.forget(catalogue, tracks)


def _forget_stragglers(catalogue: sqlite3.Connection) -> None:
    """The rules or a follow may have been at work on a track while it was being erased."""
    query = """SELECT track FROM tombstones AS t WHERE erasure IN
            (SELECT id FROM erasures WHERE coalesce(done_ms, ?1) >= ?1)
        AND (EXISTS (SELECT 1 FROM event_tracks WHERE track = t.track)
            OR track IN (SELECT track FROM handoffs))"""
    if tracks := [row[0] for row in catalogue.execute(query, (utc_ms() - 86_400_000,))]:
        with transaction(catalogue):
            _forget(catalogue, tracks)


def _erase_from_shards(archive: Archive, ids: list[int]) -> bool:
    """Pictures go first, since only the paths can say which of them may show the person."""
    tracks = [
        t for _, shard in removing.each_shard(archive.folder) for t in read_tracks(shard, ids)
    ]
    untidy = "INSERT OR IGNORE INTO untidy_shards VALUES (?)"
    for day, shard in removing.each_shard(archive.folder):
        with transaction(shard):
            if sum(_blank_changes(shard, track) for track in tracks):
                archive.catalogue.execute(untidy, (day,))
    emptied = True
    for day, shard in removing.each_shard(archive.folder):
        with transaction(shard):
            if delete_tracks(shard, ids):
                archive.catalogue.execute(untidy, (day,))
        emptied &= removing.empty_log(shard)
    return rewrite_shards(archive, QUICK_BYTES) and emptied


def _blank_changes(shard: sqlite3.Connection, track: Track) -> int:
    rows = shard.execute(
        """SELECT rowid, time_ms, left, top, right, bottom FROM changes
        WHERE camera = ? AND time_ms BETWEEN ? AND ? AND length(webp)""",
        (track.camera, track.start_ms - PICTURED_MS, track.end_ms),
    ).fetchall()
    shown = [(rowid,) for rowid, time_ms, *box in rows if may_show(track.path, time_ms, box)]
    shard.executemany("UPDATE changes SET webp = x'' WHERE rowid = ?", shown)
    return len(shown)
