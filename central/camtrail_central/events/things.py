"""Things that are put down, left and taken: who did it, and whether anybody is with them.

A thing is a lasting change in the background, so the detector need not know what it is.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from camtrail_central.changes import Changed
from camtrail_central.events.drawn import ALIVE, travelled
from camtrail_central.events.findings import Finding
from camtrail_central.events.forms import Timers
from camtrail_central.motion.walks import DEPTH, Walk, spans
from camtrail_models.arrays import Floats
from camtrail_models.boxes import areas, intersections

# Distances and sizes are in body heights, and speeds in those a second.
REACH, STOPPED_AT, WELL_AWAY = 0.45, 0.8, 2.5
SMALLEST, TALLEST, LONGEST = 0.05, 0.7, 1.0
FLATTEST = 4.0  # length over breadth: anything thinner is tape, a cable or the edge of a shadow
HIGHEST = 0.7  # a thing rests no further above its handler's feet
FLOOR = 0.1
SLOWED_SPEED, HALTED_SPEED, STOP_S = 0.5, 0.35, 2.0
HEIR_REACH, HEIR_REACH_AT_BORDER = 2.5, 1.0
BEFORE_MS, AFTER_MS, BREAK_MS = 10_000, 2000, 3000
MOVED_MS, MOVED_REACH = 8000, 2.0
LONGEST_MS, PAGE_MS = 12 * 3_600_000, 600_000
SETTLED_MS = 180_000  # by then no track that began earlier is still on its way to central

People = Callable[[int, int], list[Walk]]
"""Those in the camera at any time from the one to the other, in the order that they came."""
Searched = dict[int, int]
"""For each lost track, the time up to which nobody has taken up where it ended."""


def finding(change: Changed, span_ms: tuple[int, int], why: str, people: list[Walk]) -> Finding:
    box, tracks = change.box.round(4).tolist(), [walk.track.id for walk in people]
    score = 1.0 if change.seen == "bag" else 0.8
    subject = f"{change.time_ms} {box[0]} {box[1]}"
    return Finding(
        change.camera, *span_ms, subject, [why], tracks, score, box=box, change_ms=change.time_ms
    )


def handler(change: Changed, others: list[Changed], people: People) -> Walk | None:
    """Who put it there or took it. None unless it is a thing that somebody at hand could carry.

    That rules out light, puddles, doors, parked cars and burnt-in clocks.
    """
    if change.seen not in (None, "bag") or change.box[1] <= 0:
        return None
    best, most = None, 0.0
    for walk in people(change.time_ms - BEFORE_MS, change.time_ms + AFTER_MS):
        then = (
            np.abs(walk.times_ms - change.time_ms + (BEFORE_MS - AFTER_MS) / 2)
            <= (BEFORE_MS + AFTER_MS) / 2
        )
        box = _in_heights(change, walk)
        beside = np.maximum(box[0] - walk.boxes[:, 2], walk.boxes[:, 0] - box[2]) / walk.body
        above = (walk.boxes[:, 3] - box[3]) / walk.body
        # What is dropped in mid-stride lands by the feet. To reach anywhere else, people slow down.
        slow = walk.speed < SLOWED_SPEED
        level = np.where(
            slow, (above > -FLOOR - REACH / DEPTH) & (above < HIGHEST), np.abs(above) < FLOOR
        )
        at_hand = then & level & (beside < np.where(slow, REACH, FLOOR))
        if not at_hand.any() or travelled(walk) < ALIVE:
            continue
        body = walk.body[np.abs(walk.times_ms - change.time_ms) < 2 * BEFORE_MS].max()
        width, height = (box[2:] - box[:2]) / body
        lately = np.exp(-np.abs(walk.times_ms - change.time_ms) / 4000)
        weight = (at_hand * lately / (0.3 + walk.speed)).sum()
        if _is_portable(width, height) and weight > most:
            best, most = walk, weight
    return None if best is None or _was_only_shifted(change, others, best) else best


def abandonment(
    change: Changed, owner: Walk, timers: Timers, people: People, until_ms: int, searched: Searched
) -> tuple[Finding | None, bool]:
    """What has come of the thing by `until_ms`, and whether that has reached the alarm.

    An owner may sit for hours. Given the same `searched` again, it reads only what is new.
    """
    keepers = [owner]
    owners, free_ms = _attendance(change, owner, change.time_ms, people, until_ms, searched)
    found = None
    while free_ms < until_ms:
        alarm_ms = free_ms + round(1000 * timers.alarm_s)
        stop = _first_stop(change, people(free_ms, min(alarm_ms, until_ms)), free_ms)
        end_ms = min(alarm_ms, until_ms, stop[1] if stop else until_ms)
        if end_ms - free_ms >= 1000 * timers.notice_s:
            why = f"left alone for {(end_ms - free_ms) / 1000:.0f} s"
            named = list(dict.fromkeys([*owners[::-1], *keepers]))
            span_ms = found.start_ms if found else free_ms, end_ms
            found = replace(finding(change, span_ms, why, named), level="notice")
            if end_ms == alarm_ms:
                return replace(found, level="alarm"), True
        if stop is None or stop[1] > end_ms:
            break
        keepers.append(stop[0])
        free_ms = max(_attendance(change, *stop, people, until_ms, searched)[1], free_ms + 1)
    return found, False


def heir(walk: Walk, people: People, until_ms: int, from_ms: int = 0) -> Walk | None:
    """The track that takes up where this one was lost. None does before `from_ms`."""
    end_ms = walk.track.end_ms
    for since_ms in range(max(end_ms, from_ms), until_ms + 1, PAGE_MS):
        for other in people(since_ms, min(since_ms + PAGE_MS, until_ms)):
            if (
                other.track.start_ms > end_ms - 1000
                and other.track.end_ms > end_ms
                and _step(walk, other) < (HEIR_REACH_AT_BORDER if other.clipped[0] else HEIR_REACH)
                and not _is_a_passer_by(other, walk, people)
            ):
                return other
    return None


def _is_a_passer_by(other: Walk, lost: Walk, people: People) -> bool:
    """A track that breaks on its way past a seat is not somebody getting up from it."""
    start_ms = other.track.start_ms
    return any(
        lost.track.end_ms < each.track.start_ms < start_ms
        and each.track.end_ms < min(start_ms + 1000, other.track.end_ms)
        and _step(each, other) < _step(lost, other)
        for each in people(start_ms - BREAK_MS, start_ms)
    )


def _step(earlier: Walk, later: Walk) -> float:
    return float(np.hypot(*(later.feet[0] - earlier.feet[-1]) * (1, DEPTH)) / earlier.body[-1])


def _attendance(
    change: Changed, walk: Walk, since_ms: int, people: People, until_ms: int, searched: Searched
) -> tuple[list[Walk], int]:
    """The tracks of somebody who is with the thing, and when they are first well away."""
    chain = [walk]
    while True:
        gone = (walk.times_ms >= since_ms) & (_distance(change, walk) > WELL_AWAY)
        if gone.any():
            return chain, int(walk.times_ms[gone.argmax()])
        end_ms = walk.track.end_ms
        if not walk.track.ended and end_ms > until_ms - 3 * BREAK_MS:
            return chain, until_ms
        # Whoever is lost at rest has sat down, and is there until somebody gets up from that spot.
        seated = walk.speed[-3:].min() < HALTED_SPEED and not walk.clipped[-1]
        if seated:
            following = heir(walk, people, until_ms, searched.get(walk.track.id, 0))
            vain_ms = following.track.start_ms if following else until_ms
            searched[walk.track.id] = min(vain_ms, until_ms - SETTLED_MS)
        else:
            following = heir(walk, people, min(end_ms + BREAK_MS, until_ms))
        if following is None:
            return chain, until_ms if seated else max(end_ms, since_ms)
        chain.append(walk := following)


def _first_stop(change: Changed, walks: list[Walk], since_ms: int) -> tuple[Walk, int] | None:
    stops = [
        (walk, max(int(walk.times_ms[first]), since_ms))
        for walk in walks
        for first, last in spans(
            (_distance(change, walk) < STOPPED_AT) & (walk.speed < HALTED_SPEED)
        )
        if walk.seconds(first, last) >= STOP_S
        and walk.times_ms[last] > since_ms
        and not _is_the_thing(change, walk)
    ]
    return min(stops, key=lambda stop: stop[1], default=None)


def _is_the_thing(change: Changed, walk: Walk) -> bool:
    """The detector may take a suitcase for somebody who never moves."""
    box = _in_heights(change, walk)
    covered = intersections(walk.boxes[:1], box[None])[0, 0] > 0.3 * areas(box)
    return bool(covered and travelled(walk) < ALIVE)


def _is_portable(width: float, height: float) -> bool:
    breadth, length = sorted((width, height))
    return breadth >= SMALLEST and length <= min(LONGEST, FLATTEST * breadth) and height <= TALLEST


def _was_only_shifted(change: Changed, others: list[Changed], walk: Walk) -> bool:
    """A chair that is pushed vanishes and appears at once. So does a bag, but it had come."""
    for other in others:
        apart = np.hypot(*(_in_heights(other, walk) - _in_heights(change, walk))[2:] * (1, DEPTH))
        if (
            other.appeared != change.appeared
            and abs(other.time_ms - change.time_ms) < MOVED_MS
            and apart < MOVED_REACH * walk.body.max()
            and 1 / 3 < areas(other.box) / areas(change.box) < 3
        ):
            gone = other if change.appeared else change
            earlier = (each for each in others if each.time_ms < gone.time_ms - MOVED_MS)
            return not change.appeared or not any(e.appeared and e.is_at(gone) for e in earlier)
    return False


def _in_heights(change: Changed, walk: Walk) -> Floats:
    aspect = walk.track.width / walk.track.height
    return change.box * (aspect, 1, aspect, 1)


def _distance(change: Changed, walk: Walk) -> Floats:
    """From the feet. The thing may be on a seat or a table, so a little height costs nothing."""
    box, feet = _in_heights(change, walk), walk.feet
    across = np.maximum(np.maximum(box[0] - feet[:, 0], feet[:, 0] - box[2]), 0)
    down = np.maximum(np.maximum(box[3] - feet[:, 1], feet[:, 1] - box[3] - 0.3 * walk.body), 0)
    return np.asarray(np.hypot(across, DEPTH * down) / walk.body)
