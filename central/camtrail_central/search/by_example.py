"""Search from a picture or a track, refined by marks of right and wrong.

Each descriptor has its own index. Their scores are balanced against what is ordinary in each,
merged, and scaled down for another kind of object.
"""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.index.extraction import descriptors
from camtrail_central.index.index import NO_ROWS, Index, Spans
from camtrail_central.index.rows import ARTICULATION, TRAJECTORY, ShelfName
from camtrail_central.motion.walks import Walk
from camtrail_central.search import feedback
from camtrail_central.search.forms import Aspect, Example
from camtrail_central.search.nearest import Shelves
from camtrail_central.search.scope import Budget, Scope
from camtrail_central.tracks import Track
from camtrail_models.arrays import Floats, Integers
from camtrail_wire.errors import CamtrailError
from camtrail_wire.kinds import Kind
from camtrail_wire.vectors import unit

WEIGHTS: dict[Aspect, float] = {"appearance": 1.0, "trajectory": 0.25, "articulation": 0.25}
OTHER_KIND = 0.3
CANDIDATES = 300
MOST_PROBES = 8
SHORT_S = 3.0
SUGGESTED, SUGGESTED_FROM = 10, 60

Portrait = Callable[[ShelfName], Floats | None]
"""A picture's vector for comparing with a shelf, if one can be made."""


@dataclass
class Found:
    rows: Integers
    scores: Floats
    parts: dict[Aspect, Floats]
    """Each aspect's own score, which is NaN where a track lacks it."""
    notes: list[str]

    def suggestions(self, index: Index, marked: set[int]) -> list[int]:
        """Those on the edge between the best and the rest are the least certain."""
        tracks, scores = (
            index.take(self.rows[:SUGGESTED_FROM], "track")[0],
            self.scores[:SUGGESTED_FROM],
        )
        unmarked = ~np.isin(tracks, list(marked))
        doubt = np.abs(scores[unmarked] - 0.6 * scores[unmarked].max(initial=0))
        return [int(track) for track in tracks[unmarked][np.argsort(doubt)[:SUGGESTED]]]


@dataclass(frozen=True, slots=True)
class _Mark:
    shelf: ShelfName
    """The one that it belongs on."""
    vector: Floats
    is_picture: bool = False


@dataclass
class _Marks:
    """For one descriptor."""

    right: list[_Mark] = field(default_factory=list)
    wrong: list[_Mark] = field(default_factory=list)

    def suited(self, shelf: ShelfName) -> list[_Mark]:
        """A picture comes in colour and in grey, and only the one like the shelf is of use."""
        suited = [mark for mark in self.right if not mark.is_picture or mark.shelf == shelf]
        return suited or self.right


class ExampleSearch:
    def __init__(self, archive: Archive, index: Index, executor: Executor, budget: Budget) -> None:
        self._archive, self._index, self._executor, self._budget = archive, index, executor, budget
        self._shelves = {ShelfName.parse(name): Shelves(index, name) for name in index.shelves}
        self._samples: dict[ShelfName, Floats] = {}
        self._notes: list[str] = []

    def find(self, example: Example, portrait: Portrait | None, scope: Scope, count: int) -> Found:
        right = self._archive.require_tracks(example.right_tracks)
        if not right and not portrait:
            raise CamtrailError("An example takes a track or a picture.")
        if example.track is not None:
            right[0] = self._span(right[0], example.span_s)
        kind: Kind = "person" if portrait else right[0].kind
        marks = self._marks(right, self._archive.require_tracks(example.wrong), portrait, example)
        found = [NO_ROWS, self._wholes(right, scope)]
        for name, shelves in self._shelves.items():
            if name.descriptor in marks and (name.kind == kind or not portrait):
                probes = [mark.vector for mark in marks[name.descriptor].suited(name)]
                probes = (
                    [unit(np.mean(probes, axis=0)), *probes[-MOST_PROBES:]]
                    if len(probes) > 1
                    else probes
                )
                wanted = max(count + len(example.wrong), CANDIDATES) * len(probes)
                found.append(
                    shelves.nearest(np.array(probes), scope, wanted, self._executor, self._budget)
                )
        rows = np.unique(np.concatenate(found))
        rows = rows[~np.isin(self._index.take(rows, "track")[0], example.wrong)]
        scores, parts = self._merge(rows, marks, kind)
        order = np.argsort(-scores, kind="stable")
        return Found(
            rows[order], scores[order], {a: part[order] for a, part in parts.items()}, self._notes
        )

    def _span(self, track: Track, span_s: tuple[float, float] | None) -> Track:
        track = track.between(*span_s) if span_s else track
        if track.end_ms - track.start_ms < 1000 * SHORT_S:
            self._notes.append(
                f"The example lasts under {SHORT_S:.0f} s, which shows little of how it moves. "
                "A longer one, or some marks, will do better."
            )
        return track

    def _marks(
        self, right: list[Track], wrong: list[Track], portrait: Portrait | None, example: Example
    ) -> dict[str, _Marks]:
        marks: dict[str, _Marks] = defaultdict(_Marks)
        for name in self._shelves if portrait else ():
            if (
                portrait
                and name.kind == "person"
                and name.model
                and (vector := portrait(name)) is not None
            ):
                marks[name.descriptor].right.append(_Mark(name, vector, is_picture=True))
        pictured = {mark.shelf for each in marks.values() for mark in each.right}
        aspects = (
            ["appearance"] if portrait and "by" not in example.model_fields_set else example.by
        )
        for track in (*right, *wrong):
            for name, vector, _ in descriptors(Walk.of(track)):
                if _aspect(name.descriptor) in aspects:
                    own = marks[name.descriptor]
                    (own.right if track in right else own.wrong).append(_Mark(name, vector))
        marks = {descriptor: each for descriptor, each in marks.items() if each.right}
        if not marks and not portrait:
            raise CamtrailError(f"Track {right[0].id} has no {' or '.join(aspects)} to compare.")
        kind = "person" if portrait else right[0].kind
        left_out = sum(
            self._index.shelves[str(name)]
            for name in self._shelves.keys() - pictured
            if name.model and name.kind == kind and name.descriptor not in marks
        )
        if left_out and not marks:
            raise CamtrailError(
                "The tracks here were described by another embedder, which this site does not "
                "have. `camtrail models add` it."
            )
        if left_out and "appearance" in aspects:
            count = f"{left_out:,}" if self._archive.limit is None else "any"
            self._notes.append(
                f"Not compared by looks: {count} tracks that another embedder described."
            )
        return marks

    def _wholes(self, tracks: list[Track], scope: Scope) -> Integers:
        """The rows of those that are in scope."""
        known = self._archive.sightings(f"track {AMONG}", among([track.id for track in tracks]))
        known = [each for each in known if scope.cameras is None or each.camera in scope.cameras]
        columns = (
            np.array([(s.track, s.start_ms, s.end_ms) for s in known], np.int64).reshape(-1, 3).T
        )
        rows = self._index.wholes(Spans(*columns))
        return rows[(rows >= 0) & scope.meets(*columns[1:]) & (scope.cells is None)]

    def _merge(
        self, rows: Integers, marks: dict[str, _Marks], kind: Kind
    ) -> tuple[Floats, dict[Aspect, Floats]]:
        parts: dict[Aspect, Floats] = defaultdict(lambda: np.full(len(rows), np.nan))
        weights: dict[Aspect, float] = {}
        other_kind = np.zeros(len(rows), bool)
        for name, shelves in self._shelves.items():
            if name.descriptor not in marks:
                continue
            places, vectors = shelves.vectors(rows)
            if len(places):
                aspect = _aspect(name.descriptor)
                parts[aspect][places], telling = self._score(name, vectors, marks[name.descriptor])
                weights[aspect] = max(weights.get(aspect, 0), WEIGHTS[aspect] * telling**2)
                other_kind[places] = name.kind != kind
        scores = np.zeros(len(rows))
        for aspect, weight in weights.items():
            scores += np.nan_to_num(parts[aspect]) * weight / sum(weights.values())
        return scores - other_kind * (1 - OTHER_KIND) * np.abs(scores), dict(parts)

    def _score(self, shelf: ShelfName, vectors: Floats, marks: _Marks) -> tuple[Floats, float]:
        ordinary, suited = self._ordinary(shelf), marks.suited(shelf)
        if len(suited) == 1 and not marks.wrong:
            return feedback.balanced(vectors, suited[0].vector, ordinary), 1.0
        right, wrong = (
            np.reshape(
                [
                    feedback.centred(
                        m.vector, self._ordinary(m.shelf if m.shelf in self._shelves else shelf)
                    )
                    for m in each
                ],
                (-1, vectors.shape[1]),
            )
            for each in (suited, marks.wrong)
        )
        background = feedback.centred(ordinary, ordinary)
        background = background[(background @ right.T).max(axis=1) < 0.999]
        scores = feedback.reranked(feedback.centred(vectors, ordinary), right, wrong, background)
        return scores, feedback.telling(
            right, np.vstack([wrong, background[:: len(background) // 20 + 1]])
        )

    def _ordinary(self, name: ShelfName) -> Floats:
        if name not in self._samples:
            self._samples[name] = self._shelves[name].sample()
        return self._samples[name]


def _aspect(descriptor: str) -> Aspect:
    return (
        "trajectory"
        if descriptor == TRAJECTORY
        else "articulation"
        if descriptor == ARTICULATION
        else "appearance"
    )
