"""Putting results into a case."""

import json
from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.cases import holds, store
from camtrail_central.cases.store import Item, ItemKind, NoteText
from camtrail_central.events import store as events
from camtrail_central.events.alert_views import alert_view
from camtrail_central.events.views import event_named
from camtrail_central.people.journeys import sightings_of
from camtrail_central.people.numbering import NotFoundError
from camtrail_central.search.forms import Form, Moment, Name, TrackId
from camtrail_central.views import to_ms
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError
from camtrail_wire.reels import Span

LONGEST_SPAN_MS = 3_600_000
MOST_ALERT_EVENTS = 20


class Wanted(Form):
    """One of `tracks`, `person`, `event`, `alert` or a span. A hit is a span with its `tracks`."""

    tracks: list[TrackId] = Field(default=[], max_length=store.MOST_ITEMS)
    person: TrackId | None = None
    event: TrackId | None = None
    alert: TrackId | None = None
    camera: Name | None = None
    start: Moment | None = None
    end: Moment | None = None
    note: NoteText | None = None

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if len({part is None for part in (self.camera, self.start, self.end)}) > 1:
            raise ValueError("`camera`, `start` and `end` go together")
        named = self.person, self.event, self.alert, self.camera or self.tracks or None
        if sum(each is not None for each in named) != 1:
            raise ValueError("give one of `tracks`, `person`, `event`, `alert` or a camera's span")
        return self


def collect(archive: Archive, case: int, wanted: Wanted, who: str) -> list[Item]:
    """Returns the items that stand for it. What the case has already is not added twice."""
    with transaction(catalogue := archive.catalogue):
        held, present = store.get_open(archive, case).held, store.items_of(catalogue, case)
        known, chosen = {_identity(item): item.id for item in present}, []
        for item in _items(archive, wanted):
            if (identity := _identity(item)) not in known:
                values = case, item.kind, item.camera, *item.span_ms, json.dumps(item.tracks)
                known[identity] = catalogue.execute(
                    """INSERT INTO case_items
                    VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL) RETURNING id""",
                    (*values, item.event, item.title, who, utc_ms()),
                ).fetchall()[0][0]
            if len(known) > store.MOST_ITEMS:
                raise CamtrailError(f"A case takes up to {store.MOST_ITEMS} items.")
            chosen.append(replace(item, id=known[identity]))
        if wanted.note:
            store.add_note(archive, case, chosen[0].id, who, wanted.note)
        found = store.items(catalogue, f"id {AMONG}", among([item.id for item in chosen]))
        if held:
            holds.keep_video(catalogue, found)
    if held:
        holds.copy_evidence(archive, found)
    return found


def _identity(item: Item) -> object:
    return item.camera, item.span_ms, tuple(item.tracks), item.event


def _items(archive: Archive, wanted: Wanted) -> list[Item]:
    if wanted.person is not None:
        own = sightings_of(archive, wanted.person)
        title = f"Person {own[0].person}"
        return [Item("journey", s.camera, (s.start_ms, s.end_ms), [s.track], title) for s in own]
    if wanted.event is not None:
        return _of_event(archive, "event", event_named(archive, wanted.event))
    if wanted.alert is not None:
        values = alert_view(archive, wanted.alert).id, MOST_ALERT_EVENTS
        found = events.events(archive.catalogue, "alert = ? ORDER BY id LIMIT ?", values)
        return [item for event in found for item in _of_event(archive, "alert", event)]
    tracks = _of_tracks(archive, wanted.tracks)
    if missing := set(wanted.tracks) - {item.tracks[0] for item in tracks}:
        raise NotFoundError(f"There is no track {min(missing)}.")
    if not (wanted.camera and wanted.start and wanted.end):
        return tracks
    archive.require_camera(wanted.camera)
    span_ms = to_ms(wanted.start), to_ms(wanted.end)
    if tracks and span_ms[0] <= span_ms[1]:
        return _around(Item("hit", wanted.camera, span_ms, [], "Search result"), tracks)
    if not 0 <= span_ms[1] - span_ms[0] <= LONGEST_SPAN_MS:
        raise CamtrailError("A span ends after it starts, and lasts up to an hour.")
    instant = span_ms[0] == span_ms[1]
    return [Item("hit" if instant else "span", wanted.camera, span_ms, [], "Video")]


def _of_tracks(archive: Archive, tracks: list[int]) -> list[Item]:
    found = {each.track: each for each in archive.sightings(f"track {AMONG}", among(tracks))}
    return [
        Item("track", s.camera, (s.start_ms, s.end_ms), [s.track], s.kind.capitalize())
        for track in dict.fromkeys(tracks)
        if (s := found.get(track))
    ]


def _of_event(archive: Archive, kind: ItemKind, event: events.Event) -> list[Item]:
    found = event.finding
    span_ms: Span = min(found.change_ms or found.start_ms, found.start_ms), found.end_ms
    title = str(found.kind).replace("_", " ").capitalize()
    item = Item(kind, found.camera, span_ms, [], title, event.id)
    return _around(item, _of_tracks(archive, found.tracks))


def _around(item: Item, tracks: list[Item]) -> list[Item]:
    """Its tracks in other cameras are items of their own."""
    own = [each.tracks[0] for each in tracks if each.camera == item.camera]
    return [replace(item, tracks=own), *(each for each in tracks if each.camera != item.camera)]
