"""The best matches so far, with those that tell of one happening merged."""

from collections import defaultdict
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from camtrail_central.index.index import Index
from camtrail_central.motion.encounters import ENCOUNTERS
from camtrail_central.motion.relations import BONDS
from camtrail_central.search.graph.edges import Fits
from camtrail_central.search.graph.form import Graph
from camtrail_models.arrays import Floats, Integers
from camtrail_wire.clock import EVER_MS

ABSENT = -1
MERGE_MS = 3000
LEAST_SCORE = 0.02
DECIMALS = 9  # the order of multiplication must not decide a tie


@dataclass(frozen=True, slots=True)
class Matches:
    rows: Integers
    """For each match and node, a moment or `ABSENT`."""
    scores: Floats
    start_ms: Integers
    end_ms: Integers

    @classmethod
    def begun(cls, rows: Integers, scores: Floats) -> Self:
        never = Fits.timeless(scores)
        return cls(rows, scores, never.start_ms, never.end_ms)

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, kept: NDArray[Any]) -> Self:
        return type(self)(
            self.rows[kept], self.scores[kept], self.start_ms[kept], self.end_ms[kept]
        )

    def include(self, factor: Floats, spans: Fits, where: Integers | slice = slice(None)) -> None:
        self.scores[where] *= factor
        self.start_ms[where] = np.minimum(self.start_ms[where], spans.start_ms)
        self.end_ms[where] = np.maximum(self.end_ms[where], spans.end_ms)


class Ranking:
    def __init__(
        self, index: Index, graph: Graph, limit: int, fixed_bar: float | None = None
    ) -> None:
        self._index, self._graph, self.limit, self._fixed = (
            index,
            graph,
            limit,
            fixed_bar is not None,
        )
        self.bar = fixed_bar or LEAST_SCORE
        """A match that scores no more than this is of no use."""
        self._pool = Matches.begun(np.zeros((0, len(graph.nodes)), np.int64), np.zeros(0))
        self._kept = np.zeros(0, int)
        # A car that is parked all day must not make an event of the whole day.
        background = {
            name for e in graph.edges if e.relation in BONDS and not e.optional for name in e.ends
        }
        background |= {edge.other for edge in graph.edges if edge.relation == "during"}
        background |= {name for name, node in graph.nodes.items() if node.optional}
        # Somebody who joins a group meets each of them, and that is one happening.
        leads = {next(name for name, node in graph.nodes.items() if not node.optional)}
        leads.update(*(edge.ends for edge in graph.edges if edge.relation in ENCOUNTERS))
        self._leads = [at for at, name in enumerate(graph.nodes) if name in leads]
        self._timed = [at for at, name in enumerate(graph.nodes) if name not in background]

    def add(self, new: Matches) -> None:
        """`new` comes with the spans of its relations."""
        new.scores[:] = new.scores.round(DECIMALS)
        for column in self._timed:
            self._stretch(new, column, new.rows[:, column] != ABSENT)
        for column in range(new.rows.shape[1]):
            self._stretch(new, column, (new.rows[:, column] != ABSENT) & (new.start_ms == EVER_MS))
        self._take(new)

    def branch(self) -> Self:
        """An empty one with the same bar, for a part of the search that runs by itself."""
        other = copy(self)
        other._pool, other._kept = self._pool[self._kept[:0]], self._kept[:0]
        return other

    def found(self) -> tuple[Matches, float]:
        """What a branch has to tell: its matches, and the score up to which it passed others by."""
        return self._pool, self.bar

    def join(self, found: Matches, bar: float) -> None:
        self._take(found)
        self.bar = max(self.bar, bar)

    def _take(self, new: Matches) -> None:
        pool = Matches(
            *(np.concatenate([getattr(m, n) for m in (self._pool, new)]) for n in Matches.__slots__)
        )
        self._pool = pool[np.lexsort((*pool.rows.T, -pool.start_ms, -pool.scores))]
        self._kept = self._unmerged()
        if len(self._kept) == self.limit:
            self._pool = self._pool[
                self._pool.scores >= (LEAST_SCORE if self._fixed else self._last * 0.5)
            ]
            self.bar = self.bar if self._fixed else max(self.bar, self._last)

    @property
    def _last(self) -> float:
        return float(self._pool.scores[self._kept[-1]]) if len(self._kept) == self.limit else 0.0

    @property
    def was_too_strict(self) -> bool:
        """A late match merged earlier ones away, leaving room for some that were passed over."""
        return self.bar > max(self._last, LEAST_SCORE)

    def without_raising_the_bar(self) -> "Ranking":
        return Ranking(self._index, self._graph, self.limit, LEAST_SCORE)

    def merged(self) -> Matches:
        return self._pool[self._kept]

    def _stretch(self, new: Matches, column: int, flags: NDArray[np.bool_]) -> None:
        where = np.flatnonzero(flags)
        spans = Fits(new.scores, *self._index.take(new.rows[where, column], "start_ms", "end_ms"))
        new.include(np.ones(len(where)), spans, where)

    def _unmerged(self) -> Integers:
        """A match merges into a better one that has a leading node's track at nearly its time."""
        pool, kept = self._pool, list[int]()
        taken: dict[int, list[tuple[int, int]]] = defaultdict(list)
        step = 4 * self.limit
        for at in range(0, len(pool), step):
            part = pool[np.arange(at, min(at + step, len(pool)))]
            tracks = np.full(part.rows.shape, ABSENT)
            tracks[part.rows != ABSENT] = self._index.take(part.rows[part.rows != ABSENT], "track")[
                0
            ]
            spans = zip(part.start_ms.tolist(), part.end_ms.tolist(), strict=True)
            for place, (own, (start, end)) in enumerate(
                zip(tracks.tolist(), spans, strict=True), at
            ):
                rivals = (span for lead in self._leads for span in taken.get(own[lead], ()))
                if not any(start <= b and a <= end for a, b in rivals):
                    kept.append(place)
                    for track in set(own) - {ABSENT}:
                        taken[track].append((start - MERGE_MS, end + MERGE_MS))
                    if len(kept) == self.limit:
                        return np.array(kept)
        return np.array(kept, int)
