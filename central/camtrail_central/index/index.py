"""All the segments as one table. A row's number names its segment and its place there."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from camtrail_central.index.array_file import Arrays
from camtrail_central.index.rows import CODES, MOMENT, Table
from camtrail_central.index.segment import Segment
from camtrail_central.motion.relations import BONDS, MUTUAL, Bond
from camtrail_models.arrays import Floats, Integers, Mask

SEGMENT_BITS = 32
HISTORY_SEGMENTS, HISTORY_MOMENTS = 8, 3000
NO_ROWS: Integers = np.zeros(0, np.int64)


@dataclass(frozen=True, slots=True)
class Spans:
    """Tracks, each with a time in which it is of interest. That says which segments to ask."""

    tracks: Integers
    start_ms: Integers
    end_ms: Integers


@dataclass(frozen=True, slots=True)
class Related:
    which: Integers
    """The place of the track that was asked about."""
    others: Spans
    strength: Floats


class Index:
    def __init__(self, segments: list[Segment]) -> None:
        self.segments = segments
        self.cameras = sorted(set[str]().union(*(each.about.cameras for each in segments)))
        self._places = {name: at for at, name in enumerate(self.cameras)}
        self.moments = sum(segment.about.moments for segment in segments)
        self.tracks = sum(segment.about.tracks for segment in segments)
        spans_ms = [(segment.about.start_ms, segment.about.end_ms) for segment in segments]
        self._start_ms, self._end_ms = np.array(spans_ms, np.int64).reshape(-1, 2).T
        self.span_ms = int(self._start_ms.min(initial=2**62)), int(self._end_ms.max(initial=0))
        self._counts: dict[str, Integers] = {}
        self._camera_codes: dict[int, Integers] = {}

    def camera_codes(self, number: int) -> Integers:
        """For each camera of a segment, its place in `cameras`."""
        if number not in self._camera_codes:
            names = self.segments[number].about.cameras
            self._camera_codes[number] = np.fromiter(map(self._places.get, names), np.uint16)
        return self._camera_codes[number]

    def marks(self, cameras: Collection[str] | None) -> Mask:
        """Which of its cameras are among these. None stands for all."""
        return np.array([cameras is None or name in cameras for name in self.cameras], bool)

    def counts(self, attribute: str) -> Integers:
        """How many moments have each code."""
        if attribute not in self._counts:
            total = np.zeros(len(self.cameras if attribute == "camera" else CODES), np.int64)
            for number, segment in enumerate(self.segments):
                codes = self.camera_codes(number) if attribute == "camera" else CODES
                total[codes] += segment[f"{attribute} counts"]
            self._counts[attribute] = total
        return self._counts[attribute]

    @cached_property
    def shelves(self) -> Counter[str]:
        """How many tracks each has."""
        return sum((Counter(segment.about.shelves) for segment in self.segments), Counter())

    def bonds(self, bond: Bond) -> int:
        return sum(segment.about.bonds[BONDS.index(bond)] for segment in self.segments)

    @cached_property
    def seconds(self) -> float:
        """How much time it covers, less the gaps between segments."""
        order = np.argsort(self._start_ms)
        reached_ms = np.maximum.accumulate(self._end_ms[order])
        since_ms = np.maximum(self._start_ms[order], np.append(-(2**62), reached_ms[:-1]))
        return max(float(np.maximum(reached_ms - since_ms, 0).sum()) / 1000, 1.0)

    def during(self, since_ms: int, until_ms: int) -> list[int]:
        """The numbers of the segments that may hold anything of that time."""
        return np.flatnonzero((self._end_ms >= since_ms) & (self._start_ms <= until_ms)).tolist()

    def asked(self, start_ms: Integers, end_ms: Integers) -> Iterator[tuple[int, Integers]]:
        """Each segment that any of some times falls in, with the places of those that do."""
        for number in self.during(start_ms.min(), end_ms.max()) if len(start_ms) else ():
            within = (end_ms >= self._start_ms[number]) & (start_ms <= self._end_ms[number])
            if len(places := np.flatnonzero(within)):
                yield number, places

    def _asked_of(self, spans: Spans) -> Iterator[tuple[int, Integers]]:
        """In order of track, since binary searches for keys in order stay in the cache."""
        order = np.argsort(spans.tracks)
        for number, places in self.asked(spans.start_ms[order], spans.end_ms[order]):
            yield number, order[places]

    def take(self, rows: Integers, *names: str) -> list[NDArray[Any]]:
        """Columns of the moments at `rows`."""
        columns = [np.empty(len(rows), MOMENT[name]) for name in names]
        for number, places, local in self.by_segment(rows):
            own = self.columns(number, local, names)
            for name, column in zip(names, columns, strict=True):
                column[places] = own[name]
        return columns

    def columns(self, number: int, rows: Integers, names: tuple[str, ...]) -> Arrays:
        """The same for rows of one segment."""
        found = {name: self.segments[number][name].take(rows, axis=0) for name in names}
        if "camera" in found:
            found["camera"] = self.camera_codes(number).take(found["camera"])
        return found

    def wholes_in(
        self, cameras: Collection[str] | None, since_ms: int, until_ms: int
    ) -> Iterator[tuple[int, Integers]]:
        """Each segment of that time, latest first, with its rows that are these cameras' tracks."""
        wanted = self.marks(cameras)
        for number in reversed(self.during(since_ms, until_ms)):
            yield number, self.segments[number].wholes_in(wanted[self.camera_codes(number)])

    def table(self, rows: Integers, names: tuple[str, ...] = MOMENT.names or ()) -> Table:
        table = np.zeros(len(rows), [(name, MOMENT[name]) for name in names])
        for name, column in zip(names, self.take(rows, *names), strict=True):
            table[name] = column
        return table

    def by_segment(self, rows: Integers) -> Iterator[tuple[int, Integers | slice, Integers]]:
        """Each segment's number, the places in `rows` that lie in it, and their rows there."""
        numbers, local = rows >> SEGMENT_BITS, rows & (2**SEGMENT_BITS - 1)
        counts = np.bincount(numbers)
        if len(rows) and counts[-1] == len(rows):
            yield len(counts) - 1, slice(None), local
            return
        order, end = np.argsort(numbers.astype(np.uint16), kind="stable"), 0
        local, held = local[order], np.flatnonzero(counts)
        for number, count in zip(held.tolist(), counts[held].tolist(), strict=True):
            own, end = slice(end, end + count), end + count
            yield number, order[own], local[own]

    def moments_of(self, spans: Spans) -> tuple[Integers, Integers]:
        """The rows of every moment of some tracks, each with the place of its track."""
        which, rows = [NO_ROWS], [NO_ROWS]
        for number, places in self._asked_of(spans):
            own, local = self.segments[number].moments_of(spans.tracks[places])
            which.append(places[own])
            rows.append(local + (number << SEGMENT_BITS))
        return np.concatenate(which), np.concatenate(rows)

    def wholes(self, spans: Spans) -> Integers:
        """The row that is the whole of each track, or -1."""
        rows = np.full(len(spans.tracks), -1)
        for number, places in self._asked_of(spans):
            held, first = self.segments[number].wholes(spans.tracks[places])
            rows[places[held]] = first + (number << SEGMENT_BITS)
        return rows

    def lives(self, spans: Spans, slack_ms: int) -> Spans:
        """The whole lives of some indexed tracks, and a little more."""
        start_ms, end_ms = self.take(self.wholes(spans), "start_ms", "end_ms")
        return Spans(spans.tracks, start_ms - slack_ms, end_ms + slack_ms)

    def related(self, spans: Spans, bond: Bond, *, as_subject: bool) -> Related:
        """The relations that some tracks have within their times."""
        sides = [("subject", "other"), ("other", "subject")]
        sides = sides if bond in MUTUAL else [sides[not as_subject]]
        parts = [(NO_ROWS,) * 5]
        for number, places in self._asked_of(spans):
            segment = self.segments[number]
            for ours, theirs in sides:
                at, found = segment.relations_of(spans.tracks[places], bond, ours)
                own = places[at]
                start_ms = segment["relation start_ms"][found]
                end_ms = start_ms + segment["relation length_ms"][found]
                kept = (end_ms >= spans.start_ms[own]) & (start_ms <= spans.end_ms[own])
                more = (segment[f"relation {name}"][found[kept]] for name in (theirs, "strength"))
                parts.append((own[kept], start_ms[kept], end_ms[kept], *more))
        which, start_ms, end_ms, others, strength = map(np.concatenate, zip(*parts, strict=True))
        return Related(which, Spans(others, start_ms, end_ms), strength / 255)

    def history(self, camera: str) -> Table:
        """Some of a camera's latest moments, oldest first."""
        tables = [np.zeros(0, MOMENT)]
        for segment in reversed(self.segments):
            wanted = HISTORY_MOMENTS - sum(map(len, tables))
            if wanted <= 0 or len(tables) > HISTORY_SEGMENTS:
                break
            if camera in segment.about.cameras:
                rows = segment.postings("camera", np.array([segment.about.cameras.index(camera)]))
                tables.append(segment.moments(rows[-wanted:]))
        return np.concatenate(tables[::-1])
