"""Running the detector only on the parts of a picture that call for it."""

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Picture
from camtrail_models.boxes import areas, crop
from camtrail_models.detector import Detections, Detector

CELL = 16  # in the detector's pixels, as is the margin
MARGIN = 20
CALL_COST_PIXELS = 96 * 96  # what one more call costs, over and above its area


def plan_regions(interest: Floats, width: int, height: int) -> Floats:
    """Rectangles that cover every box of `interest` with room around it, and do not overlap."""
    grown = interest + MARGIN * np.array([-1, -1, 1, 1])
    wanted = np.zeros((-(-height // CELL), -(-width // CELL)), np.uint8)
    for left, top, right, bottom in np.maximum(grown // CELL, 0).astype(int):
        wanted[top : bottom + 1, left : right + 1] = 1
    outlines, _ = cv2.findContours(wanted, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    regions = CELL * np.array([cv2.boundingRect(o) for o in outlines], float).reshape(-1, 4)
    regions[:, 2:] += regions[:, :2]
    while len(regions) > 1:
        low, high = regions[:, :2], regions[:, 2:]
        hulls = np.dstack([np.minimum(low[:, None], low), np.maximum(high[:, None], high)])
        extra = areas(hulls) - areas(regions)[:, None] - areas(regions)
        extra[((low[:, None] < high) & (low < high[:, None])).all(axis=2)] = -np.inf
        np.fill_diagonal(extra, np.inf)
        pair = np.unravel_index(extra.argmin(), extra.shape)
        if extra[pair] > CALL_COST_PIXELS:
            break
        regions = np.vstack([np.delete(regions, pair, axis=0), hulls[pair]])
    return np.asarray(np.minimum(regions, (width, height, width, height)))


def detect_around(
    detector: Detector, picture: Picture, interest: Floats, zoom: float
) -> Detections:
    """Detections near the boxes of `interest`, all in the pixels of `picture`."""
    if detector.fixed_size:
        return detector.detect(picture, zoom)
    height, width = picture.shape[:2]
    whole = np.array([0, 0, width, height])
    parts = []
    for planned in plan_regions(interest * zoom, round(width * zoom), round(height * zoom)):
        region = np.rint(planned / zoom)
        found = detector.detect(crop(picture, region), zoom)
        found = Detections(found.boxes + np.tile(region[:2], 2), found.scores, found.kinds)
        # What a region's inner edge cuts through would get a box of the wrong size.
        cut = (np.abs(found.boxes - region) < 2 / zoom) & (np.abs(region - whole) > 2 / zoom)
        parts.append(found[~cut.any(axis=1)])
    return Detections.join(parts)
