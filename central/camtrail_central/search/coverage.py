"""What a search could not see, so that finding nothing can be trusted."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, shard_files
from camtrail_central.fleet import status
from camtrail_central.search.scope import Scope, watched_span
from camtrail_central.views import iso
from camtrail_wire.clock import EVER_MS, utc_ms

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
    starts_ms, ends_ms = scope.windows_ms.clip(since_ms, until_ms).T.tolist()
    cameras = sorted(scope.cameras or archive.cameras(enrolled=True))
    watched, recorded = _footage(archive, cameras, since_ms, kept)
    fleet, expired, found = status.cameras(archive.catalogue, utc_ms()), _expired(archive, kept), []
    told = cache(iso)  # cameras often fail together, and all of them share the search's ends
    for camera in cameras:
        awaited = camera in fleet and camera not in recorded
        awaited_ms = _awaited_ms(*fleet[camera]) if awaited else -EVER_MS
        own = [
            (max(start_ms, starts_ms[at]), min(end_ms, ends_ms[at]), reason)
            for start_ms, end_ms, reason in _holes(watched[camera], expired, awaited_ms)
            for at in range(bisect_right(ends_ms, start_ms), bisect_left(starts_ms, end_ms))
        ]
        found += _told(
            camera, sorted(each for each in own if each[1] - each[0] >= LEAST_GAP_MS), told
        )
    return found


def _footage(
    archive: Archive, cameras: list[str], since_ms: int, kept: set[str]
) -> tuple[dict[str, list[tuple[int, int, bool]]], set[str]]:
    """Each camera's spans in order, with whether all is kept; and those with only recordings."""
    query = f"""SELECT camera, start_ms, end_ms, day, live, id LIKE 'expired %'
            AND EXISTS (SELECT 1 FROM footage WHERE camera = own.camera AND id = substr(own.id, 9))
        FROM footage AS own WHERE camera {AMONG} ORDER BY start_ms"""
    watched, live = defaultdict(list), defaultdict[str, bool](bool)
    for camera, start_ms, end_ms, day, is_live, redone in archive.catalogue.execute(
        query, (json.dumps(cameras),)
    ):
        live[camera] |= is_live
        if end_ms >= since_ms and not redone:
            watched[camera].append((start_ms, end_ms, day in kept))
    return watched, {camera for camera in live if not live[camera]}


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


def _told(
    camera: str, spans: list[tuple[int, int, Reason]], told: Callable[[int], str]
) -> list[Gap]:
    """The longest are told one by one, and the rest as one for each reason."""
    if len(spans) <= MOST_GAPS:
        return [Gap(camera, told(start), told(end), reason) for start, end, reason in spans]
    longest = set(sorted(spans, key=lambda span: span[0] - span[1])[:MOST_GAPS])
    groups: dict[object, list[tuple[int, int, Reason]]] = defaultdict(list)
    for at, span in enumerate(spans):
        groups[at if span in longest else span[2]].append(span)
    return [
        Gap(camera, told(own[0][0]), told(own[-1][1]), own[0][2], len(own))
        for own in groups.values()
    ]
