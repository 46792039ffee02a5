"""Following a person: where they will turn up next, and the news when they do or do not."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np

from camtrail_central.archive.reader import Archive, Sighting
from camtrail_central.identity.layout import Layout, Link
from camtrail_central.identity.timing import Timing
from camtrail_central.identity.visits import Visits
from camtrail_central.notices import feed
from camtrail_central.people import site_layout
from camtrail_central.people.journeys import sightings_of
from camtrail_central.people.numbering import NotFoundError
from camtrail_central.views import iso
from camtrail_wire.database import transaction

WINDOW_DEVIATIONS = 2.0  # 95 arrivals in 100
LEAST_CHANCE = 0.03
IN_VIEW_MS = 5000
"""A track that is not known to have ended counts as in view for this long after its last point."""
DECISION_MS = 3000  # an arrival at the window's very end still needs this long to be recognised
NOTICE_MS = 5000


@dataclass(frozen=True, slots=True)
class Prediction:
    camera: str
    chance: float
    earliest_ms: int
    latest_ms: int


@dataclass(frozen=True, slots=True)
class Whereabouts:
    follow: int
    person: int
    state: Literal["in_view", "expected", "overdue", "out_of_sight"]
    """"out_of_sight" is for a gate from which no link is known."""
    last: Sighting
    next: list[Prediction]


@dataclass(frozen=True, slots=True)
class Handoff:
    id: int
    follow: int
    kind: Literal["arrived", "overdue"]
    track: int
    camera: str
    time_ms: int


def follow(archive: Archive, person: int) -> int:
    """Start following, from the latest sighting, and return the follow's number."""
    own = sightings_of(archive, person)
    query = "SELECT id FROM follows JOIN sightings USING (track) WHERE person = ?"
    if row := archive.catalogue.execute(query, (own[0].person,)).fetchone():
        return int(row[0])
    query = "INSERT INTO follows VALUES (NULL, ?, ?) RETURNING id"
    return int(archive.catalogue.execute(query, (own[0].track, own[-1].start_ms)).fetchall()[0][0])


def unfollow(archive: Archive, number: int) -> None:
    if not archive.catalogue.execute("DELETE FROM follows WHERE id = ?", (number,)).rowcount:
        raise NotFoundError(f"There is no follow {number}.")


def whereabouts(archive: Archive, layout: Layout, now_ms: int) -> list[Whereabouts]:
    """Of everybody who is being followed."""
    query = "SELECT id, person FROM follows JOIN sightings USING (track) WHERE person NOTNULL"
    found = []
    for number, person in archive.catalogue.execute(query).fetchall():
        (last,) = archive.sightings("person = ? ORDER BY end_ms DESC LIMIT 1", (person,))
        in_view = not last.ended and now_ms - last.end_ms < IN_VIEW_MS
        coming = predict(archive, layout, last, in_view=in_view)
        if in_view:
            found.append(Whereabouts(number, person, "in_view", last, coming))
        elif not coming:
            found.append(Whereabouts(number, person, "out_of_sight", last, coming))
        else:
            late = now_ms > max(each.latest_ms for each in coming) + DECISION_MS
            found.append(
                Whereabouts(number, person, "overdue" if late else "expected", last, coming)
            )
    return found


def predict(archive: Archive, layout: Layout, last: Sighting, *, in_view: bool) -> list[Prediction]:
    """The next cameras, likeliest first. While `in_view`, as if they left now, by any gate."""
    visits = Visits(archive.tracks([last.track]))
    if not len(visits):
        return []
    timing = Timing(visits, layout)
    shares = {int(timing.exit_gate[0]): 1.0}
    if in_view:
        own = layout.gate_table.of_camera.get(last.camera, [])
        shares = {number: layout.gates[number].weight for number in own}
    is_down = site_layout.outages(archive.catalogue, last.end_ms, last.end_ms)

    def is_open(link: Link) -> bool:
        """A bridge stands in for the link into a camera that is down."""
        if link.via and not is_down(link.via, visits.end_s)[0]:
            return False
        return not is_down(layout.gates[link.entry].camera, visits.end_s)[0]

    by_camera = defaultdict(list)
    for link in (k for table in layout.link_tables for n in shares for k in table.leaving(n)):
        if is_open(link):
            by_camera[layout.gates[link.entry].camera].append(link)
    totals = {c: sum(shares[k.exit] * k.chance for k in links) for c, links in by_camera.items()}
    predictions = [
        Prediction(
            camera,
            totals[camera] / max(1.0, sum(totals.values())),
            last.end_ms + round(1000 * np.min([k.quantile_s(-WINDOW_DEVIATIONS) for k in links])),
            last.end_ms + round(1000 * np.max([k.quantile_s(WINDOW_DEVIATIONS) for k in links])),
        )
        for camera, links in by_camera.items()
        if archive.sees(camera)
    ]
    return sorted((p for p in predictions if p.chance >= LEAST_CHANCE), key=lambda p: -p.chance)


def announce(archive: Archive, followed: list[Whereabouts], now_ms: int) -> None:
    """Record and publish each arrival, and each absence past its window, once."""
    catalogue = archive.catalogue
    for each in followed:
        for kind, track, camera, time_ms in _untold(catalogue, each, now_ms):
            with transaction(catalogue):
                query = "INSERT OR IGNORE INTO handoffs VALUES (NULL, ?, ?, ?, ?, ?) RETURNING *"
                values = (each.follow, kind, track, camera, time_ms)
                for row in catalogue.execute(query, values).fetchall():
                    data = dict(row) | {"person": each.person}
                    data["time"] = iso(data.pop("time_ms"))
                    feed.publish(catalogue, f"handoff.{kind}", camera, data)


def _untold(catalogue: sqlite3.Connection, now: Whereabouts, now_ms: int) -> list[sqlite3.Row]:
    """Only reads, so that a tick without news never waits for the write lock."""
    news = catalogue.execute(
        """SELECT 'arrived', s.track, camera, start_ms
        FROM follows, sightings AS s WHERE follows.id = ? AND person = ? AND start_ms > since_ms
        AND NOT EXISTS (SELECT 1 FROM handoffs WHERE follow = follows.id AND kind = 'arrived'
            AND track = s.track) ORDER BY start_ms""",
        (now.follow, now.person),
    ).fetchall()
    if now.state == "overdue":
        news += catalogue.execute(
            """SELECT 'overdue', ?2, ?3, ?4 WHERE NOT EXISTS
            (SELECT 1 FROM handoffs WHERE follow = ?1 AND kind = 'overdue' AND track = ?2)""",
            (now.follow, now.last.track, now.next[0].camera, now_ms),
        )
    return news


def handoffs(archive: Archive, after: int) -> list[Handoff]:
    query = "SELECT * FROM handoffs WHERE id > ? ORDER BY id LIMIT 1000"
    return [Handoff(*row) for row in archive.catalogue.execute(query, (after,))]


def last_handoff(archive: Archive) -> int:
    return int(archive.catalogue.execute("SELECT coalesce(max(id), 0) FROM handoffs").fetchone()[0])


def cameras_to_alert(followed: list[Whereabouts], now_ms: int) -> set[str]:
    """Those that show a followed person, or soon may."""
    return {each.last.camera for each in followed if each.state == "in_view"} | {
        coming.camera
        for each in followed
        for coming in each.next
        if coming.earliest_ms - NOTICE_MS <= now_ms <= coming.latest_ms
    }
