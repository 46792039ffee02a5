"""The tracks whose vectors are nearest to some others: a scan of hashes, then exact cosines."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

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
        hashes = unpack_hashes(b"".join(map(hash_vector, probes)))
        tasks = [task.tolist() for task in np.array_split(numbers, TASKS) if len(task)]
        scanned = {
            number: distances
            for part in executor.map(partial(self._scan, hashes, scope, budget), tasks)
            for number, distances in part.items()
        }
        total = sum(map(len, scanned.values()))
        step = max(1, total // SAMPLED)
        sample = np.concatenate([np.zeros(0, np.uint8), *(d[::step] for d in scanned.values())])
        wanted = max(FEWEST_SHORTLISTED, SHORTLIST_FACTOR * count, SHORTLIST_SHARE * total)
        cut = min(int(np.bincount(sample).cumsum().searchsorted(wanted / step)), RULED_OUT - 1)
        rows, vectors = [NO_ROWS], [np.zeros((0, probes.shape[1]), np.int8)]
        for number, distances in scanned.items():
            segment, places = self.index.segments[number], np.flatnonzero(distances <= cut)
            rows.append(
                segment[f"{self.name} rows"].take(places) + np.int64(number << SEGMENT_BITS)
            )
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

    def _scan(
        self, probes: NDArray[np.uint64], scope: Scope, budget: Budget, numbers: list[int]
    ) -> dict[int, Distances]:
        scanned = {}
        differing, bits = (
            np.empty((probes.shape[1], BLOCK), np.uint64),
            np.empty((probes.shape[1], BLOCK), np.uint8),
        )
        for number in reversed(numbers):
            if budget.spent():
                break
            segment = self.index.segments[number]
            hashes = segment[f"{self.name} hashes"]
            scanned[number] = distances = np.full(hashes.shape[1], RULED_OUT, np.uint8)
            for at in range(0, len(distances), BLOCK):
                block, least = hashes[:, at : at + BLOCK], distances[at : at + BLOCK]
                for probe in probes:
                    xor = np.bitwise_xor(block, probe[:, None], out=differing[:, : len(least)])
                    counts = np.bitwise_count(xor, out=bits[:, : len(least)])
                    np.minimum(least, counts.sum(axis=0, dtype=np.uint8), out=least)
            if (allowed := _allowed(segment, segment[f"{self.name} rows"], scope)) is not None:
                distances[~allowed] = RULED_OUT
        return scanned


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
