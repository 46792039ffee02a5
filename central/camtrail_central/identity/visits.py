"""People's tracks as columns, for the arithmetic of matching."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from camtrail_central.identity.pairing import Timeline, equal
from camtrail_central.index.segment import ranges
from camtrail_central.tracks import Track
from camtrail_models.arrays import Floats, Integers, Mask

SPEED_OVER_MS = 1000
BORDER = 0.015
MOST_CONCURRENT = 400  # for each track
RATE_WINDOW_S = 120.0
_COLUMNS = "ids", "anonymous", "aspect", "imported_from"


@dataclass(frozen=True, slots=True)
class Ends:
    """How each track begins, or ends. Lengths are in frame heights, so that both axes agree."""

    time_s: Floats
    foot: Floats
    """In fractions of the frame."""
    centre: Floats
    height: Floats
    velocity: Floats
    at_border: Mask


class Visits:
    """`tracks` must be in the order that they began. Those `anonymous` are matched to nobody."""

    def __init__(self, tracks: Sequence[Track], anonymous: Collection[int] = ()) -> None:
        self.tracks = tracks
        self.ids = np.array([track.id for track in tracks], np.int64)
        self.anonymous = np.array([track.id in anonymous for track in tracks], bool)
        self.cameras = sorted({track.camera for track in tracks})
        numbers = {name: number for number, name in enumerate(self.cameras)}
        self.camera = np.array([numbers[track.camera] for track in tracks], int)
        self.aspect = np.array([track.width / track.height for track in tracks])
        self.imported_from = np.array(
            [-1 if t.look else abs(hash((t.camera, t.footage))) for t in tracks], np.int64
        )
        """For each track with no look, as from an import, a number for its footage. Else -1."""
        self.entry, self.exit = self._ends()

    @property
    def start_s(self) -> Floats:
        return self.entry.time_s

    @property
    def end_s(self) -> Floats:
        return self.exit.time_s

    def __len__(self) -> int:
        return len(self.tracks)

    def chosen(self, rows: Integers) -> Self:
        """Some of them, in order. Their cameras count as busy as they were among all."""
        some = self._picked([self], rows)
        some.camera, some.starts_per_s = self.camera[rows], self.starts_per_s[rows]
        return some

    def renewed(self, kept: Integers, new: Self) -> tuple[Self, Integers]:
        """Its `kept` rows and `new` in order, and the place of each in all of the two in turn."""
        cameras = sorted({*self.cameras, *new.cameras})
        camera = np.concatenate([each.numbers_among(cameras)[each.camera] for each in (self, new)])
        rows = np.concatenate([kept, len(self) + np.arange(len(new))])
        rows = rows[np.argsort(np.append(self.start_s, new.start_s)[rows], kind="stable")]
        both = self._picked([self, new], rows)
        both.cameras, both.camera = cameras, camera[rows]
        return both, rows

    def _picked(self, parts: list[Self], rows: Integers) -> Self:
        def column(holders: Sequence[object], name: str) -> NDArray[Any]:
            return np.concatenate([getattr(each, name) for each in holders]).take(rows, axis=0)

        picked, tracks = copy(self), [track for part in parts for track in part.tracks]
        vars(picked).pop("starts_per_s", None)
        picked.tracks = [tracks[row] for row in rows.tolist()]
        for name in _COLUMNS:
            setattr(picked, name, column(parts, name))
        picked.entry, picked.exit = (
            Ends(*(column(ends, name) for name in Ends.__slots__))
            for ends in ([part.entry for part in parts], [part.exit for part in parts])
        )
        return picked

    def numbers_among(self, cameras: list[str]) -> Integers:
        numbers = {name: number for number, name in enumerate(cameras)}
        return np.array([numbers[name] for name in self.cameras], int)

    def numbered(self, pairs: Sequence[tuple[str, str]]) -> tuple[Integers, Integers]:
        """Those of some pairs of cameras that it has."""
        numbers = {name: number for number, name in enumerate(self.cameras if pairs else ())}
        known = [(numbers[a], numbers[b]) for a, b in pairs if a in numbers and b in numbers]
        first, second = np.array(known, int).reshape(-1, 2).T
        return first, second

    @cached_property
    def starts_per_s(self) -> Floats:
        """How busy each track's camera was when it began."""
        since_s = np.maximum(self.start_s - RATE_WINDOW_S, self.start_s.min(initial=np.inf))
        until_s = np.minimum(self.start_s + RATE_WINDOW_S, self.end_s.max(initial=0))
        counts = Timeline(self.camera, self.start_s).counts(self.camera, since_s, until_s)
        return np.asarray(counts / np.maximum(until_s - since_s, RATE_WINDOW_S / 2))

    def of_camera(self, name: str) -> Integers:
        if name not in self.cameras:
            return np.zeros(0, int)
        return np.flatnonzero(self.camera == self.cameras.index(name))

    def concurrent(
        self, at_least_s: float, most: int = MOST_CONCURRENT
    ) -> tuple[Integers, Integers]:
        """The pairs of tracks that are in view together, the one that began sooner first."""
        rows = np.arange(len(self))
        last = np.searchsorted(self.start_s, self.end_s - at_least_s, side="right")
        return self._lasting(*ranges(rows + 1, np.minimum(last, rows + 1 + most)), at_least_s)

    def concurrent_in(
        self, cameras: Sequence[tuple[str, str]], at_least_s: float
    ) -> tuple[Integers, Integers]:
        """The same, for those in these pairs of cameras alone, whichever has the sooner track."""
        ours, theirs = self.numbered(list({*cameras, *((b, a) for a, b in cameras)}))
        rows, pair = equal(self.camera, ours)
        span_s = self.start_s[rows], self.end_s[rows] - at_least_s
        which, second = Timeline(self.camera, self.start_s).earliest(
            theirs[pair], *span_s, MOST_CONCURRENT
        )
        first = rows[which]
        order = np.lexsort((second, first))
        order = order[first[order] < second[order]]
        return self._lasting(first[order], second[order], at_least_s)

    def _lasting(
        self, first: Integers, second: Integers, at_least_s: float
    ) -> tuple[Integers, Integers]:
        lasting = self.end_s[second] - self.start_s[second] >= at_least_s
        return first[lasting], second[lasting]

    def by_camera_pair(
        self, a: Integers, b: Integers, fewest: int = 1, among: list[tuple[str, str]] | None = None
    ) -> Iterator[tuple[tuple[str, str], Integers, Integers, Integers]]:
        """For each two cameras, in name order: which pairs join them, and their tracks in each."""
        swap = self.camera[a] > self.camera[b]
        first, second = np.where(swap, b, a), np.where(swap, a, b)
        keys = self.camera[first] * len(self.cameras) + self.camera[second]
        places = np.arange(len(keys))
        if among is not None:
            ours, theirs = self.numbered(among)
            places = places[np.isin(keys, ours * len(self.cameras) + theirs)]
        for _, own in runs(keys[places], fewest):
            chosen = places[own]
            names = self.tracks[first[chosen[0]]].camera, self.tracks[second[chosen[0]]].camera
            if names[0] != names[1]:
                yield names, chosen, first[chosen], second[chosen]

    def _ends(self) -> tuple[Ends, Ends]:
        paths = [track.path for track in self.tracks]
        counts = np.array([len(path.times_ms) for path in paths], int)
        times_ms = np.concatenate([np.zeros(0, int), *(path.times_ms for path in paths)])
        boxes = np.concatenate([np.zeros((0, 4)), *(path.boxes for path in paths)])
        first, last = counts.cumsum() - counts, counts.cumsum() - 1
        spans_ms = times_ms[last] - times_ms[first]
        # The tracks are laid end to end on one clock, so that one interpolation serves them all.
        clock = times_ms + ((spans_ms + 1).cumsum() - spans_ms - times_ms[first]).repeat(counts)
        scale = np.column_stack([self.aspect, np.ones(len(self))])
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2

        def ends(points: Integers, inward: int) -> Ends:
            inner_ms, own = clock[points] + inward * spans_ms.clip(0, SPEED_OVER_MS), boxes[points]
            inner = [np.interp(inner_ms, clock, axis) if paths else axis for axis in centres.T]
            steps_s = inward * spans_ms.clip(1, SPEED_OVER_MS)[:, None] / 1000
            return Ends(
                times_ms[points] / 1000,
                feet(own),
                scale * centres[points],
                np.maximum(own[:, 3] - own[:, 1], 0.01),
                scale * (np.transpose(inner) - centres[points]) / steps_s,
                (own[:, 0] < BORDER) | (own[:, 2] > 1 - BORDER) | (own[:, 3] < 2 * BORDER),
            )

        return ends(first, 1), ends(last, -1)


def feet(boxes: Floats) -> Floats:
    return np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]])


def runs(keys: Integers, fewest: int = 1) -> Iterator[tuple[int, Integers]]:
    """Each key that occurs at least so often, with the places that hold it."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    edges = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True])
    often = np.flatnonzero(np.diff(edges) >= fewest) if len(keys) else edges[:0]
    found = ordered[edges[often]].tolist(), edges[often].tolist(), edges[often + 1].tolist()
    return ((key, order[first:after]) for key, first, after in zip(*found, strict=True))
