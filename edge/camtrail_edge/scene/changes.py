"""Lasting changes to the scene: something was put there, or taken away."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Mask, Picture
from camtrail_wire.kinds import Kind
from camtrail_wire.records import Change

EVERY_MS = 1000
SETTLED_S = 10.0
FIRST_S = 5.0  # until a background is known, nothing that is left on it can be noticed
HIDDEN_S = 5.0  # what the tracker does not follow may pass in front for so long
DIFFERENT_LEVELS, SAME_LEVELS = 20, 12
DRIFT = 0.05
WHOLESALE_SHARE = 0.2
SAME_TEXTURE = 0.85
IN_SIGHT_SHARE = 0.75
ELBOW_ROOM = 0.08  # of a person's box
BODY_SHARE = 0.5  # of the rows of a person's box differ from the background


@dataclass(frozen=True, slots=True)
class People:
    """Boxes in fractions of the frame."""

    moved: Floats
    unmoved: Floats
    """The detector may take a suitcase for a part of somebody who is not there."""


Inspect = Callable[[Floats], tuple[Kind | None, Floats, bytes]]
"""For a box, what the detector sees there, the box of that, and a thumbnail."""


class Changes:
    """Each pixel has a settled value, and a challenger that takes over if it stays."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._settled = np.full(shape, np.nan, np.float32)  # unknown until something has stayed
        self._former = self._settled.copy()
        self._challenger = np.zeros(shape, np.float32)
        self._held_s, self._hidden_s = np.zeros((2, *shape), np.float32)
        self._since_ms = np.zeros(shape, np.int64)
        self._last_ms: int | None = None

    def update(self, time_ms: int, grey: Picture, people: People, inspect: Inspect) -> list[Change]:
        """Behind people, time stands still."""
        if self._last_ms is not None and time_ms - self._last_ms < EVERY_MS:
            return []
        step_s = min((time_ms - (self._last_ms or time_ms)) / 1000, HIDDEN_S)
        self._last_ms, now, free = time_ms, grey.astype(np.float32), np.ones(grey.shape, bool)
        for box in (*people.moved, *(box for box in people.unmoved if self._is_filled(box, now))):
            room = ELBOW_ROOM * (box - box[[2, 3, 0, 1]])
            free[self._pixels(box + room)] = False
        self._weigh(now, free, time_ms, step_s)
        self._accept((self._held_s >= FIRST_S) & np.isnan(self._settled))
        return self._settle(now, free, inspect) if (self._held_s >= SETTLED_S).any() else []

    def _pixels(self, box: Floats) -> tuple[slice, slice]:
        scale = self._settled.shape[::-1] * 2
        left, top, right, bottom = np.maximum(box * scale, 0).astype(int)
        return slice(top, bottom + 1), slice(left, right + 1)

    def _is_filled(self, box: Floats, now: Floats) -> bool:
        usual = (
            np.abs(now[self._pixels(box)] - self._settled[self._pixels(box)]) <= DIFFERENT_LEVELS
        )
        return bool(usual.size and (usual.mean(axis=1) < 0.8).mean() > BODY_SHARE)

    def _weigh(self, now: Floats, free: Mask, time_ms: int, step_s: float) -> None:
        ratios = ((now[::8, ::8] + 8) / (self._settled[::8, ::8] + 8))[free[::8, ::8]]
        if (known := ratios[np.isfinite(ratios)]).size > ratios.size / 2:
            gain = np.float32(np.median(known))  # the light, or the exposure
            for values in (self._settled, self._former, self._challenger):
                values[:] = (values + 8) * gain - 8
        error = now - self._settled
        usual = (np.abs(error) <= DIFFERENT_LEVELS) & free
        np.add(self._settled, DRIFT * error, out=self._settled, where=usual)
        same = (np.abs(now - self._challenger) <= SAME_LEVELS) & free
        self._hidden_s = (self._hidden_s + np.float32(step_s) * free) * ~same
        self._held_s += np.float32(step_s) * same
        # That a thing has gone again is believed sooner, since an alarm may be about to go off.
        self._held_s += np.float32(step_s) * (same & (np.abs(now - self._former) <= SAME_LEVELS))
        beaten = usual | (self._hidden_s > np.minimum(self._held_s, HIDDEN_S))
        np.copyto(self._challenger, now, where=beaten)
        np.copyto(self._since_ms, time_ms, where=beaten)
        self._held_s *= ~beaten
        self._hidden_s *= ~beaten

    def _settle(self, now: Floats, free: Mask, inspect: Inspect) -> list[Change]:
        ripe, unknown = self._held_s >= SETTLED_S, np.isnan(self._settled)
        ripening = (self._held_s >= SETTLED_S / 2) & ~unknown
        if ripening.mean() > WHOLESALE_SHARE:
            self._accept(ripening)
            return []
        joined = cv2.morphologyEx(ripening.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
        count, numbered, stats, _ = cv2.connectedComponentsWithStats(joined)
        labels = np.asarray(numbered, np.int32)

        def tally(pixels: Mask) -> Floats:
            return np.bincount(labels[ripening & pixels], minlength=count).astype(float)

        sizes = tally(ripening)
        done = (tally(ripe) > 0.6 * sizes) & (tally(self._hidden_s == 0) > IN_SIGHT_SHARE * sizes)
        # What touches somebody may be their shadow or an arm, or only a part of what they left.
        done &= tally(cv2.dilate((~free).astype(np.uint8), np.ones((3, 3))) > 0) == 0
        boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
        boxes = boxes / np.tile(free.shape[::-1], 2)
        # A thing has some body to it. Tape, twigs and the edges of shadows have none.
        solid, changes = tally(cv2.erode(joined, np.ones((3, 3))) > 0) > 0, []
        for label in np.flatnonzero(done & solid):
            blob = labels == label
            if told := self._tell(stats[label], blob):
                seen, whole, thumbnail = inspect(boxes[label])
                if seen == "person" and self._is_filled(whole, now):  # look again in a while
                    done[label] = False
                    np.minimum(self._held_s, SETTLED_S / 2, out=self._held_s, where=blob)
                    continue
                seen = None if seen == "person" else seen
                left, top, right, bottom = boxes[label].tolist()
                changes.append(
                    Change(told[0], (left, top, right, bottom), told[1], seen, thumbnail)
                )
        self._accept(done[labels] & ripening)
        return changes

    def _tell(self, stats: np.ndarray, blob: Mask) -> tuple[int, bool] | None:
        """Since when, and whether it appeared. None for light or shade, which keep the pattern."""
        left, top, width, height = stats[:4]
        around = slice(max(top - 2, 0), top + height + 2), slice(max(left - 2, 0), left + width + 2)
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
        restored = (np.abs(new - self._former[around])[inside] <= SAME_LEVELS).mean() > 0.6
        appeared = now > was * (2 if restored else 1)  # a thing may also be put back as it was
        return int(np.median(self._since_ms[around][inside])), bool(appeared)

    def _accept(self, pixels: Mask) -> None:
        np.copyto(self._former, self._settled, where=pixels)
        np.copyto(self._settled, self._challenger, where=pixels)
        self._held_s *= ~pixels
