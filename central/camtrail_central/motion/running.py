"""Somebody runs: they keep up a pace, one way, that is well above what is usual in that camera."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from camtrail_central.motion.habits import DEPTHS, Perspective
from camtrail_central.motion.moments import SECOND, Moment
from camtrail_central.motion.walks import DEPTH, STEP_S, Walk, body_of, spans
from camtrail_models.arrays import Floats, Mask
from camtrail_models.boxes import areas
from camtrail_wire.path import Path

# Speeds are in body heights a second.
SLOWEST_RUN = 1.3
OVER_USUAL = 1.9
FASTEST_RUN = 5.0
SURE_SHARES = (0.8, 1.2)  # of the slowest run, from no strength to all
STEPS = SECOND + 1  # a stretch: a box that slides from one person to another takes about a second
STRAIGHT = 0.9  # of the way covered, the share that must be progress
STEADY = 0.5  # the slowest step beside the mean. A box that jumps has one fast step.
CHANGE_OF_SIZE = 1.45
MOUNTED = 0.2  # the share of a rider's box that their mount overlaps


def is_brisk(walk: Walk) -> bool:
    """Whether it could be a run in any camera."""
    return bool(walk.speed.max() >= SURE_SHARES[0] * SLOWEST_RUN)


def may_run(paths: Sequence[Path], aspects: Floats, within_ms: int, strength: float) -> Mask:
    """Whether each person may have run so clearly in their last moments. It takes no walks."""
    lengths = np.array([len(path) for path in paths])
    owner = np.arange(len(paths)).repeat(lengths)
    times_ms = np.concatenate([path.times_ms for path in paths])
    left, top, right, bottom = np.concatenate([path.boxes for path in paths]).T
    left, right = left * aspects[owner], right * aspects[owner]
    body = body_of("person", right - left, bottom - top).clip(0.004)
    across = np.abs(_shared(np.diff(left), np.diff(right)))
    down = np.maximum(np.abs(np.diff(top)), np.abs(np.diff(bottom)))
    speeds = np.hypot(across, DEPTH * down) / np.minimum(body[1:], body[:-1])
    pace = SLOWEST_RUN * np.interp(strength, (0, 1), SURE_SHARES)
    lately = times_ms[1:] >= times_ms[lengths.cumsum() - 1][owner[1:]] - within_ms
    fast = (speeds > 0.9 * pace * np.diff(times_ms) / 1000) & lately & (owner[1:] == owner[:-1])
    fast_ms = np.bincount(owner[1:], fast * np.diff(times_ms), len(paths))
    return np.asarray(fast_ms >= 1000 * STEP_S * STEPS / 2)


def runs(
    walk: Walk, perspective: Perspective | None, usual_speed: float, mounts: Sequence[Walk]
) -> Iterator[Moment]:
    """Each stretch is judged alone, so a run can only lengthen or strengthen as a track grows."""
    slowest = max(SLOWEST_RUN, OVER_USUAL * usual_speed)
    if len(walk) <= STEPS or walk.speed.max() < SURE_SHARES[0] * slowest:
        return
    # The usual speed is in the walk's own measure, so the pace must be high in that one too.
    plain = sliding_window_view(walk.speed, STEPS + 1).mean(axis=1)
    pace = np.minimum(_sustained_pace(walk, perspective), plain)
    strength = np.interp(pace / slowest, SURE_SHARES, (0, 1)) * (pace < FASTEST_RUN)
    if not walk.track.ended:
        strength[-1] = 0  # the tracker has yet to smooth it
    for mount in mounts if strength.any() else ():
        if mount.times_ms[0] < walk.times_ms[-1] and walk.times_ms[0] < mount.times_ms[-1]:
            strength[_rides(walk, mount)] = 0
    for first, last in spans(strength > 0):
        own = strength[first : last + 1]
        # A brisk walk that leads into a run is no part of it. A stretch's pace is that of its
        # middle, and at its start they may still be gathering speed.
        begins, ends = first + np.flatnonzero(own >= min(own.max(), 0.5))[[0, -1]]
        yield Moment("runs", int(begins) + STEPS // 2, int(ends) + STEPS, float(own.max()))


def _sustained_pace(walk: Walk, perspective: Perspective | None) -> Floats:
    """Over the stretch from each sample, or zero where the box does not move as a body does."""
    body, depth = walk.body, np.full(len(walk), DEPTHS[0])
    if perspective:
        # A child, or a box that misses the legs, covers more of its own heights at a walk.
        body = np.maximum(body, np.minimum(0.9 * perspective.heights(walk.places), 2 * body))
        depth = perspective.depths(body)
    depth = 1 + (depth - 1) * walk.upright
    sides = np.diff(walk.boxes, axis=0) / (np.diff(walk.times_ms) / 1000 * body[1:])[:, None]
    across = _shared(sides[:, 0], sides[:, 2])
    # Seen from low down the head keeps its level, and the feet alone show a step away.
    rise = min(perspective.slope, 0.6) if perspective else 0
    down = _shared(sides[:, 3], sides[:, 1] / (1 - rise))
    steps = sliding_window_view(np.array([across, depth[1:] * down]), STEPS, axis=1)
    speeds, progress = np.hypot(*steps), np.hypot(*steps.mean(axis=2))
    heights = sliding_window_view(walk.boxes[:, 3] - walk.boxes[:, 1], STEPS + 1)
    natural = (
        (progress > STRAIGHT * speeds.mean(axis=1))
        & (speeds.min(axis=1) > STEADY * progress)
        & (heights.max(axis=1) < CHANGE_OF_SIZE * heights.min(axis=1))
        & ~sliding_window_view(walk.clipped, STEPS + 1).all(axis=1)
    )
    return np.asarray(progress * natural)


def _shared(one: Floats, other: Floats) -> Floats:
    """The speed of two opposite sides of a box. One that moves alone is only changing its size."""
    slower = np.minimum(np.abs(one), np.abs(other)) * (one * other > 0)
    return np.asarray(np.clip((one + other) / 2, -1.25 * slower, 1.25 * slower))


def _rides(walk: Walk, mount: Walk) -> Mask:
    """For each stretch, whether they overlap a bike or vehicle and keep its pace."""
    theirs, velocity = (
        np.column_stack([np.interp(walk.times_ms, mount.times_ms, each) for each in columns.T])
        for columns in (mount.boxes, mount.velocity * mount.body[:, None])
    )
    sides = np.minimum(walk.boxes[:, 2:], theirs[:, 2:]) - np.maximum(
        walk.boxes[:, :2], theirs[:, :2]
    )
    slip = np.hypot(*(velocity / walk.body[:, None] - walk.velocity).T)
    riding = (
        (np.maximum(sides, 0).prod(axis=1) > MOUNTED * areas(walk.boxes))
        & (slip < walk.speed / 2)
        & (walk.times_ms >= mount.times_ms[0])
        & (walk.times_ms <= mount.times_ms[-1])
    )
    # The detector loses a bike more often than its rider, so one sight of it counts for a while.
    return np.asarray(
        sliding_window_view(np.pad(riding, 5 * SECOND), 10 * SECOND + STEPS + 1).any(axis=1)
    )
