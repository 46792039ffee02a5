"""Limited-memory BFGS. SciPy's takes longer to import than a recording takes to match."""

from collections import deque
from collections.abc import Callable

import numpy as np

from camtrail_models.arrays import Floats

REMEMBERED = 10
HALVINGS = 20
SUFFICIENT = 1e-4  # of the fall that the slope promises


def minimised(loss: Callable[[Floats], tuple[float, Floats]], start: Floats, turns: int) -> Floats:
    """`loss` is convex, and returns its slope too."""
    values, (height, slope) = start, loss(start)
    past: deque[tuple[Floats, Floats]] = deque(maxlen=REMEMBERED)
    for _ in range(turns):
        step = -_curved(slope, past)
        for _ in range(HALVINGS):
            lower, next_slope = loss(values + step)
            if lower < height + SUFFICIENT * (slope @ step):
                break
            step /= 2
        else:
            break
        if step @ (next_slope - slope) > 0:
            past.append((step, next_slope - slope))
        values, height, slope = values + step, lower, next_slope
    return values


def _curved(slope: Floats, past: deque[tuple[Floats, Floats]]) -> Floats:
    """Through the inverse of the curvature that past steps and their changes of slope imply."""
    if not past:
        return slope / max(float(np.linalg.norm(slope)), 1e-12)
    way, shares = slope.copy(), []
    for step, change in reversed(past):
        shares.append(step @ way / (step @ change))
        way -= shares[-1] * change
    step, change = past[-1]
    way *= step @ change / (change @ change)
    for step, change in past:
        way += (shares.pop() - change @ way / (step @ change)) * step
    return way
