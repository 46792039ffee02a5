"""Whether a stream shows anything new, judged by its key frames and the sizes of its packets."""

import av
import cv2
import numpy as np

from camtrail_edge.scene.background import LONG_SIDE
from camtrail_models.arrays import Picture
from camtrail_models.video.upright import Upright

CHANGED_LEVELS, CHANGED_PIXELS = 9, 3
MOST_RESTLESS_SHARE, RESTLESS_KEYS = 0.02, 64
RUN_PACKETS = 4
SWELLING, SWELLING_BYTES = 1.4, 400


class KeyPictures:
    """Compares each key frame with the last, but not where a clock ticks or a lamp blinks."""

    def __init__(self) -> None:
        self._grey = Upright(LONG_SIDE, "gray")
        self.forget()

    def forget(self) -> None:
        """Somebody is about, so what has changed lately was not harmless."""
        self._last: Picture = np.zeros((0, 0), np.uint8)
        self._form = 0, 0, ""
        self._restless = self._last  # for how many more key frames each pixel is ignored

    def is_same(self, key: av.VideoFrame) -> bool:
        last, self._last = self._last, self._grey.of(key, 1, 0)
        last_form, self._form = self._form, (key.width, key.height, key.format.name)
        if last_form != self._form:
            self._restless = np.zeros_like(self._last)
            return False
        differs = (cv2.absdiff(last, self._last) > CHANGED_LEVELS).astype(np.uint8)
        changed = cv2.morphologyEx(differs, cv2.MORPH_OPEN, np.ones((2, 1)))
        same = np.count_nonzero(changed > self._restless) < CHANGED_PIXELS
        self._restless -= self._restless > 0
        self._restless[cv2.dilate(changed, np.ones((3, 3))) > 0] = RESTLESS_KEYS
        if (self._restless > 0).mean() > MOST_RESTLESS_SHARE:
            self._restless[:] = 0
            return False
        return bool(same)


def swollen_bytes(sizes: list[int]) -> float:
    """The size past which `RUN_PACKETS` packets in a row are clearly larger than any of these."""
    runs = np.convolve(sizes, np.ones(RUN_PACKETS))
    return SWELLING * float(runs.max()) + SWELLING_BYTES
