"""How well two moments fit an edge, and finding the partners of a moment along one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from camtrail_central.index.index import NO_ROWS, Index, Related, Spans
from camtrail_central.index.segment import ranges
from camtrail_central.motion.relations import BONDS, BREAK_MS
from camtrail_central.motion.walks import DEPTH
from camtrail_central.search.graph.form import IN_TIME, Edge
from camtrail_central.search.graph.nodes import Fit, between
from camtrail_models.arrays import Floats, Integers, Mask
from camtrail_wire.clock import EVER_MS

BROKEN = 0.7  # the fit of two pieces that may be one track
SLACK_MS = {bond: 2000 for bond in BONDS if bond != "continues"} | {"near": 500, "moves_with": 500}
OVERLAP_MS = (1000, 4000)  # how far one that comes `before` may outlast the other's start
LATE_SHARE = 1.5
SAME_PLACE_BODIES = (0.6, 2.0)
MOST_PAIRS = 400_000  # at a time


class People(Protocol):
    def of(self, tracks: Integers) -> Integers:
        """Each track's person, or 0."""

    def tracks(self, people: Integers) -> tuple[Integers, Spans]:
        """Every track of some people, each with the place of its person."""


class TooManyPairsError(Exception):
    """The caller should ask about fewer moments at a time."""


@dataclass(frozen=True, slots=True)
class Fits:
    fit: Floats
    start_ms: Integers
    end_ms: Integers
    """When it happens, for a relation that has a time of its own. Otherwise an empty span."""

    @classmethod
    def timeless(cls, fit: Floats) -> Self:
        return cls(fit, np.full(len(fit), EVER_MS), np.full(len(fit), -EVER_MS))

    def __getitem__(self, kept: Integers | Mask) -> Self:
        return type(self)(self.fit[kept], self.start_ms[kept], self.end_ms[kept])


@dataclass(frozen=True, slots=True)
class Partners:
    which: Integers
    """The place of the moment that was asked about."""
    rows: Integers
    own: Floats
    """The partner's fit to its node."""
    fits: Fits
    """The pair's fit to the edge."""

    def __getitem__(self, kept: Integers | Mask) -> Self:
        return type(self)(self.which[kept], self.rows[kept], self.own[kept], self.fits[kept])


class Relations:
    def __init__(self, index: Index, people: People) -> None:
        self._index, self._people = index, people

    def chance(self, edge: Edge, one_camera: bool) -> float:
        """The share of all pairs of moments that `edge` holds for, by the archive's own counts."""
        tracks = max(self._index.tracks, 1)
        if edge.relation in BONDS:
            return self._index.bonds(edge.relation) / tracks**2
        if edge.relation in IN_TIME:
            window_s = 30 if edge.relation == "during" else LATE_SHARE * edge.within_s + 4
            cameras = len(self._index.cameras) if one_camera else 1
            return min(1.0, window_s / self._index.seconds) / max(cameras, 1)
        return (
            1 + self._index.bonds("continues") / tracks if edge.relation == "same_track" else 8
        ) / tracks

    def partners(
        self,
        edge: Edge,
        rows: Integers,
        least: Floats,
        wanted: Fit,
        *,
        forward: bool,
        one_camera: bool,
    ) -> Partners:
        """For each of `rows`, those whose own fit times the edge's is above its `least`."""
        if edge.relation in SLACK_MS:
            return self._bonded_partners(edge, rows, least, wanted, forward)
        which, found = self._possible(edge, rows, wanted, forward, one_camera)
        kept = np.flatnonzero((own := wanted.of(found)) > least[which])
        which, found, own = which[kept], found[kept], own[kept]
        fits = self.fits(edge, *((rows[which], found) if forward else (found, rows[which])))
        return Partners(which, found, own, fits)[own * fits.fit > least[which]]

    def _bonded_partners(
        self, edge: Edge, rows: Integers, least: Floats, wanted: Fit, forward: bool
    ) -> Partners:
        """The relations that lead to them also say how well they fit."""
        index = self._index
        ours = Spans(*index.take(rows, "track", "start_ms", "end_ms"))
        related = self._related(edge, ours, forward)
        strong = np.flatnonzero(related.strength > least[related.which])
        if len(strong) > MOST_PAIRS and len(rows) > 1:
            raise TooManyPairsError
        places, found = wanted.moments_of(_among(related.others, strong))
        at, own = strong[places], wanted.of(found)
        kept = np.flatnonzero(own * related.strength[at] > least[related.which[at]])
        at, found, own = at[kept], found[kept], own[kept]
        which, theirs = related.which[at], Spans(*index.take(found, "track", "start_ms", "end_ms"))
        every = Partners(which, found, own, _while(edge, related, at, _among(ours, which), theirs))
        every = every[own * every.fits.fit > least[which]]
        return every[_best(every.fits, every.rows, every.which)]

    def _possible(
        self, edge: Edge, rows: Integers, wanted: Fit, forward: bool, one_camera: bool
    ) -> tuple[Integers, Integers]:
        """Places in `rows`, and moments that may be their partners. None that fits is missed."""
        index = self._index
        tracks, start_ms, end_ms = index.take(rows, "track", "start_ms", "end_ms")
        if edge.relation in IN_TIME:
            since_ms, until_ms = start_ms - OVERLAP_MS[0], end_ms + OVERLAP_MS[0]
            if edge.relation != "during":
                late_ms = round(1000 * LATE_SHARE * edge.within_s)
                since_ms, until_ms = start_ms - late_ms, start_ms + OVERLAP_MS[1]
                if forward == (edge.relation == "before"):
                    since_ms, until_ms = end_ms - OVERLAP_MS[1], end_ms + late_ms
            cameras = index.take(rows, "camera")[0] if one_camera else None
            return self._overlapping(since_ms, until_ms, cameras, wanted)
        if edge.relation == "same_person":
            which, others = self._people.tracks(self._people.of(tracks))
        else:
            related = self._related(edge, Spans(tracks, start_ms, end_ms), forward)
            which, others = related.which, related.others
        which = np.concatenate([np.arange(len(rows)), which])
        own = (tracks, others.tracks), (start_ms, others.start_ms), (end_ms, others.end_ms)
        others = Spans(*map(np.concatenate, own))
        if len(which) > MOST_PAIRS and len(rows) > 1:
            raise TooManyPairsError
        once = _firsts(which, others.tracks)
        places, found = wanted.moments_of(_among(others, once))
        return which[once][places], found

    def fits(self, edge: Edge, a: Integers, b: Integers) -> Fits:
        """For pairs of rows: `a` of the edge's subject, and `b` of its other."""
        index, relation = self._index, edge.relation
        if not len(a):
            return Fits.timeless(np.zeros(0))
        if relation in ("same_camera", "other_camera", "same_place"):
            same = index.take(a, "camera")[0] == index.take(b, "camera")[0]
            near = self._nearness(a, b) if relation == "same_place" else 1.0
            return Fits.timeless((same != (relation == "other_camera")) * near)
        ours, theirs = (Spans(*index.take(rows, "track", "start_ms", "end_ms")) for rows in (a, b))
        if relation in IN_TIME:
            first, second = (theirs, ours) if relation == "after" else (ours, theirs)
            in_time = _during if relation == "during" else _before
            return Fits.timeless(in_time(first, second, edge.within_s))
        same = ours.tracks == theirs.tracks
        if relation == "same_person":
            person = self._people.of(ours.tracks)
            return Fits.timeless(
                1.0 * (same | (person > 0) & (person == self._people.of(theirs.tracks)))
            )
        if relation == "same_track":
            fit, two = np.ones(len(a)), np.flatnonzero(~same)
            fit[two] = (
                BROKEN * self._bonded(edge, a[two], _among(ours, two), _among(theirs, two)).fit
            )
            return Fits.timeless(fit)
        return self._bonded(edge, a, ours, theirs)

    def _related(self, edge: Edge, spans: Spans, forward: bool) -> Related:
        if edge.relation in BONDS:
            slack_ms = SLACK_MS[edge.relation]
            wider = Spans(spans.tracks, spans.start_ms - slack_ms, spans.end_ms + slack_ms)
            return self._index.related(wider, edge.relation, as_subject=forward)
        return self._index.related(self._index.lives(spans, BREAK_MS), "continues", as_subject=True)

    def _bonded(self, edge: Edge, rows: Integers, ours: Spans, theirs: Spans) -> Fits:
        """The best of the relations that each pair's tracks have while both moments last."""
        _, once, asker = np.unique(rows, return_index=True, return_inverse=True)
        related = self._related(edge, _among(ours, once), True)
        pair, at = _join((asker, theirs.tracks), (related.which, related.others.tracks))
        every = _while(edge, related, at, _among(ours, pair), _among(theirs, pair))
        kept, best = _best(every, pair), Fits.timeless(np.zeros(len(rows)))
        kept = kept[every.fit[kept] > 0]
        for name in Fits.__slots__:
            getattr(best, name)[pair[kept]] = getattr(every, name)[kept]
        return best

    def _overlapping(
        self, since_ms: Integers, until_ms: Integers, cameras: Integers | None, wanted: Fit
    ) -> tuple[Integers, Integers]:
        which, found, total = [NO_ROWS], [NO_ROWS], 0
        for number, places in self._index.asked(since_ms, until_ms):
            rows, _ = wanted.found_in(number)
            for sorted_rows, keys, longest_ms in self._timelines(rows, cameras is not None):
                lane = 0 if cameras is None else cameras[places].astype(np.int64) << 48
                first = keys.searchsorted(lane + since_ms[places] - longest_ms)
                last = keys.searchsorted(lane + until_ms[places], "right")
                total += int((last - first).sum())
                if total > MOST_PAIRS and len(since_ms) > 1:
                    raise TooManyPairsError
                own, at = ranges(first, last)
                which.append(places[own])
                found.append(sorted_rows[at])
        return np.concatenate(which), np.concatenate(found)

    def _timelines(
        self, rows: Integers, by_camera: bool
    ) -> Iterator[tuple[Integers, Integers, int]]:
        """Moments in order of start. Those of like length go together, so that a few long ones
        do not widen the search for all."""
        start_ms, end_ms, cameras = self._index.take(rows, "start_ms", "end_ms", "camera")
        keys = start_ms + (cameras.astype(np.int64) << 48) * by_camera
        classes = (np.log2(1 + (end_ms - start_ms) / 1000) // 3).astype(int)
        for length in np.flatnonzero(np.bincount(classes)):
            own = np.flatnonzero(classes == length)
            own = own[np.argsort(keys[own])]
            yield rows[own], keys[own], int((end_ms - start_ms)[own].max())

    def _nearness(self, a: Integers, b: Integers) -> Floats:
        ours, theirs = (
            np.array(self._index.take(r, "x", "y", "body", "aspect"), float) for r in (a, b)
        )
        (across, down, _, _), (_, _, body, aspect) = ours - theirs, (ours + theirs) / 2
        apart = np.hypot(across * aspect, DEPTH * down) / body
        return np.asarray(np.interp(apart, SAME_PLACE_BODIES, (1, 0)))


def _among(spans: Spans, places: Integers) -> Spans:
    return Spans(spans.tracks[places], spans.start_ms[places], spans.end_ms[places])


def _while(edge: Edge, related: Related, at: Integers, ours: Spans, theirs: Spans) -> Fits:
    """The relations `at`, as far as each holds while both of a pair of moments last."""
    fit, start_ms, end_ms = (
        related.strength[at],
        related.others.start_ms[at],
        related.others.end_ms[at],
    )
    if slack_ms := SLACK_MS.get(edge.relation):
        start_ms = np.maximum(start_ms, np.maximum(ours.start_ms, theirs.start_ms) - slack_ms)
        end_ms = np.minimum(end_ms, np.minimum(ours.end_ms, theirs.end_ms) + slack_ms)
        fit = fit * (start_ms <= end_ms) * between((end_ms - start_ms) / 1000, edge.for_s, None)
    return Fits(fit, start_ms, end_ms)


def _best(fits: Fits, *keys: Integers) -> Integers:
    """Of those with the same keys, the place of the one that fits best, and then lasts longest."""
    order = np.lexsort((fits.start_ms, fits.start_ms - fits.end_ms, -fits.fit, *keys))
    return order[np.any([np.diff(key[order], prepend=-1) for key in keys], axis=0)]


def _before(first: Spans, second: Spans, within_s: float) -> Floats:
    gap_ms, within_ms = second.start_ms - first.end_ms, 1000 * within_s
    corners = -OVERLAP_MS[1], -OVERLAP_MS[0], within_ms, LATE_SHARE * within_ms
    return np.asarray(
        np.interp(gap_ms, corners, (0, 1, 1, 0)) * (second.start_ms >= first.start_ms)
    )


def _during(inner: Spans, outer: Spans, _within_s: float) -> Floats:
    since_ms, until_ms = outer.start_ms - OVERLAP_MS[0], outer.end_ms + OVERLAP_MS[0]
    shared_ms = np.minimum(inner.end_ms, until_ms) - np.maximum(inner.start_ms, since_ms)
    share = (shared_ms + 1) / (inner.end_ms - inner.start_ms + 1)
    return np.asarray(np.interp(share, (0.5, 1), (0, 1)))


def _keys(*pairs: tuple[Integers, Integers]) -> list[Integers]:
    """One number for each pair of a small place and a track id."""
    distinct, codes = np.unique(
        np.concatenate([tracks for _, tracks in pairs]), return_inverse=True
    )
    keys = np.concatenate([places for places, _ in pairs]) * len(distinct) + codes
    return np.split(keys, np.cumsum([len(places) for places, _ in pairs])[:-1])


def _firsts(places: Integers, tracks: Integers) -> Integers:
    return np.unique(_keys((places, tracks))[0], return_index=True)[1]


def _join(
    left: tuple[Integers, Integers], right: tuple[Integers, Integers]
) -> tuple[Integers, Integers]:
    ours, theirs = _keys(left, right)
    order = np.argsort(theirs)
    which, at = ranges(theirs[order].searchsorted(ours), theirs[order].searchsorted(ours, "right"))
    return which, order[at]
