"""Erasure on the boxes: queued here, fetched with a `Hello`, and confirmed in the next."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from camtrail_central.enrolment import BOX_NAME
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.messages import MAX_TOMBSTONES, Tombstone

TrackName = tuple[str, str, int]
"""A track as its box knows it: camera, epoch id, and number within the epoch."""


@dataclass(frozen=True, slots=True)
class Unconfirmed:
    box: str
    key: str
    camera: str
    tracks: int
    since_ms: int
    retired: bool
    """It can no longer connect, so its card must be wiped by hand."""


def erase_on_boxes(catalogue: sqlite3.Connection, tracks: Iterable[TrackName]) -> None:
    """Queue it for the camera's box, and for any other that held the epoch. In a transaction."""
    catalogue.executemany(
        """INSERT OR IGNORE INTO box_erasures SELECT key, ?1, ?2, ?3, ?4, NULL FROM
        (SELECT key FROM enrolments WHERE camera = ?1
            UNION SELECT key FROM box_epochs WHERE epoch = ?2)""",
        [(*track, utc_ms()) for track in tracks],
    )


def unconfirmed(catalogue: sqlite3.Connection) -> list[Unconfirmed]:
    """What may still be on a box. One that stopped with an empty store is not waited for."""
    rows = catalogue.execute(
        f"""SELECT {BOX_NAME}, key, camera, count(*), min(asked_ms), retired NOTNULL
        FROM box_erasures JOIN boxes USING (key) WHERE confirmed_ms IS NULL AND NOT empty
        GROUP BY key, camera ORDER BY 1, 3"""
    )
    return [Unconfirmed(row[0], row[1], row[2], row[3], row[4], bool(row[5])) for row in rows]


def take_recalled(catalogue: sqlite3.Connection) -> list[TrackName]:
    """Erasures that boxes remember and a restored catalogue did not.

    Call it in the transaction that gives them their tombstones in the archive.
    """
    query = """UPDATE box_erasures SET asked_ms = confirmed_ms WHERE asked_ms IS NULL
        RETURNING camera, epoch, track"""
    return list(map(tuple, catalogue.execute(query)))


def pending(catalogue: sqlite3.Connection, key: str, most: int = MAX_TOMBSTONES) -> list[Tombstone]:
    rows = catalogue.execute(
        """SELECT camera, epoch, track FROM box_erasures INDEXED BY unconfirmed_erasures
        WHERE key = ? AND confirmed_ms IS NULL ORDER BY rowid LIMIT ?""",
        (key, most),
    )
    return [Tombstone(*row) for row in rows]


def confirm(catalogue: sqlite3.Connection, key: str, erased: list[Tombstone]) -> None:
    """A box is believed about what it was asked to erase, and about its own cameras."""
    own = "key = ?1 AND camera = ?2 AND epoch = ?3 AND track = ?4"
    told = [(key, each.camera, each.epoch, each.track) for each in erased]
    query = f"SELECT 1 FROM box_erasures WHERE {own} AND confirmed_ms NOTNULL"
    if news := [(*row, utc_ms()) for row in told if not catalogue.execute(query, row).fetchone()]:
        with transaction(catalogue):
            catalogue.executemany(f"UPDATE box_erasures SET confirmed_ms = ?5 WHERE {own}", news)
            catalogue.executemany(
                """INSERT OR IGNORE INTO box_erasures SELECT key, camera, ?3, ?4, NULL, ?5
                FROM enrolments WHERE key = ?1 AND camera = ?2""",
                news,
            )
