"""What a search could not see, so that finding nothing can be trusted."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import shard_files
from camtrail_central.fleet import status
from camtrail_central.search.scope import EVER_MS, Scope, watched_span
from camtrail_central.views import iso
from camtrail_wire.clock import utc_ms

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
    kept = {file.stem for file in shard_files(archive.folder)}
    windows_ms, expired = scope.windows_ms.clip(since_ms, until_ms), _expired(archive, kept)
    query = """SELECT start_ms, end_ms, day FROM footage WHERE camera = ?1 AND end_ms >= ?2
        AND id NOT IN (SELECT 'expired ' || id FROM footage WHERE camera = ?1) ORDER BY 1"""
    kinds = archive.catalogue.execute("SELECT camera, max(live) FROM footage GROUP BY camera")
    live, found = dict(map(tuple, kinds)), []
    fleet = status.cameras(archive.catalogue, utc_ms())
    for camera in sorted(scope.cameras or archive.cameras(enrolled=True)):
        rows = archive.catalogue.execute(query, (camera, since_ms))
        watched = [(start_ms, end_ms, day in kept) for start_ms, end_ms, day in rows]
        awaited = camera in fleet and live.get(camera, True)
        holes = _holes(watched, expired, _awaited_ms(*fleet[camera]) if awaited else -EVER_MS)
        own = [
            (max(start_ms, window[0]), min(end_ms, window[1]), reason)
            for start_ms, end_ms, reason in holes
            for window in windows_ms[
                (windows_ms[:, 1] > start_ms) & (windows_ms[:, 0] < end_ms)
            ].tolist()
        ]
        found += _told(camera, sorted(each for each in own if each[1] - each[0] >= LEAST_GAP_MS))
    return found


def _awaited_ms(box: status.Box, camera: status.Camera) -> int:
    """Records may yet arrive of the time before this. A box that is cut off goes on watching."""
    if box.health is None:
        return EVER_MS
    down_ms = camera.since_ms if camera.state == "stream lost" else None
    if box.health.stopping:
        down_ms = box.heard_ms
    return EVER_MS if down_ms is None else down_ms if box.health.backlog else -EVER_MS


def _expired(archive: Archive, kept: set[str]) -> list[tuple[int, int]]:
    """For the whole site. They apply to the footage that began to arrive on such a day."""
    rows = archive.catalogue.execute(
        "SELECT day, start_ms, end_ms FROM shards WHERE start_ms NOTNULL"
    )
    return [(start_ms, end_ms) for day, start_ms, end_ms in rows if day not in kept]


def _holes(
    watched: list[tuple[int, int, bool]], expired: list[tuple[int, int]], awaited_ms: int
) -> Iterator[tuple[int, int, Reason]]:
    reached_ms = -EVER_MS
    for start_ms, end_ms, is_whole in watched:
        if start_ms > reached_ms:
            yield reached_ms, start_ms, "offline"
        reached_ms = max(reached_ms, end_ms)
        yield from (
            (max(a, start_ms), min(b, end_ms), "expired")
            for a, b in expired
            if not is_whole and a < end_ms and b > start_ms
        )
    yield reached_ms, awaited_ms, "backlogged"
    yield max(reached_ms, awaited_ms), EVER_MS, "offline"


def _told(camera: str, spans: list[tuple[int, int, Reason]]) -> list[Gap]:
    """The longest are told one by one, and the rest as one for each reason."""
    longest = set(np.argsort([start - end for start, end, _ in spans])[:MOST_GAPS].tolist())
    groups: dict[object, list[tuple[int, int, Reason]]] = defaultdict(list)
    for at, span in enumerate(spans):
        groups[at if at in longest else span[2]].append(span)
    return [
        Gap(camera, iso(own[0][0]), iso(own[-1][1]), own[0][2], len(own)) for own in groups.values()
    ]
