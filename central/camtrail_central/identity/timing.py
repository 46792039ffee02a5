"""Evidence from where and when one track ends and another begins.

It weighs two stories of the later track's start: that it is the earlier track's person, by a known
link, by straying or by coming out from behind something; or that it is somebody new, as happens
at that gate so many times a second.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from camtrail_central.identity.gates import locate
from camtrail_central.identity.layout import HORIZON_S, Gate, Layout
from camtrail_central.identity.pairing import Timeline, equal
from camtrail_central.identity.visits import Visits, runs
from camtrail_models.arrays import Floats, Integers, Mask

SLACK_S = 1.1
"""A track may outlast its successor's start by this: clocks differ, views touch, boxes double."""
LINKED_DEVIATIONS = (-3.5, 4.5)  # beyond these a link is no likelier than straying
BREAK_CHANCE, BORDER_BREAK_CHANCE = 0.1, 0.03
BREAK_S = 2.0
STRAY_S = 20.0

IsDown = Callable[[str, Floats], Floats]
"""For a camera and some times in seconds: whether it was not being watched."""


def never_down(_camera: str, times_s: Floats) -> Floats:
    return np.zeros(np.shape(times_s))


def with_gates_for(gates: list[Gate], cameras: list[str]) -> list[Gate]:
    """A camera whose gates are not learned yet has one, as large as its view."""
    return gates + [Gate(name) for name in sorted(set(cameras) - {gate.camera for gate in gates})]


@dataclass(frozen=True, slots=True)
class Stories:
    """For each pair, the rate per second at which each story brings somebody to the entry gate."""

    link: Floats
    stray: Floats
    occlusion: Floats

    @property
    def total(self) -> Floats:
        return self.link + self.stray + self.occlusion


class Timing:
    def __init__(self, visits: Visits, layout: Layout, is_down: IsDown = never_down) -> None:
        self._visits, self._layout, self._is_down = visits, layout, is_down
        table = layout.gate_table
        self.entry_gate, self._density = locate(table, visits, visits.entry.foot)
        self.exit_gate, _ = locate(table, visits, visits.exit.foot)
        self._entry_share, new_share, _ = table.shares.take(self.entry_gate, 0, mode="clip").T
        self._newcomers = visits.starts_per_s * self._entry_share * new_share
        self._gone = table.shares[:, 2].take(self.exit_gate, mode="clip")
        self._links, self._bridges = layout.link_tables
        self._others = max(1, len(table.of_camera.keys() | visits.cameras) - 1)
        origins, destinations = visits.numbered(layout.forbidden)
        self._forbidden = origins * len(visits.cameras) + destinations

    @cached_property
    def gates(self) -> list[Gate]:
        return with_gates_for(self._layout.gates, self._visits.cameras)

    def linked(self, rows: Integers, most: int) -> Iterator[tuple[Integers, Integers]]:
        """The pairs, one of which is among `rows`, that a link could account for."""
        start_s, end_s = self._visits.start_s, self._visits.end_s
        exits, entries = Timeline(self.exit_gate, end_s), Timeline(self.entry_gate, start_s)
        for links in self._links, self._bridges:
            least_s, most_s = map(links.quantiles_s, LINKED_DEVIATIONS)
            at, link = equal(self.entry_gate[rows], links.entries)
            span_s = start_s[rows[at]] - most_s[link], start_s[rows[at]] - least_s[link]
            which, earlier = exits.latest(links.exits[link], *span_s, most)
            yield earlier, rows[at[which]]
            at, link = equal(self.exit_gate[rows], links.exits)
            span_s = end_s[rows[at]] + least_s[link], end_s[rows[at]] + most_s[link]
            which, later = entries.earliest(links.entries[link], *span_s, most)
            yield rows[at[which]], later

    def possible(self, a: Integers, b: Integers) -> Mask:
        """Whether `b` can follow `a` at all. Here and below, the two broadcast together."""
        visits = self._visits
        gap_s = visits.start_s[b] - visits.end_s[a]
        apart = np.abs(visits.entry.centre[b, 0] - visits.exit.centre[a, 0]) > visits.exit.height[a]
        slack_s = np.where((visits.camera[a] == visits.camera[b]) & apart, 0, SLACK_S)
        in_turn = (a < b) & (visits.end_s[a] < visits.end_s[b]) & (gap_s >= -slack_s)
        if len(self._forbidden):
            cameras = visits.camera[a] * len(visits.cameras) + visits.camera[b]
            in_turn &= ~np.isin(cameras, self._forbidden)
        return np.asarray(in_turn & (gap_s <= HORIZON_S))

    def evidence(self, a: Integers, b: Integers) -> Floats:
        """Log odds that `b` is the next sighting of `a`, for pairs that are `possible`."""
        odds = self.stories(a, b).total / (self._newcomers[b] * self._gone[a])
        evidence: Floats = np.log(np.maximum(odds, 1e-30))
        return evidence

    def stories(self, a: Integers, b: Integers) -> Stories:
        a, b = np.broadcast_arrays(a, b)
        visits = self._visits
        gap_s = visits.start_s[b] - visits.end_s[a]
        link, _ = self._links.rate(self.exit_gate[a], self.entry_gate[b], gap_s)
        link += self._bridged(a, b, gap_s)
        gap_s = np.maximum(gap_s, 0)
        any_time = 1 / ((gap_s + STRAY_S) * np.log1p(HORIZON_S / STRAY_S))
        home = visits.camera[a] == visits.camera[b]
        stray = any_time * self._layout.stray_away / self._others
        occlusion = np.zeros(gap_s.shape)
        same_spot, on_course = self._nearness(a[home], b[home], gap_s[home])
        stray[home] = any_time[home] * self._layout.stray_home * (0.5 + 0.5 * same_spot)
        broken = np.where(visits.exit.at_border[a[home]], BORDER_BREAK_CHANCE, BREAK_CHANCE)
        occlusion[home] = broken * on_course * BREAK_S / (gap_s[home] + BREAK_S) ** 2
        return Stories(link, stray * self._entry_share[b], occlusion * self._entry_share[b])

    def _bridged(self, a: Integers, b: Integers, gap_s: Floats) -> Floats:
        rate, number = self._bridges.rate(self.exit_gate[a], self.entry_gate[b], gap_s)
        flat, places = rate.ravel(), np.flatnonzero(rate)
        halfway_s = (self._visits.end_s[a] + gap_s / 2).ravel()
        for bridge, chosen in runs(number.ravel()[places]):
            via = self._bridges.links[bridge].via or ""
            flat[places[chosen]] *= self._is_down(via, halfway_s[places[chosen]])
        return flat.reshape(rate.shape)

    def _nearness(self, a: Integers, b: Integers, gap_s: Floats) -> tuple[Floats, Floats]:
        """How much likelier than usual `b`'s first position is: for a return, and for a break."""
        left, came = self._visits.exit, self._visits.entry
        height = (left.height[a] + came.height[b]) / 2
        moved = came.centre[b] - left.centre[a]
        usual = self._density[b] / self._visits.aspect[b]

        def likelier(error: Floats, spread: Floats) -> Floats:
            # Student's t, for boxes jump when somebody is half hidden.
            density = (1 + np.vecdot(error, error) / (4 * spread**2)) ** -3 / (
                2 * np.pi * spread**2
            )
            ratio: Floats = density / usual
            return ratio

        drift = (left.velocity[a] + came.velocity[b]) / 2 * np.minimum(gap_s, 3)[:, None]
        growth_spread = 0.2 + 0.04 * gap_s
        growth = np.log(came.height[b] / left.height[a]) / growth_spread
        same_size = np.exp(-0.5 * growth**2) * np.hypot(1, 0.4 / growth_spread)
        on_course = likelier(moved - drift, height * (0.2 + 0.22 * gap_s)) * same_size
        return likelier(moved, 0.8 * height), on_course
