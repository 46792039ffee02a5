"""One object's state while it is followed."""

from bisect import bisect_right
from dataclasses import dataclass, field

import numpy as np

from camtrail_edge.tracking.album import Album, Shot
from camtrail_edge.tracking.motion import BoxFilter
from camtrail_models.arrays import Floats

STILL_SHARE = 0.15  # of its size: an object that strays less than this has not moved


@dataclass(frozen=True, slots=True)
class Point:
    time_ms: int
    frame: int
    box: Floats
    weight: float
    """How far the box can be trusted, up to 1."""


@dataclass(slots=True)
class MixUp:
    """A track was lost, or touched another, and may have come out on somebody else."""

    worst_ms: int
    worst: float
    """How hidden it was at `worst_ms`, up to 1."""
    shots: list[Shot] = field(default_factory=list)
    """Taken since, and kept out of the album until it is clear whose they are."""
    evidence: float = 0.0
    """Their log likelihood ratio for "still the same"."""


@dataclass(slots=True, eq=False)
class Track:
    kind: int
    filter: BoxFilter
    points: list[Point]
    """Recent ones only: the reporter takes away those that it has sent."""
    anchor: Point
    """Where it last came to be. It has not moved far from here since."""
    sure_ms: int
    """When it was last beyond doubt."""
    album: Album = field(default_factory=Album)
    sure_scores: list[float] = field(default_factory=list)
    """Kept until it is confirmed."""
    has_moved: bool = False
    confirmed: bool = False
    resting: bool = False
    """Still, and part of the background: it stays where it is without the detector's help."""
    checked_ms: int = 0
    missed: bool = False
    mix_up: MixUp | None = None
    ended: bool = False

    @classmethod
    def begin(cls, kind: int, point: Point) -> "Track":
        return cls(kind, BoxFilter(point.box), [point], point, point.time_ms)

    @property
    def seen_ms(self) -> int:
        return self.points[-1].time_ms

    @property
    def still_s(self) -> float:
        return (self.seen_ms - self.anchor.time_ms) / 1000

    def extend(self, point: Point) -> None:
        shift = (point.box - self.anchor.box).reshape(2, 2).mean(axis=0)
        if np.abs(shift).max() > STILL_SHARE * self.filter.size:
            self.anchor = point
        self.points.append(point)

    def note_hidden(self, time_ms: int, share: float) -> None:
        if self.mix_up is None:
            self.mix_up = MixUp(time_ms, share)
        elif share > self.mix_up.worst and not self.mix_up.shots:
            self.mix_up.worst_ms, self.mix_up.worst = time_ms, share

    def cut_after(self, time_ms: int) -> list[Point]:
        """Remove and return the points after `time_ms`, leaving at least one."""
        kept = max(1, bisect_right(self.points, time_ms, key=lambda point: point.time_ms))
        self.points, cut = self.points[:kept], self.points[kept:]
        return cut
