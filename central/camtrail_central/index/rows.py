"""The rows of the index. Every attribute of a moment is a code of one byte."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from camtrail_central.motion.moments import ACTIONS, Action
from camtrail_models.arrays import Floats, Integers
from camtrail_wire.kinds import KINDS, Kind

FORMAT = 2
"""Raise it with any change to what a segment holds or means. Sites then rebuild their index."""

UNKNOWN = 255
CODES = np.arange(256)
ATTRIBUTES = ("act", "upper", "lower", "bag", "height", "speed", "direction", "dwell", "against")
MOMENT = np.dtype(
    [
        *[(name, "i8") for name in ("track", "start_ms", "end_ms")],
        ("camera", "u2"),
        *[(name, "f2") for name in ("x", "y", "body", "aspect")],  # its mean place, and scale
        ("clipped", "?"),
        ("cells", "u8", 4),
        ("strength", "u1"),
        *[(name, "u1") for name in ATTRIBUTES],
    ]
)
RELATION = np.dtype(
    [
        *[(name, "i8") for name in ("subject", "other", "start_ms")],
        ("length_ms", "u4"),
        ("bond", "u1"),
        ("strength", "u1"),
    ]
)
Table = NDArray[np.void]


def joined(tables: list[Table]) -> Table:
    """As bytes. By field, numpy takes longer to compare two tables' layouts than to copy them."""
    return np.concatenate([np.ascontiguousarray(table).view(np.uint8) for table in tables]).view(
        tables[0].dtype
    )


@dataclass(frozen=True, slots=True)
class Scale:
    """Codes for a quantity from 0 to `most`. They are evenly spaced below `knee`, then by ratio."""

    most: float
    knee: float

    def code(self, value: Floats | float) -> NDArray[np.uint8]:
        steps = np.log1p(np.divide(value, self.knee)) / np.log1p(self.most / self.knee)
        return np.asarray(np.rint(steps.clip(0, 1) * (UNKNOWN - 1)), np.uint8)

    def value(self, code: Integers) -> Floats:
        value: Floats = self.knee * np.expm1(np.log1p(self.most / self.knee) * code / (UNKNOWN - 1))
        return value


SHARE = Scale(1, 1000)
HEIGHT = Scale(2, 1000)  # over what is usual there
SPEED = Scale(60, 0.3)  # metres a second
DWELL = Scale(7 * 86_400, 1)  # seconds


def act_code(kind: Kind, action: Action) -> int:
    return KINDS.index(kind) * len(ACTIONS) + ACTIONS.index(action)


def act_of(code: int) -> tuple[Kind, Action]:
    return KINDS[code // len(ACTIONS)], ACTIONS[code % len(ACTIONS)]


def is_whole(acts: Integers) -> NDArray[np.bool_]:
    return np.asarray(acts % len(ACTIONS) == ACTIONS.index("present"))


TRAJECTORY, ARTICULATION = "trajectory", "articulation"
LOOK = "look by "


@dataclass(frozen=True, slots=True)
class ShelfName:
    kind: Kind
    descriptor: str
    """`TRAJECTORY`, `ARTICULATION`, or `LOOK` and the name of an embedder."""
    colourless: bool = False
    """Looks under infrared are kept apart, since they are all somewhat alike."""

    def __str__(self) -> str:
        return f"{self.kind} {'grey' if self.colourless else 'any'} {self.descriptor}"

    @classmethod
    def parse(cls, text: str) -> Self:
        kind, light, descriptor = text.split(" ", 2)
        return cls(KINDS[KINDS.index(kind)], descriptor, light == "grey")

    @property
    def model(self) -> str:
        return self.descriptor.removeprefix(LOOK) if self.descriptor.startswith(LOOK) else ""


@dataclass(frozen=True, slots=True)
class Shelf:
    """One descriptor of the tracks of one kind."""

    tracks: NDArray[np.int64]
    hashes: NDArray[np.uint64]
    vectors: NDArray[np.int8]

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        return type(self)(self.tracks[rows], self.hashes[rows], self.vectors[rows])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, name) for p in parts]) for name in cls.__slots__))


@dataclass(frozen=True, slots=True)
class Contents:
    """What a segment is made from. A track's first moment is the whole of it."""

    cameras: list[str]
    moments: Table
    relations: Table
    shelves: dict[str, Shelf]

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        cameras = sorted({name for part in parts for name in part.cameras})
        moments = joined([part.moments for part in parts])
        place = {name: at for at, name in enumerate(cameras)}
        moments["camera"] = np.concatenate(
            [np.take([place[name] for name in p.cameras], p.moments["camera"]) for p in parts]
        )
        shelves = {
            name: Shelf.joined([part.shelves[name] for part in parts if name in part.shelves])
            for name in {name for part in parts for name in part.shelves}
        }
        return cls(cameras, moments, joined([part.relations for part in parts]), shelves)

    def without(self, tracks: Integers) -> Self:
        shelves = {name: s[~np.isin(s.tracks, tracks)] for name, s in self.shelves.items()}
        moments = self.moments[~np.isin(self.moments["track"], tracks)]
        shelves = {name: shelf for name, shelf in shelves.items() if len(shelf.tracks)}
        return type(self)(self.cameras, moments, self.relations, shelves)
