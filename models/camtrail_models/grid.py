"""The cells that an anchor-free detector predicts from."""

from functools import lru_cache

import numpy as np

from camtrail_models.arrays import Floats

STRIDES = (8, 16, 32)


@lru_cache(maxsize=256)
def cells(width: int, height: int) -> Floats:
    """Rows of left, top and stride in pixels: finest level first, each in reading order."""
    levels = []
    for stride in STRIDES:
        top, left = np.mgrid[0:height:stride, 0:width:stride].reshape(2, -1)
        levels.append(np.column_stack([left, top, np.full_like(left, stride)]))
    return np.concatenate(levels).astype(np.float32)
