"""The index of the tracks that are still going. A camera's part is kept until it commits again."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import shard_days
from camtrail_central.index.rows import Contents
from camtrail_central.index.segment import Segment

CROWDED_TRACKS = 300
YOUNG_MS = 10_000
"""On a crowded site a track waits for its box's next commit, unless this much of it is stored."""


class Unfinished:
    def __init__(self) -> None:
        self._held: dict[str, set[tuple[int, int]]] = {}
        self._parts: list[Contents] = []
        self.is_crowded = False

    def segments(
        self,
        archive: Archive,
        day: str,
        revision: int,
        filed: list[Segment],
        extracted: Callable[[list[int]], Contents],
    ) -> list[Segment]:
        """`filed` are the day's, up to that revision."""
        now = self._by_camera(archive, day, revision, filed)
        same = {camera for camera, own in now.items() if own == self._held.get(camera)}
        stale, fresh = (
            [track for camera, own in each.items() if camera not in same for track, _ in own]
            for each in (self._held, now)
        )
        parts = [part.without(np.array(stale, np.int64)) for part in self._parts]
        parts = [
            replace(p, relations=p.relations[~np.isin(p.relations["other"], stale)]) for p in parts
        ]
        parts += [extracted(fresh)] if fresh else []
        self._held, self._parts = now, [Contents.joined(parts)] if now else []
        return list(map(Segment.of, self._parts))

    def _by_camera(
        self, archive: Archive, day: str, revision: int, filed: list[Segment]
    ) -> dict[str, set[tuple[int, int]]]:
        """Each track with its revision, as far as the catalogue has heard."""
        query = """SELECT id, revision, camera, end_ms - start_ms FROM tracks
            WHERE id IN (SELECT id FROM tracks WHERE NOT ended UNION
                SELECT id FROM tracks WHERE revision > ?)"""
        rows = []
        if day in shard_days(archive.folder):
            with archive.shard(day) as shard:
                rows = shard.execute(query, (revision,)).fetchall()
        self.is_crowded = len(rows) > CROWDED_TRACKS
        ids, held = np.array([row[0] for row in rows], np.int64), np.zeros(len(rows), bool)
        for segment in filed:
            held |= segment.wholes(ids)[0]
        by_camera = defaultdict(set)
        for (track, own, camera, stored_ms), is_filed in zip(rows, held, strict=True):
            if not is_filed and (stored_ms >= YOUNG_MS or not self.is_crowded):
                by_camera[camera].add((track, min(own, revision)))
        return by_camera
