"""Which box may speak for which camera."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

from camtrail_wire.database import transaction
from camtrail_wire.keys import KeyPair, own_keys


def central_keys(folder: Path) -> KeyPair:
    return own_keys(folder / "central.key")


def enrol(catalogue: sqlite3.Connection, key: bytes, cameras: Iterable[str]) -> None:
    with transaction(catalogue):
        rows = [(key.hex(), camera) for camera in cameras]
        catalogue.executemany("INSERT OR IGNORE INTO enrolments VALUES (?, ?)", rows)


def may_speak_for(catalogue: sqlite3.Connection, key: str, camera: str | None = None) -> bool:
    """Whether the hexadecimal `key` is enrolled for `camera`, or with None for any."""
    query = "SELECT 1 FROM enrolments WHERE key = ?1 AND (?2 IS NULL OR camera = ?2)"
    return catalogue.execute(query, (key, camera)).fetchone() is not None
