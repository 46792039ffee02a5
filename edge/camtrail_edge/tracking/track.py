"""One object's state while it is followed."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace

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
    crowded: float = 0.0
    whole: bool = True
    """Not cut by the edge of the picture."""
    shot: Shot | None = None
    """If one happened to be taken."""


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
    origin: Floats | None = None
    """Its first box, until it has gone as far from there as it is large."""
    confirmed: bool = False
    resting: bool = False
    """Still, and part of the background: it stays where it is without the detector's help."""
    checked_ms: int = 0
    missed: bool = False
    dashing: bool = False
    """Its pixels have just moved fast, as at the start of a run."""
    mix_up: MixUp | None = None
    ended: bool = False

    @classmethod
    def begin(cls, kind: int, point: Point) -> "Track":
        return cls(kind, BoxFilter(point.box), [point], point, point.time_ms, origin=point.box)

    @property
    def seen_ms(self) -> int:
        return self.points[-1].time_ms

    @property
    def is_plain(self) -> bool:
        """The detector was sure of it when it last looked."""
        return self.confirmed and not self.missed and self.points[-1].weight == 1

    @property
    def still_s(self) -> float:
        return (self.seen_ms - self.anchor.time_ms) / 1000

    def extend(self, point: Point) -> None:
        left, top, right, bottom = (point.box - self.anchor.box).tolist()
        if max(abs(left + right), abs(top + bottom)) / 2 > STILL_SHARE * self.filter.size:
            self.anchor = point
            if self.origin is not None and np.abs(point.box - self.origin).max() > self.filter.size:
                self.origin = None
        self.points.append(point)

    def note_hidden(self, time_ms: int, share: float) -> None:
        if self.mix_up is None:
            self.mix_up = MixUp(time_ms, share)
        elif share > self.mix_up.worst and not self.mix_up.shots:
            self.mix_up.worst_ms, self.mix_up.worst = time_ms, share

    def count_until(self, time_ms: int) -> int:
        return bisect_right(self.points, time_ms, key=lambda point: point.time_ms)

    def part(self, time_ms: int) -> "Track":
        """End at `time_ms`, if need be with no points left, and return the rest as a new track."""
        kept = self.count_until(time_ms)
        rest = replace(self, points=self.points[kept:], album=self.album.cut_after(time_ms))
        for shot in self.mix_up.shots if self.mix_up else []:
            if shot.time_ms > time_ms:
                rest.album.add(shot)
        self.points, self.ended = self.points[:kept], True
        self.mix_up = rest.mix_up = None
        return rest

    def join(self, rest: "Track") -> None:
        """Carry on as `rest` did."""
        self.points += rest.points
        for shot in rest.album.shots:
            self.album.add(shot)
        self.filter, self.anchor, self.sure_ms = rest.filter, rest.anchor, rest.sure_ms
        self.resting, self.checked_ms = rest.resting, rest.checked_ms
        self.missed, self.ended, self.mix_up = rest.missed, rest.ended, None

    def cut_after(self, time_ms: int) -> list[Point]:
        """Remove and return the points after `time_ms`, leaving at least one."""
        kept = max(1, self.count_until(time_ms))
        self.points, cut = self.points[:kept], self.points[kept:]
        return cut
