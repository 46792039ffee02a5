"""The best crops of a track, and the look that they add up to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from camtrail_edge.articulation import gradients
from camtrail_models.arrays import Floats, Picture
from camtrail_models.description import Description
from camtrail_wire.vectors import unit

MOST_SHOTS = 24


@dataclass(frozen=True)
class Shot:
    time_ms: int
    quality: float
    """Near 1 for a large, whole, unhidden object."""
    crop: Picture
    description: Description

    @cached_property
    def gradients(self) -> Floats:
        return gradients(self.crop)

    @property
    def vector(self) -> Floats:
        return self.description.vector


class Album:
    def __init__(self) -> None:
        self.shots: list[Shot] = []
        self.look: Floats | None = None
        self.taken = 0
        self.last_ms = 0

    @property
    def best(self) -> Shot:
        return max(self.shots, key=lambda shot: shot.quality)

    @property
    def worth(self) -> float:
        """In clear shots."""
        return sum(shot.quality for shot in self.shots)

    @property
    def description(self) -> Description:
        qualities = [shot.quality for shot in self.shots]
        return Description.blend([shot.description for shot in self.shots], qualities)

    def add(self, shot: Shot) -> None:
        self.shots.append(shot)
        self.taken += 1
        self.last_ms = shot.time_ms
        if len(self.shots) > MOST_SHOTS:
            # The poorer of the two closest in time goes, so that the shots span the track's life.
            first = int(np.diff([kept.time_ms for kept in self.shots]).argmin())
            del self.shots[first + (self.shots[first + 1].quality < self.shots[first].quality)]
        self.look = unit(np.sum([kept.quality * kept.vector for kept in self.shots], axis=0))

    def cut_after(self, time_ms: int) -> "Album":
        """Remove the shots after `time_ms`, and return them as an album of their own."""
        shots, later = self.shots, Album()
        self.shots, self.look = [], None
        for shot in shots:
            (self if shot.time_ms <= time_ms else later).add(shot)
        return later

    def wants_shot(self, time_ms: int, in_doubt: bool) -> bool:
        """Often at first, then less, as each new shot adds less."""
        every_ms = 350 if in_doubt else min(250 + 200 * self.taken, 2500)
        return not self.shots or time_ms - self.last_ms >= every_ms
