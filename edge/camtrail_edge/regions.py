"""Which parts of a picture call for the detector, and at what scale."""

from typing import NamedTuple

import cv2
import numpy as np

from camtrail_edge.tracking.track import Track
from camtrail_models.arrays import Floats
from camtrail_models.boxes import areas, intersections
from camtrail_wire.kinds import KINDS

# Sizes and margins are in the detector's pixels.
SMALL_SIZE = 56  # below this it begins to miss people
PLAIN_SIZE = 80  # enough for somebody who walks alone
HARD_SIZE = 128  # for anybody else: more gains nothing
TIGHT_MARGIN = 10
WIDE_MARGIN = 20  # what moves may be only a part of somebody
CELL = 8
MOST_ZOOM = 1.1
LEAST_STRAY_SHARE = 0.6  # of the full zoom, since a large blob may be a crowd of small people
EXPLAINED_SHARE = 0.9
MOST_REGIONS = 120
WHOLE_SHARE = 0.9  # packing wastes the rest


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


def plan_regions(
    tracks: list[Track], blobs: Floats, size: tuple[int, int], zoom: float
) -> list[Region]:
    """Regions with room around every track and blob. They never cost more than the whole picture.

    A track is shown at the size that the detector needs, and with it the blobs that it touches.
    So near people are shrunk and far ones enlarged, with no model of perspective. A stray blob may
    be somebody small, and gets the full `zoom`.
    """
    whole = Region(0, 0, *size, zoom)
    boxes = np.reshape([track.filter.box for track in tracks], (-1, 4))
    alone = (intersections(boxes, boxes) > 0).sum(axis=1) == 1
    zooms = [_zoom_for(track, bool(a), zoom) for track, a in zip(tracks, alone, strict=True)]
    shared = intersections(blobs, boxes)
    blob_zooms = ((shared > 0) * zooms).max(axis=1, initial=0)
    strays = blob_zooms == 0
    beyond = ~strays & (shared.max(axis=1, initial=0) < EXPLAINED_SHARE * areas(blobs))
    wanted = [
        _around(
            box,
            own,
            TIGHT_MARGIN if track.confirmed and KINDS[track.kind] == "person" else WIDE_MARGIN,
            size,
        )
        for track, box, own in zip(tracks, boxes.tolist(), zooms, strict=True)
    ]
    for box, own in zip(blobs[beyond].tolist(), blob_zooms[beyond].tolist(), strict=True):
        wanted.append(_around(box, own, TIGHT_MARGIN, size))
    for box in _clumps(blobs[strays], size, zoom):
        own = min(zoom, max(HARD_SIZE / (box[3] - box[1]), LEAST_STRAY_SHARE * zoom))
        wanted.append(_around(box, own, 0, size))
    if len(wanted) > MOST_REGIONS:
        return [whole]
    regions = _merged([region for region in wanted if region])
    return regions if sum(each.cost for each in regions) < WHOLE_SHARE * whole.cost else [whole]


def _zoom_for(track: Track, alone: bool, zoom: float) -> float:
    if KINDS[track.kind] != "person":
        return zoom
    if track.confirmed:  # clutter would only look more like somebody for being enlarged
        zoom = max(zoom, min(MOST_ZOOM, SMALL_SIZE / track.filter.size))
    return min(zoom, (PLAIN_SIZE if alone and track.is_plain else HARD_SIZE) / track.filter.size)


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
    grown = (blobs + WIDE_MARGIN / zoom * np.array([-1, -1, 1, 1])) / cell
    wanted = np.zeros((int(size[1] / cell) + 1, int(size[0] / cell) + 1), np.uint8)
    for left, top, right, bottom in np.rint(np.maximum(grown, 0)).astype(int).tolist():
        wanted[top:bottom, left:right] = 1
    outlines, _ = cv2.findContours(wanted, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [
        [cell * left, cell * top, cell * (left + width), cell * (top + height)]
        for left, top, width, height in map(cv2.boundingRect, outlines)
    ]


def _merged(regions: list[Region]) -> list[Region]:
    """Two become one wherever that costs about as much as both."""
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
