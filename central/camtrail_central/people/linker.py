"""Working off the queue of unmatched tracks, a stretch of time at once.

Each stretch is matched against the people seen within the horizon around it, so the cost of a
track does not depend on how old the archive is, nor on how late the track came.
"""

import sqlite3
from dataclasses import dataclass

import numpy as np

from camtrail_central.archive.barred import anonymous_cameras
from camtrail_central.archive.reader import Archive, Sighting
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.identity.groups import Verdict
from camtrail_central.identity.layout import HORIZON_S, Layout
from camtrail_central.identity.looks import Looks
from camtrail_central.identity.matching import Hop, match
from camtrail_central.identity.timing import IsDown
from camtrail_central.identity.visits import Visits
from camtrail_central.people import site_layout, verdicts
from camtrail_central.people.numbering import number_people
from camtrail_central.people.throng import Throng
from camtrail_central.tracks import Track
from camtrail_models.arrays import Integers
from camtrail_wire.database import transaction
from camtrail_wire.reels import Span

STRETCH_TRACKS = 400
TURN_TRACKS = 200
HORIZON_MS = round(1000 * HORIZON_S)
RIVALS_MS = 30_000  # tracks that began this near to a queued one are matched again with it
CROWDED_TRACKS, CROWDED_STRETCH = 3000, 1500  # the first within the horizon


@dataclass(frozen=True, slots=True)
class _Task:
    visits: Visits
    looks: Looks | None
    free: set[int]
    """The tracks to match afresh."""
    decided: list[Verdict]


def has_unmatched(catalogue: sqlite3.Connection) -> bool:
    return catalogue.execute("SELECT 1 FROM unmatched").fetchone() is not None


class Linker:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._catalogue = archive.catalogue
        self._finished: dict[int, Track] = {}
        self._throng: Throng | None = None

    def work_off(self, layout: Layout) -> None:
        """Match everything that is queued now, earliest first."""
        self._work_off(self._queued("1", -1), layout)

    def keep_up(self, layout: Layout) -> None:
        """Match some of the queue. However long it is, whoever has just appeared does not wait."""
        queue = self._queued("1", TURN_TRACKS)
        if len(queue) == TURN_TRACKS:
            latest = f"end_ms > (SELECT max(end_ms) FROM sightings) - {RIVALS_MS}"
            self._work_off(self._queued(latest, -1), layout)
            queue = self._queued("1", TURN_TRACKS)
        self._work_off(queue, layout)

    def _queued(self, condition: str, limit: int) -> list[Sighting]:
        query = f"track IN unmatched AND {condition} ORDER BY start_ms, camera, track LIMIT ?"
        return self._archive.sightings(query, (limit,))

    def _work_off(self, queue: list[Sighting], layout: Layout) -> None:
        if len(queue) < TURN_TRACKS:  # a track may be queued just as it expires or is erased
            lost = "FROM unmatched WHERE track NOT IN (SELECT track FROM sightings)"
            if self._catalogue.execute(f"SELECT 1 {lost}").fetchone():
                self._catalogue.execute(f"DELETE {lost}")
        waiting, starts_ms = {s.track for s in queue}, np.array([s.start_ms for s in queue])
        at = 0
        while at < len(queue):
            most = CROWDED_STRETCH if self._throng else STRETCH_TRACKS
            in_reach = int(np.searchsorted(starts_ms, starts_ms[at] + 3 * HORIZON_MS))
            stretch = queue[at : min(at + most, in_reach)]
            waiting.difference_update(sighting.track for sighting in stretch)
            self._match(stretch, waiting, layout)
            at += len(stretch)

    def _match(self, stretch: list[Sighting], waiting: set[int], layout: Layout) -> None:
        """Tracks that are `waiting` their turn belong to nobody for now."""
        last_decision = self._last_decision()
        first_ms, last_ms = stretch[0].start_ms, stretch[-1].start_ms
        until_ms = min(max(s.end_ms for s in stretch), last_ms + 2 * HORIZON_MS) + HORIZON_MS
        span_ms = first_ms - RIVALS_MS - HORIZON_MS, until_ms
        is_down = site_layout.outages(self._catalogue, *span_ms)
        if self._is_crowded(span_ms[0], last_ms + 2 * RIVALS_MS):
            task = self._among_partners(stretch, waiting, span_ms, layout, is_down)
        else:
            task = self._among_all(stretch, waiting, span_ms)
        ids = task.visits.ids.tolist()
        # With their looks gone, matching these again could only undo what the looks had shown.
        query = f"""SELECT track FROM sightings JOIN arrivals USING (day)
            WHERE track {AMONG} AND looks != 'kept'"""
        free = task.free - {row[0] for row in self._catalogue.execute(query, among(task.free))}
        people = self._archive.people_of(set(ids) - free)
        settled = np.array([people.get(track, 0) for track in ids], int)
        given = [
            Verdict(True, ([track.continues], [track.id]))
            for track in task.visits.tracks
            if track.continues is not None
        ]
        rows = verdicts.as_rows(given + task.decided, {track: at for at, track in enumerate(ids)})
        found = match(task.visits, layout, settled, rows, is_down, looks=task.looks)
        with transaction(self._catalogue):
            number_people(self._catalogue, ids, settled, found.groups, waiting)
            self._replace_hops(ids, settled, found.hops)
            if self._last_decision() == last_decision:  # or one made meanwhile would go unheard
                done = among([sighting.track for sighting in stretch])
                self._catalogue.execute(f"DELETE FROM unmatched WHERE track {AMONG}", done)

    def _is_crowded(self, since_ms: int, until_ms: int) -> bool:
        query = """SELECT 1 FROM sightings WHERE end_ms BETWEEN ? AND ? AND kind = 'person'
            LIMIT 1 OFFSET ?"""
        beyond = self._catalogue.execute(query, (since_ms, until_ms, CROWDED_TRACKS)).fetchone()
        return self._archive.live.is_crowded or beyond is not None

    def _among_all(self, stretch: list[Sighting], waiting: set[int], span_ms: Span) -> _Task:
        window = "kind = 'person' AND (start_ms BETWEEN ?1 AND ?2 OR end_ms BETWEEN ?1 AND ?2)"
        around = self._archive.sightings(window, span_ms)
        decided, tied = self._ties({sighting.track for sighting in around})
        around += self._archive.sightings(f"track {AMONG}", among(tied))
        around = [sighting for sighting in around if sighting.track not in waiting]
        tracks = self._tracks(around, {sighting.track for sighting in stretch})
        since_ms, until_ms = stretch[0].start_ms - RIVALS_MS, stretch[-1].start_ms + RIVALS_MS
        free = {each.track for each in around if since_ms <= each.start_ms <= until_ms}
        self._throng = None
        return _Task(Visits(tracks, self._anonymous(tracks)), None, free, decided)

    def _among_partners(
        self,
        stretch: list[Sighting],
        waiting: set[int],
        span_ms: Span,
        layout: Layout,
        is_down: IsDown,
    ) -> _Task:
        """Their rivals are only those who lately took a track that one of them likely follows."""
        self._throng = throng = self._throng or Throng(self._archive, self._anonymous)
        self._finished, free = {}, {sighting.track for sighting in stretch}
        ends_ms = sorted(sighting.end_ms for sighting in stretch)
        near, joined = throng.near(ends_ms[len(ends_ms) // 2], span_ms), self._hopped(free)
        near = near[~np.isin(near, list(waiting))] if waiting else near
        throng.hold(np.append(near, list((free | joined) - waiting)), free, layout)
        partners, claimed = throng.partners(free, is_down)
        query = f"""SELECT later FROM hops JOIN sightings ON track = later
            WHERE earlier {AMONG} AND start_ms >= ?"""
        since_ms = ends_ms[len(ends_ms) // 2] - 2 * RIVALS_MS
        rivals = {row[0] for row in self._catalogue.execute(query, (*among(claimed), since_ms))}
        rivals -= free
        chosen = throng.with_kin(free | joined | partners | rivals | self._hopped(rivals))
        decided, tied = self._ties(chosen)
        if tied := tied - waiting:
            throng.hold(np.append(near, list(chosen | tied)), (), layout)
            chosen = throng.with_kin(chosen | tied)
        return _Task(*throng.chosen(chosen), free | rivals, decided)

    def _hopped(self, tracks: set[int]) -> set[int]:
        """The tracks at the other ends of their hops, however long ago."""
        query = f"""SELECT earlier FROM hops WHERE later {AMONG}
            UNION SELECT later FROM hops WHERE earlier {AMONG}"""
        return {row[0] for row in self._catalogue.execute(query, among(tracks) * 2)}

    def _anonymous(self, tracks: list[Track]) -> set[int]:
        """Switching re-identification on again does not reach back to what was seen without it."""
        now, ever = (anonymous_cameras(self._catalogue, ever=each) for each in (False, True))
        return {t.id for t in tracks if t.camera in (now if t.look else ever)}

    def _ties(self, tracks: set[int]) -> tuple[list[Verdict], set[int]]:
        """The decisions about these tracks' people, and the other tracks that they are tied to."""
        query = f"""SELECT track FROM decided_tracks JOIN sightings USING (track)
            WHERE person IN (SELECT person FROM sightings WHERE track {AMONG})"""
        decided = []
        if self._last_decision() is not None:
            kin = [row[0] for row in self._catalogue.execute(query, among(tracks))]
            decided = verdicts.about(self._catalogue, [*tracks, *kin])
        tied = {track for verdict in decided for side in verdict.sides for track in side}
        query = f"SELECT continues FROM sightings WHERE track {AMONG} AND continues NOTNULL"
        tied.update(row[0] for row in self._catalogue.execute(query, among(tracks)))
        return decided, tied - tracks

    def _tracks(self, wanted: list[Sighting], changed: set[int]) -> list[Track]:
        """Finished tracks are remembered from one stretch to the next, which mostly shares them."""
        known = {s.track: self._finished.get(s.track) for s in wanted if s.track not in changed}
        tracks = [track for track in known.values() if track]
        tracks += self._archive.tracks([s.track for s in wanted if not known.get(s.track)])
        self._finished = {track.id: track for track in tracks if track.ended}
        return sorted(tracks, key=lambda track: track.order)

    def _replace_hops(self, ids: list[int], settled: Integers, hops: list[Hop]) -> None:
        free = [ids[row] for row in np.flatnonzero(settled == 0)]
        for end in ("earlier", "later"):
            self._catalogue.execute(f"DELETE FROM hops WHERE {end} {AMONG}", among(free))
        query = """INSERT OR IGNORE INTO hops SELECT ?1, ?2, ?3, ?4, ?5, ?6
            WHERE (SELECT count(*) FROM sightings WHERE track IN (?1, ?2)) = 2"""
        self._catalogue.executemany(
            query,
            ((ids[h.earlier], ids[h.later], h.chance, h.look, h.timing, h.rivals) for h in hops),
        )

    def _last_decision(self) -> int | None:
        last: int | None = self._catalogue.execute("SELECT max(id) FROM decisions").fetchone()[0]
        return last
