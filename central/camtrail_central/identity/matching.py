"""Structured matching: all tracks at once, as a weighted bipartite graph.

On one side are the ends of tracks and on the other their starts. Each is in at most one pair, and
any may be in none, since anybody may be new or gone. The surest pairs are joined first; the groups
that they make have better looks, and the rest is matched again with those.
"""

from dataclasses import dataclass

import numpy as np

from camtrail_central.identity.candidates import successions
from camtrail_central.identity.chances import best_matching, chances
from camtrail_central.identity.cooccurrence import word_evidence
from camtrail_central.identity.groups import Groups, Verdict
from camtrail_central.identity.layout import Layout
from camtrail_central.identity.looks import Looks
from camtrail_central.identity.overlaps import TOGETHER_S, ground_evidence
from camtrail_central.identity.timing import IsDown, Timing, never_down
from camtrail_central.identity.visits import Visits, runs
from camtrail_models.arrays import Floats, Integers, Mask

MERGE_CHANCE = 0.6
CANDIDATE_CHANCE = 0.1
ROUNDS = (0.99, 0.95, 0.9, 0.8, 0.7, MERGE_CHANCE, MERGE_CHANCE, MERGE_CHANCE, MERGE_CHANCE)
CANDIDATES_EACH = 24
NEGLIGIBLE = -5.0
OVERLAP_PRIOR = -1.5  # log odds that two tracks in overlapping views are one person
ELSEWHERE = -4.0  # ground evidence below this rules that out


@dataclass(frozen=True, slots=True)
class Hop:
    """Why track `later` is, or may be, the person of track `earlier`.

    The parts are log odds, and add up to those of `chance`.
    """

    earlier: int
    later: int
    chance: float
    look: float
    timing: float
    rivals: float


@dataclass(frozen=True, slots=True)
class Matching:
    groups: Integers
    """Equal for the tracks of one person."""
    hops: list[Hop]
    """Those that were taken, and the doubtful ones that were not. They name rows."""


@dataclass(frozen=True, slots=True)
class _Edges:
    earlier: Integers
    later: Integers
    timing: Floats
    words: Floats
    at_once: Mask
    """In overlapping views. These leave the earlier track's end free for a successor."""


def match(
    visits: Visits,
    layout: Layout,
    settled: Integers,
    verdicts: list[Verdict],
    is_down: IsDown = never_down,
    *,
    jointly: bool = True,
    looks: Looks | None = None,
) -> Matching:
    """`settled` is the person of each track that is not to be matched again, and 0 for the rest."""
    looks, timing = looks or Looks(visits, layout.scales), Timing(visits, layout, is_down)
    edges, may_coincide = _edges(visits, layout, looks, timing, settled == 0)
    groups = Groups(visits, may_coincide)
    groups.obey(verdicts)
    for person, rows in runs(settled, 2):
        for row in rows[1:].tolist() if person else ():
            if not verdicts or groups.can_be_told_to_join(rows[0], row):
                groups.join(rows[0], row)
    hops: list[Hop] = []
    offered: list[tuple[Hop, bool]] = []
    changed = True
    for sure in ROUNDS:
        if changed:
            looks.pool(groups.of)
            offered = _weigh(visits, edges, looks, timing, groups, jointly)
        changed = False
        for hop, chosen in offered:
            if chosen and hop.chance >= sure and groups.may_join(hop.earlier, hop.later):
                groups.join(hop.earlier, hop.later)
                hops.append(hop)
                changed = True
    doubtful = [hop for hop, _ in offered if groups.may_join(hop.earlier, hop.later)]
    return Matching(groups.of, hops + doubtful)


def side_by_side(visits: Visits, layout: Layout, free: Mask) -> tuple[Integers, Integers]:
    """The pairs that are in overlapping views at one time, and of which one is free."""
    if not layout.overlaps:
        return np.zeros(0, int), np.zeros(0, int)
    first, second = visits.concurrent_in([(o.first, o.second) for o in layout.overlaps], TOGETHER_S)
    open_pairs = free[first] | free[second]
    return first[open_pairs], second[open_pairs]


def _edges(
    visits: Visits, layout: Layout, looks: Looks, timing: Timing, free: Mask
) -> tuple[_Edges, set[tuple[int, int]]]:
    earlier, later = successions(visits, looks, timing, free, CANDIDATES_EACH)
    first, second = side_by_side(visits, layout, free)
    ground = ground_evidence(visits, layout.overlaps, first, second)
    near = ground > ELSEWHERE
    first, second = first[near], second[near]
    evidence = np.concatenate([timing.evidence(earlier, later), ground[near] + OVERLAP_PRIOR])
    at_once = np.arange(len(evidence)) >= len(earlier)
    earlier, later = np.concatenate([earlier, first]), np.concatenate([later, second])
    words = word_evidence(visits, layout.pair_models, earlier, later)
    may_coincide = set(zip(first.tolist(), second.tolist(), strict=True))
    return _Edges(earlier, later, evidence, words, at_once), may_coincide


def _weigh(
    visits: Visits, edges: _Edges, looks: Looks, timing: Timing, groups: Groups, jointly: bool
) -> list[tuple[Hop, bool]]:
    """The likely hops between groups, best first, and whether the best matching holds each."""
    a, b = edges.earlier, edges.later
    look, apart = np.zeros(len(a)), np.flatnonzero(groups.of[a] != groups.of[b])
    look[apart] = looks.evidence(a[apart], b[apart]) + edges.words[apart]
    evidence = (
        look + edges.timing - np.where(edges.at_once, 0, _intrusion(visits, timing, groups, a, b))
    )
    usable = (groups.of[a] != groups.of[b]) & (evidence > NEGLIGIBLE)
    rows = np.flatnonzero(usable)
    rows = rows[np.argsort(-evidence[rows], kind="stable")]
    # Two ways of saying that a track is one and the same person must not count as rivals.
    rows = rows[
        np.sort(np.unique(groups.of[a[rows]] * len(visits) + b[rows], return_index=True)[1])
    ]
    rows = rows[np.fromiter(map(groups.may_join, a[rows].tolist(), b[rows].tolist()), bool)]
    own_end = edges.at_once[rows] | (not jointly)
    _, ends = np.unique(np.where(own_end, len(visits) + rows, a[rows]), return_inverse=True)
    _, starts = np.unique(b[rows], return_inverse=True)
    chance = np.clip(chances(ends, starts, evidence[rows]), 1e-9, 1 - 1e-9)
    chosen = best_matching(ends, starts, evidence[rows])
    rivals = np.log(chance / (1 - chance)) - look[rows] - edges.timing[rows]
    parts = np.column_stack([chance, look[rows], edges.timing[rows], rivals]).tolist()
    return [
        (Hop(int(a[rows[at]]), int(b[rows[at]]), *parts[at]), bool(chosen[at]))
        for at in np.argsort(-chance, kind="stable")
        if chance[at] >= CANDIDATE_CHANCE
    ]


def _intrusion(visits: Visits, timing: Timing, groups: Groups, a: Integers, b: Integers) -> Floats:
    """What a pair must outweigh, where a track of it already has a neighbour on that side.

    A sighting can slip in between two others of a person, at the cost of the timing that tied
    those two. It cannot come from behind one of them.
    """
    rows, (before, after) = np.arange(len(visits)), groups.neighbours()
    has_before, has_after = before != rows, after != rows
    tie_before, tie_after = np.zeros((2, len(visits)))
    tie_before[has_before] = timing.evidence(before[has_before], rows[has_before]).clip(0)
    tie_after[has_after] = timing.evidence(rows[has_after], after[has_after]).clip(0)
    behind = (has_after[a] & (visits.start_s[after[a]] < visits.start_s[b])) | (
        has_before[b] & (visits.end_s[before[b]] > visits.end_s[a])
    )
    return np.where(behind, np.inf, tie_after[a] + tie_before[b])
