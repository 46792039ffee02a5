"""The matcher against brute force, which tries every assignment of moments to nodes."""

from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest

from camtrail_central.index.extraction import extract
from camtrail_central.index.index import SEGMENT_BITS, Index, Spans
from camtrail_central.index.segment import Segment, ranges
from camtrail_central.search.graph import edges, matching
from camtrail_central.search.graph.edges import Relations
from camtrail_central.search.graph.form import IDENTITIES, Graph, joined_to
from camtrail_central.search.graph.matching import MISSING, Matcher
from camtrail_central.search.graph.nodes import Fit
from camtrail_central.search.graph.ranking import ABSENT, LEAST_SCORE, Matches, Ranking
from camtrail_central.search.graph.tree import most_discriminative, random_tree
from camtrail_central.search.scope import Budget, Scope
from camtrail_central.tracks import Track
from camtrail_wire.path import Path

ACTIONS = [
    ["present"],
    ["moves"],
    ["stands", "stops"],
    ["appears", "vanishes"],
    ["starts", "turns_back"],
]
LEADING = [
    "near",
    "near",
    "approaches",
    "leaves",
    "moves_with",
    "before",
    "after",
    "during",
    *IDENTITIES,
]
CHECKED = ["same_place", "same_camera", "other_camera"]


def random_tracks(random):
    tracks = []
    for number in range(1, 13):
        times_ms = random.integers(20_000) + np.cumsum(random.integers(1500, 5000, 4))
        feet = random.uniform(0.3, 0.7, (4, 2))
        feet[2] = feet[1]
        if number % 4 == 0:  # it carries on where the last broke off
            times_ms += tracks[-1].end_ms + 500 - times_ms[0]
            feet[0] = tracks[-1].path.boxes[-1, 2:] - (0.03, 0)
        path = Path(times_ms, times_ms, np.hstack([feet - (0.03, 0.2), np.add(feet, (0.03, 0))]))
        tracks.append(Track(number, "ab"[number > 8], "person", "film", 1000, 1000, path, None))
    return tracks


class Trios:
    def __init__(self, tracks):
        self._tracks = np.array(
            [(t.id, t.start_ms, t.end_ms) for t in sorted(tracks, key=lambda t: t.id % 4)]
        ).T

    def of(self, tracks):
        return tracks % 4

    def tracks(self, people):
        own = self._tracks[0] % 4
        which, at = ranges(own.searchsorted(people), own.searchsorted(people, "right"))
        return which, Spans(*self._tracks[:, at])


def random_graph(random):
    count = random.integers(2, 5)
    nodes = {f"n{at}": {"action": ACTIONS[random.integers(len(ACTIONS))]} for at in range(count)}
    nodes[f"n{count - 1}"]["optional"] = bool(random.random() < 0.3)
    pairs = [(at, random.integers(at), LEADING, False) for at in range(1, count)]
    pairs += [
        (*random.choice(count, 2, replace=False), LEADING + CHECKED, bool(random.random() < 0.5))
        for _ in range(random.integers(3))
    ]
    written = []
    for *ends, relations, optional in pairs:
        a, b = random.permutation(ends)
        written.append(
            {
                "from": f"n{a}",
                "relation": str(random.choice(relations)),
                "to": f"n{b}",
                "optional": optional,
            }
        )
    return Graph.model_validate({"nodes": nodes, "edges": written})


def brute_force(index, graph, fits, relations):
    every = np.concatenate(
        [np.arange(s.about.moments) + (n << SEGMENT_BITS) for n, s in enumerate(index.segments)]
    )
    rows, scores = np.zeros((1, 0), np.int64), np.ones(1)
    for fit in fits.values():
        own = fit.of(every)
        choices = np.append(every[own > 0], [ABSENT] * fit.optional).astype(np.int64)
        rows = np.column_stack([rows.repeat(len(choices), axis=0), np.tile(choices, len(rows))])
        scores = np.outer(scores, np.append(own[own > 0], [MISSING] * fit.optional)).ravel()
    found, names = Matches.begun(rows, scores), list(graph.nodes)
    for first, second in combinations(names, 2):
        found = found[found.scores > 0]
        a, b = (found.rows[:, names.index(name)] for name in (first, second))
        both = np.flatnonzero((a != ABSENT) & (b != ABSENT))
        ends = {first: a[both], second: b[both]}
        own = [edge for edge in graph.edges if edge.ends == {first, second}]
        shared = second in joined_to(first, [e for e in graph.edges if e.relation in IDENTITIES])
        shared |= any(edge.relation == "same_place" for edge in own)
        keys = [rows if shared else index.take(rows, "track")[0] for rows in ends.values()]
        found.scores[both] *= keys[0] != keys[1]
        for edge in own:
            fit = relations.fits(edge, ends[edge.subject], ends[edge.other])
            found.include(np.maximum(fit.fit, MISSING * edge.optional), fit, both)
    return found[found.scores > LEAST_SCORE]


def test_any_tree_finds_what_brute_force_does_on_random_archives_and_graphs(monkeypatch):
    monkeypatch.setattr(matching, "FIRST_BATCH", 3)
    monkeypatch.setattr(matching, "ROOTS_ALONE", 1)
    for module in (edges, matching):
        monkeypatch.setattr(module, "MOST_PAIRS", 150)
    with_matches = 0
    for seed in range(60):
        random = np.random.default_rng(seed)
        tracks, graph = random_tracks(random), random_graph(random)
        contents = [
            extract(
                tracks[at::3], [t for t in tracks if t.id % 3 != (at + 1) % 3], Index([]).history
            )
            for at in range(3)
        ]
        for each in contents:  # which of two equal matches survives a merge is not defined
            each.moments["strength"] = random.integers(150, 256, len(each.moments))
        index = Index([Segment.of(each) for each in contents])
        fits = {name: Fit(index, node, Scope()) for name, node in graph.nodes.items()}
        relations = Relations(index, Trios(tracks))
        for limit, tree in (
            (1000, most_discriminative(graph, fits, relations)),
            (2, random_tree(graph, random)),
        ):
            expected, budget = Ranking(index, graph, limit), Budget()
            expected.add(brute_force(index, graph, fits, relations))
            with ThreadPoolExecutor(2) as threads:
                matcher = Matcher(index, graph, fits, relations, tree)
                found = matcher.best(limit, budget, executor=threads if seed % 2 else None)
            assert not budget.ran_out
            assert found.scores == pytest.approx(expected.merged().scores, abs=1e-6), seed
            assert limit == 2 or np.array_equal(found.rows, expected.merged().rows), seed
        with_matches += len(found) > 0
    assert with_matches > 30
