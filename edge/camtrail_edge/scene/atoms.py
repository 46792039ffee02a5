"""Hashing the foreground into atoms."""

from dataclasses import dataclass

import cv2
import numpy as np

from camtrail_edge.scene.background import SMALLEST_BLOB_PIXELS, UPHEAVAL_SHARE
from camtrail_edge.scene.camera_motion import camera_shift, flow, moving_parts
from camtrail_edge.scene.tracklets import Tracklets
from camtrail_models.arrays import Floats, Integers, Picture
from camtrail_models.words import leading_colours
from camtrail_wire import atoms
from camtrail_wire.atoms import STEP_MS, TILES_ACROSS, TILES_DOWN, Postings

TILES = TILES_ACROSS * TILES_DOWN
SUSPECT_SHARE = 0.08  # with more foreground than this, the camera itself may be moving
FLOW_GAP_S = 0.45
LEAST_ACTIVITY = 0.06
FEET_SHARE = 0.2
STILL_SIZES_A_SECOND = 0.12


@dataclass(frozen=True, slots=True)
class _Blobs:
    x: Integers
    y: Integers
    label: Integers
    """Those three are for each foreground pixel, and the next three for each blob."""
    centres: Floats
    heights: Floats
    bottoms: Floats


class AtomMaker:
    def __init__(self) -> None:
        self._before: Picture | None = None
        self._before_ms = 0
        self._midway: tuple[int, Picture] | None = None
        self._step = -(2**62)
        self._busy_ms = np.zeros(TILES, np.int64)
        self._tracklets = Tracklets()

    def glance(self, time_ms: int, grey: Picture) -> None:
        """A frame between two updates. Optical flow loses what has moved far."""
        self._midway = time_ms, grey

    def update(
        self, time_ms: int, grey: Picture, mask: Picture, colour: Picture
    ) -> Postings | None:
        """The atoms of this frame, if it is the first of its step. `mask` is the foreground."""
        before, step_s = self._before, (time_ms - self._before_ms) / 1000
        near_ms, near = self._midway or (self._before_ms, grey if before is None else before)
        near_s = (time_ms - near_ms) / 1000
        self._before, self._before_ms, self._midway = grey, time_ms, None
        due, self._step = time_ms // STEP_MS > self._step, time_ms // STEP_MS
        share = cv2.countNonZero(mask) / mask.size
        shift = camera_shift(before, grey) if before is not None and share > SUSPECT_SHARE else None
        if before is None or not colour.size or (shift is None and share > UPHEAVAL_SHARE):
            self._busy_ms[:] = 0
            self._tracklets.forget()
            return None
        chained = None
        if shift is not None or near_s > FLOW_GAP_S:
            blobs = _blobs(mask if shift is None else moving_parts(before, grey, shift))
            chained = self._tracklets.update(blobs.centres, blobs.heights, shift, step_s)
        else:
            self._tracklets.forget()
        if not due:
            return None
        blobs = _blobs(mask) if chained is None else blobs
        tiles, owners, points, features = _tiles(blobs, grey.shape)
        busy_ms, self._busy_ms = self._busy_ms, np.zeros(TILES, np.int64)
        self._busy_ms[tiles] = busy_ms[tiles] + max(STEP_MS, round(1000 * step_s))
        if not len(tiles):
            return None
        velocities = -flow(grey, near, points) / near_s if chained is None else chained[owners]
        moving = np.hypot(*velocities.T) > STILL_SIZES_A_SECOND * blobs.heights[owners]
        features["motion"] = np.where(
            moving, atoms.sector(*np.nan_to_num(velocities).T), atoms.STILL
        )
        features["persistence"] = atoms.persistence_bucket(self._busy_ms[tiles] / 1000)
        features["colour"] = _colours(blobs, colour, grey.shape)[owners]
        postings = Postings(np.full(len(tiles), self._step), tiles.astype(np.uint16), features)
        kept = postings[np.isfinite(velocities[:, 0]) | (shift is None)]
        return kept if len(kept) else None


def _blobs(mask: Picture) -> _Blobs:
    whole = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((3, 1)))  # a belt must not halve anyone
    _, labels, stats, centres = cv2.connectedComponentsWithStats(whole)
    large = stats[:, cv2.CC_STAT_AREA] >= SMALLEST_BLOB_PIXELS
    large[0] = False
    y, x = np.divmod(np.flatnonzero(whole > 0), whole.shape[1])
    label = np.asarray(labels[y, x], np.int32)
    kept, heights = large[label], stats[large, cv2.CC_STAT_HEIGHT].astype(float)
    return _Blobs(
        *(x[kept], y[kept], (np.cumsum(large) - 1)[label[kept]]),
        *(np.asarray(centres[large], float), heights, stats[large, cv2.CC_STAT_TOP] + heights),
    )


def _tiles(blobs: _Blobs, shape: tuple[int, ...]) -> tuple[Integers, Integers, Floats, np.ndarray]:
    """The busy tiles, the blob and the middle of the foreground in each, and their features."""
    height, width = shape
    tile = blobs.y * TILES_DOWN // height * TILES_ACROSS + blobs.x * TILES_ACROSS // width
    at_feet = blobs.bottoms[blobs.label] - blobs.y <= FEET_SHARE * blobs.heights[blobs.label]
    pixels, feet = np.bincount(tile, None, TILES), np.bincount(tile, at_feet, TILES)
    activity = pixels * TILES / (height * width)
    tiles = np.flatnonzero((activity >= LEAST_ACTIVITY) | (feet > 1))
    owners = np.zeros(TILES, int)
    owners[tile] = blobs.label
    sums = np.column_stack([np.bincount(tile, along, TILES) for along in (blobs.x, blobs.y)])
    features = np.zeros(len(tiles), atoms.FEATURES)
    features["activity"] = np.minimum(4 * activity[tiles], 3)
    features["footing"] = feet[tiles] > 1
    features["size"] = atoms.size_bucket(blobs.heights[owners[tiles]] / height)
    return tiles, owners[tiles], sums[tiles] / pixels[tiles, None], features


def _colours(blobs: _Blobs, colour: Picture, shape: tuple[int, ...]) -> Integers:
    rows = (2 * blobs.y + 1) * colour.shape[0] // (2 * shape[0])
    columns = (2 * blobs.x + 1) * colour.shape[1] // (2 * shape[1])
    named = leading_colours(colour[rows, columns], blobs.label, len(blobs.heights))
    return np.full(len(blobs.heights), atoms.NO_COLOUR) if named is None else named
