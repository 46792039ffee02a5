"""What a search could not see, so that finding nothing can be trusted."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import shard_files
from camtrail_central.search.scope import EVER_MS, Scope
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
    """With no time filter, a site of recordings is taken to end with the last of them."""
    catalogue = archive.catalogue
    live = {row[0] for row in catalogue.execute("SELECT DISTINCT camera FROM footage WHERE live")}
    watched: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for camera, *span_ms in catalogue.execute(
        "SELECT camera, start_ms, end_ms FROM footage ORDER BY 2"
    ):
        watched[camera].append((span_ms[0], span_ms[1]))
    enrolled = {row[0] for row in catalogue.execute("SELECT camera FROM enrolments")}
    now_ms, (first_ms, last_ms) = time.time_ns() // 1_000_000, archive.span_ms()
    since_ms = first_ms if scope.since_ms == -EVER_MS else scope.since_ms
    until_ms = max(now_ms, last_ms) if live or scope.until_ms < EVER_MS else last_ms
    windows_ms = scope.windows_ms.clip(since_ms, max(since_ms, until_ms))
    expired = _expired(archive)
    found = []
    for camera in sorted(scope.cameras or enrolled | watched.keys()):
        awaited = camera in live or camera not in watched
        own = [
            (max(start_ms, window[0]), min(end_ms, window[1]), reason)
            for start_ms, end_ms, reason in _holes(watched[camera], expired, awaited)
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
