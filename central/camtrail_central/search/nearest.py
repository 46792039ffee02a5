"""The tracks whose vectors are nearest to some others: a scan of hashes, then exact cosines."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from camtrail_central.index.index import NO_ROWS, SEGMENT_BITS, Index
from camtrail_central.index.segment import Segment
from camtrail_central.motion.cells import touch
from camtrail_central.search.scope import Budget, Scope
from camtrail_models.arrays import Floats, Integers, Mask
from camtrail_wire.vectors import hash_vector, unit, unpack_hashes

FEWEST_SHORTLISTED = 2000
SHORTLIST_FACTOR, SHORTLIST_SHARE = 20, 0.001  # of the hits wanted, and of the tracks scanned
SAMPLED = 100_000  # distances, from which the shortlist's cut-off is read
SAMPLE_VECTORS = 300
BLOCK = 65_536  # hashes at a time, so that the work stays in the processor's cache
TASKS = 8
RULED_OUT = 255

Distances = NDArray[np.uint8]


@dataclass(frozen=True, slots=True)
class Shelves:
    """One shelf, through all the segments that have it."""

    index: Index
    name: str

    def numbers(self) -> list[int]:
        return [
            at for at, each in enumerate(self.index.segments) if self.name in each.about.shelves
        ]

    def nearest(
        self, probes: Floats, scope: Scope, count: int, executor: Executor, budget: Budget
    ) -> Integers:
        """Rows among which the `count` nearest to any of `probes` are, all but a few."""
        numbers = sorted(
            set(self.numbers()) & set(self.index.during(scope.since_ms, scope.until_ms))
        )
        segments = {number: self.index.segments[number] for number in numbers}
        total = sum(segment.about.shelves[self.name] for segment in segments.values())
        wanted = max(FEWEST_SHORTLISTED, SHORTLIST_FACTOR * count, SHORTLIST_SHARE * total)
        hashes = unpack_hashes(b"".join(map(hash_vector, probes)))
        scan = _Scan(self.name, hashes, scope, wanted, max(1, total // SAMPLED), budget)
        tasks = [
            {number: segments[number] for number in part.tolist()}
            for part in np.array_split(numbers, TASKS)[::-1]
            if len(part)
        ]
        lists = list(executor.map(scan.shortlist, tasks))
        budget.ran_out |= any(each.ran_out for each in lists)
        cut = scan.cut(sum((each.sampled for each in lists), np.zeros(RULED_OUT + 1, int)))
        near = {number: own for each in lists for number, own in each.near.items()}
        rows, vectors = [NO_ROWS], [np.zeros((0, probes.shape[1]), np.int8)]
        for number in sorted(near, reverse=True):
            segment, (places, distances) = segments[number], near[number]
            places = places[distances <= cut]
            own = segment[f"{self.name} rows"].take(places)
            # Who may see what is decided here, whichever machine has made the shortlist.
            if (allowed := _allowed(segment, own, scope)) is not None:
                places, own = places[allowed], own[allowed]
            rows.append(own + np.int64(number << SEGMENT_BITS))
            vectors.append(segment[f"{self.name} vectors"].take(places, axis=0))
        every = np.concatenate(vectors, dtype=np.float32)
        cosines = (every @ probes.T.astype(np.float32)).max(axis=1) / np.sqrt(
            np.vecdot(every, every) + 1e-9
        )
        return np.concatenate(rows)[np.argsort(-cosines, kind="stable")[:count]]

    def vectors(self, rows: Integers) -> tuple[Integers, Floats]:
        """The places in `rows` of the tracks that are on this shelf, and their unit vectors."""
        found, vectors = [NO_ROWS], []
        for number, places, local in self.index.by_segment(rows):
            if self.name in (segment := self.index.segments[number]).about.shelves:
                shelved = segment[f"{self.name} rows"]
                at = np.minimum(shelved.searchsorted(local.astype(shelved.dtype)), len(shelved) - 1)
                held = shelved[at] == local
                found.append(np.arange(len(rows))[places][held])
                vectors.append(segment[f"{self.name} vectors"][at[held]])
        return np.concatenate(found), unit(
            np.concatenate(vectors or [np.zeros((0, 1))], dtype=np.float32)
        )

    def sample(self) -> Floats:
        """Unit vectors from all over the shelf, to show what is ordinary."""
        numbers = self.numbers()
        numbers = numbers[:: len(numbers) // 16 + 1]
        parts = [self.index.segments[number][f"{self.name} vectors"] for number in numbers]
        step = sum(map(len, parts)) // SAMPLE_VECTORS + 1
        return unit(np.concatenate([part[::step] for part in parts], dtype=np.float32))


@dataclass(frozen=True, slots=True)
class _Shortlist:
    near: dict[int, tuple[Integers, Distances]]
    """For each segment, places on its shelf and their distances."""
    sampled: Integers
    """How many of a sample of all the distances have each value."""
    ran_out: bool


@dataclass(frozen=True, slots=True)
class _Scan:
    """It reads nothing but the segments that it is given, so it can run on another machine."""

    shelf: str
    probes: NDArray[np.uint64]
    scope: Scope
    wanted: float
    step: int
    """Of the sample."""
    budget: Budget

    def cut(self, sampled: Integers) -> int:
        """The distance that takes in as many as are wanted. More segments can only lower it."""
        return min(int(sampled.cumsum().searchsorted(self.wanted / self.step)), RULED_OUT - 1)

    def shortlist(self, segments: dict[int, Segment]) -> _Shortlist:
        scanned, sampled = {}, np.zeros(RULED_OUT + 1, int)
        shape = self.probes.shape[1], BLOCK
        room = np.empty(shape, np.uint64), np.empty(shape, np.uint8)
        for number in sorted(segments, reverse=True):
            if self.budget.spent():
                break
            scanned[number] = self._distances(segments[number], *room)
            sampled += np.bincount(scanned[number][:: self.step], minlength=len(sampled))
        cut, near = self.cut(sampled), dict[int, tuple[Integers, Distances]]()
        for number, distances in scanned.items():
            places = np.flatnonzero(distances <= cut)
            near[number] = places, distances[places]
        return _Shortlist(near, sampled, self.budget.ran_out)

    def _distances(
        self, segment: Segment, differing: NDArray[np.uint64], bits: Distances
    ) -> Distances:
        hashes = segment[f"{self.shelf} hashes"]
        distances = np.full(hashes.shape[1], RULED_OUT, np.uint8)
        for at in range(0, len(distances), BLOCK):
            block, least = hashes[:, at : at + BLOCK], distances[at : at + BLOCK]
            for probe in self.probes:
                xor = np.bitwise_xor(block, probe[:, None], out=differing[:, : len(least)])
                counts = np.bitwise_count(xor, out=bits[:, : len(least)])
                np.minimum(least, counts.sum(axis=0, dtype=np.uint8), out=least)
        if (allowed := _allowed(segment, segment[f"{self.shelf} rows"], self.scope)) is not None:
            distances[~allowed] = RULED_OUT
        return distances


def _allowed(segment: Segment, rows: Integers, scope: Scope) -> Mask | None:
    """None where all are."""
    all_times = scope.covers(segment.about.start_ms, segment.about.end_ms)
    if all_times and scope.cameras is None:
        return None
    allowed = np.ones(len(rows), bool)
    if scope.cameras is not None:
        allowed = np.array([name in scope.cameras for name in segment.about.cameras])[
            segment["camera"][rows]
        ]
    if not all_times:
        allowed[allowed] = scope.meets(
            segment["start_ms"][rows[allowed]], segment["end_ms"][rows[allowed]]
        )
    if scope.cells is not None:
        allowed[allowed] = touch(segment["cells"][rows[allowed]], scope.cells)
    return allowed
