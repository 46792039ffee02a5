"""The manner of a track's motion as a vector, whatever its length."""

import numpy as np

from camtrail_central.motion.walks import STEP_S, Walk, shortest_turns, smooth
from camtrail_models.arrays import Floats
from camtrail_wire.vectors import unit

_SPEEDS = np.log([0.06, 0.15, 0.3, 0.55, 0.8, 1.1, 1.6, 2.5, 4.5, 9.0])  # body heights a second
_TURNS = np.array([-90.0, -40, -15, 0, 15, 40, 90])  # degrees a second
_SURGES = np.array([-1.0, -0.4, 0, 0.4, 1.0])  # change of log speed in a second
_STOOPS = np.array([0.6, 0.75, 0.9, 1.0])  # height, as a share of the usual
_HEADINGS = np.linspace(-np.pi, np.pi, 9)


def trajectories(walks: list[Walk]) -> Floats:
    """A row for each: histograms of speed, turning, acceleration, stooping and heading."""
    if not walks:
        return np.zeros((0, 0))
    lengths = np.array([len(walk) for walk in walks])
    firsts, owner = lengths.cumsum() - lengths, np.arange(len(walks)).repeat(lengths)

    def changes(values: Floats) -> Floats:
        steps = values - np.roll(values, 1)
        steps[firsts] = 0
        return steps

    def smoothed(values: Floats, over_s: float) -> Floats:
        parts = zip(firsts.tolist(), lengths.tolist(), strict=True)
        return np.concatenate([smooth(values[at : at + count], over_s) for at, count in parts])

    def histograms(values: Floats, centres: Floats, weights: Floats | float = 1.0) -> Floats:
        """Each value is shared between the two centres on either side of it."""
        place = np.interp(values, centres, np.arange(len(centres)))
        below = np.minimum(place.astype(int), len(centres) - 2)
        bins, upper = owner * len(centres) + below, place - below
        sums = np.bincount(bins, (1 - upper) * weights, len(walks) * len(centres))
        sums += np.bincount(bins + 1, upper * weights, len(sums))
        return np.asarray(sums.reshape(len(walks), -1) / lengths[:, None])

    across, down = np.concatenate([walk.velocity for walk in walks]).T
    boxes, speed = np.concatenate([walk.boxes for walk in walks]), np.hypot(across, down)
    pace, moving = np.log(speed + 0.05), np.minimum(speed / 0.4, 1)
    heading, height = np.arctan2(down, across), boxes[:, 3] - boxes[:, 1] + 1e-6
    turning = np.degrees(smoothed(shortest_turns(changes(heading)), 0.5)) / STEP_S
    headings = histograms(heading, _HEADINGS, moving)
    headings[:, 0] += headings[:, -1]
    parts = (
        (1.0, histograms(pace, _SPEEDS)),
        (0.8, histograms(turning, _TURNS, moving)),
        (0.7, histograms(changes(pace) / STEP_S, _SURGES)),
        (0.5, histograms(height / smoothed(height, 2.0), _STOOPS)),
        (0.5, headings[:, :-1]),
    )
    roots = [weight * np.sqrt(part) for weight, part in parts]
    return unit(np.hstack([root - root.mean(axis=1, keepdims=True) for root in roots]))
