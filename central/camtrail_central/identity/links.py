"""Links between gates and their transit times, from how likely each succession of tracks is."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from camtrail_central.identity.layout import (
    TRANSIT_SHIFT_S,
    Gate,
    Layout,
    Link,
    transit_density,
)
from camtrail_central.identity.timing import Timing
from camtrail_central.identity.visits import Visits, runs
from camtrail_models.arrays import Floats, Integers

FEWEST_PASSAGES = 2.5
CUT_S = 1.0
STRAY_PRIOR = 30  # tracks
USUAL_SPREAD, SPREAD_PRIOR = 0.35, 3.0
_MEDIANS_S, _SPREADS = (
    grid.ravel()
    for grid in np.meshgrid(np.geomspace(2, 600, 28) - TRANSIT_SHIFT_S, (0.15, 0.3, 0.55))
)


@dataclass(frozen=True, slots=True)
class Successions:
    """Pairs of tracks, with the chance that the second is the next sighting of the first."""

    earlier: Integers
    later: Integers
    chance: Floats


def learn_links(visits: Visits, layout: Layout, timing: Timing, pairs: Successions) -> Layout:
    """One maximisation step: the links, and how often each gate sees people come and go."""
    gates = len(timing.gates)
    stories = timing.stories(pairs.earlier, pairs.later)
    gap_s = visits.start_s[pairs.later] - visits.end_s[pairs.earlier]
    # What a pair's chance would be for each unit of rate, were its timing told another way.
    pull = pairs.chance / stories.total
    exits = np.bincount(timing.exit_gate, minlength=gates)
    links = []
    keys = timing.exit_gate[pairs.earlier] * gates + timing.entry_gate[pairs.later]
    _, way = np.unique(keys, return_inverse=True)
    used = np.flatnonzero(np.bincount(way, pairs.chance)[way] >= 1)
    for key, own in runs(keys[used], math.ceil(FEWEST_PASSAGES)):
        (leaving, entering), rows = divmod(key, gates), used[own]
        _, later = np.unique(pairs.later[rows], return_inverse=True)
        otherwise = np.maximum(1 - np.bincount(later, pull[rows] * stories.link[rows]), 1e-5)
        link, gain = _best_link(gap_s[rows], pull[rows], later, otherwise, exits[leaving])
        # The more pairs of gates there are, the more of them will look linked by luck.
        if link.support >= FEWEST_PASSAGES and gain > 3 + np.log(gates):
            links.append(replace(link, exit=leaving, entry=entering))
    home = visits.camera[pairs.earlier] == visits.camera[pairs.later]
    strays = pull * stories.stray
    return replace(
        layout,
        gates=_with_shares(visits, timing, pairs),
        links=links,
        stray_home=_share(strays[home].sum(), len(visits), 0.25, STRAY_PRIOR),
        stray_away=_share(strays[~home].sum(), len(visits), 0.25, STRAY_PRIOR),
    )


def _best_link(
    gap_s: Floats, pull: Floats, later: Integers, otherwise: Floats, exits: int
) -> tuple[Link, float]:
    """The transit time that best explains the arrivals, and its gain in log likelihood.

    Every median is tried, since with no help from looks there are many local best ones.
    `otherwise` is how well each arrival is explained without this link.
    """
    fits = pull[:, None] * transit_density(gap_s[:, None], _MEDIANS_S, _SPREADS)
    by_arrival = np.zeros((len(otherwise), len(_MEDIANS_S)))
    np.add.at(by_arrival, later, fits)
    by_arrival /= otherwise[:, None]
    chance = np.full(len(_MEDIANS_S), 0.5)
    for _ in range(8):
        chance = (1 - 1 / (1 + chance * by_arrival)).sum(axis=0) / (exits + 1)
    gains = np.log1p(chance * by_arrival).sum(axis=0) - chance * exits
    best = gains.argmax()
    explained = otherwise * (1 + chance[best] * by_arrival[:, best])
    weights = chance[best] * fits[:, best] / explained[later] + 1e-12
    logs = np.log(np.maximum(gap_s + TRANSIT_SHIFT_S, 0.1))
    middle, support = np.average(logs, weights=weights), weights.sum()
    variance = (weights @ (logs - middle) ** 2 + SPREAD_PRIOR * USUAL_SPREAD**2) / (
        support + SPREAD_PRIOR
    )
    median_s = float(np.exp(middle) - TRANSIT_SHIFT_S)
    link = Link(
        0, 0, min(float(chance[best]), 0.98), median_s, float(variance**0.5), float(support)
    )
    return link, float(gains[best])


def _with_shares(visits: Visits, timing: Timing, pairs: Successions) -> list[Gate]:
    count, chance = len(timing.gates), pairs.chance
    # Whoever is in view as the footage begins or ends did not come or go by a gate.
    came = visits.start_s > visits.start_s[0] + CUT_S
    went = visits.end_s < visits.end_s.max() - CUT_S
    entries = np.bincount(timing.entry_gate, came, count)
    exits = np.bincount(timing.exit_gate, went, count)
    known = np.bincount(timing.entry_gate[pairs.later], chance * came[pairs.later], count)
    seen_again = np.bincount(timing.exit_gate[pairs.earlier], chance * went[pairs.earlier], count)
    in_camera = dict(zip(visits.cameras, np.bincount(visits.camera, came).tolist(), strict=True))
    return [
        replace(
            gate,
            entry_share=_share(entries[n], in_camera.get(gate.camera, 0), gate.weight, 2),
            new_share=_share(entries[n] - known[n], entries[n], 0.5, 4),
            gone_share=_share(exits[n] - seen_again[n], exits[n], 0.5, 4),
        )
        for n, gate in enumerate(timing.gates)
    ]


def _share(part: float, whole: float, prior: float, prior_weight: float) -> float:
    return float(min(max((part + prior * prior_weight) / (whole + prior_weight), 0.005), 1))


def bridges(visits: Visits, timing: Timing, links: list[Link]) -> list[Link]:
    """For when a camera is down: each link into it, the walk across it, and each link onward."""
    gates = timing.gates
    into, out_of = defaultdict(list), defaultdict(list)
    for link in links:
        if gates[link.exit].camera != gates[link.entry].camera:
            into[link.entry].append(link)
            out_of[link.exit].append(link)
    entries, found = np.bincount(timing.entry_gate), []
    for key, rows in runs(timing.entry_gate * len(gates) + timing.exit_gate):
        entry, leaving = divmod(key, len(gates))
        stays_s = visits.end_s[rows] - visits.start_s[rows]
        for before in into[entry]:
            for after in out_of[leaving]:
                median_s = before.median_s + float(np.median(stays_s)) + after.median_s
                legs_s = [(k.quantile_s(1) - k.quantile_s(-1)) / 2 for k in (before, after)]
                spread = float(
                    np.linalg.norm([*legs_s, stays_s.std()]) / (median_s + TRANSIT_SHIFT_S)
                )
                chance = before.chance * len(rows) / float(entries[entry]) * after.chance
                ends, via = (before.exit, after.entry), gates[entry].camera
                found.append(Link(*ends, chance, median_s, min(max(spread, 0.2), 1.0), via=via))
    return found
