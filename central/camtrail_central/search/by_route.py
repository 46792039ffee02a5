"""Search by a drawn route, in atoms. It needs no detector, so it finds whatever moves."""

from dataclasses import dataclass

import numpy as np

from camtrail_central.archive.atoms import read_atoms
from camtrail_central.archive.reader import Archive
from camtrail_central.motion.cells import cell_numbers, unpack_cells
from camtrail_central.search.alignment import DELETION, INSERTION, Alignment, alignments
from camtrail_central.search.forms import Route
from camtrail_central.search.scope import Budget, Scope
from camtrail_models.arrays import Floats, Integers
from camtrail_wire import atoms
from camtrail_wire.atoms import SECTORS, STEP_MS, STILL, TILES_ACROSS, TILES_DOWN, Postings
from camtrail_wire.errors import CamtrailError
from camtrail_wire.records import COLOURS

LEAST_SCORE = 0.76
SHORTEST_TILES, MOST_PARTS = 2.5, 300
REACH_TILES = (0.55, 1.4)  # a full fit within the one, and none beyond the other
OVERHEAD = 0.35  # the fit of a tile that the traveller covers, but does not stand in
AT_REST = 0.31  # just enough for an alignment to wait there
OTHER_COLOUR, UNTOLD_COLOUR = 0.4, 0.7
PASSAGE_S = 300  # how far a passage may reach beyond the time that is asked about
AT_A_TIME_STEPS = 50_000
FEWEST_ALIGNED = 2000  # atoms: each alignment has a fixed cost, which quiet days share
_GRID = np.array([TILES_ACROSS, TILES_DOWN])


@dataclass(frozen=True, slots=True)
class Passage:
    start_ms: int
    end_ms: int
    score: float
    why: list[str]


class RouteSearch:
    def __init__(self, route: Route) -> None:
        self._route = route
        corners = np.array(route.points) * _GRID
        along = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
        if not SHORTEST_TILES <= along[-1] <= MOST_PARTS:
            raise CamtrailError(
                f"A route's length must be from {SHORTEST_TILES / TILES_ACROSS:.0%} of the frame's "
                f"width to {MOST_PARTS // TILES_ACROSS} times it."
            )
        at = np.linspace(0, along[-1], round(along[-1]) + 1)
        self._parts = np.column_stack([np.interp(at, along, each) for each in corners.T])
        self._headings = np.arctan2(*np.gradient(self._parts, axis=0).T[::-1])
        self._pauses = {
            int(np.abs(at - along[point - 1]).argmin()): s for point, s in route.pauses.items()
        }
        down, across = np.divmod(np.arange(_GRID.prod()), TILES_ACROSS)
        away = np.hypot(across + 0.5 - self._parts[:, :1], down + 0.5 - self._parts[:, 1:])
        self._nearness = np.interp(away, REACH_TILES, (1, 0))

    def passages(self, archive: Archive, scope: Scope, budget: Budget) -> list[Passage]:
        if (
            scope.cells is not None
            and not unpack_cells(scope.cells)[cell_numbers(self._parts / _GRID)].any()
        ):
            raise CamtrailError("The route does not pass through that area.")
        tiles, found = np.flatnonzero(self._nearness.any(axis=0)).tolist(), []
        held, waiting = list[Postings](), 0
        margin_ms = round(1000 * (PASSAGE_S + sum(self._pauses.values())))
        span_ms = scope.since_ms - margin_ms, scope.until_ms + margin_ms
        for day in reversed(archive.days(*span_ms)):
            if budget.spent():
                break
            with archive.shard(day) as shard:
                held.insert(0, read_atoms(shard, self._route.camera, tiles, *span_ms))
            if (waiting := waiting + len(held[0])) < FEWEST_ALIGNED:
                continue
            # What has not yet come to a lull may have begun in the shard before.
            later, *runs = self._runs(Postings.joined(held))
            held, waiting = [later], 0
            found += [passage for run in runs if not budget.spent() for passage in self._align(run)]
        found += self._align(Postings.joined(held))
        meets = scope.meets(*np.array([(p.start_ms, p.end_ms) for p in found]).reshape(-1, 2).T)
        return sorted(
            (p for p, kept in zip(found, meets, strict=True) if kept),
            key=lambda p: (-p.score, -p.start_ms),
        )

    @property
    def _lull_steps(self) -> int:
        """No alignment survives so long a time with nothing in it."""
        return int(len(self._parts) / INSERTION) + 1

    def _runs(self, postings: Postings) -> list[Postings]:
        """The first busy stretch, then the rest in pieces that are parted by lulls if possible."""
        lulls = np.flatnonzero(np.diff(postings.steps) > self._lull_steps) + 1
        busy = np.append(0, np.minimum(np.diff(postings.steps), self._lull_steps).cumsum())
        cuts = [*lulls[:1], *lulls[np.flatnonzero(np.diff(busy[lulls] // AT_A_TIME_STEPS)) + 1]]
        if not len(lulls) and len(postings) and busy[-1] > AT_A_TIME_STEPS:
            cuts = [0]  # never quiet: holding it back would make each day redo all the later ones
        return [postings[rows] for rows in np.split(np.arange(len(postings)), cuts)]

    def _align(self, postings: Postings) -> list[Passage]:
        if not len(postings):
            return []
        column = np.append(0, np.minimum(np.diff(postings.steps), self._lull_steps).cumsum())
        steps = np.zeros(column[-1] + 1, np.int64)
        steps[column] = postings.steps
        fits, resting = self._fits(postings, column)
        passages = (self._passage(each, steps, resting) for each in alignments(fits, LEAST_SCORE))
        return [passage for passage in passages if passage.score >= LEAST_SCORE]

    def _fits(self, postings: Postings, column: Integers) -> tuple[Floats, np.ndarray]:
        """For each part and time, how well the best atom fits, and whether anything rests."""
        features, route = postings.features, self._route
        own = np.where(features["footing"], 1, OVERHEAD)
        if route.size:
            own = own * np.interp(
                np.abs(features["size"] - float(atoms.size_bucket(route.size))), (1, 3), (1, 0)
            )
        if route.colour:
            other = np.where(features["colour"] == atoms.NO_COLOUR, UNTOLD_COLOUR, OTHER_COLOUR)
            own = own * np.where(features["colour"] == COLOURS.index(route.colour), 1, other)
        fits, resting = (
            np.zeros((len(self._parts), column[-1] + 1), np.float32),
            np.zeros((len(self._parts), column[-1] + 1), bool),
        )
        order = np.argsort(postings.tiles, kind="stable")
        starts = postings.tiles[order].searchsorted(np.arange(_GRID.prod() + 1))
        for part, heading in enumerate(self._headings):
            agreement = np.interp(
                np.cos(np.arange(256) * 2 * np.pi / SECTORS - heading), (0, 0.7), (0, 1)
            )
            agreement[STILL:] = AT_REST
            for tile in np.flatnonzero(self._nearness[part]):
                rows = order[starts[tile] : starts[tile + 1]]
                motion, times = features["motion"][rows], column[rows]
                fit = own[rows] * agreement[motion] * self._nearness[part, tile]
                fits[part, times] = np.maximum(fits[part, times], fit)
                if part in self._pauses:
                    resting[
                        part, times[(motion == STILL) & (features["persistence"][rows] > 0)]
                    ] = True
        return np.where(resting, np.maximum(fits, AT_REST), fits), resting

    def _passage(self, alignment: Alignment, steps: Integers, resting: np.ndarray) -> Passage:
        parts, times = np.array(alignment.cells).T
        start_ms, end_ms = (steps[times[[0, -1]]] * STEP_MS).tolist()
        why = [f"followed {len(set(parts.tolist()))} of the route's {len(self._parts)} parts"]
        score = alignment.score
        for part, seconds in self._pauses.items():
            # Somebody who stands still fades into the background, so time out of sight counts too.
            before, after = (
                times[parts < part - 1].max(initial=times[0]),
                times[parts > part + 1].min(initial=times[-1]),
            )
            usual = 3 * np.median(np.diff(times[np.unique(parts, return_index=True)[1]]))
            waited_s = (
                max(resting[part, before : after + 1].sum(), after - before - usual)
                * STEP_MS
                / 1000
            )
            score *= np.interp(waited_s, (seconds / 3, 0.9 * seconds), (DELETION, 1))
            why.append(f"waited {waited_s:.0f} s where {seconds:.0f} s was asked")
        return Passage(start_ms, end_ms, score, why)
