"""Everything that central has learned about a site. It can always be learned again."""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct, field, msgpack

from camtrail_models.arrays import Floats, Integers

HORIZON_S = 20 * 60.0
"""Somebody out of every camera's sight for longer comes back as a new person."""
TRANSIT_SHIFT_S = 1.5
"""Added to a transit time before its logarithm is taken: views that touch give times near zero."""
_MOST_GATES = 2**24


class Gate(Struct, frozen=True):
    """A place where tracks begin and end: a Gaussian over foot positions, in frame fractions."""

    camera: str
    centre: tuple[float, float] = (0.5, 0.5)
    covariance: tuple[float, float, float] = (0.16, 0.0, 0.16)  # xx, xy, yy
    weight: float = 1.0
    entry_share: float = 1.0
    """Of the tracks that begin in this camera, the share that begin here."""
    new_share: float = 0.5
    """Of those, the share that are somebody not seen before."""
    gone_share: float = 0.5
    """Of the tracks that end here, the share that are never seen again."""


class Link(Struct, frozen=True):
    """People who leave by gate `exit` reappear at gate `entry` after about `median_s`."""

    exit: int
    entry: int
    chance: float
    median_s: float
    spread: float  # of log time: walkers dawdle far more often than they hurry
    support: float = 0.0
    """How many passages it was learned from."""
    via: str | None = None
    """The camera that it leaps over. Such a link holds only while that camera is down."""

    def quantile_s(self, deviations: float) -> float:
        return float(_quantile_s(self.median_s, self.spread, deviations))


def _quantile_s(median_s: Floats | float, spread: Floats | float, deviations: float) -> Floats:
    return np.asarray((median_s + TRANSIT_SHIFT_S) * np.exp(deviations * spread) - TRANSIT_SHIFT_S)


def transit_density(gap_s: Floats, median_s: Floats | float, spread: Floats | float) -> Floats:
    """The log-normal density of a link's transit time, for each second."""
    shifted_s = np.maximum(gap_s + TRANSIT_SHIFT_S, 0.1)
    deviations = np.log(shifted_s / (median_s + TRANSIT_SHIFT_S)) / spread
    density: Floats = np.exp(-0.5 * deviations**2) / (shifted_s * spread * np.sqrt(2 * np.pi))
    return density


class Overlap(Struct, frozen=True):
    """Two views of the same ground. `mapping` takes a foot in `first` to that foot in `second`."""

    first: str
    second: str
    mapping: Floats
    spread: float
    """By how much it usually misses, in body heights."""
    support: int


class Likeness(Struct, frozen=True):
    """How Fisher's z of the cosine is spread, between different people and within one."""

    other_mean: float
    other_spread: float
    same_mean: float
    same_spread: float
    knee: float = 2.0
    """From this many spreads up, strangers thin out only exponentially: there are look-alikes."""


class LookScale(Struct, frozen=True):
    """What the vectors of one model mean on this site."""

    within: Likeness = Likeness(0.0, 0.2, 0.95, 0.27)
    across: Likeness = Likeness(-0.05, 0.17, 0.6, 0.22)
    common: float = 0.45
    """The usual cosine between strangers in one camera, before anything is subtracted."""
    centres: dict[str, tuple[Floats, float]] = field(default_factory=dict)
    """What each camera adds to every vector, and the share of that which could not be measured.

    The empty name stands for any other camera.
    """
    damping: Floats | None = None
    """Rows along which the site's vectors vary most. A vector loses its projection on them."""


class PairModel(Struct, frozen=True):
    """How visual words change between two cameras."""

    first: str
    second: str
    weights: Floats
    first_mean: Floats
    second_mean: Floats
    offset: float


class Layout(Struct, frozen=True, dict=True):
    gates: list[Gate] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    overlaps: list[Overlap] = field(default_factory=list)
    scales: dict[str, LookScale] = field(default_factory=dict)
    pair_models: list[PairModel] = field(default_factory=list)
    stray_home: float = 0.25
    """The chance of coming back to the same camera by no known link."""
    stray_away: float = 0.25
    """The chance of turning up in any other camera by no known link."""
    forbidden: list[tuple[str, str]] = field(default_factory=list)

    @cached_property
    def gate_table(self) -> "GateTable":
        return GateTable(self.gates)

    @cached_property
    def link_tables(self) -> tuple["LinkTable", "LinkTable"]:
        """The plain links, and the bridges."""
        plain = LinkTable([link for link in self.links if not link.via])
        return plain, LinkTable([link for link in self.links if link.via])

    def pack(self) -> bytes:
        return msgpack.encode(
            self, enc_hook=lambda array: (array.shape, array.astype("<f4").tobytes())
        )

    @staticmethod
    def unpack(packed: bytes) -> "Layout":
        return msgpack.decode(packed, type=Layout, dec_hook=_array)


class GateTable:
    """Gates as columns. The last is for any camera whose own are not learned yet."""

    def __init__(self, gates: list[Gate]) -> None:
        self.of_camera: dict[str, list[int]] = {}
        for number, gate in enumerate(gates):
            self.of_camera.setdefault(gate.camera, []).append(number)
        every = [*gates, Gate("")]
        parts = (
            [g.weight for g in every],
            [g.centre for g in every],
            [g.covariance for g in every],
        )
        self.weights, self.centres, self.covariances = map(np.array, parts)
        self.shares = np.array([(g.entry_share, g.new_share, g.gone_share) for g in every])


class LinkTable:
    """Links as columns, in order of their gates."""

    def __init__(self, links: list[Link]) -> None:
        self.links = sorted(links, key=lambda link: (link.exit, link.entry, -link.chance))
        ends = np.array([(link.exit, link.entry) for link in self.links], int).reshape(-1, 2)
        self.exits, self.entries = ends.T
        self._keys = np.append(self.exits * _MOST_GATES + self.entries, _MOST_GATES**2)
        self._values = np.reshape([(k.chance, k.median_s, k.spread) for k in self.links], (-1, 3))

    def rate(self, exits: Integers, entries: Integers, gap_s: Floats) -> tuple[Floats, Integers]:
        """The rate for each pair, and the number of its link, where the rate is not zero."""
        keys = exits * _MOST_GATES + entries
        number = np.searchsorted(self._keys, keys)
        known = self._keys[number] == keys
        chance, median_s, spread = self._values[number[known]].T
        rate = np.zeros(keys.shape)
        rate[known] = chance * transit_density(gap_s[known], median_s, spread)
        return rate, number

    def quantiles_s(self, deviations: float) -> Floats:
        return _quantile_s(self._values[:, 1], self._values[:, 2], deviations)

    def leaving(self, gate: int) -> list[Link]:
        return self.links[self.exits.searchsorted(gate) : self.exits.searchsorted(gate + 1)]


def _array(_: type, packed: Any) -> Floats:
    return np.frombuffer(packed[1], "<f4").reshape(packed[0])
