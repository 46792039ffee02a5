"""What a search could not see, so that finding nothing can be trusted."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import shard_files
from camtrail_central.search.scope import EVER_MS, Scope, watched_span
from camtrail_central.views import iso

LEAST_GAP_MS = 3000
MOST_GAPS = 20  # for each camera

Reason = Literal["offline", "backlogged", "expired"]


@dataclass(frozen=True)
class Gap:
    camera: str
    start: str
    end: str
    reason: Reason
    """`offline` was not watched. `backlogged` follows a box's last record, and may yet arrive."""
    pieces: int = 1
    """More than 1 where many gaps are given as one, with watched time between them."""


def gaps(archive: Archive, scope: Scope) -> list[Gap]:
    since_ms, until_ms = watched_span(archive, scope.since_ms, scope.until_ms)
    windows_ms, expired = scope.windows_ms.clip(since_ms, until_ms), _expired(archive)
    query = "SELECT start_ms, end_ms FROM footage WHERE camera = ? AND end_ms >= ? ORDER BY 1"
    kinds = archive.catalogue.execute("SELECT camera, max(live) FROM footage GROUP BY camera")
    live, found = dict(map(tuple, kinds)), []
    for camera in sorted(scope.cameras or archive.cameras(enrolled=True)):
        watched = list(map(tuple, archive.catalogue.execute(query, (camera, since_ms))))
        own = [
            (max(start_ms, window[0]), min(end_ms, window[1]), reason)
            for start_ms, end_ms, reason in _holes(watched, expired, live.get(camera, True))
            for window in windows_ms[
                (windows_ms[:, 1] > start_ms) & (windows_ms[:, 0] < end_ms)
            ].tolist()
        ]
        found += _told(camera, sorted(each for each in own if each[1] - each[0] >= LEAST_GAP_MS))
    return found


def _expired(archive: Archive) -> list[tuple[int, int]]:
    kept = {file.stem for file in shard_files(archive.folder)}
    rows = archive.catalogue.execute(
        "SELECT day, start_ms, end_ms FROM shards WHERE start_ms NOTNULL"
    )
    return [(start_ms, end_ms) for day, start_ms, end_ms in rows if day not in kept]


def _holes(
    watched: list[tuple[int, int]], expired: list[tuple[int, int]], awaited: bool
) -> Iterator[tuple[int, int, Reason]]:
    reached_ms = -EVER_MS
    for start_ms, end_ms in watched:
        if start_ms > reached_ms:
            yield reached_ms, start_ms, "offline"
        reached_ms = max(reached_ms, end_ms)
        yield from (
            (max(a, start_ms), min(b, end_ms), "expired")
            for a, b in expired
            if a < end_ms and b > start_ms
        )
    yield reached_ms, EVER_MS, "backlogged" if awaited else "offline"


def _told(camera: str, spans: list[tuple[int, int, Reason]]) -> list[Gap]:
    """The longest are told one by one, and the rest as one for each reason."""
    longest = set(np.argsort([start - end for start, end, _ in spans])[:MOST_GAPS].tolist())
    groups: dict[object, list[tuple[int, int, Reason]]] = defaultdict(list)
    for at, span in enumerate(spans):
        groups[at if at in longest else span[2]].append(span)
    return [
        Gap(camera, iso(own[0][0]), iso(own[-1][1]), own[0][2], len(own)) for own in groups.values()
    ]
