"""One immutable piece of the index: columns, and the postings that lead into them."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from msgspec import Struct, convert
from numpy.typing import NDArray

from camtrail_central.index.array_file import Arrays, MappedArrays, write_arrays
from camtrail_central.index.rows import (
    ATTRIBUTES,
    CODES,
    MOMENT,
    RELATION,
    Contents,
    Shelf,
    Table,
    is_whole,
)
from camtrail_central.motion.relations import BONDS, Bond
from camtrail_models.arrays import Integers, Mask

POSTED = ("camera", *ATTRIBUTES)


class About(Struct, frozen=True):
    cameras: list[str]
    shelves: dict[str, int]
    """How many tracks each has."""
    moments: int
    tracks: int
    bonds: list[int]
    """How many relations there are of each."""
    start_ms: int
    end_ms: int
    """The span of everything in it."""


class Segment:
    """Moments are in order of track. Directories lead from a track to its rows."""

    def __init__(self, arrays: Arrays, about: About) -> None:
        self._arrays, self.about = arrays, about

    @classmethod
    def open(cls, file: Path) -> Self:
        arrays = MappedArrays(file)
        return cls(arrays, convert(arrays.about, About))

    @classmethod
    def of(cls, contents: Contents) -> Self:
        moments = contents.moments[np.argsort(contents.moments["track"], kind="stable")]
        relations = _distinct(contents.relations)
        arrays: Arrays = {name: moments[name].copy() for name in MOMENT.names or ()}
        arrays |= {f"relation {name}": relations[name].copy() for name in RELATION.names or ()}
        arrays |= _directory("track", moments["track"])
        for side in ("subject", "other"):
            keys = relations[side] * len(BONDS) + relations["bond"]
            arrays[f"{side} order"] = np.argsort(keys, kind="stable").astype(np.uint32)
            arrays |= _directory(side, keys[arrays[f"{side} order"]])
        for name in POSTED:
            order = np.argsort(arrays[name], kind="stable")
            arrays[f"{name} postings"] = order.astype(np.min_scalar_type(len(order)))
            size = len(contents.cameras if name == "camera" else CODES)
            arrays[f"{name} counts"] = np.bincount(arrays[name], minlength=size).astype(np.uint32)
        wholes = np.flatnonzero(is_whole(arrays["act"]))
        for name, unsorted in contents.shelves.items():
            shelf = unsorted[np.argsort(unsorted.tracks)]
            rows = wholes[arrays["track"][wholes].searchsorted(shelf.tracks)]
            arrays[f"{name} rows"] = rows.astype(np.uint32)
            arrays[f"{name} hashes"] = shelf.hashes.T.copy()  # numpy scans whole columns fastest
            arrays[f"{name} vectors"] = shelf.vectors
        starts_ms = np.concatenate([moments["start_ms"], relations["start_ms"]])
        ends_ms = np.concatenate(
            [moments["end_ms"], relations["start_ms"] + relations["length_ms"]]
        )
        about = About(
            contents.cameras,
            {name: len(shelf.tracks) for name, shelf in contents.shelves.items()},
            *(len(moments), len(wholes)),
            np.bincount(relations["bond"], minlength=len(BONDS)).tolist(),
            *(int(starts_ms.min(initial=2**62)), int(ends_ms.max(initial=-(2**62)))),
        )
        return cls(arrays, about)

    def write(self, file: Path) -> None:
        write_arrays(file, self._arrays, self.about)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._arrays[name]

    def contents(self) -> Contents:
        relations = np.zeros(sum(self.about.bonds), RELATION)
        for name in RELATION.names or ():
            relations[name] = self[f"relation {name}"]
        shelves = {
            name: Shelf(
                self["track"][self[f"{name} rows"]],
                self[f"{name} hashes"].T,
                self[f"{name} vectors"],
            )
            for name in self.about.shelves
        }
        return Contents(
            self.about.cameras, self.moments(np.arange(self.about.moments)), relations, shelves
        )

    def moments(self, rows: Integers) -> Table:
        table = np.zeros(len(rows), MOMENT)
        for name in MOMENT.names or ():
            table[name] = self[name][rows]
        return table

    def moments_of(self, tracks: Integers) -> tuple[Integers, Integers]:
        """Places in `tracks`, and the rows of their moments."""
        return self._look_up("track", tracks)

    def wholes(self, tracks: Integers) -> tuple[Mask, Integers]:
        """Which of `tracks` it holds, and the first row of each of those."""
        held, at = self._find("track", tracks)
        return held, self["track starts"][at[held]].astype(np.int64)

    def wholes_in(self, cameras: Mask) -> Integers:
        """The first row of each track in some of its cameras."""
        if 2 * self["camera counts"][cameras].sum() < self.about.tracks:
            rows = self.postings("camera", np.flatnonzero(cameras))
            return rows[is_whole(self["act"][rows])]
        rows = self["track starts"][:-1].astype(np.int64)
        return rows if cameras.all() else rows[cameras.take(self["camera"].take(rows))]

    def relations_of(self, tracks: Integers, bond: Bond, side: str) -> tuple[Integers, Integers]:
        """Places in `tracks`, and the rows of the relations that have them on that side."""
        which, places = self._look_up(side, tracks * len(BONDS) + BONDS.index(bond))
        return which, self[f"{side} order"][places]

    def _look_up(self, directory: str, wanted: Integers) -> tuple[Integers, Integers]:
        (held, at), starts = self._find(directory, wanted), self[f"{directory} starts"]
        return ranges(starts[at].astype(np.int64), starts[at + held])

    def _find(self, directory: str, wanted: Integers) -> tuple[Mask, Integers]:
        keys = self[f"{directory} keys"]
        at = keys[:-1].searchsorted(wanted)
        return keys[at] == wanted, at

    def postings(self, attribute: str, codes: Integers) -> Integers:
        """The rows that have any of `codes`."""
        counts = self[f"{attribute} counts"].astype(np.int64)
        ends = counts.cumsum()
        _, places = ranges(ends[codes] - counts[codes], ends[codes])
        return np.asarray(self[f"{attribute} postings"][places], np.int64)


def ranges(starts: Integers, ends: Integers) -> tuple[Integers, Integers]:
    """Every number from each start up to its end, with the place of the range that it is in."""
    lengths = np.maximum(ends - starts, 0)
    which = np.arange(len(lengths)).repeat(lengths)
    return which, np.arange(len(which)) + (starts - lengths.cumsum() + lengths)[which]


def _directory(name: str, ordered: Integers) -> Arrays:
    """The distinct keys and where each begins, then a key that nothing has and the end."""
    keys, starts = np.unique(ordered, return_index=True)
    return {
        f"{name} keys": np.append(keys, -1),
        f"{name} starts": np.append(starts, len(ordered)).astype(np.uint32),
    }


def _distinct(relations: Table) -> Table:
    """A pair is looked at when each of its tracks ends, so most relations are found twice."""
    keys = [relations[name] for name in reversed(RELATION.names or ())]
    ordered = relations[np.lexsort(keys)]
    repeats = np.zeros(len(ordered), bool)
    repeats[1:] = ordered[1:] == ordered[:-1]
    return ordered[~repeats]
