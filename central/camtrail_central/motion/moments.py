"""Cutting a track into moments: the stretches in which it does one thing."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from typing import Literal, get_args

import numpy as np

from camtrail_central.motion.walks import DEPTH, STEP_S, Walk, ramp, shortest_turns, spans

Action = Literal[
    "present",
    "enters",
    "exits",
    "appears",
    "vanishes",
    "stands",
    "moves",
    "runs",
    "stops",
    "starts",
    "turns_left",
    "turns_right",
    "turns_back",
    "bends",
    "lingers",
]
ACTIONS: tuple[Action, ...] = get_args(Action)

# Speeds are in body heights a second.
STILL, MOVING = 0.14, 0.3
LEAST_STRENGTH = 0.1
TURN_DEGREES, TURN_BACK_DEGREES = (8, 75), (95, 175)
WOBBLE_DEGREES = 12.0
LONGEST_TURN_S = (40, 15)
BEND_SHARES = (0.95, 0.65)
LINGER_BODIES, LINGER_S = 3.0, 10.0
SECOND = round(1 / STEP_S)
_ABOUT = np.arange(-3, 4) * (SECOND - 1)


@dataclass(frozen=True, slots=True)
class Moment:
    action: Action
    first: int
    last: int
    """Samples of the walk."""
    strength: float
    """How clearly it is that action, up to 1."""


def moments(walk: Walk) -> list[Moment]:
    """The first is the whole track. Runs take the camera's habits to tell, so are not here."""
    finders = _ends, _pace, _braking, _turns, _bends, _lingering
    found = [moment for find in finders for moment in find(walk)]
    whole = Moment("present", 0, len(walk) - 1, 1)
    return [whole, *(moment for moment in found if moment.strength >= LEAST_STRENGTH)]


def _ends(walk: Walk) -> Iterator[Moment]:
    """At the border a track enters or exits. Anywhere else it appears or vanishes."""
    last = len(walk) - 1
    yield Moment("enters" if walk.clipped[0] else "appears", 0, min(SECOND, last), 1)
    if walk.track.ended:
        yield Moment("exits" if walk.clipped[-1] else "vanishes", max(last - SECOND, 0), last, 1)


def _pace(walk: Walk) -> Iterator[Moment]:
    speed, end = walk.speed, len(walk) - 1
    moving = np.zeros(len(walk), bool)
    for first, last in spans(speed > STILL):
        if speed[first : last + 1].max() > MOVING:
            moving[first : last + 1] = True
            travelled = speed[first : last + 1].sum() * STEP_S
            yield Moment("moves", first, last, ramp(travelled, 0.2, 1))
    for first, last in spans(~moving):
        rest = ramp(walk.seconds(first, last), -0.5, 0.75)
        calm = ramp(median(speed[first : last + 1].tolist()), 3 * STILL, STILL / 2)
        yield Moment("stands", first, last, ramp(walk.seconds(first, last), 0, 1.5) * calm)
        if first > 0:
            before = max(first - 3 * SECOND, 0)
            pace = ramp(speed[before:first].max(), STILL, 0.6)
            yield Moment("stops", max(first - SECOND, 0), min(first + SECOND, last), rest * pace)
        if last < end:
            pace = ramp(speed[last : last + 3 * SECOND + 1].max(), STILL, 0.6)
            yield Moment("starts", max(last - SECOND, first), min(last + SECOND, end), rest * pace)


def _braking(walk: Walk) -> Iterator[Moment]:
    """A vehicle that slows right down has stopped, though it may creep on or be lost from view."""
    if walk.track.kind not in ("vehicle", "bike"):
        return
    speed, end = walk.speed, len(walk) - 1
    slowest = (speed < np.append(np.inf, speed[:-1])) & (speed <= np.append(speed[1:], np.inf))
    for at in np.flatnonzero(slowest & (speed > STILL)).tolist():
        first, last = max(at - 4 * SECOND, 0), min(at + 4 * SECOND, end)
        slow = ramp(speed[at], 2.5, 0) * (0.5 if walk.clipped[at] else 0.9)
        for action, fastest, span in (
            ("stops", speed[first : at + 1].max(), (max(at - 2 * SECOND, 0), at)),
            ("starts", speed[at : last + 1].max(), (at, min(at + 2 * SECOND, end))),
        ):
            strength = slow * ramp(speed[at] / fastest, 0.9, 0.1)
            yield Moment(ACTIONS[ACTIONS.index(action)], *span, strength)


def _turns(walk: Walk) -> Iterator[Moment]:
    """A person can turn on the spot. A vehicle that changes direction at rest is reversing."""
    speed = walk.speed
    if walk.track.kind == "person":
        stretches = [np.flatnonzero(speed > MOVING)]
    else:
        stretches = [np.arange(first, last + 1) for first, last in spans(speed > STILL)]
    for rows in (rows for rows in stretches if len(rows) > SECOND):
        heading = np.arctan2(walk.velocity[:, 1], walk.velocity[:, 0])[rows]
        heading[1:] = shortest_turns(heading[1:] - heading[:-1])
        heading = np.degrees(heading.cumsum())
        speeds = speed[rows].tolist()
        for first, last in _swings(heading.tolist()):
            degrees = abs(heading.item(last) - heading.item(first))
            travelled = sum(speeds[first : last + 1]) * STEP_S
            if ramp(travelled, 0.5, 3) * ramp(degrees, *TURN_DEGREES) < LEAST_STRENGTH:
                continue
            turned = heading[first : last + 1] - heading[first]
            progress = np.maximum.accumulate(turned / turned[-1])
            begins, ends = rows[first + progress.searchsorted((0.1, 0.9)) - (1, 0)].tolist()
            # Shuffling about is no turn, and nor is a long bend in the road.
            real = ramp(travelled, 0.5, 3) * ramp(walk.seconds(begins, ends), *LONGEST_TURN_S)
            back = ramp(degrees, *TURN_BACK_DEGREES)
            turn = real * ramp(degrees, *TURN_DEGREES) * (1 - 0.3 * back)
            yield Moment("turns_right" if turned[-1] > 0 else "turns_left", begins, ends, turn)
            yield Moment("turns_back", begins, ends, real * back)


def _swings(heading: list[float]) -> Iterator[tuple[int, int]]:
    """The stretches over which the heading goes one way, wobbles aside."""
    low = high = 0
    for at, now in enumerate(heading):
        if abs(heading[high] - heading[low]) > WOBBLE_DEGREES:
            first, last = sorted((low, high))
            if (heading[last] - now) * (1 if last == high else -1) > WOBBLE_DEGREES:
                yield first, last
                low = high = last
        low, high = at if now < heading[low] else low, at if now > heading[high] else high
    if heading[high] - heading[low] > WOBBLE_DEGREES:
        yield min(low, high), max(low, high)


def _bends(walk: Walk) -> Iterator[Moment]:
    """The head comes down while the feet stay. Somebody who is hidden loses their feet instead."""
    if walk.track.kind != "person":
        return
    top, bottom = walk.boxes[:, 1], walk.boxes[:, 3]
    height, rows = bottom - top, np.arange(len(walk))
    tallest = height.take(rows[:, None] + _ABOUT, mode="clip").argmax(axis=1)
    upright = rows.take(rows + _ABOUT[tallest], mode="clip")
    dropped = top - top[upright] - np.abs(bottom - bottom[upright])
    share = 1 - dropped / np.maximum(height[upright], 1e-6)
    for first, last in spans((share < BEND_SHARES[0]) & (walk.boxes[:, 3] < 0.99)):
        yield Moment("bends", first, last, ramp(share[first : last + 1].min(), *BEND_SHARES))


def _lingering(walk: Walk) -> Iterator[Moment]:
    if walk.seconds(0, -1) < LINGER_S:
        return
    ground, first = (walk.feet @ (1, DEPTH * 1j)).tolist(), 0
    while walk.seconds(first, -1) >= LINGER_S:
        last, here, reach = first, ground[first], LINGER_BODIES * walk.body.item(first)
        while last < len(ground) - 1 and abs(ground[last + 1] - here) <= reach:
            last += 1
        stayed = walk.seconds(first, last) >= LINGER_S
        if stayed:
            yield Moment("lingers", first, last, 1)
        first = min(last + 1 if stayed else first + 2 * SECOND, len(walk) - 1)
