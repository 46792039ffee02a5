"""How well each moment fits a node, and finding those that do through the inverted indexes."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from camtrail_central.index import rows as codes
from camtrail_central.index.index import NO_ROWS, SEGMENT_BITS, Index, Spans
from camtrail_central.index.rows import CODES, UNKNOWN
from camtrail_central.motion.cells import touch
from camtrail_central.search.graph.form import Direction, Node
from camtrail_central.search.scope import Scope
from camtrail_models.arrays import Floats, Integers
from camtrail_wire.atoms import SECTORS
from camtrail_wire.records import COLOURS, Colour

LEAST_FIT = 0.1
UNTOLD, AKIN = 0.15, 0.3  # the fit of what was not seen, and of a colour that is easily mistaken
_AKIN: list[set[Colour]] = [
    {"black", "grey"},
    {"grey", "white"},
    {"black", "blue"},
    {"red", "pink"},
    {"red", "orange", "brown"},
    {"orange", "yellow"},
    {"purple", "pink"},
    {"purple", "blue"},
]
_HEIGHTS = {"short": (0.97, 0.88), "tall": (1.01, 1.08)}  # from no fit to a full one
_AGAINST_SHARES = (0.5, 0.9, 0.96)  # what one in ten does is not yet the wrong way
_DIRECTIONS: tuple[Direction, ...] = ("right", "down", "left", "up")


@dataclass(frozen=True, slots=True)
class Likeness:
    """The tracks that are like an example, in order of id."""

    tracks: Integers
    fits: Floats
    rows: Integers
    """Of all their moments."""


class Fit:
    """Each attribute that a node asks about has a table of how well each code suits it."""

    def __init__(
        self, index: Index, node: Node, scope: Scope, like: Likeness | None = None
    ) -> None:
        self._index, self._scope, self._like = index, scope, like
        self.optional, self._is_whole = node.optional, node.action == ["present"]
        tables = dict(attribute_tables(node))
        if scope.cameras is not None:
            tables["camera"] = np.array([name in scope.cameras for name in index.cameras], float)
        self._tables = {name: np.where(t < LEAST_FIT, 0, t) for name, t in tables.items()}
        shares = {
            name: index.counts(name)[table > 0].sum() / max(index.moments, 1)
            for name, table in self._tables.items()
        }
        self._rarest = min(shares, key=shares.__getitem__)
        self.expected = (len(like.rows) if like else index.moments) * np.prod(list(shares.values()))
        """How many moments should fit, if attributes are independent."""
        self._found: dict[int, tuple[Integers, Floats]] = {}

    def of(self, rows: Integers) -> Floats:
        index, scope = self._index, self._scope
        strength, *columns = index.take(rows, "strength", *self._tables)
        fit: Floats = strength / 255
        for table, column in zip(self._tables.values(), columns, strict=True):
            fit *= table[column]
        left = np.flatnonzero(fit)
        if not scope.covers(*index.span_ms):
            fit[left] *= scope.meets(*index.take(rows[left], "start_ms", "end_ms"))
        if scope.cells is not None:
            fit[left] *= touch(index.take(rows[left], "cells")[0], scope.cells)
        if self._like:
            fit[left] *= self._likeness(index.take(rows[left], "track")[0])
        return fit

    def moments_of(self, spans: Spans) -> tuple[Integers, Integers]:
        """Places in `spans`, and the rows of those of their moments that may fit."""
        if not self._is_whole:
            return self._index.moments_of(spans)
        rows = self._index.wholes(spans)
        return np.flatnonzero(rows >= 0), rows[rows >= 0]

    def segments(self) -> list[int]:
        return self._index.during(self._scope.since_ms, self._scope.until_ms)

    def found_in(self, number: int) -> tuple[Integers, Floats]:
        """The rows of one segment that fit at all, and how well."""
        if number not in self._found:
            rows = self._postings(number)
            fit = self.of(rows) if len(rows) else np.zeros(0)
            self._found[number] = rows[fit > 0], fit[fit > 0]
        return self._found[number]

    def afresh(self) -> Self:
        """For another thread."""
        other = copy(self)
        other._found = {}
        return other

    def forget(self) -> None:
        self._found.clear()

    def doubts(self, moment: np.void) -> dict[str, float]:
        """The fit of one moment on each count."""
        fits = {name: float(table[moment[name]]) for name, table in self._tables.items()}
        like = {"like": float(self._likeness(moment["track"][None])[0])} if self._like else {}
        return fits | like | {"act": int(moment["strength"]) / 255}

    def _postings(self, number: int) -> Integers:
        if self._like:
            return self._like.rows.compress(self._like.rows >> SEGMENT_BITS == number)
        table = self._tables[self._rarest]
        wanted = table[self._index.camera_codes(number)] if self._rarest == "camera" else table
        if not wanted.any():
            return NO_ROWS
        rows = self._index.segments[number].postings(self._rarest, np.flatnonzero(wanted))
        return rows + (number << SEGMENT_BITS)

    def _likeness(self, tracks: Integers) -> Floats:
        assert self._like
        places = self._like.tracks.searchsorted(tracks)
        known = np.append(self._like.tracks, -1)[places] == tracks
        return np.asarray(np.append(self._like.fits, 0)[places] * known)


def attribute_tables(node: Node) -> Iterator[tuple[str, Floats]]:
    acts = [codes.act_code(kind, action) for kind in node.kind for action in node.action]
    yield "act", np.isin(CODES, acts).astype(float)
    for half, colours in ("upper", node.upper), ("lower", node.lower):
        if colours:
            akin = set().union(*(group for group in _AKIN if group & set(colours)))
            fits = [1 if colour in colours else AKIN * (colour in akin) for colour in COLOURS]
            yield half, _or_untold(np.pad(np.array(fits, float), (0, len(CODES) - len(fits))))
    if node.bag is not None:
        chance = codes.SHARE.value(CODES)
        yield "bag", _or_untold(_ramp(chance if node.bag else 1 - chance, 0.25, 0.95))
    if node.height:
        short, tall = (_ramp(codes.HEIGHT.value(CODES), *_HEIGHTS[name]) for name in _HEIGHTS)
        yield (
            "height",
            _or_untold({"short": short, "tall": tall}.get(node.height, 1 - short - tall)),
        )
    if node.direction:
        asked = np.array([_DIRECTIONS.index(name) for name in node.direction])[:, None] / 4
        agreement = np.cos(2 * np.pi * (CODES / SECTORS - asked)).max(axis=0)
        yield "direction", _ramp(agreement, 0.3, 0.9) * (CODES < SECTORS)
    if node.against_flow:
        yield "against", np.interp(codes.SHARE.value(CODES), _AGAINST_SHARES, (0, 0.5, 1))
    if node.min_speed_mps or node.max_speed_mps:
        yield "speed", between(codes.SPEED.value(CODES), node.min_speed_mps, node.max_speed_mps)
    if node.min_seconds or node.max_seconds:
        yield "dwell", between(codes.DWELL.value(CODES), node.min_seconds, node.max_seconds)


def between(values: Floats, least: float | None, most: float | None) -> Floats:
    """A full fit within the bounds, which falls to none at a third beyond them."""
    fit = np.ones(len(values))
    if least:
        fit *= _ramp(values, least * 0.67, least * 0.97)
    if most:
        fit *= _ramp(values, most * 1.33, most * 1.03)
    return fit


def _ramp(values: Floats, none: float, full: float) -> Floats:
    return np.asarray(np.clip((values - none) / (full - none), 0, 1))


def _or_untold(table: Floats) -> Floats:
    return np.where(CODES == UNKNOWN, UNTOLD, table)
