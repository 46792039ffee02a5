"""Which parts of a picture call for the detector, and at what scale."""

from typing import NamedTuple

import cv2
import numpy as np

from camtrail_models.arrays import Floats
from camtrail_models.boxes import areas, intersections

# These are in the detector's pixels.
CLEAR_SIZE = 80  # it finds nothing better for being larger than this
CROWDED_SIZE = 128
SMALL_SIZE = 56
MOST_ZOOM = 1.1
KNOWN_MARGIN = 10
UNKNOWN_MARGIN = 20  # what moves may be only a part of somebody
CELL = 8
MOST_REGIONS = 40
WHOLE_SHARE = 0.9


class Region(NamedTuple):
    """In the picture's pixels, of which each becomes `zoom` of the detector's."""

    left: float
    top: float
    right: float
    bottom: float
    zoom: float

    @property
    def cost(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top) * self.zoom**2

    def joined(self, other: "Region") -> "Region":
        return Region(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
            max(self.zoom, other.zoom),
        )


def plan_regions(known: Floats, blobs: Floats, size: tuple[int, int], zoom: float) -> list[Region]:
    """Regions with room around every box. They may overlap, but never cost more than the whole.

    What is `known` is shrunk to the size that the detector needs, and with it the blobs that it
    touches. Any other blob may be somebody small, and gets the full `zoom`.
    """
    sizes = (known[:, 2:] - known[:, :2]).max(axis=1)
    touching = (intersections(known, known) > 0).sum(axis=1) > 1
    wanted_sizes = np.where(touching, CROWDED_SIZE, CLEAR_SIZE)
    zooms = np.minimum(np.maximum(zoom, np.minimum(MOST_ZOOM, SMALL_SIZE / sizes)), wanted_sizes / sizes)
    shared = intersections(blobs, known)
    blob_zooms = ((shared > 0) * zooms).max(axis=1, initial=0)
    strays = blob_zooms == 0
    beyond = ~strays & (shared.max(axis=1, initial=0) < 0.9 * areas(blobs))
    near = zip(
        [*known.tolist(), *blobs[beyond].tolist()], [*zooms, *blob_zooms[beyond]], strict=True
    )
    wanted = [_around(box, float(own), KNOWN_MARGIN, size) for box, own in near]
    wanted += [_around(box, zoom, 0, size) for box in _clumps(blobs[strays], size, zoom)]
    whole = Region(0, 0, *size, zoom)
    if len(wanted) > MOST_REGIONS * 3:
        return [whole]
    regions = _merged([region for region in wanted if region])
    return regions if sum(each.cost for each in regions) < WHOLE_SHARE * whole.cost else [whole]


def _around(box: list[float], zoom: float, margin: float, size: tuple[int, int]) -> Region | None:
    room = margin / zoom
    left, top = max(box[0] - room, 0), max(box[1] - room, 0)
    right, bottom = min(box[2] + room, size[0]), min(box[3] + room, size[1])
    return Region(left, top, right, bottom, zoom) if min(right - left, bottom - top) > 2 else None


def _clumps(blobs: Floats, size: tuple[int, int], zoom: float) -> list[list[float]]:
    """Boxes round the blobs, with their margins. Rain gives hundreds, so a grid joins them."""
    if not len(blobs):
        return []
    cell = CELL / zoom
    grown = (blobs + UNKNOWN_MARGIN / zoom * np.array([-1, -1, 1, 1])) / cell
    wanted = np.zeros((int(size[1] / cell) + 1, int(size[0] / cell) + 1), np.uint8)
    for left, top, right, bottom in np.rint(np.maximum(grown, 0)).astype(int).tolist():
        wanted[top:bottom, left:right] = 1
    outlines, _ = cv2.findContours(wanted, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [
        [cell * left, cell * top, cell * (left + width), cell * (top + height)]
        for left, top, width, height in map(cv2.boundingRect, outlines)
    ]


def _merged(regions: list[Region]) -> list[Region]:
    """Two become one wherever that costs no more than both."""
    done: list[Region] = []
    waiting = sorted(regions, key=lambda region: region.cost)
    while waiting:
        region = waiting.pop()
        for other in done:
            if other.left < region.right and region.left < other.right:
                both = region.joined(other)
                if both.cost <= 1.1 * (region.cost + other.cost):
                    done.remove(other)
                    waiting.append(both)
                    break
        else:
            done.append(region)
    return done
