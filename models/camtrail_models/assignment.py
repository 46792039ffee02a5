"""Weighted bipartite matching in which anything may stay unmatched."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from camtrail_models.arrays import Floats


def assign(gains: Floats) -> list[tuple[int, int]]:
    """The pairs of row and column with the greatest total gain. No match gains nothing."""
    useful = gains > 0
    rows, columns = np.flatnonzero(useful.any(axis=1)), np.flatnonzero(useful.any(axis=0))
    best = linear_sum_assignment(np.maximum(gains[np.ix_(rows, columns)], 0), maximize=True)
    pairs = zip(rows[best[0]].tolist(), columns[best[1]].tolist(), strict=True)
    return [pair for pair in pairs if useful[pair]]
