"""A track's posture and how it varies: histograms of gradients, over time."""

from collections.abc import Sequence

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Picture
from camtrail_wire.vectors import unit

CELLS_DOWN, CELLS_ACROSS, BINS = 8, 4, 6
CELL_PIXELS = 8

_ROWS, _COLUMNS = np.indices((CELLS_DOWN * CELL_PIXELS, CELLS_ACROSS * CELL_PIXELS)) // CELL_PIXELS
_FIRST_BIN = (_ROWS * CELLS_ACROSS + _COLUMNS) * BINS


def gradients(crop: Picture) -> Floats:
    """For each cell, the strength of its edges in each direction. Colour plays no part."""
    small = cv2.resize(crop, _ROWS.shape[::-1], interpolation=cv2.INTER_AREA)
    across, down = cv2.spatialGradient(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY))
    strength, angle = cv2.cartToPolar(across.astype(np.float32), down.astype(np.float32))
    bins = _FIRST_BIN + np.rint(angle * (BINS / np.pi)).astype(int) % BINS
    counts = np.bincount(bins.ravel(), strength.ravel(), CELLS_DOWN * CELLS_ACROSS * BINS)
    return unit(np.sqrt(counts)).reshape(CELLS_DOWN, CELLS_ACROSS, BINS)


def articulation(shots: Sequence[Floats]) -> Floats:
    """The mean of some `gradients`, and how far each cell varies. A mirror image gives the same."""
    every = np.array(shots)
    mirrored = every[:, :, ::-1][..., -np.arange(BINS)]
    half = CELLS_ACROSS // 2
    mean = (every + mirrored).mean(axis=0)[:, :half].ravel()
    varying = (every.std(axis=0) + mirrored.std(axis=0))[:, :half].mean(axis=2).ravel()
    return unit(np.concatenate([mean - mean.mean(), 2 * (varying - varying.mean())]))
