"""Ranking tracks by how rare their path, speed, dwell and hour are for their camera."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from camtrail_central.index.index import NO_ROWS, SEGMENT_BITS, Index
from camtrail_central.index.rows import DWELL, SPEED
from camtrail_central.motion.cells import touch
from camtrail_central.search.norms import BYTE_COLUMNS, COLUMNS, MEASURES, Columns, Norms
from camtrail_central.search.scope import Budget, Scope
from camtrail_models.arrays import Floats, Integers

NORM_TRACKS = 200_000  # sampled from the whole archive
QUIET_CAMERA_TRACKS = 100  # and about so many of each camera, however small its share
TELLING = 0.1
LEADING = 0.75
"""The weight of a track's rarest measure: a striking one counts for more than four mild ones."""


@dataclass(frozen=True, slots=True)
class Oddities:
    rows: Integers
    shares: Floats
    """For each track and measure, the share of its camera's tracks that are as rare or rarer."""

    @property
    def scores(self) -> Floats:
        """Orders of magnitude."""
        surprise = -np.log10(self.shares.T, order="C")
        rarest = surprise.max(axis=0, initial=0)
        return np.asarray(LEADING * rarest + (1 - LEADING) * surprise.sum(axis=0))


def oddities(index: Index, scope: Scope, limit: int, budget: Budget) -> tuple[Oddities, list[str]]:
    """The rarest, and the cameras that have seen too little to tell.

    Path and hour are slow to judge, and are left out where even the rarest could not win a place.
    """
    best, bar = Oddities(NO_ROWS, np.ones((0, len(MEASURES)))), 0.0
    if not index.tracks:
        return best, []
    norms = Norms(_sample(index, scope), len(index.cameras))
    young = np.zeros(len(index.cameras), bool)
    for number, rows in _wholes(index, scope):
        if budget.spent():
            break
        tracks = index.columns(number, rows, BYTE_COLUMNS)
        if norms.unknown_cameras.any():
            young[tracks["camera"]] = True
        # The product of shares that scores `bar`, if one of them is as small as can be.
        most = (norms.counts**LEADING / 10**bar) ** (1 / (1 - LEADING))
        hopeful = rows[norms.may_reach(tracks, most)]
        if not len(hopeful):
            continue
        both = Oddities(
            np.append(best.rows, hopeful + (number << SEGMENT_BITS)),
            np.vstack([best.shares, norms.shares(index.columns(number, hopeful, COLUMNS))]),
        )
        scores = both.scores
        order = np.flatnonzero((scores >= bar) & (scores > 0))
        order = order[np.argsort(-scores[order], kind="stable")[:limit]]
        best = Oddities(both.rows[order], both.shares[order])
        bar = scores[order[-1]] if len(order) == limit else 0
    return best, [index.cameras[at] for at in np.flatnonzero(young & norms.unknown_cameras)]


def reasons(track: np.void, shares: Floats) -> list[str]:
    said = (
        "this path",
        f"a speed of about {SPEED.value(track['speed']):.1f} m/s",
        f"a stay of {DWELL.value(track['dwell']):.0f} s",
        "this hour",
    )
    telling = [at for at in np.argsort(shares) if shares[at] <= max(TELLING, shares.min())]
    return [f"{said[at]}: 1 in {1 / shares[at]:,.0f} here is as rare" for at in telling]


def _wholes(index: Index, scope: Scope) -> Iterator[tuple[int, Integers]]:
    """Each segment's rows that are whole tracks within the scope, latest first."""
    for number, rows in index.wholes_in(scope.cameras, scope.since_ms, scope.until_ms):
        segment, kept = index.segments[number], rows
        if not scope.covers(segment.about.start_ms, segment.about.end_ms):
            kept = kept[scope.meets(segment["start_ms"][kept], segment["end_ms"][kept])]
        if scope.cells is not None:
            kept = kept[touch(segment["cells"][kept], scope.cells)]
        yield number, kept


def _sample(index: Index, scope: Scope) -> Columns:
    """From all of the time of the scope's cameras. It is the same for every search of them."""
    tracks = np.maximum(index.counts("camera") * (index.tracks / index.moments), 1)
    share = NORM_TRACKS / max(tracks[index.marks(scope.cameras)].sum(), 1)
    chances = np.maximum(share, QUIET_CAMERA_TRACKS / tracks).astype(np.float32)
    random, parts = np.random.default_rng(0), [index.columns(0, NO_ROWS, COLUMNS)]
    for number, rows in _wholes(index, Scope(cameras=scope.cameras)):
        own = chances[index.camera_codes(number)]
        # Thinning by the best chance first spares most tracks a look at their camera.
        most = min(float(own.max(initial=0)), 1)
        some = rows[np.sort(random.choice(len(rows), random.binomial(len(rows), most), False))]
        kept = most * random.random(len(some)) < own[index.segments[number]["camera"][some]]
        parts.append(index.columns(number, some[kept], COLUMNS))
    return {name: np.concatenate([part[name] for part in parts]) for name in COLUMNS}
