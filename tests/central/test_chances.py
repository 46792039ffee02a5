import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from camtrail_central.identity.chances import best_matching, chances
from camtrail_models.assignment import assign

graphs = st.dictionaries(
    st.tuples(st.integers(0, 3), st.integers(0, 3)),
    st.integers(-40, 60).map(lambda n: n / 10),
    min_size=1,
    max_size=9,
)


def every_matching(graph):
    for size in range(5):
        for pairs in itertools.combinations(graph, size):
            if len({a for a, _ in pairs}) == len({b for _, b in pairs}) == size:
                yield pairs, sum(graph[pair] for pair in pairs)


def columns(graph):
    return *np.array(list(graph)).T, np.array(list(graph.values()))


@given(graphs)
def test_both_solvers_find_the_best_matching_that_brute_force_does(graph):
    left, right, evidence = columns(graph)
    dense = np.zeros((4, 4))
    dense[left, right] = evidence
    best = max(total for _, total in every_matching(graph))
    assert np.isclose(evidence[best_matching(left, right, evidence)].sum(), best)
    assert np.isclose(sum(dense[pair] for pair in assign(dense)), best)


@given(graphs)
def test_no_track_has_chances_that_add_up_past_one(graph):
    left, right, evidence = columns(graph)
    chance = chances(left, right, evidence)
    assert max(np.bincount(left, chance).max(), np.bincount(right, chance).max()) < 1.02


@given(
    graphs.map(lambda graph: {(a, b): v for (a, b), v in graph.items() if b - a in (0, 1)}).filter(
        len
    )
)
def test_chances_are_exact_where_the_graph_has_no_loop(graph):
    matchings = list(every_matching(graph))
    total = sum(np.exp(evidence) for _, evidence in matchings)
    exact = [sum(np.exp(e) for pairs, e in matchings if pair in pairs) / total for pair in graph]
    assert np.allclose(chances(*columns(graph)), exact, atol=0.01)
