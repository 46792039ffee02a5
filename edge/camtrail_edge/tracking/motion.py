"""A Kalman filter for one box, stepped in seconds.

Every noise is in units of the box's own size, so near and far objects, and large and small
frames, behave alike.
"""

import math
from collections.abc import Sequence

import numpy as np

from camtrail_models.arrays import Floats

# For centre x, centre y, width and height:
_MEASUREMENT = (0.05, 0.05, 0.07, 0.08)
_DRIFT = (0.04, 0.04, 0.06, 0.06)  # in a second
_ACCELERATION = (0.6, 0.33, 0.0, 0.05)  # change of speed in a second
_STEERED = 0.3
_FIRST_SPEED = (1.1, 0.6, 0.0, 0.1)

PASSING_PACE, AHEAD_S = 0.3, 0.25

_Axis = tuple[float, float, float, float, float]
"""A value, its speed, the variance of each, and their covariance."""


def _centred(box: Floats) -> tuple[float, ...]:
    left, top, right, bottom = box.tolist()
    return (left + right) / 2, (top + bottom) / 2, right - left, bottom - top


class BoxFilter:
    """Four independent filters. They are plain floats, since numpy takes longer to call."""

    def __init__(self, box: Floats) -> None:
        values = _centred(box)
        size = max(*values[2:], 1.0)
        self._set(
            [
                (value, 0.0, (noise * size) ** 2, (speed * size) ** 2, 0.0)
                for value, noise, speed in zip(values, _MEASUREMENT, _FIRST_SPEED, strict=True)
            ]
        )

    def _set(self, axes: list[_Axis]) -> None:
        self._axes = axes
        self.size = max(axes[2][0], axes[3][0], 1.0)

    @property
    def pace(self) -> float:
        """In its own size a second."""
        return math.hypot(self._axes[0][1], self._axes[1][1]) / self.size

    @property
    def box(self) -> Floats:
        x, y, width, height = (axis[0] for axis in self._axes)
        across, down = max(width, 1) / 2, max(height, 1) / 2
        return np.array([x - across, y - down, x + across, y + down])

    def predict(self, step_s: float) -> None:
        axes, size = [], self.size
        for axis, acceleration, drift in zip(self._axes, _ACCELERATION, _DRIFT, strict=True):
            value, speed, variance, speed_variance, covariance = axis
            push = (acceleration * size) ** 2 * step_s
            variance += step_s * (2 * covariance + step_s * (speed_variance + push / 3))
            variance += (drift * size) ** 2 * step_s
            covariance += step_s * (speed_variance + push / 2)
            axes.append(
                (value + speed * step_s, speed, variance, speed_variance + push, covariance)
            )
        self._set(axes)

    def steer(self, velocity: Sequence[float]) -> None:
        """Take a measurement of the centre's speed, which may have changed all at once."""
        steered = [
            (value, speed, variance, (_STEERED * self.size) ** 2, 0.0)
            for (value, _, variance, _, _), speed in zip(self._axes[:2], velocity, strict=True)
        ]
        self._set(steered + self._axes[2:])

    def halt(self) -> None:
        self._set([(axis[0], 0.0, *axis[2:]) for axis in self._axes])

    def is_passing(self, other: "BoxFilter") -> bool:
        """Whether the boxes touch within a moment, at unlike speeds."""
        (x, y, width, height), theirs = self._axes, other._axes
        across, down = theirs[0][1] - x[1], theirs[1][1] - y[1]
        return (
            math.hypot(across, down) > PASSING_PACE * min(self.size, other.size)
            and abs(theirs[0][0] - x[0] + across * AHEAD_S)
            < (width[0] + theirs[2][0]) / 2 + abs(across) * AHEAD_S
            and abs(theirs[1][0] - y[0] + down * AHEAD_S) < (height[0] + theirs[3][0]) / 4
        )

    def disagreement(self, other: "BoxFilter") -> float:
        """The surprise at the box and speed of a filter that ran backward to this moment."""
        size, errors, spread = (self.size + other.size) / 2, [], 0.0
        for at, (ours, theirs) in enumerate(zip(self._axes, other._axes, strict=True)):
            noise = (_MEASUREMENT[at] * size) ** 2
            variance, covariance = ours[2] + theirs[2] + noise, ours[4] - theirs[4]
            error = theirs[0] - ours[0]
            errors.append(error**2 / variance)
            spread += math.log(variance / noise) / 2
            if at < 2:
                slip = -theirs[1] - ours[1] - covariance / variance * error
                errors.append(slip**2 / (ours[3] + theirs[3] - covariance**2 / variance))
        return float(_student(np.array(errors))) + spread

    def correct(self, box: Floats, weight: float) -> None:
        """`weight` is how far the box can be trusted, up to 1."""
        axes, looseness = [], self.size**2 / max(float(weight), 0.2)
        for axis, seen, noise in zip(self._axes, _centred(box), _MEASUREMENT, strict=True):
            value, speed, variance, speed_variance, covariance = axis
            total, error = variance + noise**2 * looseness, seen - value
            gain, speed_gain = variance / total, covariance / total
            value, speed = value + gain * error, speed + speed_gain * error
            speed_variance -= speed_gain * covariance
            axes.append(
                (value, speed, variance * (1 - gain), speed_variance, covariance * (1 - gain))
            )
        self._set(axes)


def surprises(filters: list[BoxFilter], boxes: Floats) -> Floats:
    """Negative log likelihood of each box under each filter: zero for a perfect, certain fit."""
    states = np.array([each._axes for each in filters])[:, None]
    noise = np.square(np.multiply.outer([[each.size] for each in filters], _MEASUREMENT))
    variance = states[..., 2] + noise
    errors = (np.array([_centred(box) for box in boxes]) - states[..., 0]) ** 2 / variance
    return np.asarray(_student(errors) + np.log(variance / noise).sum(axis=2) / 2)


def _student(errors: Floats) -> Floats:
    """Heavy tails, since a half-hidden person's box is far off in a side or two."""
    return np.asarray(3.5 * np.log1p(errors / 6).sum(axis=-1))
