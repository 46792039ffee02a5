"""Scores from one descriptor, before and after an operator's marks."""

import numpy as np

from camtrail_models.arrays import Floats
from camtrail_wire.vectors import unit

PRIOR_TRACKS = 6
SHARPNESS = 2.0
MARK_NOISE, BACKGROUND_NOISE = 0.1, 1.0


def _trust(ordinary: Floats) -> float:
    """The mean of a few tracks is mostly the look of those few."""
    return len(ordinary) / (len(ordinary) + PRIOR_TRACKS)


def balanced(vectors: Floats, probe: Floats, ordinary: Floats) -> Floats:
    """0 for a cosine that is ordinary in this index, and 1 for a perfect one."""
    usual = min(_trust(ordinary) * float(np.median(ordinary @ probe)), 0.99)
    scores: Floats = (vectors @ probe - usual) / (1 - usual)
    return scores


def centred(vectors: Floats, ordinary: Floats) -> Floats:
    return unit(vectors - _trust(ordinary) * ordinary.mean(axis=0))


def reranked(vectors: Floats, right: Floats, wrong: Floats, background: Floats) -> Floats:
    """Kernel ridge regression to 1 for the right and 0 for the wrong. All vectors are centred.

    The background counts as wrong too, though less surely. It shows which likenesses are common.
    """
    taught = np.vstack([right, wrong, background])
    noise = np.repeat([MARK_NOISE, BACKGROUND_NOISE], [len(right) + len(wrong), len(background)])
    wanted = np.arange(len(taught)) < len(right)
    weights = np.linalg.solve(_kernel(taught, taught) + np.diag(noise), wanted)
    scores: Floats = _kernel(vectors, taught) @ weights
    return scores


def telling(right: Floats, others: Floats) -> float:
    """How much more the right ones are like each other than like the others, in deviations."""
    if len(right) < 2 or not len(others):
        return 1.0
    within, across = (right @ right.T)[np.triu_indices(len(right), 1)], right @ others.T
    return max(float((within.mean() - across.mean()) / (across.std() + 0.05)), 0.1)


def _kernel(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.exp(SHARPNESS * (a @ b.T - 1)))
