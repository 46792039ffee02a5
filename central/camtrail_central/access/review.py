"""Reading the audit log, and checking its chain."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from camtrail_central.access.audit import Head, noted_head
from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.search.forms import Moment
from camtrail_central.spreadsheets import csv_pieces
from camtrail_central.views import iso, to_ms
from camtrail_wire.toml_files import Table

MOST_FAULTS = 20
PAGE = 1000
Text = Annotated[str, Field(max_length=500)]


class Selection(Table):
    who: Text | None = None
    action: Text | None = Field(
        default=None, description="One action, or all that begin with these dotted words."
    )
    without: Text | None = Field(
        default=None, description="An action to leave out, such as `read`."
    )
    case: Text | None = None
    text: Text | None = Field(
        default=None, description="Anywhere in what was done, or in the reason."
    )
    since: Moment | None = None
    until: Moment | None = None
    before: Annotated[int, Field(ge=0, lt=2**63)] | None = Field(
        default=None, description="For the next page, the last entry's `id`."
    )


@dataclass(frozen=True)
class Entry:
    id: int
    time: str
    who: str
    via: str
    action: str
    what: dict[str, Any]
    case: str | None
    reason: str | None
    digest: str


@dataclass(frozen=True)
class Verification:
    entries: int
    head: str
    """Keep it elsewhere. Given back later, it vouches for every entry up to it."""
    faults: list[str]
    """The first few. None means that the chain is whole."""


def entries(catalogue: sqlite3.Connection, selection: Selection, limit: int) -> list[Entry]:
    """Latest first."""
    conditions = {
        "who = :who": selection.who,
        "instr(action || '.', :action || '.') = 1": selection.action,
        "action != :without": selection.without,
        "stated_case = :case": selection.case,
        "instr(lower(what || ' ' || coalesce(reason, '')), lower(:text))": selection.text,
        "time_ms >= :since": selection.since,
        "time_ms <= :until": selection.until,
        "id < :before": selection.before,
    }
    where = " AND ".join(["TRUE", *(sql for sql, given in conditions.items() if given is not None)])
    values: dict[str, Any] = selection.model_dump() | {"limit": limit}
    values |= {name: to_ms(values[name]) for name in ("since", "until") if values[name]}
    query = f"SELECT * FROM audit WHERE {where} ORDER BY id DESC LIMIT :limit"
    return [
        Entry(number, iso(time_ms), who, via, action, json.loads(what), *rest)
        for number, time_ms, who, via, action, what, *rest in catalogue.execute(query, values)
    ]


def as_csv(folder: Path, selection: Selection) -> Iterator[str]:
    def rows(rest: Selection) -> Iterator[list[object]]:
        with closing(open_catalogue(folder)) as catalogue:
            while page := entries(catalogue, rest, PAGE):
                for entry in page:
                    what = json.dumps(entry.what, ensure_ascii=False)
                    yield list((vars(entry) | {"what": what}).values())
                rest = rest.model_copy(update={"before": page[-1].id})

    return csv_pieces(Entry.__dataclass_fields__, rows(selection))


def verify(folder: Path, kept: Head | None = None) -> Verification:
    """`kept` is a head from an earlier time. Only that can show a log that was wholly rewritten."""
    noted = noted_head(folder)  # before the log is read, which may grow meanwhile
    known = {"the head noted beside the log": noted, "the head that was given": kept}
    head, count, faults = Head(), 0, []
    with closing(open_catalogue(folder)) as catalogue:
        for number, *fields, digest in catalogue.execute("SELECT * FROM audit ORDER BY id"):
            found = Head(number, digest)
            if number != head.id + 1:
                faults.append(_missing(head.id + 1, number - 1))
            elif head.after(tuple(fields)) != found:
                faults.append(f"Entry {number} has been changed.")
            faults += [
                f"Entry {number} does not match {name}: the log has been rewritten."
                for name, each in known.items()
                if each and each.id == number and each != found
            ]
            head, count = found, count + 1
            del faults[MOST_FAULTS:]
    if (last := max(each.id if each else 0 for each in known.values())) > head.id:
        faults.append(_missing(head.id + 1, last))
    return Verification(count, str(head), faults)


def _missing(first: int, last: int) -> str:
    return (
        f"Entry {first} is missing." if first == last else f"Entries {first} to {last} are missing."
    )
