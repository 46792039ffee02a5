"""Searches as standing queries: the same searcher, on a window of time."""

import threading
from base64 import b64decode
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from weakref import WeakKeyDictionary

from camtrail_central.archive.reader import Archive
from camtrail_central.events import forms
from camtrail_central.events.findings import Finding
from camtrail_central.events.rules import Standing
from camtrail_central.events.scenes import Span
from camtrail_central.events.sieve import Probes
from camtrail_central.index.index import Index
from camtrail_central.index.keeper import Keeper
from camtrail_central.search.answers import Answer, Hit
from camtrail_central.search.by_example import Portrait
from camtrail_central.search.forms import LONGEST_S, MOST_HITS, Example, Filters
from camtrail_central.search.graph.form import IN_TIME, Graph, joined_to
from camtrail_central.search.saved import AREAS, surviving_example
from camtrail_central.search.searcher import Portraits, Searcher
from camtrail_central.views import to_ms
from camtrail_models.arrays import Picture
from camtrail_wire.errors import CamtrailError

CONTEXT_MS = 20_000
MOST_ALIKE = 200

Searched = forms.SearchWatch | forms.PutWatch


def reach_ms(graph: Graph | None) -> int:
    """How long before its end a match may have begun, moments that last that long aside."""
    edges = graph.edges if graph else []
    return CONTEXT_MS + round(sum(1500 * e.within_s for e in edges if e.relation in IN_TIME[:2]))


def is_local(graph: Graph) -> bool:
    """Whether a match lies in one camera."""
    apart = ("same_person", "other_camera", *IN_TIME)
    together = (edge for edge in graph.edges if edge.relation not in apart)
    return joined_to(next(iter(graph.nodes)), together) == set(graph.nodes)


class Searches:
    def __init__(
        self, archive: Archive, keeper: Keeper, executor: Executor, portraits: Portraits
    ) -> None:
        self._archive, self._executor, self._portraits = archive, executor, portraits
        self._keeper = keeper
        self._pictures = WeakKeyDictionary[Standing, Portrait]()
        self._sought = WeakKeyDictionary[Standing, tuple[Graph | None, frozenset[str] | None]]()

    def sought(self, standing: Standing) -> tuple[Graph | None, frozenset[str] | None]:
        """Its graph and its cameras, for which a phrase must be read."""
        if not isinstance(watch := standing.rule.watch, forms.PhraseWatch):
            return standing.graph, standing.cameras
        if standing not in self._sought:
            reading = self._searcher(None).read(watch.text)
            named, area = reading.filters.cameras, reading.filters.area
            if isinstance(area, str):
                named = [AREAS.get(self._archive.catalogue, area).camera]
            self._sought[standing] = reading.graph, standing.cameras or frozenset(named) or None
        return self._sought[standing]

    def probes(self, standing: Standing) -> Probes | None:
        """None unless it is after somebody's looks."""
        watch = standing.rule.watch
        if isinstance(watch, forms.PictureWatch):
            portrait = self._portrait(standing, watch.picture)
            return lambda shelf: [] if (vector := portrait(shelf)) is None else [vector]
        if not isinstance(watch, forms.ExampleWatch):
            return None
        example = self._example(watch)
        looks = [t.look for t in self._archive.require_tracks(example.right_tracks) if t.look]
        if not looks or "appearance" not in example.by:
            return None
        return lambda shelf: [look.vector for look in looks if look.model == shelf.model]

    def _example(self, watch: forms.ExampleWatch) -> Example:
        example = watch.example
        return (
            surviving_example(self._archive, example, []) if isinstance(example, str) else example
        )

    def _searcher(self, index: Index | None) -> Searcher:
        return Searcher(
            self._archive, self._keeper, self._executor, self._portraits, threading.Event(), index
        )

    def run(
        self, standing: Standing, watch: Searched, index: Index, cameras: set[str], span_ms: Span
    ) -> Iterator[Finding]:
        """What it finds that may have been completed in those cameras in that time."""
        searcher = self._searcher(index)
        graph, filters = standing.graph, Filters(limit=MOST_HITS, timeout_s=LONGEST_S)
        filters = filters.model_copy(
            update={
                name: getattr(watch, name)
                for name in ("area", "least_score")
                if hasattr(watch, name)
            }
        )
        if isinstance(watch, forms.PhraseWatch):
            reading = searcher.read(watch.text, filters)
            graph, filters = reading.graph, reading.filters
        allowed = set(filters.cameras) & cameras if filters.cameras else cameras
        if isinstance(filters.area, str):
            allowed = allowed & {AREAS.get(self._archive.catalogue, filters.area).camera}
        back_ms = reach_ms(graph) + (
            round(1000 * watch.spot.lasting_s) + 60_000 if isinstance(watch, forms.SpotWatch) else 0
        )
        since, until = (
            datetime.fromtimestamp(ms / 1000, UTC) for ms in (span_ms[0] - back_ms, span_ms[1] + 1)
        )
        places = (
            sorted(allowed)
            if graph is None or is_local(graph)
            else filters.cameras or standing.rule.cameras
        )
        filters = filters.model_copy(update={"since": since, "until": until, "cameras": places})
        needed = (
            {name for name, node in graph.nodes.items() if not node.optional} if graph else None
        )
        for hit in self._answer(searcher, standing, graph, filters).hits if allowed else ():
            finding = _finding(hit, needed)
            if isinstance(watch, forms.SpotWatch):
                if finding.start_ms + 1000 * watch.spot.lasting_s > span_ms[1]:
                    continue  # it may yet be undone
                finding = replace(finding, subject="")
            yield finding

    def _answer(
        self, searcher: Searcher, standing: Standing, graph: Graph | None, filters: Filters
    ) -> Answer:
        few = filters.model_copy(update={"limit": MOST_ALIKE})
        match watch := standing.rule.watch:
            case forms.PictureWatch():
                return searcher.like(watch.marks, self._portrait(standing, watch.picture), few)
            case forms.ExampleWatch():
                return searcher.example(self._example(watch), few)
            case forms.RouteWatch():
                return searcher.route(watch.route, filters)
            case forms.SpotWatch():
                return searcher.spot(watch.spot, filters)
            case forms.UnusualWatch():
                return searcher.unusual(few)
        assert graph
        return searcher.graph(graph, filters)

    def _portrait(self, standing: Standing, text: str) -> Portrait:
        if standing not in self._pictures:
            self._pictures[standing] = cache(self._portraits(read_picture(text)))
        return self._pictures[standing]


def read_picture(text: str) -> Picture:
    from camtrail_models.pictures import decode_picture  # OpenCV is slow to load

    try:
        return decode_picture(b64decode(text, validate=True), "The rule's picture")
    except ValueError:
        raise CamtrailError("The rule's picture is not Base64.") from None


def _finding(hit: Hit, needed: set[str] | None) -> Finding:
    span_ms = (to_ms(datetime.fromisoformat(each)) for each in (hit.start, hit.end))
    own = sorted({part.track for part in hit.parts if needed is None or part.role in needed})
    tracks = [*filter(None, [hit.track]), *(part.track for part in hit.parts)]
    subject = " ".join(map(str, own))
    return Finding(
        hit.camera,
        next(span_ms),
        next(span_ms),
        subject,
        hit.why,
        list(dict.fromkeys(tracks)),
        hit.score,
    )
