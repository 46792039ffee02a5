"""The live rules on a crowded site: each has its own turns, and looks only at what might match.

A rule rests in proportion to what it costs, so that a costly one is late and delays no other.
Whatever a sieve wrongly holds back is still found once it is committed.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from camtrail_central.archive.live import Shown
from camtrail_central.events.finder import Finder
from camtrail_central.events.findings import Finding
from camtrail_central.events.recent import UNFILED_MS, Recent
from camtrail_central.events.rules import Standing
from camtrail_central.events.searches import Searches, is_local, reach_ms
from camtrail_central.events.sieve import NodeSieve, most_alike
from camtrail_central.index.index import Index
from camtrail_central.search.graph.form import Graph

LEAST_REST_S, LONGEST_REST_S = 0.5, 10.0
RESTS = 30  # for each second of work

Turn = tuple[Standing, Callable[[], list[Finding]]]


@dataclass
class _Round:
    due_s: float = 0.0
    seen_ms: dict[str, int] = field(default_factory=dict)
    sieves: dict[str, NodeSieve] = field(default_factory=dict)
    fitted_ms: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each node, when each camera last showed a track that might fit it."""


class Rounds:
    def __init__(self, finder: Finder, searches: Searches, recent: Recent) -> None:
        self._finder, self._searches, self._recent = finder, searches, recent
        self._scenes = finder.scenes
        self._rounds = WeakKeyDictionary[Standing, _Round]()

    def due(self, armed: list[Standing]) -> Iterator[Turn]:
        """Each rule whose turn it is, with its work. It rests once the caller is done with it."""
        for standing in armed:
            own = self._rounds.setdefault(standing, _Round())
            if time.monotonic() >= own.due_s:
                began_s = time.thread_time()
                yield standing, partial(self._find, standing, own)
                rest_s = min(
                    max(RESTS * (time.thread_time() - began_s), LEAST_REST_S), LONGEST_REST_S
                )
                own.due_s = time.monotonic() + rest_s

    def _find(self, standing: Standing, own: _Round) -> list[Finding]:
        graph, cameras = self._searches.sought(standing)
        glimpses, live = self._scenes.glimpses, self._scenes.archive.live
        names = glimpses.keys() & cameras if cameras else glimpses.keys()
        fresh = {n: g.time_ms for n in names if (g := glimpses[n]).time_ms != own.seen_ms.get(n)}
        unseen_ms = max((ms - own.seen_ms.get(name, ms) for name, ms in fresh.items()), default=0)
        own.seen_ms |= fresh
        shown = [s for name in fresh for track in glimpses[name].tracks if (s := live.shown(track))]
        if graph:
            shown = self._sifted(standing, own, graph, shown, unseen_ms)
        elif probes := self._searches.probes(standing):
            shown = most_alike(shown, probes)
        if not (busy := {each.epoch.camera for each in shown}):
            return []
        times_ms = [fresh[name] for name in busy]
        span_ms = min(times_ms) - min(unseen_ms, UNFILED_MS), max(times_ms)
        index = partial(self._index, own, graph, shown, span_ms[0] - reach_ms(graph))
        return self._finder.in_tracks(standing, busy, span_ms, index)

    def _sifted(
        self, standing: Standing, own: _Round, graph: Graph, shown: list[Shown], unseen_ms: int
    ) -> list[Shown]:
        """Those that might fit a node, where every needed node may have been fitted lately."""
        least, passed = getattr(standing.rule.watch, "least_score", 0), set[Shown]()
        own.sieves = own.sieves or {name: NodeSieve(n, least) for name, n in graph.nodes.items()}
        for name, sieve in own.sieves.items():
            fitting = sieve.passed(shown, unseen_ms)
            own.fitted_ms.setdefault(name, {}).update((s.epoch.camera, s.end_ms) for s in fitting)
            passed.update(fitting)
        needed = [own.fitted_ms[name] for name, node in graph.nodes.items() if not node.optional]
        back_ms = reach_ms(graph) + UNFILED_MS
        return (
            [
                each
                for each in passed
                if all(
                    fitted.get(each.epoch.camera, 0) > each.end_ms - back_ms for fitted in needed
                )
            ]
            if is_local(graph)
            else list(passed)
        )

    def _index(self, own: _Round, graph: Graph | None, shown: list[Shown], since_ms: int) -> Index:
        glimpses, live = self._scenes.glimpses, self._scenes.archive.live
        cameras = {each.epoch.camera for each in shown}
        described = not graph or any(node.like for node in graph.nodes.values())
        if not graph or len(graph.nodes) == 1:
            beside = (live.shown(track) for name in cameras for track in glimpses[name].tracks)
            mounts = {each.id for each in beside if each and each.piece.kind != "person"}
            return self._recent.of_tracks({each.id for each in shown}, mounts, since_ms, described)
        if not is_local(graph):
            lately_ms = max(each.end_ms for each in shown) - UNFILED_MS
            cameras |= {
                n for own_ms in own.fitted_ms.values() for n, ms in own_ms.items() if ms > lately_ms
            }
        return self._recent.index(cameras, since_ms, described)
