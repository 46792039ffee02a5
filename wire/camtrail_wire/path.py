"""Boxes over time, and their compact form."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Annotated, Self

import numpy as np
from msgspec import Meta, msgpack
from numpy.typing import NDArray

from camtrail_wire.records import MAX_TIME_MS, Time

UNITS_PER_FRAME = 16_384  # a quarter of a pixel at 4K
_COLUMNS = 6
_STEPS = msgpack.Decoder(Annotated[list[Time], Meta(max_length=_COLUMNS * 1_000_000)])


def checked_steps(packed: bytes) -> list[int]:
    """Raises as `Path.unpack` does. It uses no numpy, which is slower on a live piece's few."""
    steps = _STEPS.decode(packed)
    if len(steps) % _COLUMNS:
        raise ValueError("a path must have whole points")
    clocks = steps[_COLUMNS::_COLUMNS] + steps[_COLUMNS + 1 :: _COLUMNS]
    in_range = sum(map(abs, steps)) <= MAX_TIME_MS or all(
        max(map(abs, accumulate(steps[column::_COLUMNS])), default=0) <= MAX_TIME_MS
        for column in range(_COLUMNS)
    )
    if min(clocks, default=1) <= 0 or not in_range:
        raise ValueError("a path's times and frames must run forward, within range")
    return steps


def span_ms(steps: list[int]) -> tuple[int, int]:
    return steps[0], sum(steps[::_COLUMNS])


@dataclass(frozen=True, slots=True, eq=False)
class Path:
    """Between two points, an object is taken to move in a straight line."""

    times_ms: NDArray[np.int64]
    frames: NDArray[np.int64]
    """Decoded frames of the footage, counted from 1."""
    boxes: NDArray[np.float64]
    """Left, top, right and bottom, in fractions of the upright frame."""

    def __len__(self) -> int:
        return len(self.times_ms)

    def __getitem__(self, rows: slice | NDArray[np.bool_]) -> Self:
        return type(self)(self.times_ms[rows], self.frames[rows], self.boxes[rows])

    def pack(self) -> bytes:
        """Each point as its difference from the last, which msgpack holds in a byte or two."""
        points = np.zeros((len(self) + 1, _COLUMNS), np.int64)
        points[1:, 0], points[1:, 1] = self.times_ms, self.frames
        points[1:, 2:] = np.rint(self.boxes * UNITS_PER_FRAME)
        return msgpack.encode((points[1:] - points[:-1]).ravel().tolist())

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        """Raises ValueError unless `packed` is a path whose time and frames run forward."""
        return cls.of(checked_steps(packed))

    @classmethod
    def of(cls, steps: list[int]) -> Self:
        points = np.fromiter(steps, np.int64, len(steps)).reshape(-1, _COLUMNS).cumsum(axis=0)
        return cls(points[:, 0], points[:, 1], points[:, 2:] / UNITS_PER_FRAME)

    def shifted(self, by_ms: int) -> Self:
        return type(self)(self.times_ms + by_ms, self.frames, self.boxes)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """The parts in turn, less any points that do not come after all those before them."""
        whole = cls(
            np.concatenate([part.times_ms for part in parts]),
            np.concatenate([part.frames for part in parts]),
            np.concatenate([part.boxes for part in parts]),
        )
        clocks = np.array([whole.times_ms, whole.frames])
        if (clocks[:, 1:] > clocks[:, :-1]).all():
            return whole
        forward = np.ones(len(whole), bool)
        forward[1:] = (clocks[:, 1:] > np.maximum.accumulate(clocks, axis=1)[:, :-1]).all(axis=0)
        return whole[forward]

    def at_times(self, times_ms: NDArray[np.integer | np.floating]) -> NDArray[np.float64]:
        return self._between(times_ms, self.times_ms)

    def at_frames(self, frames: NDArray[np.integer]) -> NDArray[np.float64]:
        return self._between(frames, self.frames)

    def _between(
        self, wanted: NDArray[np.integer | np.floating], clock: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        boxes, at, known = (
            np.empty((len(wanted), 4)),
            np.asarray(wanted, float),
            clock.astype(float),
        )
        for side in range(4):
            boxes[:, side] = np.interp(at, known, self.boxes[:, side])
        return boxes

    def simplified(self, tolerance: float) -> Self:
        """Drop the points that interpolation restores to within `tolerance` of the box's size.

        This is Douglas-Peucker. It must hold by time and by frame, which differ when the frame
        rate varies.
        """
        if len(self) < 3:
            return self
        size = np.tile(self.boxes[:, 2:] - self.boxes[:, :2], 2)
        allowed = np.maximum(size * tolerance, 1 / UNITS_PER_FRAME)
        clocks = np.stack([self.times_ms, self.frames])
        kept = np.zeros(len(self), bool)
        kept[[0, -1]] = True
        spans = [(0, len(self) - 1)]
        while spans:
            first, last = spans.pop()
            if last - first < 2:
                continue
            inner = slice(first + 1, last)
            gone = clocks[:, first + 1 : last + 1] - clocks[:, first, None]
            share = (gone[:, :-1] / gone[:, -1:])[..., None]
            line = self.boxes[first] + share * (self.boxes[last] - self.boxes[first])
            errors = (np.abs(line - self.boxes[inner]) / allowed[inner]).max(axis=(0, 2))
            if errors.max() > 1:
                # Long spans are halved, since splitting at the worst point can take quadratic time.
                offset = len(errors) // 2 if len(errors) > 256 else int(errors.argmax())
                split = first + 1 + offset
                kept[split] = True
                spans += [(first, split), (split, last)]
        return self[kept]
