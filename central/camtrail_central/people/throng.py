"""Matching on a crowded site, where only a few of the tracks around bear on those that wait.

The nearest tracks in time stay in memory as columns, and each turn brings them up to date.
"""

from collections.abc import Callable, Collection

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.identity.candidates import successions
from camtrail_central.identity.layout import Layout
from camtrail_central.identity.looks import Looks
from camtrail_central.identity.matching import CANDIDATES_EACH, NEGLIGIBLE, side_by_side
from camtrail_central.identity.timing import IsDown, Timing
from camtrail_central.identity.visits import Visits
from camtrail_central.tracks import Track
from camtrail_models.arrays import Integers, Mask

MOST_BEFORE, MOST_AFTER = 20_000, 5000
"""Tracks. At over 17 a second, these run out before the horizon does."""


class Throng:
    """`anonymous` tells which of some tracks are to be matched to nobody."""

    def __init__(self, archive: Archive, anonymous: Callable[[list[Track]], set[int]]) -> None:
        self._archive, self._anonymous = archive, anonymous
        self._layout, self._visits = Layout(), Visits([])
        self._looks = Looks(self._visits, {})

    def near(self, time_ms: int, span_ms: tuple[int, int]) -> Integers:
        """People's tracks that end in the span, as near to that time as there is room for."""
        query = """SELECT group_concat(track) FROM (SELECT track FROM sightings
            WHERE end_ms BETWEEN ? AND ? AND kind = 'person' ORDER BY end_ms {} LIMIT ?)"""
        ask = self._archive.catalogue.execute
        before = ask(query.format("DESC"), (span_ms[0], time_ms, MOST_BEFORE)).fetchone()[0]
        after = ask(query.format("ASC"), (time_ms + 1, span_ms[1], MOST_AFTER)).fetchone()[0]
        return np.fromstring(",".join(filter(None, (before, after))), np.int64, sep=",")

    def hold(self, wanted: Integers, changed: Collection[int], layout: Layout) -> None:
        """From now on these tracks and no others. Those that have `changed` are read again."""
        held = self._visits.ids
        kept = np.flatnonzero(_is_among(held, wanted) & ~_is_among(held, list(changed)))
        tracks = self._archive.tracks(set(wanted[~_is_among(wanted, held[kept])].tolist()))
        new = Visits(tracks, self._anonymous(tracks))
        self._visits, rows = self._visits.renewed(kept, new)
        looks = None
        if layout is self._layout:
            looks = self._looks.renewed(self._visits, rows, Looks(new, layout.scales))
        self._layout, self._looks = layout, looks or Looks(self._visits, layout.scales)
        # A track is not read again each second, and must not seem to have ended meanwhile.
        ends_ms = self._archive.live.ends_ms()
        going = self._rows(ends_ms)
        shown_s = np.array([ends_ms[track] for track in self._visits.ids[going].tolist()]) / 1000
        self._visits.end_s[going] = np.maximum(self._visits.end_s[going], shown_s)

    def partners(self, tracks: Collection[int], is_down: IsDown) -> tuple[set[int], set[int]]:
        """Those that any of `tracks` might follow or precede, and those that they likely follow."""
        visits, looks = self._visits, self._looks
        free, timing = _is_among(visits.ids, list(tracks)), Timing(visits, self._layout, is_down)
        earlier, later = successions(visits, looks, timing, free, CANDIDATES_EACH)
        evidence = looks.evidence(earlier, later) + timing.evidence(earlier, later)
        pairs = np.stack([earlier, later])[:, evidence > NEGLIGIBLE]
        rows = np.hstack([pairs, side_by_side(visits, self._layout, free)]).ravel()
        likely = earlier[(evidence > 0) & free[later]]
        return set(visits.ids[rows].tolist()), set(visits.ids[likely].tolist())

    def with_kin(self, tracks: Collection[int]) -> set[int]:
        """These, and the other tracks of their people, as far as it holds them."""
        query = f"""SELECT track FROM sightings
            WHERE person IN (SELECT person FROM sightings WHERE track {AMONG})"""
        kin = [row[0] for row in self._archive.catalogue.execute(query, among(tracks))]
        return set(self._visits.ids[self._rows([*tracks, *kin])].tolist())

    def chosen(self, tracks: Collection[int]) -> tuple[Visits, Looks]:
        rows = self._rows(tracks)
        visits = self._visits.chosen(rows)
        return visits, self._looks.chosen(visits, rows)

    def _rows(self, tracks: Collection[int]) -> Integers:
        return np.flatnonzero(_is_among(self._visits.ids, list(tracks)))


def _is_among(tracks: Integers, others: Integers | list[int]) -> Mask:
    """As `np.isin`, in a fraction of its time."""
    ordered = np.sort(np.asarray(others, np.int64))
    return np.asarray(np.append(ordered, -1)[ordered.searchsorted(tracks)] == tracks)
