"""Parts of a view, as one bit for each cell of a coarse grid."""

import numpy as np
from numpy.typing import NDArray

from camtrail_models.arrays import Floats, Mask

SIDE = 16
Cells = NDArray[np.uint64]
"""Four words, or rows of four."""


def pack_cells(grid: Mask) -> Cells:
    return np.packbits(grid).view(np.uint64)


def unpack_cells(cells: Cells) -> Mask:
    return np.unpackbits(np.ascontiguousarray(cells).view(np.uint8), axis=-1).view(bool)


def cell_numbers(places: Floats) -> NDArray[np.integer]:
    across, down = np.clip(places * SIDE, 0, SIDE - 1).astype(int).T
    numbers: NDArray[np.integer] = down * SIDE + across
    return numbers


def within(places: Floats, polygon: Floats | None) -> Mask:
    """With no polygon, everywhere. One that is drawn to the frame's edge includes that edge."""
    if polygon is None:
        return np.ones(len(places), bool)
    across, down = np.clip(places, 0.002, 0.998).T[..., None]
    (x0, y0), (x1, y1) = polygon.T, np.roll(polygon, 1, axis=0).T
    crossing = x0 + (down - y0) * (x1 - x0) / np.where(y0 == y1, 1, y1 - y0)
    return np.asarray((((y0 > down) != (y1 > down)) & (across < crossing)).sum(axis=1) % 2 == 1)


def cells_within(corners: Floats) -> Cells:
    """The cells of which a polygon covers a quarter or more, and always the best covered."""
    fine = 4
    down, across = (np.indices((SIDE * fine,) * 2).reshape(2, -1) + 0.5) / (SIDE * fine)
    inside = within(np.column_stack([across, down]), corners)
    covered = inside.reshape(SIDE, fine, SIDE, fine).mean(axis=(1, 3)).ravel()
    grid = covered >= 0.25
    grid[covered.argmax() if covered.any() else cell_numbers(corners.mean(axis=0)[None])] = True
    return pack_cells(grid)


def touch(a: Cells, b: Cells) -> Mask:
    return np.asarray((a & b).any(axis=-1))
