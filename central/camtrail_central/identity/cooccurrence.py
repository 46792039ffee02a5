"""How appearance changes between two cameras: PRISM's visual-word co-occurrence.

A weight for each pair of words says how much it favours "same person" that the first lies in some
stripe in one camera and the second in that stripe in the other: white here may be pale blue there.
"""

import numpy as np

from camtrail_central.identity.descent import minimised
from camtrail_central.identity.layout import PairModel
from camtrail_central.identity.looks import Looks
from camtrail_central.identity.visits import Visits
from camtrail_models.arrays import Floats, Integers
from camtrail_wire.records import STRIPES, WORDS
from camtrail_wire.vectors import unit

FEWEST_PAIRS, MOST_PAIRS = 30, 500
PENALTY = 1.0
HALF_SHARE = 0.7  # how free each half of the body is to change in its own way
BALANCING_TURNS, FITTING_TURNS = 10, 25
ANY_CAMERAS = "", ""
"""Those of the model in which words stand alone, for two tracks of different embedders."""
SAME_SPREADS = 1.5  # by how many of the strangers' spreads one person's words are more alike
MOST_ALONE = 5.0  # many people dress alike


def fit_pair_model(
    cameras: tuple[str, str], first: Floats, second: Floats, base: Floats
) -> PairModel:
    """Row k of `first` and of `second` hold one person's words; `base` is the embedding's evidence.

    The loss is structured: minus the log probability of the true matching among all one-to-one
    matchings, with Sinkhorn's balancing standing in for the sum over them. The words therefore
    learn only what the embedding and the matching together still get wrong.
    """
    means = first.mean(axis=0), second.mean(axis=0)
    a, b = first - means[0], second - means[1]
    count, identity = len(a), np.eye(WORDS)

    # Each stripe's share of the weights for the whole body, the upper half and the lower.
    upper = np.arange(STRIPES) < STRIPES // 2
    shares = np.column_stack([np.ones(STRIPES), HALF_SHARE * upper, HALF_SHARE * ~upper])

    def weights_of(values: Floats) -> Floats:
        changes = np.tensordot(shares, values[STRIPES:].reshape(-1, WORDS, WORDS), 1)
        weights: Floats = values[:STRIPES, None, None] * identity + changes
        return weights

    def scores_of(values: Floats) -> Floats:
        scores: Floats = _changed(a, weights_of(values)) @ b.reshape(count, -1).T
        return scores

    def loss(values: Floats) -> tuple[float, Floats]:
        scores = base + scores_of(values)
        kernel, columns = np.exp(scores - scores.max(axis=1, keepdims=True)), np.ones(count)
        for _ in range(BALANCING_TURNS):
            rows = 1 / (kernel @ columns)
            columns = 1 / (rows @ kernel + 1e-12)
        matching = rows[:, None] * kernel * columns
        excess = ((matching - np.eye(count)) @ b.reshape(count, -1)).reshape(b.shape)
        by_stripe = a.transpose(1, 2, 0) @ excess.transpose(1, 0, 2)
        slope = np.append(by_stripe.trace(axis1=1, axis2=2), np.tensordot(shares.T, by_stripe, 1))
        value = PENALTY * (values @ values) / 2 - np.log(matching.diagonal() + 1e-30).sum()
        return value, slope + PENALTY * values

    start = np.zeros(STRIPES + shares.shape[1] * WORDS**2)
    best = minimised(loss, start, FITTING_TURNS)
    # Strangers' likelihood ratios must still average what they did, or chances would drift.
    strangers = ~np.eye(count, dtype=bool)
    now, before = (np.logaddexp.reduce(s[strangers]) for s in (base + scores_of(best), base))
    return PairModel(*cameras, weights_of(best), *means, float(now - before))


def pair_evidence(model: PairModel, first: Floats, second: Floats) -> Floats:
    """What the words add to the embedding's evidence. The two broadcast against each other."""
    changed = _changed(first - model.first_mean, model.weights)
    centred = (second - model.second_mean).reshape(*second.shape[:-2], -1)
    evidence: Floats = np.vecdot(changed, centred) - model.offset
    return evidence


def _changed(words: Floats, weights: Floats) -> Floats:
    """Each stripe through its own weights, and then all in one row."""
    by_stripe = words.reshape(-1, STRIPES, WORDS).transpose(1, 0, 2) @ weights
    changed: Floats = by_stripe.transpose(1, 0, 2).reshape(*words.shape[:-2], STRIPES * WORDS)
    return changed


def words_of(visits: Visits, rows: Integers) -> Floats:
    blank = np.zeros((STRIPES, WORDS), np.float32)
    looks = (visits.tracks[row].look for row in rows)
    return np.reshape([look.words if look else blank for look in looks], (-1, STRIPES, WORDS))


def word_evidence(visits: Visits, models: list[PairModel], a: Integers, b: Integers) -> Floats:
    """For each pair of tracks; zero without a model, or where either was seen without colour."""
    evidence = np.zeros(len(a))
    by_cameras = {(model.first, model.second): model for model in models}

    def weighed(cameras: tuple[str, str], first: Integers, second: Integers) -> Floats:
        words = words_of(visits, first), words_of(visits, second)
        coloured = words[0].any(axis=(1, 2)) & words[1].any(axis=(1, 2))
        return pair_evidence(by_cameras[cameras], *words) * coloured

    for cameras, chosen, first, second in visits.by_camera_pair(a, b, among=list(by_cameras)):
        evidence[chosen] = weighed(cameras, first, second)
    if ANY_CAMERAS in by_cameras:
        for part in _parts(_mixed(visits, a, b)):
            evidence[part] = weighed(ANY_CAMERAS, a[part], b[part]).clip(-MOST_ALONE, MOST_ALONE)
    return evidence


def unlearned_word_evidence(visits: Visits, a: Integers, b: Integers) -> Floats:
    """For pairs of different embedders, while a layout is learned; zero for the rest.

    Most of the pairs are strangers, so they set the scale of how alike two tracks' words are.
    """
    evidence, mixed = np.zeros(len(a)), _mixed(visits, a, b)
    if len(mixed) < FEWEST_PAIRS:
        return evidence
    words = words_of(visits, np.arange(len(visits))).reshape(len(visits), -1)
    words = unit(words - words[words.any(axis=1)].mean(axis=0))
    cosines = np.concatenate([np.vecdot(words[a[part]], words[b[part]]) for part in _parts(mixed)])
    spreads = (cosines - cosines.mean()) / max(cosines.std(), 1e-3)
    evidence[mixed] = SAME_SPREADS * (spreads - SAME_SPREADS / 2)
    return evidence.clip(-MOST_ALONE, MOST_ALONE)


def _mixed(visits: Visits, a: Integers, b: Integers) -> Integers:
    """The pairs that have words to compare, and no vectors that may be."""
    looks = [track.look for track in visits.tracks]
    if len({look.model for look in looks if look}) < 2:
        return a[:0]
    names = [look.model if look and look.words.any() else "" for look in looks]
    embedder = np.unique(["", *names], return_inverse=True)[1][1:]
    return np.flatnonzero((embedder[a] != embedder[b]) & (embedder[a] > 0) & (embedder[b] > 0))


def _parts(pairs: Integers) -> list[Integers]:
    return [pairs[at : at + 4096] for at in range(0, len(pairs), 4096)]


def learn_pair_models(visits: Visits, looks: Looks, a: Integers, b: Integers) -> list[PairModel]:
    """A model for each two cameras that enough of these pairs, each one person, pass between.

    Those learn only what the embedding leaves open. So one more is learned with no embedding, and
    is ready on the day that some boxes get another embedder.
    """
    models = []
    coloured = np.array([bool(track.look and track.look.words.any()) for track in visits.tracks])
    usable = coloured[a] & coloured[b] & (looks.model[a] == looks.model[b])
    for cameras, _, ours, theirs in visits.by_camera_pair(a[usable], b[usable], FEWEST_PAIRS):
        first, second = ours[-MOST_PAIRS:], theirs[-MOST_PAIRS:]
        words = words_of(visits, first), words_of(visits, second)
        models.append(fit_pair_model(cameras, *words, looks.evidence(first[:, None], second)))
    across = np.flatnonzero(coloured[a] & coloured[b] & (visits.camera[a] != visits.camera[b]))
    if len(chosen := across[-MOST_PAIRS:]) >= FEWEST_PAIRS:
        words = words_of(visits, a[chosen]), words_of(visits, b[chosen])
        models.append(fit_pair_model(ANY_CAMERAS, *words, np.zeros((len(chosen), len(chosen)))))
    return models
