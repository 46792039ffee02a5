"""A track's path at an even pace, measured in body heights."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np

from camtrail_central.tracks import Track
from camtrail_models.arrays import Floats, Integers, Mask
from camtrail_wire.kinds import Kind
from camtrail_wire.path import Path

STEP_S = 0.25
BODY_METRES = 1.7
DEPTH = 2.0
"""Cameras look down at a slant, so a step away covers about half the pixels of a step across."""
SPEED_SMOOTHING_S, SIZE_SMOOTHING_S = 0.4, 1.0
SLIMNESS = 1.7  # the least of a whole person's height over their width, even in mid-stride
BORDER, UNSEEN_S = 0.01, 0.3
IDLE_S = 12.0  # of a long rest, only so much at each end is sampled
MOST_SAMPLES = 200_000
_BODIES: dict[Kind, float] = {"bag": 0.28, "bike": 0.75, "vehicle": 1.5}  # a side of its box
_RUN = re.compile(b"\x01+")  # far quicker than numpy on a track's few samples


@dataclass(frozen=True, eq=False)
class Walk:
    track: Track
    times_ms: Integers
    boxes: Floats
    """In frame heights, so that both axes agree."""
    body: Floats
    """The height that a person would have there, in frame heights."""
    velocity: Floats
    """Over the ground, in body heights a second."""
    clipped: Mask
    """At the frame's border."""

    @classmethod
    def of(cls, track: Track) -> Self:
        times_ms = _sample_times(track.path)
        fractions, aspect = track.path.at_times(times_ms), track.width / track.height
        boxes = fractions * (aspect, 1, aspect, 1)
        width, height = np.maximum(boxes[:, 2:] - boxes[:, :2], 0.004).T
        body = smooth(body_of(track.kind, width, height), SIZE_SMOOTHING_S)
        outward = np.abs(fractions.T - 0.5)
        clipped = np.asarray((outward > 0.5 - BORDER).any(axis=0))
        # Where the border holds one side of a box, the other shows how it moves.
        free = np.where(outward < 0.5 - BORDER, 1, 1e-3)
        steps = _slopes(boxes.T, times_ms) * free
        # A track's ends fall between the frames that were analysed.
        for end, way in (0, -1), (-1, 1):
            beyond = fractions[end] + way * UNSEEN_S * steps[:, end] / (aspect, 1, aspect, 1)
            clipped[end] |= (np.abs(beyond - 0.5) > 0.5 - BORDER).any()
        across, down = (steps[:2] + steps[2:]) / ((free[:2] + free[2:]) * body)
        velocity = [smooth(each, SPEED_SMOOTHING_S) for each in (across, DEPTH * down)]
        return cls(track, times_ms, boxes, body, np.array(velocity).T, clipped)

    def __len__(self) -> int:
        return len(self.times_ms)

    @cached_property
    def speed(self) -> Floats:
        return np.hypot(self.velocity[:, 0], self.velocity[:, 1])

    @cached_property
    def upright(self) -> Floats:
        """From one where a box is as tall as a person's from the side, to zero from overhead."""
        width, height = np.maximum(self.boxes[:, 2:] - self.boxes[:, :2], 1e-6).T
        return np.asarray(np.interp(height / width, (1, SLIMNESS), (0, 1)))

    @cached_property
    def feet(self) -> Floats:
        """In frame heights."""
        return np.array([(self.boxes[:, 0] + self.boxes[:, 2]) / 2, self.boxes[:, 3]]).T

    @property
    def places(self) -> Floats:
        """The same, in fractions of the frame."""
        return self.feet / (self.track.width / self.track.height, 1)

    @cached_property
    def bearing(self) -> Floats:
        """Rows of the feet's place, height, velocity, width and uprightness."""
        width = self.boxes[:, 2] - self.boxes[:, 0]
        return np.array([*self.feet.T, self.body, *self.velocity.T, width, self.upright])

    @cached_property
    def extent(self) -> list[float]:
        """The box round all its boxes, and then its greatest `body`."""
        left, top, right, bottom = self.boxes.T.tolist()
        return [min(left), min(top), max(right), max(bottom), float(self.body.max())]

    def seconds(self, first: int, last: int) -> float:
        return float(self.times_ms.item(last) - self.times_ms.item(first)) / 1000


def body_of(kind: Kind, width: Floats, height: Floats) -> Floats:
    """From overhead a person is foreshortened, and may lie any way in the picture."""
    if kind != "person":
        return np.asarray(np.sqrt(width * height) / _BODIES[kind])
    return np.asarray(np.maximum(np.maximum(width, height), SLIMNESS * np.minimum(width, height)))


def _slopes(values: Floats, times_ms: Integers) -> Floats:
    """For each second, along rows. This is `np.gradient`, in a third of its time."""
    if len(times_ms) < 2:
        return 0 * values
    steps_s = (times_ms[1:] - times_ms[:-1]) / 1000
    slopes = (values[:, 1:] - values[:, :-1]) / steps_s
    share = steps_s[:-1] / (steps_s[:-1] + steps_s[1:])
    inner = slopes[:, :-1] + share * (slopes[:, 1:] - slopes[:, :-1])
    return np.concatenate([slopes[:, :1], inner, slopes[:, -1:]], axis=1)


def _sample_times(path: Path) -> Integers:
    step_ms, idle_ms = round(1000 * STEP_S), round(1000 * IDLE_S)
    start_ms, end_ms = path.times_ms.item(0), path.times_ms.item(-1)
    if end_ms - start_ms <= 3 * idle_ms:
        return np.array([*range(start_ms, end_ms - step_ms // 2, step_ms), end_ms])
    if end_ms - start_ms > 60_000:
        path = path.simplified(0.03)
    shifts = np.abs(np.diff(path.boxes, axis=0)).max(axis=1, initial=0)
    heights = path.boxes[1:, 3] - path.boxes[1:, 1]
    rests = np.flatnonzero((np.diff(path.times_ms) > 3 * idle_ms) & (shifts < heights))
    begins = [path.times_ms[0], *(path.times_ms[rests + 1] - idle_ms)]
    ends = [*(path.times_ms[rests] + idle_ms), path.times_ms[-1]]
    step_ms = max(step_ms, int(sum(ends) - sum(begins)) // MOST_SAMPLES)
    parts = [np.arange(a, b - step_ms // 2, step_ms) for a, b in zip(begins, ends, strict=True)]
    return np.concatenate([*parts, path.times_ms[-1:]])


def smooth(values: Floats, over_s: float) -> Floats:
    bell = _bell(over_s)
    padded = values.take(np.arange(-(len(bell) // 2), len(values) + len(bell) // 2), mode="clip")
    return np.correlate(padded, bell)


def shortest_turns(radians: Floats) -> Floats:
    return np.asarray(radians - 2 * np.pi * np.rint(radians / (2 * np.pi)))


@cache
def _bell(over_s: float) -> Floats:
    reach = round(2.5 * over_s / STEP_S)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) * STEP_S / over_s) ** 2)
    return np.asarray(bell / bell.sum())


def spans(flags: Mask) -> list[tuple[int, int]]:
    """The first and last place of each unbroken run."""
    return [(run.start(), run.end() - 1) for run in _RUN.finditer(flags.tobytes())]


def ramp(value: float, zero: float, one: float) -> float:
    return min(max((value - zero) / (one - zero), 0.0), 1.0)
