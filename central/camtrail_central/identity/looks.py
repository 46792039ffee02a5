"""Evidence from appearance, as a log likelihood ratio of "same person" to "someone else".

A cosine means different things under each model, in each camera and for each crowd. So each
camera's own tint is subtracted, and the scale is learned on the site: tracks in view at one time
are strangers, and matched tracks are not.
"""

import math
from copy import copy
from itertools import pairwise
from typing import Self

import numpy as np
from msgspec.structs import astuple, replace

from camtrail_central.identity.layout import Likeness, LookScale
from camtrail_central.identity.visits import Visits, runs
from camtrail_models.arrays import Floats, Integers, Mask
from camtrail_wire.vectors import unit

BLOCK = 1024
HALF_RELIABLE_SHOTS = 0.6
MOST_EVIDENCE, LEAST_EVIDENCE = 11.0, -8.0  # there are twins, and there are bad crops
PRIOR_PAIRS = 6
HALF_CENTRED_PEOPLE = 2.5
DAMPED_AXES, DAMPED_SHARE = 32, 0.05
SAME_KNEE = 0.25  # one person's upper tail falls this share as steeply as that of strangers
KNEES = np.linspace(1, 4, 13)
_BELOW_KNEES = np.array([1 - math.erfc(knee / 2**0.5) / 2 for knee in KNEES])
MOST_SHOTS = 8.0
"""The shots of one track are so alike that more than this add nothing."""


class Looks:
    """The looks of tracks, or of groups of tracks, which are compared only within one model."""

    def __init__(self, visits: Visits, scales: dict[str, LookScale]) -> None:
        self._camera = visits.camera
        looks = [track.look for track in visits.tracks]
        self.models = sorted({look.model for look in looks if look})
        numbers = {name: number for number, name in enumerate(self.models)}
        self.model = np.array([numbers[look.model] if look else -1 for look in looks], int)
        width = max((len(look.vector) for look in looks if look), default=1)
        self.vectors = np.zeros((len(looks), width), np.float32)
        self.shots: Floats = np.minimum([look.shots if look else 0.0 for look in looks], MOST_SHOTS)
        self._common = np.zeros(len(looks))
        own = [scales.get(model, LookScale()) for model in self.models] + [LookScale()]
        self._likeness = np.array([[astuple(s.across), astuple(s.within)] for s in own])
        for number, rows in runs(self.model):
            for at in range(0, len(rows) * (number >= 0), BLOCK):
                self._centre(visits, rows[at : at + BLOCK], own[number])
        self._own = self.vectors, self.shots

    def _centre(self, visits: Visits, rows: Integers, scale: LookScale) -> None:
        tracks = [visits.tracks[row] for row in rows.tolist()]
        vectors = np.array([track.look.vector for track in tracks if track.look])
        other = scale.centres.get("") or (np.zeros(vectors.shape[1], np.float32), 1)
        centres, left = zip(*(scale.centres.get(t.camera, other) for t in tracks), strict=True)
        vectors -= np.array(centres)
        if scale.damping is not None:
            vectors -= (vectors @ scale.damping.T) @ scale.damping
        self.vectors[rows, : vectors.shape[1]] = unit(vectors)
        common = scale.common * np.array(left) ** 2
        self._common[rows] = common / (1 - scale.common + common)

    def chosen(self, visits: Visits, rows: Integers) -> Self:
        """For `visits`, which are those rows of its own."""
        some = copy(self)
        some._camera, some.model, some._common = visits.camera, self.model[rows], self._common[rows]
        some._own = some.vectors, some.shots = self._own[0][rows], self._own[1][rows]
        return some

    def renewed(self, visits: Visits, rows: Integers, new: Self) -> Self | None:
        """As `Visits.renewed`. None if the new looks are of a model that it does not have."""
        if not {*new.models} <= {*self.models} or not len(self.model):
            return None
        fresh = np.flatnonzero(rows >= len(self.model))
        theirs = rows[fresh] - len(self.model)
        both = self.chosen(visits, rows.clip(max=len(self.model) - 1))
        both.vectors[fresh] = 0
        both.vectors[fresh, : new.vectors.shape[1]] = new.vectors[theirs]
        both.model[fresh] = np.array([*map(self.models.index, new.models), -1])[new.model[theirs]]
        both.shots[fresh], both._common[fresh] = new.shots[theirs], new._common[theirs]
        return both

    def pool(self, groups: Integers) -> None:
        """From now on each track stands for its whole group, which has more shots."""
        vectors, shots = self._own
        keys = groups * (len(self.models) + 1) + self.model + 1
        _, pooled = np.unique(keys, return_inverse=True)
        order, counts = np.argsort(pooled, kind="stable"), np.bincount(pooled)
        weighted, firsts = vectors * shots[:, None].astype(np.float32), counts.cumsum() - counts
        sums = weighted[order[firsts]]
        for rank in range(1, counts.max(initial=0)):  # several times as fast as `np.add.at`
            larger = np.flatnonzero(counts > rank)
            sums[larger] += weighted[order[firsts[larger] + rank]]
        self.vectors, self.shots = (
            unit(sums)[pooled],
            np.bincount(pooled, shots).astype(float)[pooled],
        )

    def most_alike(self, rows: Integers, among: slice, count: int) -> tuple[Integers, Integers]:
        """For each, the most alike in each of `count` equal parts of the rows `among`."""
        cosines = self.vectors[rows] @ self.vectors[among].T
        own = np.flatnonzero((rows >= among.start) & (rows < among.stop))
        cosines[own, rows[own] - among.start] = -1
        edges = np.unique(np.linspace(0, cosines.shape[1], count + 1).astype(int)).tolist()
        best = np.column_stack([a + cosines[:, a:b].argmax(axis=1) for a, b in pairwise(edges)])
        kept = np.take_along_axis(cosines, best, axis=1) > 0
        return rows[kept.nonzero()[0]], among.start + best[kept]

    def cosines(self, a: Integers, b: Integers) -> Floats:
        """For lists of pairs, or for a column `a` against a row `b`."""
        if a.ndim == 2:
            block: Floats = self.vectors[a[:, 0]] @ self.vectors[b].T
            return block
        parts = [slice(at, at + BLOCK) for at in range(0, len(a) + 1, BLOCK)]
        return np.concatenate([np.vecdot(self.vectors[a[p]], self.vectors[b[p]]) for p in parts])

    def closeness(self, a: Integers, b: Integers) -> Floats:
        """Fisher's z of the cosine, beyond what any two strangers share."""
        common = np.sqrt(self._common[a] * self._common[b])
        z: Floats = np.arctanh(np.clip((self.cosines(a, b) - common) / (1 - common), -0.99, 0.99))
        return z

    def reliability(self, a: Integers, b: Integers) -> Floats:
        """How much of the usual likeness between two looks of one person these can show."""
        each = self.shots / (self.shots + HALF_RELIABLE_SHOTS)
        both: Floats = np.sqrt(each[a] * each[b]) * (self.model[a] == self.model[b])
        return both

    def evidence(self, a: Integers, b: Integers, *, bounded: bool = True) -> Floats:
        """Zero where either has no look, or the models differ. Bounds would tie a ranking."""
        likeness = self._likeness[self.model[a], (self._camera[a] == self._camera[b]).astype(int)]
        other, other_spread, same, same_spread, knee = np.moveaxis(likeness, -1, 0)
        reliability = self.reliability(a, b)
        same = other + (same - other) * reliability
        same_spread = other_spread + np.maximum(same_spread - other_spread, 1e-3) * reliability
        # Far below both means the wider curve would win again, and turn the order around.
        lowest = other - (same - other) / np.maximum((same_spread / other_spread) ** 2 - 1, 1e-9)
        z = np.maximum(self.closeness(a, b), lowest)
        same_knee = SAME_KNEE * knee * same_spread / other_spread
        ratio = _surprise((z - other) / other_spread, knee) - _surprise(
            (z - same) / same_spread, same_knee
        )
        ratio = (ratio + np.log(other_spread / same_spread)) * (reliability > 0)
        evidence: Floats = np.clip(ratio, LEAST_EVIDENCE, MOST_EVIDENCE) if bounded else ratio
        return evidence


def learn_strangers(visits: Visits, first: Integers, second: Integers) -> dict[str, LookScale]:
    """Each model's scale, as far as the pairs that are in view at one time can tell it."""
    raw, scales = Looks(visits, {}), {}
    within = visits.camera[first] == visits.camera[second]
    for number, model in enumerate(raw.models):
        pairs = within & (raw.model[first] == number) & (raw.model[second] == number)
        cosines = raw.cosines(first[pairs], second[pairs])
        common = _blend(LookScale().common, cosines, np.ones(len(cosines)), 3)
        distinct = np.zeros(len(visits), bool)
        distinct[first[pairs]] = distinct[second[pairs]] = True
        centres = _centres(visits, np.flatnonzero(raw.model == number), distinct)
        scales[model] = LookScale(common=float(np.clip(common, 0, 0.98)), centres=centres)
    centred = Looks(visits, scales)
    for number, model in enumerate(centred.models):
        rows, (centre, left) = centred.model == number, scales[model].centres[""]
        damping = _damping(centred.vectors[rows, : len(centre)], centred.shots[rows], 1 - left)
        scales[model] = replace(scales[model], damping=damping)
    looks = Looks(visits, scales)
    z, weights = looks.closeness(first, second), looks.reliability(first, second) ** 4
    for number, model in enumerate(looks.models):
        scale, own = scales[model], weights * (looks.model[first] == number)
        scales[model] = replace(
            scale,
            within=_with_strangers(scale.within, z, own * within),
            across=_with_strangers(scale.across, z, own * ~within),
        )
    return scales


def learn_matches(
    visits: Visits, scales: dict[str, LookScale], first: Integers, second: Integers, chance: Floats
) -> dict[str, LookScale]:
    """`scales`, with the likeness of one person fitted to pairs that are as likely as `chance`."""
    looks, learned = Looks(visits, scales), {}
    z, reliability = looks.closeness(first, second), looks.reliability(first, second)
    within = visits.camera[first] == visits.camera[second]

    def fitted(now: Likeness, prior: Likeness, chosen: Mask) -> Likeness:
        weights = chance * chosen * reliability**4
        reach = (z - now.other_mean) / np.maximum(reliability, 0.1)
        usual = _blend(prior.same_mean - prior.other_mean, reach, weights, PRIOR_PAIRS)
        errors = (z - now.other_mean - usual * reliability) ** 2
        spread = np.sqrt(_blend(prior.same_spread**2, errors, weights, 2 * PRIOR_PAIRS))
        return replace(now, same_mean=now.other_mean + usual, same_spread=float(spread))

    for number, model in enumerate(looks.models):
        scale, own = scales[model], looks.model[first] == number
        across = fitted(scale.across, LookScale().across, own & ~within)
        at_home = fitted(scale.within, LookScale().within, own & within)
        # Nobody looks less like themselves in one camera than in two. Where tracks seldom break,
        # strangers who pass each other at a door would teach otherwise.
        least = at_home.other_mean + across.same_mean - across.other_mean
        if at_home.same_mean < least:
            at_home = replace(at_home, same_mean=least, same_spread=across.same_spread)
        learned[model] = replace(scale, within=at_home, across=across)
    return learned


def _centres(visits: Visits, rows: Integers, distinct: Mask) -> dict[str, tuple[Floats, float]]:
    """The mean of a few people is their look and not the camera's, so it is only partly trusted."""

    def mean_and_trust(chosen: Integers) -> tuple[Floats, float]:
        looks = [look for row in chosen if (look := visits.tracks[row].look)]
        weights = [min(look.shots, 1.0) for look in looks]
        people = distinct[chosen].sum() / 2 + len(chosen) / 20
        mean = np.average([look.vector for look in looks], axis=0, weights=weights)
        return mean, float(people / (people + HALF_CENTRED_PEOPLE))

    site, site_trust = mean_and_trust(rows)
    centres = {"": (site_trust * site, 1 - site_trust)}
    for camera, own in runs(visits.camera[rows]):
        mean, trust = mean_and_trust(rows[own])
        centre = trust * mean + (1 - trust) * site_trust * site
        centres[visits.cameras[camera]] = centre, (1 - trust) * (1 - site_trust)
    return centres


def _damping(vectors: Floats, shots: Floats, trust: float) -> Floats:
    """Partial whitening. On a site unlike its training data, a model uses few of its dimensions."""
    weighted = vectors * np.sqrt(np.minimum(shots, 3))[:, None]
    variances, axes = np.linalg.eigh(weighted.T @ weighted)
    shares = np.maximum(variances[-DAMPED_AXES:], 0) / max(variances.sum(), 1e-9)
    kept = (1 + trust * shares / DAMPED_SHARE) ** -0.5
    damping: Floats = (axes[:, -DAMPED_AXES:] * np.sqrt(1 - kept)).T
    return damping


def _with_strangers(prior: Likeness, z: Floats, weights: Floats) -> Likeness:
    mean = _blend(prior.other_mean, z, weights, PRIOR_PAIRS)
    spread = np.sqrt(_blend(prior.other_spread**2, (z - mean) ** 2, weights, PRIOR_PAIRS))
    same_mean = prior.same_mean + mean - prior.other_mean
    deviations = ((z - mean) / spread)[weights > 0, None]
    cost = weights[weights > 0] @ _surprise(deviations, KNEES) + weights.sum() * np.log(
        _BELOW_KNEES + np.exp(-(KNEES**2) / 2) / (KNEES * np.sqrt(2 * np.pi))
    )
    knee = KNEES[np.argmin(cost + ((KNEES - prior.knee) / 0.4) ** 2)]
    return Likeness(mean, float(spread), same_mean, prior.same_spread, float(knee))


def _surprise(deviations: Floats, knee: Floats) -> Floats:
    """Minus the log density of a Gaussian whose upper tail is exponential from `knee` on."""
    surprise: Floats = (deviations**2 - np.maximum(deviations - knee, 0) ** 2) / 2
    return surprise


def _blend(prior: float, values: Floats, weights: Floats, prior_weight: float) -> float:
    return float((prior * prior_weight + values @ weights) / (prior_weight + weights.sum()))
