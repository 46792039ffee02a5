"""Geometry of boxes given as left, top, right and bottom."""

import numpy as np

from camtrail_models.arrays import Floats, Picture


def areas(boxes: Floats) -> Floats:
    area: Floats = (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])
    return area


def intersections(a: Floats, b: Floats) -> Floats:
    """The area shared by each box of `a` with each box of `b`."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    shared: Floats = np.maximum(sides, 0).prod(axis=2)
    return shared


def overlaps(a: Floats, b: Floats) -> Floats:
    """Intersection over union of each box of `a` with each box of `b`."""
    shared = intersections(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-12)


def crop(picture: Picture, box: Floats | list[int]) -> Picture:
    """The pixels in `box`: at least one, and only those inside the picture."""
    height, width = picture.shape[:2]
    left = min(max(round(box[0]), 0), width - 1)
    top = min(max(round(box[1]), 0), height - 1)
    return picture[top : max(round(box[3]), top + 1), left : max(round(box[2]), left + 1)]
