"""Cases, their items and their notes, as they are stored."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from camtrail_central.archive.reader import Archive
from camtrail_central.people.numbering import NotFoundError
from camtrail_central.search.forms import Form, TrackId
from camtrail_central.video import kept
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError
from camtrail_wire.reels import Span

MOST_ITEMS, MOST_NOTES = 500, 1000
MARGIN_MS = 3000
END_MS = 300_000  # of a long track or event, a case has the video of both ends

ItemKind = Literal["track", "journey", "hit", "event", "alert", "span"]


def _one_line(name: str) -> str:
    if not (name := " ".join(name.split())) or any(c < " " or "\x7f" <= c <= "\x9f" for c in name):
        raise ValueError("a name is one line of text, and not an empty one")
    return name


CaseName = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]
NoteText = Annotated[str, Field(max_length=10_000, pattern=r"\S")]


class NewCase(Form):
    name: CaseName
    held: bool = False


class CaseChange(Form):
    name: CaseName | None = None
    closed: bool | None = None


class NewNote(Form):
    text: NoteText
    item: TrackId | None = None


@dataclass(frozen=True, slots=True)
class Case:
    id: int
    name: str
    opened_by: str
    opened_ms: int
    closed: bool
    held: bool


@dataclass(frozen=True, slots=True)
class Item:
    """One camera over one span. `id` is 0 until it is in a case."""

    kind: ItemKind
    camera: str
    span_ms: Span
    tracks: list[int]
    title: str
    event: int | None = None
    id: int = 0
    added_by: str = ""
    added_ms: int = 0

    @property
    def holder(self) -> str:
        return f"case-item:{self.id}"

    @property
    def video_ms(self) -> list[Span]:
        if self.kind == "span":
            return [self.span_ms]
        start_ms, end_ms = self.span_ms[0] - MARGIN_MS, self.span_ms[1] + MARGIN_MS
        if end_ms - start_ms <= 2 * END_MS:
            return [(start_ms, end_ms)]
        return [(start_ms, start_ms + END_MS), (end_ms - END_MS, end_ms)]


def cases(archive: Archive, condition: str, values: tuple[object, ...] = ()) -> list[Case]:
    """Names and notes tell of the items, so a case exists only for those who see all of them."""
    hidden = "SELECT 1 FROM case_items WHERE case_id = cases.id AND camera NOT IN visible"
    shown = "1" if archive.limit is None else f"NOT EXISTS ({hidden})"
    rows = archive.catalogue.execute(f"SELECT * FROM cases WHERE {shown} AND {condition}", values)
    return [Case(n, name, by, ms, bool(shut), bool(held)) for n, name, by, ms, shut, held in rows]


def get(archive: Archive, number: int) -> Case:
    for case in cases(archive, "id = ?", (number,)) if abs(number) < 2**63 else ():
        return case
    raise NotFoundError(f"There is no case {number}.")


def get_open(archive: Archive, number: int) -> Case:
    if (case := get(archive, number)).closed:
        raise CamtrailError(f"Case {number} is closed. Reopen it first.")
    return case


def create(archive: Archive, name: str, who: str, *, held: bool = False) -> Case:
    query = "INSERT INTO cases (name, opened_by, opened_ms, held) VALUES (?, ?, ?, ?)"
    return get(
        archive, archive.catalogue.execute(query, (name, who, utc_ms(), held)).lastrowid or 0
    )


def change(archive: Archive, number: int, name: str | None, closed: bool | None) -> Case:
    query = "UPDATE cases SET name = coalesce(?, name), closed = coalesce(?, closed) WHERE id = ?"
    archive.catalogue.execute(query, (name, closed, get(archive, number).id))
    return get(archive, number)


def remove(archive: Archive, number: int) -> None:
    with transaction(catalogue := archive.catalogue):
        if get(archive, number).held:
            raise CamtrailError(f"Case {number} is on hold. Release it first.")
        drop_items(catalogue, items_of(catalogue, number))
        for table in ("case_notes", "case_exports"):
            catalogue.execute(f"DELETE FROM {table} WHERE case_id = ?", (number,))
        catalogue.execute("DELETE FROM cases WHERE id = ?", (number,))


def items(catalogue: sqlite3.Connection, condition: str, values: tuple[object, ...]) -> list[Item]:
    """In order of time. `condition` is SQL written in this project."""
    rows = catalogue.execute(
        f"""SELECT kind, camera, start_ms, end_ms, tracks, title, event, id, added_by, added_ms
        FROM case_items WHERE {condition} ORDER BY start_ms, id""",
        values,
    )
    return [Item(row[0], row[1], (row[2], row[3]), json.loads(row[4]), *row[5:]) for row in rows]


def items_of(catalogue: sqlite3.Connection, case: int) -> list[Item]:
    return items(catalogue, "case_id = ?", (case,))


def item_in(archive: Archive, case: int, number: int) -> Item:
    for item in items(archive.catalogue, "case_id = ? AND id = ?", (get(archive, case).id, number)):
        return item
    raise NotFoundError(f"Case {case} has no item {number}.")


def remove_item(archive: Archive, case: int, number: int) -> None:
    with transaction(archive.catalogue):
        _require_unheld(archive, case)
        drop_items(archive.catalogue, [item_in(archive, case, number)])


def _require_unheld(archive: Archive, case: int) -> None:
    if get_open(archive, case).held:
        raise CamtrailError(f"Case {case} is on hold, so nothing can be taken out of it.")


def drop_items(catalogue: sqlite3.Connection, gone: list[Item]) -> None:
    """With their notes, their copies and the exports that have them. In a transaction."""
    for item in gone:
        let_go(catalogue, item)
        catalogue.execute(
            """DELETE FROM case_exports
            WHERE case_id = (SELECT case_id FROM case_items WHERE id = ?)""",
            (item.id,),
        )
        catalogue.execute("DELETE FROM case_notes WHERE item = ?", (item.id,))
        catalogue.execute("DELETE FROM case_items WHERE id = ?", (item.id,))


def let_go(catalogue: sqlite3.Connection, item: Item) -> None:
    """Delete what a hold has copied."""
    kept.release(catalogue, item.holder)
    catalogue.execute("DELETE FROM held_tracks WHERE item = ?", (item.id,))
    query = "UPDATE case_items SET held_why = NULL, held_webp = NULL WHERE id = ?"
    catalogue.execute(query, (item.id,))


def add_note(archive: Archive, case: int, item: int | None, who: str, text: str) -> int:
    """Within the caller's transaction."""
    get_open(archive, case)
    if item is not None:
        item_in(archive, case, item)
    query = """INSERT INTO case_notes SELECT NULL, ?1, ?2, ?3, ?4, ?5
        WHERE (SELECT count(*) FROM case_notes WHERE case_id = ?1) < ?6 RETURNING id"""
    values = case, item, who, utc_ms(), text, MOST_NOTES
    for (number,) in archive.catalogue.execute(query, values).fetchall():
        return int(number)
    raise CamtrailError(f"A case takes up to {MOST_NOTES:,} notes.")


def remove_note(archive: Archive, case: int, number: int) -> None:
    query = "DELETE FROM case_notes WHERE case_id = ? AND id = ?"
    with transaction(archive.catalogue):
        _require_unheld(archive, case)
        if not archive.catalogue.execute(query, (case, number)).rowcount:
            raise NotFoundError(f"Case {case} has no note {number}.")
