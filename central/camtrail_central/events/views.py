"""Events as users are shown them, within their cameras."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cache

from pydantic import Field

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.changes import days_reporting
from camtrail_central.events import store
from camtrail_central.events.findings import Finding
from camtrail_central.events.forms import Level
from camtrail_central.events.store import Event
from camtrail_central.people.numbering import NotFoundError, resolve
from camtrail_central.periods import QUARTER_MS, Per, period_start_ms
from camtrail_central.search.forms import Form, Moment, Name, TrackId
from camtrail_central.search.saved import tidy
from camtrail_central.views import iso, to_ms


class EventFilters(Form):
    kinds: list[Name] = Field(default=[], max_length=100)
    rule: Name | None = None
    cameras: list[Name] = Field(default=[], max_length=10_000)
    since: Moment | None = None
    until: Moment | None = None
    person: TrackId | None = None
    alert: TrackId | None = None


@dataclass(frozen=True)
class EventView:
    id: int | None
    """Null for one that a trial of a rule has found."""
    kind: str
    camera: str
    start: str
    end: str
    score: float
    rule: str
    person: int | None
    track: int | None
    """Whom it is about. For a thing, that is its owner."""
    tracks: list[int]
    why: list[str]
    level: Level | None
    box: list[float] | None
    changed: str | None
    """For a thing, where it is, and when it appeared or vanished."""
    details: dict[str, str | int | bool]
    alert: int | None


def finding_views(
    archive: Archive,
    found: list[tuple[int | None, str, Finding, int | None]],
    *,
    one_camera: bool = False,
) -> list[EventView]:
    """A graph may reach into other cameras. With `one_camera`, nothing is told of any other."""
    tracks = {track for *_, each, _ in found for track in each.tracks}
    people = archive.people_of(tracks)
    cameras = {track.id: track.camera for track in map(archive.live.get, tracks) if track}
    query = f"SELECT track, camera FROM main.sightings WHERE track {AMONG}"
    cameras |= dict(map(tuple, archive.catalogue.execute(query, among(tracks))))
    shown = []
    for number, rule, each, alert in found:
        sees = each.camera.__eq__ if one_camera else archive.sees
        own = [track for track in each.tracks if sees(cameras.get(track, each.camera))]
        shown.append(
            EventView(
                id=number,
                kind=str(each.kind),
                camera=each.camera,
                start=iso(each.start_ms),
                end=iso(each.end_ms),
                score=each.score,
                rule=rule,
                person=next((people[track] for track in own if track in people), None),
                track=own[0] if own else None,
                tracks=own,
                why=each.why if own == each.tracks else [],
                level=each.level,
                box=each.box,
                changed=None if each.change_ms is None else iso(each.change_ms),
                details=each.details,
                alert=alert,
            )
        )
    return shown


def event_views(
    archive: Archive, found: list[Event], *, one_camera: bool = False
) -> list[EventView]:
    told: list[tuple[int | None, str, Finding, int | None]]
    told = [(each.id, each.rule, each.finding, each.alert) for each in found]
    return finding_views(archive, told, one_camera=one_camera)


def event_named(archive: Archive, number: int) -> Event:
    found = store.events(archive.catalogue, "id = ?", (number,))
    if not found or not archive.sees(found[0].finding.camera):
        raise NotFoundError(f"There is no event {number}.")
    return found[0]


def event_thumbnail(archive: Archive, number: int) -> bytes | None:
    found = event_named(archive, number).finding
    of_tracks = filter(None, map(archive.thumbnail, found.tracks))
    return thing_picture(archive, found) or next(of_tracks, None)


def thing_picture(archive: Archive, found: Finding) -> bytes | None:
    if found.change_ms is None or not found.box:
        return None
    days = days_reporting(archive, (found.change_ms, found.change_ms))
    return archive.change_picture(found.camera, found.change_ms, found.box, days)


def latest_events(
    archive: Archive, filters: EventFilters, limit: int, before: int | None = None
) -> list[EventView]:
    """Latest first. For the next page, pass the last one's id as `before`."""
    condition, values = _condition(archive, filters)
    if before is not None:
        condition += " AND (start_ms, id) < (?, ?)"
        values += event_named(archive, before).finding.start_ms, before
    query = f"{condition} ORDER BY start_ms DESC, id DESC LIMIT ?"
    return event_views(archive, store.events(archive.catalogue, query, (*values, limit)))


@dataclass(frozen=True)
class Count:
    start: str
    rule: str
    camera: str
    direction: str | None
    count: int


def counts(archive: Archive, filters: EventFilters, per: Per) -> list[Count]:
    """By the site's clock. An hour that the clocks repeat is there twice."""
    condition, values = _condition(archive, filters)
    totals = Counter[tuple[int, str, str, str]]()
    start_ms, told = cache(period_start_ms), cache(iso)
    for quarter, *key, count in archive.catalogue.execute(
        f"""SELECT start_ms / {QUARTER_MS}, rule, camera,
        coalesce(body ->> '$.details.direction', ''), count(*)
        FROM events WHERE {condition} GROUP BY 1, 2, 3, 4""",
        values,
    ):
        totals[start_ms(quarter, per), key[0], key[1], key[2]] += count
    return [
        Count(told(ms), rule, camera, way or None, n)
        for (ms, rule, camera, way), n in sorted(totals.items())
    ]


def _condition(archive: Archive, filters: EventFilters) -> tuple[str, tuple[object, ...]]:
    archive.require_cameras(filters.cameras)
    own = "SELECT event FROM event_tracks JOIN sightings USING (track) WHERE person = ?"
    first = "SELECT min(+start_ms) FROM events WHERE end_ms >= ?"
    asked = {
        f"kind {AMONG}": filters.kinds and json.dumps(filters.kinds),
        "rule = ?": filters.rule and tidy(filters.rule),
        f"camera {AMONG}": filters.cameras and json.dumps(filters.cameras),
        "+end_ms >= ?": filters.since and to_ms(filters.since),
        # It rules nothing more out, but lets a walk back through the starts stop.
        f"start_ms >= ({first})": filters.since and to_ms(filters.since),
        "start_ms <= ?": filters.until and to_ms(filters.until),
        f"id IN ({own})": filters.person and resolve(archive.catalogue, filters.person),
        "alert = ?": filters.alert,
    }
    given = {condition: value for condition, value in asked.items() if value}
    return " AND ".join([visible(archive), *given]), tuple(given.values())


def visible(archive: Archive) -> str:
    return "1" if archive.limit is None else "+camera IN visible"
