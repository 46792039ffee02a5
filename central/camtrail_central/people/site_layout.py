"""The stored layout: when it is learned again, and the installer's rules on top of it."""

import sqlite3
from dataclasses import dataclass
from functools import cache

import numpy as np
from msgspec.structs import replace

from camtrail_central.archive.barred import anonymous_cameras
from camtrail_central.archive.catalogue import REMATCH_TRACKS
from camtrail_central.archive.reader import Archive
from camtrail_central.identity.layout import HORIZON_S, Gate, Layout, Link
from camtrail_central.identity.learning import learn_layout
from camtrail_central.identity.timing import IsDown, with_gates_for
from camtrail_central.identity.visits import Visits
from camtrail_central.people import verdicts
from camtrail_models.arrays import Floats
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError

LEARN_FROM_TRACKS = 20_000
LEARN_FROM_EACH, MOST_LEARNED_FROM = 40, 60_000  # for each camera, where that comes to more
LEARN_FROM_DAYS = 14
FEWEST_TRACKS = 2000
"""So many are learned from however old they are, or a quiet site would forget its layout."""
RULE_CHANCE, RULE_SPREAD = 0.5, 0.5
COMMIT_LAG_S = 70.0  # a quiet box reports once a minute


@dataclass(frozen=True, slots=True)
class Rule:
    origin: str
    destination: str
    median_s: float | None
    """None forbids the link."""


def rules(catalogue: sqlite3.Connection) -> list[Rule]:
    return [Rule(*row) for row in catalogue.execute("SELECT * FROM link_rules")]


def set_rule(archive: Archive, rule: Rule) -> None:
    archive.require_camera(rule.origin)
    archive.require_camera(rule.destination)
    if rule.median_s is not None and not 0 <= rule.median_s <= HORIZON_S / 2:
        raise CamtrailError(f"A link's time is between 0 and {HORIZON_S / 2:.0f} seconds.")
    with transaction(archive.catalogue):
        values = rule.origin, rule.destination, rule.median_s
        archive.catalogue.execute("REPLACE INTO link_rules VALUES (?, ?, ?)", values)
        outdate(archive.catalogue)


def drop_rule(archive: Archive, origin: str, destination: str) -> None:
    with transaction(archive.catalogue):
        query = "DELETE FROM link_rules WHERE origin = ? AND destination = ?"
        if not archive.catalogue.execute(query, (origin, destination)).rowcount:
            raise CamtrailError(f"There is no rule from {origin!r} to {destination!r}.")
        outdate(archive.catalogue)


def outdate(catalogue: sqlite3.Connection) -> None:
    catalogue.execute("UPDATE layout SET news = news + ?", (LEARN_FROM_TRACKS,))


def latest_visits(archive: Archive) -> Visits:
    """What the layout is learned from. Older tracks drop out, which is how it follows change.

    So do a camera's tracks from before its new view was accepted, whose gates lay elsewhere.
    """
    query = """kind = 'person' AND day NOTNULL AND NOT EXISTS (SELECT 1 FROM views
        WHERE views.camera = sightings.camera AND time_ms > start_ms AND accepted_by NOTNULL)
        ORDER BY start_ms DESC LIMIT ?"""
    off = anonymous_cameras(archive.catalogue)
    count = min(max(LEARN_FROM_TRACKS, LEARN_FROM_EACH * len(archive.cameras())), MOST_LEARNED_FROM)
    latest = [s for s in archive.sightings(query, (count,)) if s.camera not in off]
    since_ms = latest[0].start_ms - LEARN_FROM_DAYS * 86_400_000 if latest else 0
    chosen = [s for at, s in enumerate(latest) if at < FEWEST_TRACKS or s.start_ms >= since_ms]
    return Visits(archive.tracks([sighting.track for sighting in chosen]))


def relearn(archive: Archive) -> None:
    """Learn the layout afresh. While a site is young, all its tracks are then matched again."""
    catalogue = archive.catalogue
    news = catalogue.execute("SELECT coalesce(max(news), 0) FROM layout").fetchone()[0]
    visits, layout = latest_visits(archive), Layout()
    row_of = {track.id: row for row, track in enumerate(visits.tracks)}
    if len(visits):
        decided = verdicts.as_rows(verdicts.about(catalogue, row_of), row_of)
        layout = learn_layout(visits, decided, _forbidden(rules(catalogue)))
    with transaction(catalogue):
        since = catalogue.execute("SELECT coalesce(max(news), 0) FROM layout").fetchone()[0] - news
        catalogue.execute("DELETE FROM layout")
        catalogue.execute("INSERT INTO layout VALUES (NULL, ?, ?)", (len(visits), since))
        catalogue.execute("REPLACE INTO layout_body (rowid, body) VALUES (1, ?)", (layout.pack(),))
        if len(visits) <= REMATCH_TRACKS:
            catalogue.executemany("INSERT OR IGNORE INTO unmatched VALUES (?)", zip(row_of))


def current(catalogue: sqlite3.Connection) -> Layout:
    row = catalogue.execute("SELECT body FROM layout_body").fetchone()
    layout, given = Layout.unpack(row[0]) if row else Layout(), rules(catalogue)
    if not given and not layout.forbidden:
        return layout
    named = [camera for rule in given for camera in (rule.origin, rule.destination)]
    gates, forbidden = with_gates_for(layout.gates, named), _forbidden(given)

    def cameras(link: Link) -> tuple[str, str]:
        return gates[link.exit].camera, gates[link.entry].camera

    links = [link for link in layout.links if cameras(link) not in forbidden]
    learned = {cameras(link) for link in links if not link.via}
    of_camera: dict[str, dict[int, Gate]] = {}
    for number, gate in enumerate(gates):
        of_camera.setdefault(gate.camera, {})[number] = gate
    links += [
        Link(leaving, entering, RULE_CHANCE * entry.entry_share, rule.median_s, RULE_SPREAD)
        for rule in given
        if rule.median_s is not None and (rule.origin, rule.destination) not in learned
        for leaving in of_camera[rule.origin]
        for entering, entry in of_camera[rule.destination].items()
    ]
    return replace(layout, gates=gates, links=links, forbidden=forbidden)


class Current:
    """`current`, read again only when it has changed."""

    def __init__(self, catalogue: sqlite3.Connection) -> None:
        self._catalogue = catalogue
        self._stamp: object = None
        self._layout = Layout()

    def get(self) -> Layout:
        version = self._catalogue.execute("SELECT max(version) FROM layout").fetchone()[0]
        if (stamp := (version, rules(self._catalogue))) != self._stamp:
            self._stamp, self._layout = stamp, current(self._catalogue)
        return self._layout


def _forbidden(given: list[Rule]) -> list[tuple[str, str]]:
    return [(rule.origin, rule.destination) for rule in given if rule.median_s is None]


def outages(catalogue: sqlite3.Connection, since_ms: int, until_ms: int) -> IsDown:
    """A camera counts as down whenever none of its footage covers the time."""
    query = """SELECT start_ms / 1000.0, end_ms / 1000.0 + ? FROM footage
        WHERE camera = ? AND end_ms >= ? AND start_ms <= ?"""

    @cache
    def spans_s(camera: str) -> list[tuple[float, float]]:
        values = COMMIT_LAG_S, camera, since_ms - 1000 * COMMIT_LAG_S, until_ms
        return list(map(tuple, catalogue.execute(query, values)))

    def is_down(camera: str, times_s: Floats) -> Floats:
        down = np.ones(len(times_s))
        for start_s, end_s in spans_s(camera):
            down[(start_s <= times_s) & (times_s <= end_s)] = 0
        return down

    return is_down
