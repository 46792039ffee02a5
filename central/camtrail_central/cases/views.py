"""Cases as users are shown them."""

import sqlite3
from dataclasses import dataclass
from typing import Literal

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.cases import holds, store
from camtrail_central.cases.store import Case, Item, ItemKind
from camtrail_central.video import kept
from camtrail_central.views import iso
from camtrail_wire.reels import Span

Video = Literal["not_held", "copying", "kept", "lacking"]


@dataclass(frozen=True)
class NoteView:
    id: int
    item: int | None
    who: str
    time: str
    text: str


@dataclass(frozen=True)
class ItemView:
    id: int
    kind: ItemKind
    title: str
    camera: str
    start: str
    end: str
    tracks: list[int]
    person: int | None
    """Null once the archive no longer has them."""
    event: int | None
    why: list[str]
    thumbnail: str | None
    expired: bool
    """Its tracks or its event are neither in the archive nor held."""
    video: Video
    video_reason: str | None
    added_by: str
    added: str


@dataclass(frozen=True)
class CaseLine:
    id: int
    name: str
    opened_by: str
    opened: str
    closed: bool
    held: bool
    count: int


@dataclass(frozen=True)
class CaseView(CaseLine):
    items: list[ItemView]
    """In order of time."""
    notes: list[NoteView]


def case_line(catalogue: sqlite3.Connection, case: Case) -> CaseLine:
    query = "SELECT count(*) FROM case_items WHERE case_id = ?"
    count = catalogue.execute(query, (case.id,)).fetchone()[0]
    opened = case.opened_by, iso(case.opened_ms)
    return CaseLine(case.id, case.name, *opened, case.closed, case.held, count)


def case_view(archive: Archive, number: int) -> CaseView:
    catalogue, case = archive.catalogue, store.get(archive, number)
    items = [_item_view(archive, case, item) for item in store.items_of(catalogue, number)]
    query = "SELECT id, item, who, time_ms, text FROM case_notes WHERE case_id = ? ORDER BY id"
    rows = catalogue.execute(query, (number,))
    notes = [NoteView(note, item, who, iso(ms), text) for note, item, who, ms, text in rows]
    return CaseView(**vars(case_line(catalogue, case)), items=items, notes=notes)


def _item_view(archive: Archive, case: Case, item: Item) -> ItemView:
    people, keeps = archive.people_of(item.tracks), kept.keeps_of(archive.catalogue, item.holder)
    keeps = [each for each in keeps if not (each.done and _is_margin(each.span_ms, item))]
    reason = next((each.reason for each in keeps if each.reason), None)
    pictured = holds.picture(archive, item)
    there = archive.catalogue.execute(
        f"""SELECT 1 FROM sightings WHERE track {AMONG}
        UNION ALL SELECT 1 FROM held_tracks WHERE track {AMONG} AND item = ?
        UNION ALL SELECT 1 FROM events WHERE id = ?""",
        (*among(item.tracks) * 2, item.id, item.event),
    ).fetchone()
    why = holds.why(archive, item)
    return ItemView(
        *(item.id, item.kind, item.title, item.camera, iso(item.span_ms[0]), iso(item.span_ms[1])),
        tracks=item.tracks,
        person=next((people[track] for track in item.tracks if track in people), None),
        event=item.event,
        why=why,
        thumbnail=f"/api/cases/{case.id}/items/{item.id}/thumbnail" if pictured else None,
        expired=bool(item.tracks or item.event) and not (there or why or pictured),
        video=_video(keeps),
        video_reason=reason,
        added_by=item.added_by,
        added=iso(item.added_ms),
    )


def _is_margin(span_ms: Span, item: Item) -> bool:
    return span_ms[0] < item.span_ms[0] or span_ms[1] > item.span_ms[1]


def _video(keeps: list[kept.Keep]) -> Video:
    if not keeps:
        return "not_held"
    if not all(each.done for each in keeps):
        return "copying"
    return "lacking" if any(each.reason for each in keeps) else "kept"
