"""Every kind of search, for the command line, the API and Python alike."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.index.index import Index, Spans
from camtrail_central.index.keeper import Keeper
from camtrail_central.search import by_spot, unusual
from camtrail_central.search.answers import Answer, Hit, parts_of, track_hits
from camtrail_central.search.by_example import ExampleSearch, Portrait
from camtrail_central.search.by_route import RouteSearch
from camtrail_central.search.coverage import gaps
from camtrail_central.search.forms import Example, Filters, Route, Spot
from camtrail_central.search.graph.edges import Relations
from camtrail_central.search.graph.explaining import explain
from camtrail_central.search.graph.form import Graph
from camtrail_central.search.graph.matching import Matcher
from camtrail_central.search.graph.nodes import Fit, Likeness
from camtrail_central.search.graph.people import CataloguedPeople
from camtrail_central.search.graph.tree import most_discriminative
from camtrail_central.search.saved import AREAS, EXAMPLES, surviving_example
from camtrail_central.search.scope import Budget, Scope
from camtrail_central.search.words.phrase import Names, Reading, read_phrase
from camtrail_models.arrays import Picture
from camtrail_wire.errors import CamtrailError

LIKE_TRACKS = 2000
PICTURE = "the picture"
NO_FILTERS, NO_MARKS = Filters(), Example()

Portraits = Callable[[Picture], Portrait]
Shown = tuple[Example, Portrait]


@dataclass(frozen=True)
class Searcher:
    """Setting `cancel` makes the search under way answer with what it has."""

    archive: Archive
    keeper: Keeper
    executor: Executor
    portraits: Portraits
    cancel: threading.Event
    standing: Index | None = None
    """For a rule: what to search in place of the keeper's index. Gaps are then not told."""

    def phrase(
        self,
        text: str,
        filters: Filters = NO_FILTERS,
        picture: Picture | None = None,
        marks: Example = NO_MARKS,
    ) -> Answer:
        """With a picture, the phrase's first person must look like it."""
        reading = self.read(text, filters)
        graph = reading.graph
        if picture is not None:
            first = next(
                (name for name, node in graph.nodes.items() if "person" in node.kind), None
            )
            if first is None or graph.nodes[first].like:
                raise CamtrailError("With a picture, the phrase must have a person for it to show.")
            node = graph.nodes[first].model_copy(update={"like": PICTURE})
            graph = graph.model_copy(update={"nodes": graph.nodes | {first: node}})
        answer = self._match(
            graph, reading.filters, None if picture is None else (marks, self.portraits(picture))
        )
        told = reading.filters.model_dump(mode="json", exclude_defaults=True)
        understood = {"graph": graph.written(), "filters": told}
        return replace(answer, notes=reading.notes + answer.notes, understood=understood)

    def read(self, text: str, filters: Filters = NO_FILTERS) -> Reading:
        catalogue = self.archive.catalogue
        names = Names(
            self.archive.cameras(enrolled=True),
            list(AREAS.every(catalogue)),
            list(EXAMPLES.every(catalogue)),
        )
        return read_phrase(text, filters, names, datetime.now())  # noqa: DTZ005

    def graph(self, graph: Graph, filters: Filters = NO_FILTERS) -> Answer:
        return self._match(graph, filters, None)

    def _match(self, graph: Graph, filters: Filters, shown: Shown | None) -> Answer:
        scope, budget, index = self._begin(filters)
        scopes = {
            name: scope.placed(self.archive, n.camera, n.area) for name, n in graph.nodes.items()
        }
        fits, notes = {}, list[str]()
        for name, node in graph.nodes.items():
            like = (
                self._likeness(node.like, shown, index, scopes[name], budget, notes)
                if node.like
                else None
            )
            fits[name] = Fit(index, node, scopes[name], like)
        relations = Relations(index, CataloguedPeople(self.archive))
        tree = most_discriminative(graph, fits, relations)
        found = Matcher(index, graph, fits, relations, tree).best(
            filters.limit, budget, filters.least_score, self.executor
        )
        places = [each.cameras for each in scopes.values()]
        cameras = None if None in places else frozenset().union(*filter(None, places))
        hits = explain(self.archive, index, graph, fits, relations, found)
        return self._answer(
            hits, filters, replace(scope, cameras=cameras), budget, notes=list(dict.fromkeys(notes))
        )

    def picture(
        self, picture: Picture, filters: Filters = NO_FILTERS, marks: Example = NO_MARKS
    ) -> Answer:
        """People who look like the most prominent one in `picture`."""
        return self.like(marks, self.portraits(picture), filters)

    def example(self, example: Example, filters: Filters = NO_FILTERS) -> Answer:
        return self.like(example, None, filters)

    def route(self, route: Route, filters: Filters = NO_FILTERS) -> Answer:
        scope, budget = (
            Scope.of(filters, self.archive).in_camera(self.archive, route.camera),
            self._budget(filters),
        )
        passages = RouteSearch(route).passages(self.archive, scope, budget)
        hits = [
            Hit.of(route.camera, (p.start_ms, p.end_ms), p.score, p.why, [])
            for p in passages[: filters.limit]
        ]
        return replace(self._answer(hits, filters, scope, budget), count=len(passages))

    def spot(self, spot: Spot, filters: Filters = NO_FILTERS) -> Answer:
        """When something appeared or vanished there. A hit's parts are the people who were near."""
        scope, budget, index = self._begin(filters)
        scope, hits = scope.in_camera(self.archive, spot.camera), []
        for change, score in by_spot.changes(self.archive, spot, scope, budget)[: filters.limit]:
            near = [] if budget.spent() else by_spot.people_near(self.archive, change)
            spans = np.array([(t.id, t.start_ms, t.end_ms) for t, _ in near], np.int64).reshape(
                -1, 3
            )
            rows = index.wholes(Spans(*spans.T))
            parts = parts_of(
                self.archive,
                index.cameras,
                index.table(rows[rows >= 0]),
                ["near"] * (rows >= 0).sum(),
            )
            what = "appeared" if change.appeared else "vanished"
            why = [f"something {what} at {change.box.round(3).tolist()}"]
            why += [
                f"track {track.id} came within {closest:.1f} body heights"
                for track, closest in near
            ]
            hits.append(Hit.of(spot.camera, (change.time_ms, change.time_ms), score, why, parts))
        return self._answer(hits, filters, scope, budget)

    def unusual(self, filters: Filters = NO_FILTERS) -> Answer:
        scope, budget, index = self._begin(filters)
        found, young = unusual.oddities(index, scope, filters.limit, budget)
        tracks = index.table(found.rows)
        whys = [unusual.reasons(*each) for each in zip(tracks, found.shares, strict=True)]
        hits = track_hits(self.archive, index.cameras, tracks, found.scores.tolist(), whys)
        note = f"Left out, having seen too few tracks to know what is usual: {', '.join(young)}."
        return self._answer(hits, filters, scope, budget, notes=[note] * bool(young))

    def _begin(self, filters: Filters) -> tuple[Scope, Budget, Index]:
        scope = Scope.of(filters, self.archive)
        if self.standing:
            return scope, self._budget(filters), self.standing
        with self.archive.whole() as whole:  # everybody shares the index
            index = self.keeper.current(whole)
        return scope, self._budget(filters), index

    def _budget(self, filters: Filters) -> Budget:
        return Budget(time.monotonic() + filters.timeout_s, self.cancel)

    def _answer(
        self,
        hits: list[Hit],
        filters: Filters,
        scope: Scope,
        budget: Budget,
        notes: list[str] | None = None,
    ) -> Answer:
        self.cancel.clear()
        erased = self._erased([part.track for hit in hits for part in hit.parts])
        hits = [
            hit
            for hit in hits
            if hit.score >= (filters.least_score or -np.inf)
            and erased.isdisjoint(part.track for part in hit.parts)
        ]
        untold = [] if self.standing else gaps(self.archive, scope)
        query = """SELECT 1 FROM sightings JOIN arrivals USING (day) WHERE looks != 'kept'
            AND start_ms = (SELECT min(start_ms) FROM sightings WHERE start_ms >= ?)"""
        if (
            not self.standing
            and self.archive.catalogue.execute(query, (scope.since_ms,)).fetchone()
        ):
            faded = "The oldest embeddings have expired, so no picture or colour finds those days."
            notes = [*(notes or []), faded]
        return Answer(hits, untold, budget.ran_out, notes or [])

    def _erased(self, tracks: list[int]) -> set[int]:
        """The index has them until their erasure is finished."""
        query = f"SELECT track FROM tombstones WHERE track {AMONG}"
        return {row[0] for row in self.archive.catalogue.execute(query, among(tracks))}

    def like(self, example: Example, portrait: Portrait | None, filters: Filters) -> Answer:
        scope, budget, index = self._begin(filters)
        found = ExampleSearch(self.archive, index, self.executor, budget).find(
            example, portrait, scope, filters.limit
        )
        tracks = index.table(found.rows[: filters.limit])
        marked = set(example.right_tracks)
        whys = [
            [
                f"{aspect} {part[at]:.2f}"
                for aspect, part in found.parts.items()
                if np.isfinite(part[at])
            ]
            + ["given as right"] * (track in marked)
            for at, track in enumerate(tracks["track"].tolist())
        ]
        hits = track_hits(
            self.archive, index.cameras, tracks, found.scores[: len(tracks)].tolist(), whys
        )
        suggested = found.suggestions(index, marked)
        erased = self._erased(suggested)
        return replace(
            self._answer(hits, filters, scope, budget, found.notes),
            suggested=[track for track in suggested if track not in erased],
        )

    def _likeness(
        self,
        name: str,
        shown: Shown | None,
        index: Index,
        scope: Scope,
        budget: Budget,
        notes: list[str],
    ) -> Likeness:
        example, portrait = (
            shown
            if shown and name == PICTURE
            else (surviving_example(self.archive, name, notes), None)
        )
        found = ExampleSearch(self.archive, index, self.executor, budget).find(
            example, portrait, scope, LIKE_TRACKS
        )
        notes += found.notes
        kept = np.flatnonzero(found.scores > 0)[:LIKE_TRACKS]
        if len(kept) == LIKE_TRACKS:
            notes.append(
                f"Only the {LIKE_TRACKS:,} tracks most like {name!r} were tried. A narrower time "
                "or place tries others."
            )
        spans = Spans(*index.take(found.rows[kept], "track", "start_ms", "end_ms"))
        order = np.argsort(spans.tracks)
        return Likeness(
            spans.tracks[order],
            np.minimum(found.scores[kept], 1)[order],
            index.moments_of(spans)[1],
        )
