"""The speed of graph search, on generated indexes."""

import shutil
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from camtrail_central.index.index import Index
from camtrail_central.search.graph.edges import Relations
from camtrail_central.search.graph.form import Graph
from camtrail_central.search.graph.matching import Matcher
from camtrail_central.search.graph.nodes import Fit
from camtrail_central.search.graph.people import Strangers
from camtrail_central.search.graph.tree import most_discriminative, random_tree
from camtrail_central.search.scope import Budget, Scope
from camtrail_tools.bench.bench import Bench, Row, milliseconds
from camtrail_tools.bench.generated_site import random_day, write_site
from camtrail_tools.searching import open_search

TRACKS, MOMENTS_EACH, RELATIONS_EACH = 200_000, 5, 5
RANDOM_TREES = 8


def _graph(nodes: Mapping[str, object], *edges: str) -> Graph:
    written = [dict(zip(("from", "relation", "to"), edge.split(), strict=True)) for edge in edges]
    return Graph.model_validate({"nodes": nodes, "edges": written})


GRAPHS = {
    "selective": _graph(
        {"a": {}, "b": {}, "car": {"kind": "vehicle"}, "meets": {"action": "stands"}}
        | {"runs": {"action": "runs", "upper": "yellow"}},
        *("runs same_track a", "a same_track meets", "meets near b", "b leaves car", "a near car"),
    ),
    "drop-off": _graph(
        {name: {"kind": "vehicle", "action": name} for name in ("stops", "starts")}
        | {"appears": {"action": "appears"}, "goes": {}, "other": {}},
        *("stops same_track starts", "stops before starts", "appears near stops"),
        *("appears same_track goes", "goes approaches other"),
    ),
    "common": _graph(
        {
            "a": {"action": "stands"},
            "b": {"action": "stands"},
            "c": {},
            "d": {},
            "goes": {"action": "moves"},
        },
        *("a near b", "c approaches a", "c near b", "goes same_track b", "goes moves_with d"),
    ),
}


def speed(bench: Bench) -> Iterator[Row]:
    for days in (1, 10):
        site, case = bench.scratch / "graphs", f"{days * TRACKS:,} generated tracks"
        write_site(
            site, (random_day(day, TRACKS, MOMENTS_EACH, RELATIONS_EACH) for day in range(days))
        )
        with open_search(site) as searcher:
            index = searcher.keeper.current(searcher.archive)
            for name, graph in GRAPHS.items():
                yield Row(
                    case,
                    f"ms, {name}, whole answer",
                    milliseconds(partial(searcher.graph, graph), 7),
                )
                if days == 1:
                    chosen = milliseconds(partial(_match, index, graph, None), 7)
                    others = [
                        milliseconds(partial(_match, index, graph, seed), 1)
                        for seed in range(RANDOM_TREES)
                    ]
                    yield Row(
                        case,
                        f"ms, {name}, matching (peer: random trees)",
                        chosen,
                        round(float(np.mean(others)), 1),
                    )
        shutil.rmtree(site)


def _match(index: Index, graph: Graph, seed: int | None) -> None:
    fits = {name: Fit(index, node, Scope()) for name, node in graph.nodes.items()}
    relations = Relations(index, Strangers())
    tree = (
        most_discriminative(graph, fits, relations)
        if seed is None
        else random_tree(graph, np.random.default_rng(seed))
    )
    Matcher(index, graph, fits, relations, tree).best(20, Budget())
