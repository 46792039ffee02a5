"""Motion from short chains of blobs, for when frames are too far apart for optical flow."""

import numpy as np

from camtrail_models.arrays import Floats
from camtrail_models.assignment import assign

FASTEST_SIZES_A_SECOND = 4.0
STEADY_SHARE = 0.7  # of the last step: a chain whose next step differs by more is chance
MOST_BLOBS = 300


class Tracklets:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._centres: Floats = np.zeros((0, 2))
        self._sizes: Floats = np.zeros(0)
        self._velocities: Floats = np.zeros((0, 2))

    def update(self, centres: Floats, sizes: Floats, shift: Floats | None, step_s: float) -> Floats:
        """Each blob's velocity over the ground, once three frames agree on it, and else NaN."""
        if len(centres) > MOST_BLOBS:
            self.forget()
            return np.full_like(centres, np.nan)
        before = self._centres if shift is None else self._centres @ shift[:, :2].T + shift[:, 2]
        velocities = (centres - before[:, None]) / step_s
        surprise = np.linalg.norm(velocities - np.nan_to_num(self._velocities)[:, None], axis=2)
        growth = np.abs(np.log(sizes / self._sizes[:, None]))
        measured, trusted = np.full((2, *centres.shape), np.nan)
        for old, new in assign(1 - surprise / (FASTEST_SIZES_A_SECOND * sizes) - growth):
            measured[new] = velocities[old, new]
            allowed = STEADY_SHARE * np.hypot(*self._velocities[old]) + 0.3 * sizes[new]
            if surprise[old, new] < allowed:
                trusted[new] = (measured[new] + self._velocities[old]) / 2
        self._centres, self._sizes, self._velocities = centres, sizes, measured
        return np.asarray(trusted)
