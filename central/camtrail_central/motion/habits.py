"""What is usual in one camera: how tall people look at each place, and which way things go."""

import numpy as np

from camtrail_central.motion.cells import Cells, touch
from camtrail_models.arrays import Floats, Integers
from camtrail_wire.atoms import SECTORS

FEWEST_PEOPLE = 6
PRIOR_PASSERS = 2


def usual_heights(places: Floats, known_places: Floats, known_heights: Floats) -> Floats | None:
    """On flat ground, height in the picture is a linear function of where the feet are."""
    if len(known_heights) < FEWEST_PEOPLE:
        return None
    middle, usual = known_places.mean(axis=0), np.median(known_heights)
    known, wanted = (np.column_stack([np.ones(len(p)), p - middle]) for p in (known_places, places))
    prior = np.diag([0, 0.3, 0.001])  # cameras are seldom tilted sideways
    weights = np.ones(len(known))
    for _ in range(4):  # children, and boxes that miss the legs, must not pull the plane
        plane = np.linalg.solve(
            known.T * weights @ known + prior, known.T * weights @ known_heights
        )
        weights = 1 / (1 + ((known @ plane - known_heights) / (0.08 * usual)) ** 2)
    heights: Floats = np.maximum(wanted @ plane, 0.2 * usual)
    return heights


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
