"""Weighted bipartite matching in which anything may stay unmatched."""

import numpy as np
from lap import lapjv  # type: ignore[import-untyped]  # scipy's solver costs a box 35 MB

from camtrail_models.arrays import Floats


def assign(gains: Floats) -> list[tuple[int, int]]:
    """The pairs of row and column with the greatest total gain. No match gains nothing."""
    useful = gains > 0
    tops, sides = (each.tolist() for each in useful.nonzero())
    if len(set(tops)) == len(set(sides)) == len(tops):  # no two want the same, as is usual
        return list(zip(tops, sides, strict=True))
    rows, columns = np.flatnonzero(useful.any(axis=1)), np.flatnonzero(useful.any(axis=0))
    own = np.fmax(gains[np.ix_(rows, columns)], 0).astype(float)
    # The solver takes a cost of a million for infinite.
    best, _ = lapjv(-own / own.max(), extend_cost=True, return_cost=False)
    pairs = zip(rows[best >= 0].tolist(), columns[best[best >= 0]].tolist(), strict=True)
    return [pair for pair in pairs if useful[pair]]
