"""Finding a graph's best matches.

A match scores the product of the fits of its nodes and edges. For a batch of roots, the tree's
branches narrow the candidates in turn, and dynamic programming gives the best that the tree could
score from each. That bounds the whole graph's score, so full matches are built only where they
could still be among the best.
"""

from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from camtrail_central.index.index import Index
from camtrail_central.index.segment import ranges
from camtrail_central.search.graph.edges import MOST_PAIRS, Fits, Relations, TooManyPairsError
from camtrail_central.search.graph.form import IDENTITIES, Edge, Graph, joined_to
from camtrail_central.search.graph.nodes import Fit
from camtrail_central.search.graph.people import Strangers
from camtrail_central.search.graph.ranking import ABSENT, Matches, Ranking
from camtrail_central.search.graph.tree import Branch, Tree
from camtrail_central.search.scope import Budget
from camtrail_models.arrays import Floats, Integers

MISSING = 0.4  # what an optional node or edge that is not there multiplies the score by
FIRST_BATCH, LARGEST_BATCH = 512, 32_768
ROOTS_ALONE = 200_000  # most searches end sooner than it would pay to share them out
TASKS = 8
WAVE_GROWTH = 3  # tasks cannot raise each other's bar, so they go in waves, which can


@dataclass(frozen=True, slots=True)
class _Options:
    """For a branch, pairs of a parent's place and a child's, in order of parent."""

    parent: Integers
    child: Integers
    fits: Fits

    def __getitem__(self, kept: Integers) -> Self:
        return type(self)(self.parent[kept], self.child[kept], self.fits[kept])


@dataclass(slots=True)
class _Candidates:
    rows: Integers
    best: Floats
    """Its own fit, times the best of each branch below it that has been followed."""


class Matcher:
    def __init__(
        self, index: Index, graph: Graph, fits: dict[str, Fit], relations: Relations, tree: Tree
    ) -> None:
        self._index, self._graph, self._fits = index, graph, fits
        self._relations, self._tree = relations, tree
        self._column = {name: at for at, name in enumerate(graph.nodes)}
        identities = [edge for edge in graph.edges if edge.relation in IDENTITIES]
        self._may_share = {
            frozenset(pair)
            for pair in combinations(graph.nodes, 2)
            if pair[1] in joined_to(pair[0], identities)
        } | {edge.ends for edge in graph.edges if edge.relation == "same_place"}

    def best(
        self,
        limit: int,
        budget: Budget,
        least: float | None = None,
        executor: Executor | None = None,
    ) -> Matches:
        """A search that proves long hands the earlier days to `executor`."""
        if any(edge.relation == "same_person" for edge in self._graph.edges):
            executor = None  # who is who is in the catalogue, which is open on this thread alone
        root = self._fits[self._tree.root]
        ranking = Ranking(self._index, self._graph, limit, least and least - 1e-6)
        self._search(root.segments(), ranking, budget, executor)
        if ranking.was_too_strict and not budget.spent():
            ranking = ranking.without_raising_the_bar()
            self._search(root.segments(), ranking, budget, executor)
        return ranking.merged()

    def _search(
        self, numbers: list[int], ranking: Ranking, budget: Budget, executor: Executor | None
    ) -> None:
        """The latest segments go first, so they win ties and are what a partial answer covers."""
        root, size, tried = self._fits[self._tree.root], FIRST_BATCH, 0
        waiting: list[tuple[Integers, Floats]] = []
        count = len(numbers)
        while numbers and ranking.bar < 1 and not budget.spent():
            if executor and tried >= ROOTS_ALONE:
                wave = WAVE_GROWTH * (count - len(numbers))
                self._fan_out(numbers[-wave:], ranking, budget, executor)
                del numbers[-wave:]
                continue
            waiting.append(root.found_in(numbers.pop()))
            if numbers and sum(len(rows) for rows, _ in waiting) < size:
                continue
            rows, fit = (np.concatenate(column) for column in zip(*waiting, strict=True))
            order = np.lexsort((-self._index.take(rows, "start_ms")[0], -fit))
            while len(order := order[fit[order] > ranking.bar]) and not budget.spent():
                batch, order = order[:size], order[size:]
                self._from_roots(_Candidates(rows[batch], fit[batch]), ranking, budget)
                size, tried = min(4 * size, LARGEST_BATCH), tried + len(batch)
            waiting.clear()
            for each in self._fits.values():
                each.forget()

    def _fan_out(
        self, numbers: list[int], ranking: Ranking, budget: Budget, executor: Executor
    ) -> None:
        """Each task has the roots of some days, and may follow their edges into any other."""
        relations, tasks = Relations(self._index, Strangers()), []
        for part in np.array_split(numbers, min(TASKS, len(numbers)))[::-1]:
            fits = {name: fit.afresh() for name, fit in self._fits.items()}
            own = Matcher(self._index, self._graph, fits, relations, self._tree)
            tasks.append(executor.submit(own._task, part.tolist(), ranking.branch(), budget))
        for task in tasks:
            found, bar, ran_out = task.result()
            # Who may see what is decided here, whichever machine has found the matches.
            allowed = np.ones(len(found), bool)
            for name, column in self._column.items():
                present = found.rows[:, column] != ABSENT
                allowed[present] &= self._fits[name].of(found.rows[present, column]) > 0
            ranking.join(found[allowed], bar)
            budget.ran_out |= ran_out

    def _task(
        self, numbers: list[int], ranking: Ranking, budget: Budget
    ) -> tuple[Matches, float, bool]:
        self._search(numbers, ranking, budget, None)
        return *ranking.found(), budget.ran_out

    def _from_roots(self, roots: _Candidates, ranking: Ranking, budget: Budget) -> None:
        turns = np.argsort(roots.rows)  # in the order of the files, they stay in the cache
        try:
            found, options = self._narrow(
                _Candidates(roots.rows[turns], roots.best[turns]), ranking.bar, budget
            )
        except TooManyPairsError:
            for half in (
                np.array_split(np.arange(len(roots.rows)), 2) if len(roots.rows) > 1 else ()
            ):
                self._from_roots(_Candidates(roots.rows[half], roots.best[half]), ranking, budget)
            budget.ran_out |= len(roots.rows) == 1
            return
        bounds = found[self._tree.root].best
        order, size = np.flatnonzero(bounds > ranking.bar), 4 * ranking.limit
        order = order[np.lexsort((turns[order], -bounds[order]))]
        while len(order := order[bounds[order] > ranking.bar]) and not budget.spent():
            batch, order, size = order[:size], order[size:], 4 * size
            places = np.full((len(batch), len(self._column)), ABSENT)
            places[:, self._column[self._tree.root]] = batch
            self._build(Matches.begun(places, bounds[batch]), 0, found, options, ranking, budget)

    def _narrow(
        self, roots: _Candidates, bar: float, budget: Budget
    ) -> tuple[dict[str, _Candidates], list[_Options]]:
        found, options = {self._tree.root: roots}, list[_Options]()
        own = {self._tree.root: roots.best.copy()}
        for branch in self._tree.branches:
            hopes = self._hopes(found, options)[branch.parent] * (not budget.spent())
            alive = np.flatnonzero(hopes > bar)
            option, found[branch.child] = self._follow(
                branch, found[branch.parent], alive, bar / hopes[alive]
            )
            options.append(option)
            own[branch.child] = found[branch.child].best.copy()
            for name, candidates in found.items():
                candidates.best = own[name].copy()
            for done, each in reversed(list(zip(self._tree.branches, options, strict=False))):
                found[done.parent].best *= _best_for_each(
                    each, found[done.parent], found[done.child]
                )
        return found, options

    def _hopes(self, found: dict[str, _Candidates], options: list[_Options]) -> dict[str, Floats]:
        """The most that a match with each candidate in it could score, by the branches so far."""
        hopes = {self._tree.root: found[self._tree.root].best}
        for branch, option in zip(self._tree.branches, options, strict=False):
            parents, children = found[branch.parent], found[branch.child]
            hopes[branch.child] = np.zeros(len(children.rows))
            share = _shares(option, parents, children)
            np.maximum.at(
                hopes[branch.child], option.child, hopes[branch.parent][option.parent] * share
            )
        return hopes

    def _follow(
        self, branch: Branch, parents: _Candidates, alive: Integers, least: Floats
    ) -> tuple[_Options, _Candidates]:
        """`least` is what the branch must score for each living parent to be of use."""
        wanted = self._fits[branch.child]
        way = {"forward": branch.edge.subject == branch.parent, "one_camera": branch.one_camera}
        led = self._relations.partners(branch.edge, parents.rows[alive], least, wanted, **way)
        places, rows, fit, both = alive[led.which], led.rows, led.own, led.fits
        self._together(branch.parent, branch.child, parents.rows[places], rows, both, branch.edge)
        if wanted.optional:
            places = np.append(places, alive)
            rows, fit = (
                np.append(rows, np.full(len(alive), ABSENT)),
                np.append(fit, np.full(len(alive), MISSING)),
            )
            none = Fits.timeless(np.ones(len(alive)))
            both = Fits(
                *(np.append(getattr(both, name), getattr(none, name)) for name in Fits.__slots__)
            )
        kept = np.flatnonzero(both.fit)
        kept = kept[np.argsort(places[kept], kind="stable")]
        distinct, once, child = np.unique(rows[kept], return_index=True, return_inverse=True)
        option = _Options(places, rows, both)[kept]
        return _Options(option.parent, child, option.fits), _Candidates(distinct, fit[kept][once])

    def _together(
        self, first: str, second: str, a: Integers, b: Integers, every: Fits, done: Edge | None
    ) -> None:
        """Bring into `every` all else that the graph asks of two nodes, one-to-one included."""
        pair = frozenset((first, second))
        shared = pair in self._may_share
        every.fit[:] *= (
            a != b if shared else self._index.take(a, "track")[0] != self._index.take(b, "track")[0]
        )
        for edge in (edge for edge in self._graph.edges if edge.ends == pair and edge is not done):
            left = np.flatnonzero(every.fit)
            ends = (a[left], b[left]) if edge.subject == first else (b[left], a[left])
            fits = self._relations.fits(edge, *ends)
            every.fit[left] *= counted(edge, fits.fit)
            every.start_ms[left] = np.minimum(every.start_ms[left], fits.start_ms)
            every.end_ms[left] = np.maximum(every.end_ms[left], fits.end_ms)

    def _build(
        self,
        begun: Matches,
        depth: int,
        found: dict[str, _Candidates],
        options: list[_Options],
        ranking: Ranking,
        budget: Budget,
    ) -> None:
        """`begun` holds places among the candidates, and scores that are bounds until the end."""
        begun = begun[begun.scores > ranking.bar]
        if not len(begun) or budget.spent():
            return
        if depth == len(options):
            for name, column in self._column.items():
                begun.rows[:, column] = found[name].rows[begun.rows[:, column]]
            ranking.add(begun)
            return
        branch, option = self._tree.branches[depth], options[depth]
        parents, children = found[branch.parent], found[branch.child]
        places = begun.rows[:, self._column[branch.parent]]
        first, last = (
            option.parent.searchsorted(places),
            option.parent.searchsorted(places, "right"),
        )
        if (last - first).sum() > MOST_PAIRS and len(begun) > 1:
            for half in np.array_split(np.argsort(-begun.scores, kind="stable"), 2):
                self._build(begun[half], depth, found, options, ranking, budget)
            return
        which, at = ranges(first, last)
        chosen, grown = option[at], begun[which]
        grown.rows[:, self._column[branch.child]] = chosen.child
        grown.include(_shares(option, parents, children)[at], chosen.fits)
        for name in [self._tree.root, *(done.child for done in self._tree.branches[:depth])]:
            if name != branch.parent:
                grown = grown[grown.scores > ranking.bar]
                a, b = (
                    found[each].rows[grown.rows[:, self._column[each]]]
                    for each in (name, branch.child)
                )
                both = np.flatnonzero((a != ABSENT) & (b != ABSENT))
                fits = Fits.timeless(np.ones(len(both)))
                self._together(name, branch.child, a[both], b[both], fits, None)
                grown.include(fits.fit, fits, both)
        self._build(grown, depth + 1, found, options, ranking, budget)


def counted(edge: Edge, fit: Floats) -> Floats:
    return np.maximum(fit, MISSING) if edge.optional else fit


def _best_for_each(option: _Options, parents: _Candidates, children: _Candidates) -> Floats:
    best = np.zeros(len(parents.rows))
    np.maximum.at(best, option.parent, option.fits.fit * children.best[option.child])
    return best


def _shares(option: _Options, parents: _Candidates, children: _Candidates) -> Floats:
    """How each option compares with its parent's best."""
    best = _best_for_each(option, parents, children)[option.parent]
    return np.asarray(option.fits.fit * children.best[option.child] / np.where(best, best, 1))
