"""The feed: every notice in the order of its commit, for any process to add to or read."""

import json
import secrets
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from camtrail_central.views import iso
from camtrail_wire.clock import utc_ms

PAGE = 200
POLL_S = 0.025
"""SQLite cannot wake a reader in another process, so readers look this often."""
ID_PATTERN = r"[0-9]{1,18}-[0-9]{1,18}-[0-9a-f]{8}"


@dataclass(frozen=True, slots=True)
class Notice:
    number: int
    tag: str
    time_ms: int
    type: str
    camera: str | None
    data: str
    outlet: str | None

    @property
    def id(self) -> str:
        return f"{self.number}-{self.time_ms}-{self.tag}"

    @property
    def payload(self) -> bytes:
        """The same for every way out, in the shape that Standard Webhooks recommends."""
        head = {"id": self.id, "type": self.type, "timestamp": iso(self.time_ms)}
        return msgspec.json.encode(head | {"camera": self.camera, "data": msgspec.Raw(self.data)})


def publish(
    catalogue: sqlite3.Connection,
    type: str,
    camera: str | None,
    data: object,
    *,
    outlet: str | None = None,
) -> None:
    """Add a notice, within the caller's transaction. `data` is a dataclass or a dict.

    For `forget` to find them, name its tracks in keys that end in "track" or "tracks".
    """
    body = msgspec.json.encode(data).decode()
    catalogue.execute(
        "INSERT INTO notices VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (secrets.token_hex(4), utc_ms(), type, camera, body, outlet),
    )


def latest(catalogue: sqlite3.Connection) -> int:
    """The highest number given out so far, even if that notice has been removed."""
    row = catalogue.execute("SELECT seq FROM sqlite_sequence WHERE name = 'notices'").fetchone()
    return int(row[0]) if row else 0


def bookmark(catalogue: sqlite3.Connection) -> str:
    """An id for the present, for a reader who has had no notice yet."""
    return f"{latest(catalogue)}-{utc_ms()}-00000000"


def after(catalogue: sqlite3.Connection, number: int) -> list[Notice]:
    """The next page."""
    query = "SELECT * FROM notices WHERE number > ? ORDER BY number LIMIT ?"
    return [Notice(*row) for row in catalogue.execute(query, (number, PAGE))]


def place_of(catalogue: sqlite3.Connection, notice_id: str) -> int:
    """The number after which a reader goes on, who last had the notice with this id."""
    number, time_ms, tag = notice_id.split("-")
    query = "SELECT 1 FROM notices WHERE number = ? AND tag = ?"
    if catalogue.execute(query, (int(number), tag)).fetchone():
        return int(number)
    # It was removed, or undone by a restore, after which newer notices have lower numbers.
    place = min(int(number), latest(catalogue))
    query = "SELECT min(?1, coalesce(min(number) - 1, ?1)) FROM notices WHERE time_ms > ?2"
    return int(catalogue.execute(query, (place, int(time_ms))).fetchone()[0])


def forget(catalogue: sqlite3.Connection, tracks: Iterable[int]) -> int:
    """Remove the notices that name any of these tracks, sent or not, and say how many."""
    return catalogue.execute(
        """DELETE FROM notices WHERE EXISTS (SELECT 1 FROM json_tree(data) AS part
            WHERE part.type = 'integer' AND part.atom IN (SELECT value FROM json_each(?))
            AND (part.key LIKE '%track' OR rtrim(part.path, '"') LIKE '%tracks'))""",
        (json.dumps(list(tracks)),),
    ).rowcount
