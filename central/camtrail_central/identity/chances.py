"""The probability of each pair, over all matchings of a bipartite graph."""

import numpy as np

from camtrail_models.arrays import Floats, Integers

MOST_TURNS = 200


def chances(left: Integers, right: Integers, evidence: Floats) -> Floats:
    """Each node is in at most one pair. `evidence` is a pair's log odds were it alone.

    This is loopy belief propagation, which always converges for matchings (Williams and Lau).
    """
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
