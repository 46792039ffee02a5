"""Smith-Waterman: fitting the parts of a route, in order, to what happened over time."""

from dataclasses import dataclass

import numpy as np

from camtrail_models.arrays import Floats

MATCH = 1.0
STAY = 0.02  # for each further step at a part that fits
INSERTION, DELETION = 0.3, 0.45
FITTING = 0.3


@dataclass(frozen=True, slots=True)
class Alignment:
    cells: list[tuple[int, int]]
    """The parts and times that fit, in order."""
    score: float
    """Near 1 for a route that was followed from end to end."""


def totals(fits: Floats) -> Floats:
    """The best alignment that ends at each part (row) and time (column). Row 0 is the start.

    At each cell an alignment restarts, matches the next part, skips that part (a deletion), or
    lets time pass (an insertion, which is free while the part still fits).
    """
    best = np.zeros((len(fits) + 1, fits.shape[1]))
    for part, own in enumerate(fits):
        arrived = np.maximum(best[part], np.append(0, best[part, :-1])) + MATCH * own
        arrived = np.maximum(np.where(own >= FITTING, arrived, best[part] - DELETION), 0)
        waited = _waiting(own).cumsum()
        best[part + 1] = np.maximum.accumulate(arrived - waited) + waited
    return best


def alignments(fits: Floats, least_score: float) -> list[Alignment]:
    """Best first. No two share most of their cells."""
    best, found = totals(fits), []
    peaks = best.max(axis=0)
    rising = (peaks >= least_score * MATCH * len(fits)) & (peaks >= np.append(0, peaks[:-1]))
    ends = np.flatnonzero(rising & (peaks > np.append(peaks[1:], 0)))
    used: set[tuple[int, int]] = set()
    for end in ends[np.argsort(-peaks[ends], kind="stable")].tolist():
        cells = _backtrack(best, fits, int(best[:, end].argmax()) - 1, end)
        parts = {part for part, _ in cells}
        if len({part for part, time in cells if (part, time) in used}) < 0.3 * len(parts):
            used |= {(part, time + near) for part, time in cells for near in (-1, 0, 1)}
            found.append(Alignment(cells, min(1.0, float(peaks[end]) / (MATCH * len(fits)))))
    return found


def _waiting(fits: Floats) -> Floats:
    return np.where(fits >= FITTING, -STAY, -INSERTION)


def _backtrack(best: Floats, fits: Floats, part: int, time: int) -> list[tuple[int, int]]:
    cells = []
    while part >= 0 and time >= 0 and best[part + 1, time] > 1e-9:
        fit, here = fits[part, time], best[part + 1, time]
        if fit >= FITTING:
            cells.append((part, time))
        if (
            time
            and abs(best[part + 1, time - 1] - (STAY if fit >= FITTING else INSERTION) - here)
            < 1e-6
        ):
            time -= 1
        else:
            time -= bool(fit >= FITTING and time and best[part, time - 1] > best[part, time])
            part -= 1
    return cells[::-1]
