"""What the rules read from the archive: walks, facts, and how far a camera has been watched."""

from collections import OrderedDict
from functools import partial
from typing import Any

from camtrail_central.archive import barred
from camtrail_central.archive.live import Glimpse
from camtrail_central.archive.reader import Archive
from camtrail_central.changes import Changed, changes_in, days_reporting
from camtrail_central.events.things import People
from camtrail_central.motion.walks import Walk
from camtrail_wire.kinds import Kind
from camtrail_wire.records import DoorState

REMEMBERED_WALKS = 5000
RECONNECT_MS = 60_000
UNBROKEN_MS = 10_000

Span = tuple[int, int]


class Scenes:
    """For one thread. Unfinished tracks stand still from one `refresh` to the next."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._finished: OrderedDict[int, Walk] = OrderedDict()
        self._barred: object = None
        self.glimpses: dict[str, Glimpse] = {}
        self._shown_since_ms: dict[str, int] = {}
        self.refresh()

    def refresh(self) -> None:
        self._unfinished: dict[int, Walk] = {}
        if (stamp := barred.stamp(self.archive.catalogue)) != self._barred:
            self._barred = stamp
            self._finished.clear()
        before, self.glimpses = self.glimpses, self.archive.live.glimpses()
        for camera, glimpse in self.glimpses.items():
            if camera not in before or glimpse.time_ms - before[camera].time_ms > UNBROKEN_MS:
                self._shown_since_ms[camera] = glimpse.time_ms

    def track_ids(self, camera: str, since_ms: int, until_ms: int) -> dict[int, bool]:
        """Each with whether its end may be stored. The catalogue lags behind what is live."""
        query = """SELECT track, ended AND day NOTNULL FROM sightings
            WHERE camera = ? AND end_ms >= ? AND start_ms <= ?"""
        shown = self.glimpses[camera].tracks if camera in self.glimpses else ()
        rows = self.archive.catalogue.execute(query, (camera, since_ms, until_ms))
        return dict.fromkeys(shown, False) | dict(map(tuple, rows))

    def walks(self, camera: str, kinds: list[Kind], since_ms: int, until_ms: int) -> list[Walk]:
        ids = self.track_ids(camera, since_ms, until_ms)
        known = {n: self._finished.get(n) or self._unfinished.get(n) for n in ids}
        for track in self.archive.tracks([number for number, walk in known.items() if not walk]):
            known[track.id] = walk = Walk.of(track)
            # An end that has only been shown may be taken back, and is not in the shard yet.
            final = ids[track.id] and track.ended and not self.archive.live.get(track.id)
            (self._finished if final else self._unfinished)[track.id] = walk
        while len(self._finished) > REMEMBERED_WALKS:
            self._finished.popitem(last=False)
        return sorted(
            (
                walk
                for walk in known.values()
                if walk and walk.track.kind in kinds
                if walk.track.end_ms >= since_ms and walk.track.start_ms <= until_ms
            ),
            key=lambda walk: walk.track.order,
        )

    def people(self, camera: str) -> People:
        return partial(self.walks, camera, ["person"])

    def changes(self, camera: str, span_ms: Span) -> list[Changed]:
        found: list[Changed] = []
        for day in days_reporting(self.archive, span_ms):
            with self.archive.shard(day) as shard:
                found += changes_in(shard, camera, span_ms)
        return sorted(found, key=lambda change: change.time_ms)

    def doors(self, camera: str, span_ms: Span) -> list[tuple[int, str, DoorState]]:
        return [row for row in self._facts("door, state FROM states", camera, span_ms) if row[1]]

    def fact_times(self, camera: str, span_ms: Span) -> list[int]:
        tables = (
            self._facts(f"1 FROM {table}", camera, span_ms) for table in ("changes", "states")
        )
        return sorted({row[0] for rows in tables for row in rows})

    def watched_until(self, camera: str, time_ms: int) -> int:
        """The end of the watching that covers that time. A short break does not end it."""
        query = "SELECT start_ms, end_ms FROM footage WHERE camera = ? AND end_ms >= ? ORDER BY 1"
        reached_ms = time_ms
        for start_ms, end_ms in self.archive.catalogue.execute(query, (camera, time_ms)).fetchall():
            if start_ms > reached_ms + RECONNECT_MS:
                return reached_ms
            reached_ms = max(reached_ms, end_ms)
        glimpse = self.glimpses.get(camera)
        # While the camera was out of touch, the thing may have been fetched. The backlog will tell.
        unbroken = glimpse and self._shown_since_ms[camera] <= reached_ms + UNBROKEN_MS
        # A quiet box commits once a minute. Any further ahead, there is a backlog in between.
        if glimpse and unbroken and glimpse.time_ms < reached_ms + 2 * RECONNECT_MS:
            return max(reached_ms, glimpse.time_ms)
        return reached_ms

    def is_recorded(self, camera: str, span_ms: Span) -> bool:
        """Whether that time comes from a recording, of which nobody needs to be alerted."""
        query = """SELECT max(source = 'recording') AND NOT max(live) FROM footage
            WHERE camera = ? AND end_ms >= ? AND start_ms <= ?"""
        return bool(self.archive.catalogue.execute(query, (camera, *span_ms)).fetchone()[0])

    def _facts(self, columns: str, camera: str, span_ms: Span) -> list[Any]:
        query = f"SELECT time_ms, {columns} WHERE camera = ? AND time_ms BETWEEN ? AND ?"
        rows: list[Any] = []
        for day in days_reporting(self.archive, span_ms):
            with self.archive.shard(day) as shard:
                rows += map(tuple, shard.execute(query, (camera, *span_ms)))
        return sorted(rows, key=lambda row: row[0])
