"""Learning a site's layout from nothing: matching and topology feed each other in turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import replace as dataclass_replace

import numpy as np
from msgspec.structs import replace

from camtrail_central.identity.candidates import is_vast, look_alikes, successions
from camtrail_central.identity.chances import chances
from camtrail_central.identity.cooccurrence import learn_pair_models, unlearned_word_evidence
from camtrail_central.identity.gates import learn_gates
from camtrail_central.identity.groups import Groups, Verdict
from camtrail_central.identity.layout import Layout
from camtrail_central.identity.links import Successions, bridges, learn_links
from camtrail_central.identity.looks import Looks, learn_matches, learn_strangers
from camtrail_central.identity.matching import side_by_side
from camtrail_central.identity.overlaps import (
    AGREEING,
    FEWEST_PAIRS,
    TOGETHER_S,
    ground_evidence,
    learn_overlaps,
)
from camtrail_central.identity.pairing import distinct
from camtrail_central.identity.timing import Timing
from camtrail_central.identity.visits import Visits
from camtrail_models.arrays import Floats, Integers

TURNS = 6
CANDIDATES_EACH = 48
SAMPLED_EACH = 8  # of the tracks that are in view with each, on a vast site
ALIKE = 5.0  # evidence
CONFIDENT = 0.9
DECIDED = 20.0  # evidence


@dataclass(frozen=True, slots=True)
class Parts:
    """What is learned. Benchmarks switch each off, to see what it adds."""

    topology: bool = True
    cooccurrence: bool = True


def learn_layout(
    visits: Visits,
    verdicts: list[Verdict],
    forbidden: list[tuple[str, str]],
    parts: Parts = Parts(),
) -> Layout:
    first, second = _together(visits)
    scales = learn_strangers(visits, first, second)
    layout = Layout(
        learn_gates(visits) if parts.topology else [], scales=scales, forbidden=forbidden
    )
    if parts.topology:
        if is_vast(visits):
            first, second = _together(visits, _may_overlap(visits, Looks(visits, scales)))
        found = learn_overlaps(visits, Looks(visits, scales), first, second)
        ruled_out = {frozenset(cameras) for cameras in forbidden}
        layout = replace(
            layout, overlaps=[o for o in found if {o.first, o.second} not in ruled_out]
        )
    ground = ground_evidence(visits, layout.overlaps, first, second)
    if layout.overlaps:
        layout = replace(
            layout, scales=learn_strangers(visits, first[ground < 0], second[ground < 0])
        )
    sure = ground > 2 * AGREEING
    twins = Successions(first[sure], second[sure], np.ones(sure.sum()))
    decided = Groups(visits, set())
    decided.obey(verdicts)
    everyone = np.ones(len(visits), bool)
    for turn in range(TURNS):
        looks, timing = Looks(visits, layout.scales), Timing(visits, layout)
        if turn % 3 == 0:
            earlier, later = successions(visits, looks, timing, everyone, CANDIDATES_EACH)
            said = _said(decided, verdicts, earlier, later)
            words = unlearned_word_evidence(visits, earlier, later)
        evidence = looks.evidence(earlier, later) + words + timing.evidence(earlier, later) + said
        pairs = Successions(earlier, later, chances(earlier, later, evidence))
        same = _joined(pairs, twins)
        layout = replace(
            layout,
            scales=learn_matches(visits, layout.scales, same.earlier, same.later, same.chance),
        )
        if parts.topology:
            layout = learn_links(visits, layout, timing, pairs)
    layout = replace(layout, links=layout.links + bridges(visits, timing, layout.links))
    if parts.cooccurrence:
        known = np.hstack([_confident(same), _confirmed(decided)])
        a, b = np.unique(known, axis=1)
        models = learn_pair_models(visits, Looks(visits, layout.scales), a, b)
        layout = replace(layout, pair_models=models)
    return layout


def pairs_by_timing(
    visits: Visits, layout: Layout, sure: float = 0.95
) -> tuple[Integers, Integers]:
    """Tracks in different cameras that where and when alone, with no looks, make one person.

    These can teach an embedder what it does not know already.
    """
    blind = Visits([dataclass_replace(track, look=None) for track in visits.tracks])
    timing, everyone = Timing(blind, layout), np.ones(len(blind), bool)
    earlier, later = successions(blind, Looks(blind, {}), timing, everyone, CANDIDATES_EACH)
    certain = chances(earlier, later, timing.evidence(earlier, later)) >= sure
    first, second = side_by_side(blind, layout, everyone)
    twins = ground_evidence(blind, layout.overlaps, first, second) > 3 * AGREEING
    a, b = (
        np.concatenate([earlier[certain], first[twins]]),
        np.concatenate([later[certain], second[twins]]),
    )
    apart = blind.camera[a] != blind.camera[b]
    return a[apart], b[apart]


def _together(visits: Visits, more: Sequence[tuple[str, str]] = ()) -> tuple[Integers, Integers]:
    """On a vast site, only those within a camera or `more` pairs of them, and a sample."""
    if not is_vast(visits):
        return visits.concurrent(TOGETHER_S)
    cameras = [*zip(visits.cameras, visits.cameras, strict=True), *more]
    both = visits.concurrent(TOGETHER_S, SAMPLED_EACH), visits.concurrent_in(cameras, TOGETHER_S)
    first, second = np.hstack(both)
    return np.divmod(distinct(first * len(visits) + second), len(visits))


def _may_overlap(visits: Visits, looks: Looks) -> list[tuple[str, str]]:
    """The cameras that have several times shown look-alikes at one time."""
    a, b = look_alikes(visits, looks, np.arange(len(visits)))
    a, b = np.divmod(distinct(a * len(visits) + b), len(visits))
    at_once = visits.start_s[b] < visits.end_s[a]
    a, b = a[at_once], b[at_once]
    alike = looks.evidence(a, b) > ALIKE
    return [cameras for cameras, *_ in visits.by_camera_pair(a[alike], b[alike], FEWEST_PAIRS)]


def _said(decided: Groups, verdicts: list[Verdict], earlier: Integers, later: Integers) -> Floats:
    said: Floats = DECIDED * (decided.of[earlier] == decided.of[later])
    named = np.zeros(len(decided.of), bool)
    named[[row for verdict in verdicts for side in verdict.sides for row in side]] = True
    for pair in np.flatnonzero(named[earlier] & named[later]):
        said[pair] -= DECIDED * decided.ruled_apart(earlier[pair], later[pair])
    return said


def _joined(a: Successions, b: Successions) -> Successions:
    likely = a.chance > 0.01
    return Successions(
        np.concatenate([a.earlier[likely], b.earlier]),
        np.concatenate([a.later[likely], b.later]),
        np.concatenate([a.chance[likely], b.chance]),
    )


def _confident(pairs: Successions) -> Integers:
    return np.stack([pairs.earlier, pairs.later])[:, pairs.chance > CONFIDENT]


def _confirmed(decided: Groups) -> Integers:
    """Each track that an operator has joined to others, with the next of them."""
    order = np.argsort(decided.of, kind="stable")
    return np.stack([order[:-1], order[1:]])[:, decided.of[order[:-1]] == decided.of[order[1:]]]
