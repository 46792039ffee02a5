"""Telling the camera's own motion from that of things in view."""

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Picture

FEWEST_CORNERS = 12
LEAST_SHIFT_PIXELS = 0.4
CHANGED_LEVELS = 14
EDGE_LEVELS, STIRRED_LEVELS, STIRRED_SHARE = 40, 4, 0.3


def flow(before: Picture, after: Picture, points: Floats) -> Floats:
    """How far the pattern at each point has moved, by Lucas and Kanade. NaN where it is lost."""
    start = points.astype(np.float32).reshape(-1, 1, 2)
    end, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, start, start.copy(), None, None, (9, 9), 2
    )
    return np.where(found == 1, (end - start)[:, 0], np.nan)


def camera_shift(before: Picture, after: Picture) -> Floats | None:
    """The affine map from one picture to the next, if most of the view has moved together."""
    edges = cv2.morphologyEx(before, cv2.MORPH_GRADIENT, np.ones((3, 3))) > EDGE_LEVELS
    stirred = edges & (cv2.absdiff(before, after) > STIRRED_LEVELS)
    if np.count_nonzero(stirred) < STIRRED_SHARE * np.count_nonzero(edges):  # far cheaper to know
        return None
    corners = cv2.goodFeaturesToTrack(before, 80, 0.01, 8)
    if corners is None:
        return None
    start = np.asarray(corners[:, 0], np.float32)
    end = start + flow(before, after, start)
    kept = np.isfinite(end[:, 0])
    if kept.sum() < FEWEST_CORNERS:
        return None
    shift, agree = cv2.estimateAffine2D(start[kept], end[kept], ransacReprojThreshold=0.7)
    if shift is None or agree.mean() < 0.5:
        return None
    moved = np.hypot(*(end - start)[kept][agree.ravel() == 1].T)
    return np.asarray(shift, float) if np.median(moved) > LEAST_SHIFT_PIXELS else None


def moving_parts(before: Picture, after: Picture, shift: Floats) -> Picture:
    """A mask of what differs once `shift` is undone, beyond what a pixel's error would explain."""
    size = after.shape[::-1]
    aligned = cv2.warpAffine(before, shift, size, after.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    near = np.ones((2, 2), np.uint8)
    brighter = cv2.subtract(after, cv2.dilate(aligned, near))
    darker = cv2.subtract(cv2.erode(aligned, near), after)
    changed = (np.maximum(brighter, darker) > CHANGED_LEVELS).astype(np.uint8)
    return np.asarray(cv2.morphologyEx(255 * changed, cv2.MORPH_CLOSE, np.ones((3, 3))), np.uint8)
