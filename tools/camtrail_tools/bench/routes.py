"""Drawn routes on pets, judged by its labelled tracks, and on a drone's footage as it is."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from camtrail_central.identity.visits import runs
from camtrail_central.search.forms import Filters, Route
from camtrail_central.search.searcher import Searcher
from camtrail_models.arrays import Floats
from camtrail_tools.bench.bench import Bench, Row, percent
from camtrail_tools.bench.footage import PETS_FPS, seconds_in
from camtrail_tools.searching import open_search
from camtrail_wire.atoms import TILES_ACROSS, TILES_DOWN

PETS_SIZE = 768, 576
ROUTES, POINTS = 10, 4
SEEDS = (0,), (100, 101, 102, 103)
LENGTH_TILES = (6, 16)
FOLLOWS, STRAYS = 1.0, 1.75  # tiles from the route, at its worst-followed point
SLOWEST_S = 40
_GRID = np.array([TILES_ACROSS, TILES_DOWN])

Passage = tuple[float, float, bool]
"""Start and end in seconds, and whether it is beyond doubt."""


def on_pets(bench: Bench) -> Iterator[Row]:
    """The search was tuned on the routes of other seeds."""
    footage = bench.shared / "footage"
    with open_search(bench.indexed(footage / "pets/view1.mp4")) as searcher:
        for seeds in SEEDS:
            yield from scored(searcher, footage / "pets/view1.gt.txt", seeds)
    with open_search(bench.indexed(footage / "drone/uav-clips.mp4")) as searcher:
        lines = [[(0.35, at), (0.65, at)] for at in np.linspace(0.1, 0.9, 9).tolist()]
        lines += [[(y, x) for x, y in line] for line in lines]
        routes = [
            Route(camera="uav-clips", points=line[::way]) for line in lines for way in (1, -1)
        ]
        found = sum(searcher.route(route).count or 0 for route in routes)
        yield Row("drone, no truth", f"passages on {len(routes)} straight routes", found)


def scored(searcher: Searcher, truth_file: Path, seeds: tuple[int, ...]) -> Iterator[Row]:
    """A passage that keeps between the two distances counts neither for nor against."""
    truth = np.loadtxt(truth_file, delimiter=",")
    feet = (truth[:, 2:4] + truth[:, 4:6] * (0.5, 1)) / PETS_SIZE * _GRID
    walks = [
        np.column_stack([(truth[own, 0] - 1) / PETS_FPS, feet[own]])
        for _, own in runs(truth[:, 1].astype(int))
    ]
    right = wrong = missed = doubtful = 0
    drawn = [each for seed in seeds for each in _routes(walks, np.random.default_rng(seed))]
    for corners in drawn:
        real = [passage for walk in walks for passage in _passages(walk, corners)]
        route = Route(camera="view1", points=(corners / _GRID).clip(0, 1).tolist())
        for hit in searcher.route(route, Filters(limit=100)).hits:
            start_s, end_s = seconds_in(hit.start), seconds_in(hit.end)
            shared = [
                (min(b, end_s) - max(a, start_s)) / (max(b, end_s) - min(a, start_s))
                for a, b, _ in real
            ]
            met = [at for at in np.argsort(shared)[::-1] if shared[at] > 0.3]
            if not met:
                wrong += 1
            elif real.pop(max(met, key=lambda at: real[at][2]))[2]:
                right += 1
            else:
                doubtful += 1
        missed += sum(sure for *_, sure in real)
    case = f"pets, {len(drawn)} routes, {right + missed} passages"
    yield Row(case, "precision", percent(right / max(right + wrong, 1)))
    yield Row(case, "recall", percent(right / (right + missed)))
    yield Row(case, "hits on doubtful passages, not counted", doubtful)


def _along(points: Floats) -> Floats:
    return np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())


def _resampled(points: Floats, count: int) -> Floats:
    along = _along(points)
    return np.column_stack(
        [np.interp(np.linspace(0, along[-1], count), along, each) for each in points.T]
    )


def _routes(walks: list[Floats], random: np.random.Generator) -> list[Floats]:
    """Stretches of people's walks, each drawn with a few clicks, and no two alike."""
    routes: list[Floats] = []
    while len(routes) < ROUTES:
        walk = walks[random.integers(len(walks))]
        rest = walk[random.integers(len(walk) - 1) :: PETS_FPS]
        stretch = rest[_along(rest[:, 1:]) <= random.uniform(*LENGTH_TILES)]
        if len(stretch) > 2 and np.diff(stretch[:, 0]).max() < 1.5:
            corners = _resampled(stretch[:, 1:], POINTS)
            fresh = all(np.abs(corners - other).max() > 4 for other in routes)
            if (
                fresh
                and _along(corners)[-1] > LENGTH_TILES[0]
                and any(s for *_, s in _passages(walk, corners))
            ):
                routes.append(corners)
    return routes


def _passages(walk: Floats, corners: Floats) -> list[Passage]:
    """The stretches of a walk that come by every point of the route in turn, without leaving it."""
    parts = _resampled(corners, 2 * round(_along(corners)[-1]))
    away = np.hypot(*(walk[:, None, 1:] - parts).transpose(2, 0, 1))
    worst, began = np.full(len(parts), np.inf), np.zeros(len(parts))
    ends = []
    for (time_s, *_), row in zip(walk, away, strict=True):  # the Frechet distance, from any start
        worst[0], began[0] = row[0], time_s
        for part in range(1, len(parts)):
            source = part - 1 if worst[part - 1] <= worst[part] else part
            worst[part], began[part] = max(worst[source], row[part]), began[source]
        if worst[-1] <= STRAYS and time_s - began[-1] < SLOWEST_S:
            ends.append((worst[-1], began[-1], time_s))
    found: list[Passage] = []
    for distance, start_s, end_s in sorted(ends):
        if all(start_s > b or a > end_s for a, b, _ in found):
            found.append((start_s, end_s, distance <= FOLLOWS))
    return found
