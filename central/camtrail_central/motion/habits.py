"""What is usual in one camera: how tall people look at each place, their pace, and the flow."""

from dataclasses import dataclass
from statistics import median
from typing import Self

import numpy as np

from camtrail_central.motion.cells import Cells, touch
from camtrail_models.arrays import Floats, Integers
from camtrail_wire.atoms import SECTORS

FEWEST_PEOPLE = 6
PRIOR_PASSERS = 1
PRIOR_WALKERS, WALKING_SPEED = 20, 0.75  # body heights a second
FOCAL_LENGTH = 1.0  # frame heights: a wide lens, so that depth is seldom overrated
DEPTHS = (1.4, 2.5)  # beyond this, the jitter of a box would pass for speed
_PRIOR = np.diag([0, 0.3, 0.001])  # of the plane: cameras are seldom tilted sideways


@dataclass(frozen=True, slots=True)
class Perspective:
    """On flat ground, height in the picture is a linear function of where the feet are."""

    middle: Floats
    plane: Floats
    least: float

    @classmethod
    def learned(cls, places: Floats, heights: Floats) -> Self | None:
        if len(heights) < FEWEST_PEOPLE:
            return None
        middle, usual = places.mean(axis=0), median(heights.tolist())
        known, weights = np.ones((len(places), 3)), np.ones(len(places))
        known[:, 1:] = places - middle
        for _ in range(4):  # children, and boxes that miss the legs, must not pull the plane
            weighted = known.T * weights
            plane = np.linalg.solve(weighted @ known + _PRIOR, weighted @ heights)
            weights = 1 / (1 + ((known @ plane - heights) / (0.08 * usual)) ** 2)
        return cls(middle, plane, 0.2 * usual)

    @property
    def slope(self) -> float:
        """It is about a person's height over the camera's."""
        return max(float(self.plane[2]), 0)

    def heights(self, places: Floats) -> Floats:
        heights = self.plane[0] + (places - self.middle) @ self.plane[1:]
        return np.asarray(np.maximum(heights, self.least))

    def depths(self, heights: Floats) -> Floats:
        """Where people are so tall, how much more ground a pixel covers away than across."""
        return np.asarray(np.clip(FOCAL_LENGTH * self.slope / heights, *DEPTHS))


def usual_speed(speeds: Floats) -> float:
    """Of those who are on the move. A young camera takes them to walk as people mostly do."""
    return float(np.median(np.append(speeds, np.full(PRIOR_WALKERS, WALKING_SPEED))))


def against_flow(cells: Cells, sectors: Integers, known: Cells, known_sectors: Integers) -> Floats:
    """Of the known passages over the same ground, the share that went the other way."""
    shares = np.zeros(len(cells))
    for at in range(0, len(cells), 1024):
        rows = slice(at, at + 1024)
        met = touch(cells[rows, None], known)
        apart = sectors[rows, None].astype(float) - known_sectors
        agreement = np.cos(apart * 2 * np.pi / SECTORS)
        opposed, along = (
            (met & (agreement < -0.3)).sum(axis=1),
            (met & (agreement > 0.3)).sum(axis=1),
        )
        shares[rows] = opposed / (opposed + along + PRIOR_PASSERS)
    return shares
