"""How many people came into view, when and where, from the search index."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.index.index import NO_ROWS, Index
from camtrail_central.index.rows import act_code
from camtrail_central.periods import QUARTER_MS, Per, period_start_ms
from camtrail_central.premises.heat import footprints
from camtrail_central.views import iso
from camtrail_models.arrays import Integers

MOST_SAMPLED = 2000
PERSON = act_code("person", "present")


@dataclass(frozen=True)
class HeatMap:
    """Each grid is rows from the top of the picture, and stands for all of `tracks`."""

    tracks: int
    sampled: int
    """How many of them were read."""
    passes: list[list[float]]
    seconds: list[list[float]]


@dataclass(frozen=True)
class Period:
    start: str
    count: int


@dataclass(frozen=True)
class Footfall:
    """Tracks of people, by when they began. Somebody who comes back counts again."""

    periods: list[Period]
    """Only those with somebody in them."""
    cameras: dict[str, int]


def heat_map(archive: Archive, index: Index, camera: str, span_ms: tuple[int, int]) -> HeatMap:
    found = [index.segments[n]["track"][rows] for n, rows in _people(index, {camera}, span_ms)]
    every = np.concatenate([NO_ROWS, *found])
    # Not every nth, which could fall in step with a patrol's round.
    chosen = np.random.default_rng(0).choice(every, min(len(every), MOST_SAMPLED), replace=False)
    tracks = archive.tracks(chosen.tolist())
    grids = footprints([track.path for track in tracks], span_ms)
    passes, seconds = ((len(every) / max(len(chosen), 1) * grid).round(1) for grid in grids)
    return HeatMap(len(every), len(chosen), passes.tolist(), seconds.tolist())


def footfall(
    index: Index, cameras: Collection[str], span_ms: tuple[int, int], per: Per
) -> Footfall:
    periods, by_camera = Counter[int](), np.zeros(len(index.cameras), np.int64)
    for number, rows in _people(index, set(cameras), span_ms):
        tracks = index.columns(number, rows, ("start_ms", "camera"))
        within = tracks["start_ms"] >= span_ms[0]
        quarters, counts = np.unique(tracks["start_ms"][within] // QUARTER_MS, return_counts=True)
        for quarter, count in zip(quarters.tolist(), counts.tolist(), strict=True):
            periods[period_start_ms(quarter, per)] += count
        by_camera += np.bincount(tracks["camera"][within], minlength=len(by_camera))
    named = Counter(dict(zip(index.cameras, by_camera.tolist(), strict=True)))
    return Footfall(
        [Period(iso(ms), count) for ms, count in sorted(periods.items())],
        dict((+named).most_common()),
    )


def _people(
    index: Index, cameras: set[str], span_ms: tuple[int, int]
) -> Iterator[tuple[int, Integers]]:
    """Segments' numbers, each with its rows that are tracks of people in those cameras then."""
    for number, rows in index.wholes_in(cameras, *span_ms):
        segment = index.segments[number]
        kept = segment["act"].take(rows) == PERSON
        if segment.about.start_ms < span_ms[0] or segment.about.end_ms > span_ms[1]:
            kept &= segment["start_ms"][rows] <= span_ms[1]
            kept &= segment["end_ms"][rows] >= span_ms[0]
        yield number, rows[kept]
