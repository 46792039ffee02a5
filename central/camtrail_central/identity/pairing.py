"""Joining arrays by key, and by key and time, with no loop over the keys."""

import numpy as np

from camtrail_central.index.segment import ranges
from camtrail_models.arrays import Floats, Integers

_SPAN_MS = 2**44  # five centuries


def equal(ours: Integers, theirs: Integers) -> tuple[Integers, Integers]:
    """Every pair of places that hold the same key."""
    order = np.argsort(theirs, kind="stable")
    ordered = theirs[order]
    which, places = ranges(ordered.searchsorted(ours), ordered.searchsorted(ours, "right"))
    return which, order[places]


def distinct(keys: Integers) -> Integers:
    """As `np.unique`, which hashes integers, and takes several times as long."""
    ordered = np.sort(keys)
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])


class Timeline:
    """Things in order of key and then of time. A span includes both its ends."""

    def __init__(self, keys: Integers, times_s: Floats) -> None:
        self._zero_s = times_s.min() - 1 if len(times_s) else 0
        codes = self._codes(keys, times_s)
        self._order = np.argsort(codes, kind="stable")
        self._ordered = codes[self._order]

    def counts(self, keys: Integers, since_s: Floats, until_s: Floats) -> Integers:
        first, after = self._bounds(keys, since_s, until_s)
        return after - first

    def latest(
        self, keys: Integers, since_s: Floats, until_s: Floats, most: int
    ) -> tuple[Integers, Integers]:
        """Up to `most` in each span, each with the place of its span."""
        first, after = self._bounds(keys, since_s, until_s)
        which, places = ranges(np.maximum(first, after - most), after)
        return which, self._order[places]

    def earliest(
        self, keys: Integers, since_s: Floats, until_s: Floats, most: int
    ) -> tuple[Integers, Integers]:
        first, after = self._bounds(keys, since_s, until_s)
        which, places = ranges(first, np.minimum(after, first + most))
        return which, self._order[places]

    def _bounds(
        self, keys: Integers, since_s: Floats, until_s: Floats
    ) -> tuple[Integers, Integers]:
        first = self._ordered.searchsorted(self._codes(keys, since_s))
        return first, self._ordered.searchsorted(self._codes(keys, until_s), "right")

    def _codes(self, keys: Integers, times_s: Floats) -> Integers:
        times_ms = np.rint(1000 * (times_s - self._zero_s)).clip(0, _SPAN_MS - 1)
        return np.asarray(keys * _SPAN_MS + times_ms.astype(np.int64))
