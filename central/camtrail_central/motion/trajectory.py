"""The manner of a track's motion as a vector, whatever its length."""

import numpy as np

from camtrail_central.motion.walks import STEP_S, Walk, smooth
from camtrail_models.arrays import Floats
from camtrail_wire.vectors import unit

_SPEEDS = np.log([0.06, 0.15, 0.3, 0.55, 0.8, 1.1, 1.6, 2.5, 4.5, 9.0])  # body heights a second
_TURNS = np.array([-90.0, -40, -15, 0, 15, 40, 90])  # degrees a second
_SURGES = np.array([-1.0, -0.4, 0, 0.4, 1.0])  # change of log speed in a second
_STOOPS = np.array([0.6, 0.75, 0.9, 1.0])  # height, as a share of the usual
_HEADINGS = np.linspace(-np.pi, np.pi, 9)


def trajectory(walk: Walk) -> Floats:
    """Histograms of speed, turning, acceleration, stooping and heading."""
    pace = np.log(walk.speed + 0.05)
    moving = np.minimum(walk.speed / 0.4, 1)
    heading = np.arctan2(walk.velocity[:, 1], walk.velocity[:, 0])
    turning = np.degrees(smooth(np.diff(np.unwrap(heading), prepend=heading[0]), 0.5)) / STEP_S
    height = walk.boxes[:, 3] - walk.boxes[:, 1] + 1e-6
    headings = _histogram(heading, _HEADINGS, moving)
    headings[0] += headings[-1]
    parts = (
        (1.0, _histogram(pace, _SPEEDS)),
        (0.8, _histogram(turning, _TURNS, moving)),
        (0.7, _histogram(np.diff(pace, prepend=pace[0]) / STEP_S, _SURGES)),
        (0.5, _histogram(height / smooth(height, 2.0), _STOOPS)),
        (0.5, headings[:-1]),
    )
    return unit(np.concatenate([w * (np.sqrt(part) - np.sqrt(part).mean()) for w, part in parts]))


def _histogram(values: Floats, centres: Floats, weights: Floats | float = 1.0) -> Floats:
    """Each value is shared between the two centres on either side of it."""
    place = np.interp(values, centres, np.arange(len(centres)))
    shares = np.maximum(1 - np.abs(place[:, None] - np.arange(len(centres))), 0)
    histogram: Floats = (shares.T * weights).mean(axis=1)
    return histogram
