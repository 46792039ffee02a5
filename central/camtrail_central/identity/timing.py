"""Evidence from where and when one track ends and another begins.

It weighs two stories of the later track's start: that it is the earlier track's person, by a known
link, by straying or by coming out from behind something; or that it is somebody new, as happens
at that gate so many times a second.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from camtrail_central.identity.gates import locate
from camtrail_central.identity.layout import HORIZON_S, Gate, Layout, Link, transit_density
from camtrail_central.identity.visits import Visits, runs
from camtrail_models.arrays import Floats, Integers, Mask

SLACK_S = 1.1
"""A track may outlast its successor's start by this: clocks differ, views touch, boxes double."""
RATE_WINDOW_S = 120.0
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


class _Links:
    def __init__(self, links: list[Link], gates: int) -> None:
        self.links = sorted(links, key=lambda link: (link.exit, link.entry, -link.chance))
        self._gates = gates
        self._keys = np.array([link.exit * gates + link.entry for link in self.links] + [gates**2])
        self._values = np.reshape([(k.chance, k.median_s, k.spread) for k in self.links], (-1, 3))

    def rate(self, exits: Integers, entries: Integers, gap_s: Floats) -> tuple[Floats, Integers]:
        """The rate for each pair, and the number of its link, where the rate is not zero."""
        keys = exits * self._gates + entries
        number = np.searchsorted(self._keys, keys)
        known = self._keys[number] == keys
        chance, median_s, spread = self._values[number[known]].T
        rate = np.zeros(keys.shape)
        rate[known] = chance * transit_density(gap_s[known], median_s, spread)
        return rate, number


class Timing:
    def __init__(self, visits: Visits, layout: Layout, is_down: IsDown = never_down) -> None:
        self._visits, self._layout, self._is_down = visits, layout, is_down
        self.gates = gates = with_gates_for(layout.gates, visits.cameras)
        self.entry_gate, self._density = locate(gates, visits, visits.entry.foot)
        self.exit_gate, _ = locate(gates, visits, visits.exit.foot)
        self._entry_share = np.array([gate.entry_share for gate in gates])[self.entry_gate]
        new_share = np.array([gate.new_share for gate in gates])[self.entry_gate]
        self._newcomers = _starts_per_second(visits) * self._entry_share * new_share
        self._gone = np.array([gate.gone_share for gate in gates])[self.exit_gate]
        self._links = _Links([link for link in layout.links if not link.via], len(gates))
        self._bridges = _Links([link for link in layout.links if link.via], len(gates))
        self._others = max(1, len({gate.camera for gate in gates}) - 1)
        self._allowed = np.ones((len(visits.cameras),) * 2, bool)
        for origin, destination in layout.forbidden:
            if origin in visits.cameras and destination in visits.cameras:
                self._allowed[visits.cameras.index(origin), visits.cameras.index(destination)] = (
                    False
                )

    def possible(self, a: Integers, b: Integers) -> Mask:
        """Whether `b` can follow `a` at all. Here and below, the two broadcast together."""
        visits = self._visits
        gap_s = visits.start_s[b] - visits.end_s[a]
        apart = np.abs(visits.entry.centre[b, 0] - visits.exit.centre[a, 0]) > visits.exit.height[a]
        slack_s = np.where((visits.camera[a] == visits.camera[b]) & apart, 0, SLACK_S)
        in_turn = (a < b) & (visits.end_s[a] < visits.end_s[b]) & (gap_s >= -slack_s)
        allowed: Mask = self._allowed[visits.camera[a], visits.camera[b]]
        return allowed & in_turn & (gap_s <= HORIZON_S)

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


def _starts_per_second(visits: Visits) -> Floats:
    """How busy each track's camera was when it began."""
    rates = np.zeros(len(visits))
    for _, rows in runs(visits.camera):
        starts_s = visits.start_s[rows]
        since_s = np.maximum(starts_s - RATE_WINDOW_S, visits.start_s[0])
        until_s = np.minimum(starts_s + RATE_WINDOW_S, visits.end_s.max())
        count = np.searchsorted(starts_s, until_s, "right") - np.searchsorted(starts_s, since_s)
        rates[rows] = count / np.maximum(until_s - since_s, RATE_WINDOW_S / 2)
    return rates
