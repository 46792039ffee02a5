"""Lasting changes to the scene: something was put there, or taken away."""

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Mask, Picture
from camtrail_models.boxes import intersections
from camtrail_wire.records import Change

EVERY_MS = 1000
SETTLED_S = 10.0
HIDDEN_S = 5.0  # people may pass in front for so long
DIFFERENT_LEVELS, SAME_LEVELS = 20, 12
DRIFT = 0.05
FEWEST_PIXELS = 6
WHOLESALE_SHARE = 0.2
SAME_TEXTURE = 0.85
OCCUPIED_SHARE = 0.3


class Changes:
    """Each pixel has a settled value, and a challenger that takes over if it stays."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._settled = np.full(shape, np.nan, np.float32)  # unknown until something has stayed
        self._challenger = np.zeros(shape, np.float32)
        self._held_s, self._hidden_s = np.zeros((2, *shape), np.float32)
        self._since_ms = np.zeros(shape, np.int64)
        self._last_ms: int | None = None

    def update(self, time_ms: int, grey: Picture, people: Floats) -> list[Change]:
        """`people` are boxes in fractions of the frame. Somebody who stands still is no change."""
        if self._last_ms is not None and time_ms - self._last_ms < EVERY_MS:
            return []
        step_s = min((time_ms - (self._last_ms or time_ms)) / 1000, HIDDEN_S)
        self._last_ms = time_ms
        self._weigh(grey.astype(np.float32), time_ms, step_s)
        if not (self._held_s >= SETTLED_S).any():
            return []
        return self._settle(people * np.tile(grey.shape[::-1], 2))

    def _weigh(self, now: Floats, time_ms: int, step_s: float) -> None:
        ratios = ((now[::8, ::8] + 8) / (self._settled[::8, ::8] + 8)).ravel()
        if (known := ratios[np.isfinite(ratios)]).size > ratios.size / 2:
            gain = np.float32(np.median(known))  # the light, or the exposure
            self._settled = (self._settled + 8) * gain - 8
            self._challenger = (self._challenger + 8) * gain - 8
        error = now - self._settled
        usual = np.abs(error) <= DIFFERENT_LEVELS
        np.add(self._settled, DRIFT * error, out=self._settled, where=usual)
        same = np.abs(now - self._challenger) <= SAME_LEVELS
        self._hidden_s = (self._hidden_s + step_s) * ~same
        self._held_s += np.float32(step_s) * same
        beaten = usual | (self._hidden_s > np.minimum(self._held_s, HIDDEN_S))
        np.copyto(self._challenger, now, where=beaten)
        np.copyto(self._since_ms, time_ms, where=beaten)
        self._held_s *= ~beaten

    def _settle(self, people: Floats) -> list[Change]:
        ripe, unknown = self._held_s >= SETTLED_S, np.isnan(self._settled)
        for left, top, right, bottom in np.maximum(people, 0).astype(int):
            ripe[top : bottom + 1, left : right + 1] &= ~unknown[top : bottom + 1, left : right + 1]
        self._accept(ripe & unknown)
        ripening = (self._held_s >= SETTLED_S / 2) & ~unknown
        if ripening.mean() > WHOLESALE_SHARE:
            self._accept(ripening)
            return []
        joined = cv2.morphologyEx(ripening.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
        count, numbered, stats, _ = cv2.connectedComponentsWithStats(joined)
        labels = np.asarray(numbered, np.int32)
        sizes = np.bincount(labels[ripening], minlength=count)
        done = np.bincount(labels[ripe & ripening], minlength=count) > 0.6 * sizes
        boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]).astype(float)
        taken = intersections(boxes, people).max(axis=1, initial=0) / stats[:, 2:4].prod(1).clip(1)
        done &= taken < OCCUPIED_SHARE
        changes = [
            self._change(boxes[label], labels == label)
            for label in np.flatnonzero(done & (sizes >= FEWEST_PIXELS))
        ]
        self._accept(done[labels] & ripening)
        return [change for change in changes if change]

    def _change(self, box: Floats, blob: Mask) -> Change | None:
        """None for a patch of light or shade, which leaves the pattern under it as it was."""
        left, top, right, bottom = box.astype(int)
        around = slice(max(top - 2, 0), bottom + 2), slice(max(left - 2, 0), right + 2)
        inside, new = blob[around], self._challenger[around]
        old = np.where(np.isnan(self._settled[around]), new, self._settled[around])
        if min(old[inside].std(), new[inside].std()) > 4 and (
            np.corrcoef(old[inside], new[inside])[0, 1] > SAME_TEXTURE
        ):
            return None
        outline = cv2.morphologyEx(inside.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
        was, now = (
            cv2.morphologyEx(each, cv2.MORPH_GRADIENT, np.ones((3, 3)))[outline].mean()
            for each in (old, np.where(inside, new, old))
        )
        left, top, right, bottom = (box / np.tile(blob.shape[::-1], 2)).tolist()
        time_ms = int(np.median(self._since_ms[around][inside]))
        return Change(time_ms, (left, top, right, bottom), appeared=bool(now > was))

    def _accept(self, pixels: Mask) -> None:
        np.copyto(self._settled, self._challenger, where=pixels)
        self._held_s *= ~pixels
