"""Matchings of a sparse bipartite graph: the best one, and each pair's probability over all.

Each node is in at most one pair. A pair's `evidence` is its log odds, were it alone.
"""

import numpy as np

from camtrail_models.arrays import Floats, Integers, Mask
from camtrail_models.assignment import assign

MOST_TURNS = 200


def best_matching(left: Integers, right: Integers, evidence: Floats) -> Mask:
    """Which pairs it holds. One that outweighs its best rivals on both sides needs no solver."""
    gains = np.maximum(evidence, 0)
    best = gains > _best_rival(left, gains) + _best_rival(right, gains)
    rest = np.flatnonzero((gains > 0) & ~np.isin(left, left[best]) & ~np.isin(right, right[best]))
    rows, columns = (np.unique(side[rest], return_inverse=True)[1] for side in (left, right))
    table = np.zeros((rows.max(initial=0) + 1, columns.max(initial=0) + 1))
    table[rows, columns] = gains[rest]
    partners = np.full(len(table), -1)
    for row, column in assign(table):
        partners[row] = column
    best[rest] = partners[rows] == columns
    return best


def _best_rival(nodes: Integers, gains: Floats) -> Floats:
    """For each pair, the greatest gain of any other at its node."""
    order = np.lexsort((-gains, nodes))
    ordered, own = nodes[order], gains[order]
    first = ordered.searchsorted(ordered)
    second = np.append(own[1:] * (ordered[1:] == ordered[:-1]), 0)[first]
    rivals = np.empty(len(nodes))
    rivals[order] = np.where(first == np.arange(len(nodes)), second, own[first])
    return rivals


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
