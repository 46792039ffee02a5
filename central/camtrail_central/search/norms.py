"""What is usual for each kind of object in each camera, and how rare a track is by that."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from camtrail_central.index.rows import CODES, UNKNOWN
from camtrail_central.motion.cells import SIDE, Cells, unpack_cells
from camtrail_central.motion.moments import ACTIONS
from camtrail_central.periods import QUARTERS_A_DAY, quarters_of_the_day
from camtrail_models.arrays import Floats, Integers, Mask
from camtrail_wire.atoms import SECTORS
from camtrail_wire.kinds import KINDS

FEWEST_TRACKS = 8
HOUR_REACH = 4  # quarters, either way
MEASURES = ("path", "speed", "dwell", "hour")
BYTE_COLUMNS = ("camera", "act", "speed", "dwell")
COLUMNS = (*BYTE_COLUMNS, "start_ms", "cells", "direction")
_WAYS = 5  # four directions, and none
_BLOCK = 4096

Columns = dict[str, NDArray[Any]]


class Norms:
    """A norm is a row in each table. The last is for what has none, and finds nothing rare."""

    def __init__(self, sample: Columns, cameras: int) -> None:
        counts = np.bincount(_group(sample), minlength=cameras * len(KINDS))
        known = counts >= FEWEST_TRACKS
        self.unknown_cameras = ~known.reshape(cameras, -1).any(axis=1)
        self._norm_of = np.where(known, known.cumsum() - 1, known.sum())
        self.counts = np.append(counts[known], 1)
        """How many tracks each norm has. No share is below one of them."""
        norms = self._norm_of[_group(sample)]
        order = np.argsort(norms, kind="stable")[: counts[known].sum()]
        norms, sample = norms[order], {name: column[order] for name, column in sample.items()}

        visits = np.zeros((len(self.counts), _WAYS * SIDE**2), np.float32)
        ways = norms * _WAYS + _way(sample)
        for places, cells in _touched(_widened(sample["cells"])):
            np.add.at(visits.ravel(), ways[places] * SIDE**2 + cells, np.float32(1))
        self._visits = np.log(2 * np.maximum(visits, 0.5)).ravel()
        self._paths = np.sort(_ranked(norms, self._trodden(norms, sample)))

        speeds, dwells = (self._tally(norms, sample[n], len(CODES)) for n in ("speed", "dwell"))
        self._speeds = self._as_shares(2 * np.minimum(speeds.cumsum(axis=1), _at_least(speeds)))
        self._dwells = self._as_shares(_at_least(dwells))
        quarters = quarters_of_the_day(sample["start_ms"])
        starts = self._tally(norms, quarters, QUARTERS_A_DAY)
        busy = np.sum([np.roll(starts, by, 1) for by in range(-HOUR_REACH, HOUR_REACH + 1)], axis=0)
        ranked = np.sort(_ranked(norms, busy[norms, quarters]))
        self._hours = self._as_shares(self._at_most(ranked, np.arange(len(busy))[:, None], busy))
        self._rarest_hours = self._hours.min(axis=1)

    def shares(self, tracks: Columns) -> Floats:
        """For each track and measure, the share of its norm's tracks that are as rare or rarer."""
        norms = self._norm_of.take(_group(tracks))
        counts = self.counts[norms]
        paths = self._at_most(self._paths, norms, self._trodden(norms, tracks)).clip(1, counts)
        speeds, dwells = self._speeds[norms, tracks["speed"]], self._dwells[norms, tracks["dwell"]]
        hours = self._hours[norms, quarters_of_the_day(tracks["start_ms"])]
        return np.column_stack([paths / counts, speeds, dwells, hours])

    def may_reach(self, tracks: Columns, most: Floats) -> Mask:
        """Whose shares could multiply to their norm's `most` or less, by `BYTE_COLUMNS` alone."""
        norms = self._norm_of.take(_group(tracks))
        firsts = norms * len(CODES)
        speeds = self._speeds.take(firsts + tracks["speed"])
        dwells = self._dwells.take(firsts + tracks["dwell"])
        highest = 1.001 * most * self.counts / self._rarest_hours  # more than rounding can cost
        return np.asarray(speeds * dwells <= highest.astype(np.float32).take(norms))

    def _trodden(self, norms: Integers, tracks: Columns) -> Integers:
        """The mean log of how many have gone that way through each cell, in thousandths."""
        firsts, sums = (norms * _WAYS + _way(tracks)) * SIDE**2, np.zeros(len(norms))
        for places, cells in _touched(tracks["cells"]):
            np.add.at(sums, places, self._visits.take(firsts[places] + cells).astype(float))
        lengths = np.bitwise_count(tracks["cells"]).sum(axis=1)
        return np.asarray(np.rint(1000 * sums / np.maximum(lengths, 1)), np.int64)

    def _tally(self, norms: Integers, codes: Integers, size: int) -> Integers:
        tally = np.bincount(norms * size + codes, minlength=len(self.counts) * size)
        return tally.reshape(-1, size)

    def _at_most(self, ranked: Integers, norms: Integers, values: Integers) -> Integers:
        earlier = self.counts.cumsum() - self.counts
        return np.asarray(ranked.searchsorted(_ranked(norms, values), "right") - earlier[norms])

    def _as_shares(self, tracks: Integers) -> Floats:
        return np.asarray(np.minimum(np.maximum(tracks, 1) / self.counts[:, None], 1), np.float32)


def _group(tracks: Columns) -> Integers:
    return np.asarray(tracks["camera"].astype(int) * len(KINDS) + tracks["act"] // len(ACTIONS))


def _ranked(norms: Integers, values: Integers) -> Integers:
    """Keys that sort by norm, then by value."""
    return (norms << 32) + values


def _at_least(tally: Integers) -> Integers:
    return tally[:, ::-1].cumsum(axis=1)[:, ::-1]


def _touched(cells: Cells) -> Iterator[tuple[Integers, Integers]]:
    """The places of the tracks and the numbers of their cells, in blocks that stay in the cache."""
    for at in range(0, len(cells), _BLOCK):
        bits = np.flatnonzero(unpack_cells(cells[at : at + _BLOCK]))
        yield at + bits // SIDE**2, bits & (SIDE**2 - 1)


def _widened(cells: Cells) -> Cells:
    """By one cell all round. Each row of the grid is sixteen bits."""
    rows = cells.view(">u2").astype(np.uint16)
    wide = rows | rows << 1 | rows >> 1
    tall = wide.copy()
    tall[:, 1:] |= wide[:, :-1]
    tall[:, :-1] |= wide[:, 1:]
    return tall.astype(">u2").view(np.uint64)


def _way(tracks: Columns) -> Integers:
    quarter = (tracks["direction"].astype(int) + SECTORS // 8) * 4 // SECTORS % 4
    return np.where(tracks["direction"] == UNKNOWN, _WAYS - 1, quarter)
