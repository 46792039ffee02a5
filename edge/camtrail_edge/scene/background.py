"""Background subtraction by a mixture of Gaussians for each pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Picture

LONG_SIDE, PIXELS = 240, 240 * 240
MEMORY_S = 60.0  # with OpenCV's mixture, something still fades into the background in a tenth of it
SMALLEST_BLOB_PIXELS = 6
UPHEAVAL_SHARE = 0.5  # of the frame: when so much changes, it is the light or the camera


def long_side(width: int, height: int) -> int:
    """Of the grey copy of a picture. Every shape gets as many pixels, and so costs the same."""
    return min(LONG_SIDE, round((PIXELS * max(width / height, height / width)) ** 0.5))


@dataclass(frozen=True, slots=True)
class Motion:
    """What differs from the background. Boxes are in fractions of the frame."""

    mask: Picture
    blobs: Floats

    def share(self, boxes: Floats) -> Floats:
        """How much of each box is foreground."""
        pixels = np.maximum(np.rint(boxes * (self.mask.shape[::-1] * 2)), 0).astype(int).tolist()
        patches = [self.mask[top:bottom, left:right] for left, top, right, bottom in pixels]
        return np.array([np.count_nonzero(patch) / max(patch.size, 1) for patch in patches])


class Background:
    def __init__(self) -> None:
        self._mixture = cv2.createBackgroundSubtractorMOG2(varThreshold=20, detectShadows=False)
        self._mixture.setNMixtures(3)
        self._mixture.setVarMin(6)
        self._began_s: float | None = None
        self._last_s = 0.0

    def update(self, grey: Picture, time_s: float) -> Motion:
        """The first picture has no background to differ from, so none of it is foreground."""
        if self._began_s is None:
            self._began_s = self._last_s = time_s
            self._mixture.apply(grey, learningRate=1)
            return Motion(np.zeros_like(grey), np.zeros((0, 4)))
        memory_s = min(MEMORY_S, 10 + 4 * (time_s - self._began_s))
        rate = min(1.0, (time_s - self._last_s) / memory_s)
        self._last_s = time_s
        speckled = self._mixture.apply(grey, learningRate=rate)
        mask = np.asarray(cv2.morphologyEx(speckled, cv2.MORPH_OPEN, np.ones((2, 1))), np.uint8)
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        blobs = np.array([cv2.boundingRect(outline) for outline in outlines], float).reshape(-1, 4)
        blobs = blobs[blobs[:, 2] * blobs[:, 3] >= SMALLEST_BLOB_PIXELS]
        blobs[:, 2:] += blobs[:, :2]
        return Motion(mask, blobs / (grey.shape[::-1] * 2))
