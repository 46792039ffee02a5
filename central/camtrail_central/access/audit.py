"""The audit log. Each entry's digest covers the entry and the digest before it."""

import hashlib
import json
import re
import sqlite3
import tempfile
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, is_dataclass
from datetime import date
from pathlib import Path

from pydantic import BaseModel

from camtrail_central.access.policies import OVERSIGHT
from camtrail_central.archive.catalogue import open_catalogue
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError

NEED_A_REASON = ("search", "view", "follow", "export")
"""Where the site asks for one, the actions that have any of these among their dotted words."""
MOST_STATED_CHARACTERS = 500
MOST_VALUE_CHARACTERS = 50_000


class NoReasonError(CamtrailError):
    """The site requires a case or a reason, and none was stated."""


@dataclass(frozen=True, slots=True)
class Actor:
    who: str
    via: str
    """Such as "session from 10.0.0.7"."""
    case: str | None = None
    reason: str | None = None

    def __post_init__(self) -> None:
        if max(len(self.case or ""), len(self.reason or "")) > MOST_STATED_CHARACTERS:
            raise CamtrailError(f"A case or reason has up to {MOST_STATED_CHARACTERS} characters.")


@dataclass(frozen=True, slots=True)
class Head:
    """The end of the chain. Whoever keeps it can tell if anything up to there is changed later."""

    id: int = 0
    digest: str = "0" * 64

    def __str__(self) -> str:
        return f"{self.id}:{self.digest}"

    @classmethod
    def parse(cls, text: str) -> "Head":
        if not (match := re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{64})", text.strip().lower())):
            raise CamtrailError("A head is an entry's number, a colon and 64 hexadecimal digits.")
        return cls(int(match[1]), match[2])

    def after(self, fields: tuple[object, ...]) -> "Head":
        body = json.dumps([self.digest, self.id + 1, *fields], default=repr)
        return Head(self.id + 1, hashlib.sha256(body.encode()).hexdigest())


def record(folder: Path, actor: Actor, action: str, what: Mapping[str, object]) -> None:
    """It has a connection of its own, so do not call it inside a transaction."""
    with closing(open_catalogue(folder)) as catalogue:
        if set(action.split(".")) & set(NEED_A_REASON):
            require_reason(catalogue, actor)
        texts = actor.who, actor.via, action, _as_json(what), actor.case, actor.reason
        with transaction(catalogue):
            fields = utc_ms(), *(t and _storable(t) for t in texts)
            # Going on from the noted head keeps the gap in sight if the log's end was cut off.
            last = max(noted_head(folder) or Head(), _last(catalogue), key=lambda head: head.id)
            head = last.after(fields)
            query = "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
            catalogue.execute(query, (head.id, *fields, head.digest))
    with tempfile.NamedTemporaryFile("w", dir=folder, prefix="audit.", delete=False) as partial:
        partial.write(str(head))
    Path(partial.name).replace(_head_file(folder))


def require_reason(catalogue: sqlite3.Connection, actor: Actor) -> None:
    if not (actor.case or actor.reason) and OVERSIGHT.get(catalogue).require_reason:
        raise NoReasonError("This site requires a case or a reason for that.")


def noted_head(folder: Path) -> Head | None:
    """It is kept outside the catalogue. It may lag behind the log, and is never ahead of it."""
    with suppress(FileNotFoundError, CamtrailError):  # a power cut may empty it
        return Head.parse(_head_file(folder).read_text(errors="replace"))
    return None


def _head_file(folder: Path) -> Path:
    return folder / "audit.head"


def _last(catalogue: sqlite3.Connection) -> Head:
    row = catalogue.execute("SELECT id, digest FROM audit ORDER BY id DESC LIMIT 1").fetchone()
    return Head(*row) if row else Head()


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _as_json(what: Mapping[str, object]) -> str:
    def bounded(value: object) -> object:
        text = json.dumps(value, ensure_ascii=False, default=_plain)
        long = len(text) > MOST_VALUE_CHARACTERS
        return text[:MOST_VALUE_CHARACTERS] + "…" if long else json.loads(text, parse_constant=str)

    return json.dumps({key: bounded(value) for key, value in what.items()}, ensure_ascii=False)


def _plain(value: object) -> object:
    """Bytes and arrays are refused, which keeps pictures and vectors out of the log."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_unset=True)
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, date | Path):
        return str(value)
    raise TypeError(f"The audit log takes no {type(value).__name__}.")
