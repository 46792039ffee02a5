"""Matchings of a sparse bipartite graph: the best one, and each pair's probability over all.

Each node is in at most one pair. A pair's `evidence` is its log odds, were it alone.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from camtrail_models.arrays import Floats, Integers, Mask

MOST_TURNS = 200


def best_matching(left: Integers, right: Integers, evidence: Floats) -> Mask:
    """Which pairs it holds. Each left node has a right one to itself, which stands for no match."""
    worthwhile = evidence > 0
    if not worthwhile.any():
        return worthwhile
    lefts = np.arange(left.max() + 1)
    rows = np.concatenate([left[worthwhile], lefts]).astype(np.int32)
    columns = np.concatenate([right[worthwhile], right.max() + 1 + lefts]).astype(np.int32)
    # Whole numbers, as rounding errors can keep the solver from ending.
    gains = 1 + np.concatenate([np.ceil(1000 * evidence[worthwhile]), np.zeros(len(lefts))])
    _, partners = min_weight_full_bipartite_matching(csr_array((gains, (rows, columns))), True)
    best: Mask = partners[left] == right
    return best


def chances(left: Integers, right: Integers, evidence: Floats) -> Floats:
    """By loopy belief propagation."""
    odds = np.exp(np.minimum(evidence, 25.0), dtype=np.float64)
    right_is_free = np.ones_like(odds)
    offer = odds
    for _ in range(MOST_TURNS):
        claim = odds * right_is_free
        offer = odds / (1 + np.maximum(np.bincount(left, claim)[left] - claim, 0))
        updated = 1 / (1 + np.maximum(np.bincount(right, offer)[right] - offer, 0))
        settled = np.abs(updated / right_is_free - 1).max(initial=0) < 0.01
        right_is_free = updated
        if settled:
            break
    chance: Floats = offer / (1 + np.bincount(right, offer)[right])
    return chance
