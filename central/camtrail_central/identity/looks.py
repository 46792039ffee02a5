"""Evidence from appearance, as a log likelihood ratio of "same person" to "someone else".

A cosine means different things under each model, in each camera and for each crowd. So each
camera's own tint is subtracted, and the scale is learned on the site: tracks in view at one time
are strangers, and matched tracks are not.
"""

import math

import numpy as np
from msgspec.structs import astuple, replace

from camtrail_central.identity.layout import Likeness, LookScale
from camtrail_central.identity.visits import Visits
from camtrail_models.arrays import Floats, Integers, Mask
from camtrail_wire.vectors import unit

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
        self.model = np.array([self.models.index(k.model) if k else -1 for k in looks], int)
        width = max((len(look.vector) for look in looks if look), default=1)
        self.vectors = np.zeros((len(looks), width), np.float32)
        self.shots: Floats = np.zeros(len(looks))
        self._common = np.zeros(len(looks))
        own = [scales.get(model, LookScale()) for model in self.models] + [LookScale()]
        self._likeness = np.array([[astuple(s.across), astuple(s.within)] for s in own])
        for row, (track, look) in enumerate(zip(visits.tracks, looks, strict=True)):
            if look:
                scale = own[self.model[row]]
                centre, left = scale.centres.get(track.camera) or scale.centres.get("") or (0, 1)
                vector = look.vector - centre
                if scale.damping is not None:
                    vector -= (scale.damping @ vector) @ scale.damping
                self.vectors[row, : len(vector)] = unit(vector)
                self.shots[row] = min(look.shots, MOST_SHOTS)
                common = scale.common * left**2
                self._common[row] = common / (1 - scale.common + common)
        self._own = self.vectors, self.shots

    def pool(self, groups: Integers) -> None:
        """From now on each track stands for its whole group, which has more shots."""
        vectors, shots = self._own
        keys = groups * (len(self.models) + 1) + self.model + 1
        _, pooled = np.unique(keys, return_inverse=True)
        sums = np.zeros((pooled.max(initial=0) + 1, vectors.shape[1]), np.float32)
        np.add.at(sums, pooled, vectors * shots[:, None].astype(np.float32))
        self.vectors, self.shots = (
            unit(sums)[pooled],
            np.bincount(pooled, shots).astype(float)[pooled],
        )

    def cosines(self, a: Integers, b: Integers) -> Floats:
        """For lists of pairs, or for a column `a` against a row `b`."""
        if a.ndim == 2:
            block: Floats = self.vectors[a[:, 0]] @ self.vectors[b].T
            return block
        parts = [slice(at, at + 4096) for at in range(0, len(a) + 1, 4096)]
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
        learned[model] = replace(
            scale,
            within=fitted(scale.within, LookScale().within, own & within),
            across=fitted(scale.across, LookScale().across, own & ~within),
        )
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
    for camera in np.unique(visits.camera[rows]):
        mean, trust = mean_and_trust(rows[visits.camera[rows] == camera])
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
