"""Tracks gathered into people, and what keeps two groups apart."""

from dataclasses import dataclass

import numpy as np

from camtrail_central.identity.timing import SLACK_S
from camtrail_central.identity.visits import Visits
from camtrail_models.arrays import Integers


@dataclass(frozen=True, slots=True)
class Verdict:
    """An operator's word that the tracks of the two sides are one person, or two."""

    same: bool
    sides: tuple[list[int], list[int]]


class Groups:
    """`may_coincide` holds the pairs of concurrent tracks, lower first, that can be one person."""

    def __init__(self, visits: Visits, may_coincide: set[tuple[int, int]]) -> None:
        self._visits, self._may_coincide = visits, may_coincide
        self.of = np.arange(len(visits))
        self._members = {row: [row] for row in range(len(visits))}
        self._start_s, self._end_s = visits.start_s.tolist(), visits.end_s.tolist()  # of groups
        self._files = [{file} - {-1} for file in visits.imported_from.tolist()]
        self._sides: dict[int, set[tuple[int, int]]] = {}

    def obey(self, verdicts: list[Verdict]) -> None:
        """`verdicts` name rows, oldest first. Where two disagree, the newer holds."""
        for number, verdict in reversed(list(enumerate(verdicts))):
            if verdict.same:
                rows = sorted({*verdict.sides[0], *verdict.sides[1]})
                for at, row in enumerate(rows):
                    partners = (r for r in reversed(rows[:at]) if self.can_be_told_to_join(row, r))
                    self.join(row, next(partners, row))
            else:
                sides = [set(self.of[side].tolist()) for side in verdict.sides]
                for side in (0, 1):
                    for group in sides[side] - sides[1 - side]:
                        self._sides.setdefault(group, set()).add((number, side))

    def join(self, a: int, b: int) -> None:
        gone, kept = self.of.item(a), self.of.item(b)
        if len(self._members[kept]) < len(self._members[gone]):
            gone, kept = kept, gone
        if kept != gone:
            for row in self._members[gone]:
                self.of[row] = kept
            self._start_s[kept] = min(self._start_s[kept], self._start_s[gone])
            self._end_s[kept] = max(self._end_s[kept], self._end_s[gone])
            self._files[kept] |= self._files[gone]
            self._members[kept] += self._members.pop(gone)
            if gone in self._sides:
                self._sides.setdefault(kept, set()).update(self._sides.pop(gone))

    def ruled_apart(self, a: int, b: int) -> bool:
        theirs = self._sides.get(self.of[b], ())
        return any((number, 1 - side) in theirs for number, side in self._sides.get(self.of[a], ()))

    def may_join(self, a: int, b: int) -> bool:
        """Nobody is in two places at once, and two ids of one imported file are two people."""
        ours, theirs = self.of.item(a), self.of.item(b)
        if ours == theirs or (self._sides and self.ruled_apart(a, b)):
            return False
        if self._visits.anonymous[a] or self._visits.anonymous[b]:
            return False
        if self._files[ours] & self._files[theirs]:
            return False
        return all(pair in self._may_coincide for pair in self._concurrent(a, b))

    def can_be_told_to_join(self, a: int, b: int) -> bool:
        """An operator may know of an unlearned overlap, but no view shows anybody twice."""
        if self.of[a] == self.of[b]:
            return True
        camera = self._visits.camera
        twice = any(camera[i] == camera[j] for i, j in self._concurrent(a, b))
        return not twice and not self.ruled_apart(a, b)

    def _concurrent(self, a: int, b: int) -> list[tuple[int, int]]:
        """The pairs of tracks from the two groups that are in view at one time, lower first."""
        a, b = self.of.item(a), self.of.item(b)
        if min(self._end_s[a], self._end_s[b]) - max(self._start_s[a], self._start_s[b]) <= SLACK_S:
            return []
        start_s, end_s = self._visits.start_s, self._visits.end_s
        ours, theirs = np.array(self._members[a]), np.array(self._members[b])
        shared_s = np.minimum.outer(end_s[ours], end_s[theirs])
        shared_s -= np.maximum.outer(start_s[ours], start_s[theirs])
        i, j = np.nonzero(shared_s > SLACK_S)
        low, high = np.minimum(ours[i], theirs[j]), np.maximum(ours[i], theirs[j])
        return list(zip(low.tolist(), high.tolist(), strict=True))

    def neighbours(self) -> tuple[Integers, Integers]:
        """For each track, its person's track before it and after it, or else itself."""
        rows, places = np.argsort(self.of, kind="stable"), np.arange(len(self.of))
        group, end_s = self.of[rows], self._visits.end_s[rows]
        # Ends that rise from group to group, so that one running maximum serves them all.
        ends = group * len(rows) + np.sort(end_s).searchsorted(end_s)
        latest = np.maximum.accumulate(ends)
        last_out = np.roll(np.maximum.accumulate(places * (ends == latest)), 1)
        outlasting = latest.searchsorted(ends, "right")
        before, after = np.empty((2, len(rows)), int)
        before[rows] = rows[np.where((group[last_out] == group) & (places > 0), last_out, places)]
        after[rows] = rows[np.where(np.append(group, -1)[outlasting] == group, outlasting, places)]
        return before, after
