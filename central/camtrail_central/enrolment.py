"""Which box may speak for which camera.

An enrolment token is the secret half of a key pair of its own. Central keeps the public half, and
lets that key in for one thing: to name the key that the box has made for itself.
"""

import json
import secrets
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from camtrail_wire.cameras import camera_name
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError
from camtrail_wire.health import MAX_CAMERAS
from camtrail_wire.keys import KEY_BYTES, KeyPair, own_keys, pair_of

INVITATION_DAYS = 14
MOST_NAME_CHARACTERS = 200
SHOWN_DIGITS = 12
LOCAL_BOX = "(local)"
BOX_NAME = f"coalesce(boxes.name, substr(boxes.key, 1, {SHOWN_DIGITS}))"
"""In SQL. A box that was enrolled by hand goes by the start of its key."""
_IDLE = "retired IS NULL AND key NOT IN (SELECT key FROM enrolments)"


@dataclass(frozen=True, slots=True)
class Invitation:
    box: str
    cameras: list[str]
    invited_ms: int
    expires_ms: int


def central_seed_file(folder: Path) -> Path:
    return folder / "central.key"


def central_keys(folder: Path) -> KeyPair:
    return own_keys(central_seed_file(folder))


def enrol(
    catalogue: sqlite3.Connection, key: bytes, cameras: Iterable[str], *, local: bool = False
) -> None:
    """A `local` box runs only while a command on central's machine does, so it is never missed."""
    with transaction(catalogue):
        _enrol(catalogue, key.hex(), LOCAL_BOX if local else None, cameras)


def lend(catalogue: sqlite3.Connection, camera: str) -> KeyPair:
    """New keys that speak for one camera, until they are taken back."""
    keys = pair_of(secrets.token_bytes(KEY_BYTES))
    with transaction(catalogue):
        _enrol(catalogue, keys.public.hex(), LOCAL_BOX, [camera])
        catalogue.execute("INSERT INTO lent_keys VALUES (?)", (keys.public.hex(),))
    return keys


def take_back(catalogue: sqlite3.Connection, key: bytes | None = None) -> None:
    """Shut out a key that was lent, or all of them. Its holder kept nothing, so no trace stays."""
    lent = "SELECT key FROM lent_keys WHERE key = coalesce(?, key)"
    with transaction(catalogue):
        for table in ("enrolments", "box_epochs", "box_erasures", "boxes", "lent_keys"):
            catalogue.execute(f"DELETE FROM {table} WHERE key IN ({lent})", (key and key.hex(),))


def may_speak_for(catalogue: sqlite3.Connection, key: str, camera: str | None = None) -> bool:
    """Whether the hexadecimal `key` is enrolled for `camera`, or with None for any."""
    query = "SELECT 1 FROM enrolments WHERE key = ?" + ("" if camera is None else " AND camera = ?")
    values = (key,) if camera is None else (key, camera)
    return catalogue.execute(f"{query} LIMIT 1", values).fetchone() is not None


def cameras_of(catalogue: sqlite3.Connection, key: str) -> list[str]:
    query = "SELECT camera FROM enrolments WHERE key = ? ORDER BY camera"
    return [camera for (camera,) in catalogue.execute(query, (key,))]


def keys_for(catalogue: sqlite3.Connection, camera: str) -> list[str]:
    query = "SELECT key FROM enrolments WHERE camera = ?"
    return [key for (key,) in catalogue.execute(query, (camera,))]


def invite(
    catalogue: sqlite3.Connection,
    box_name: str,
    cameras: Iterable[str],
    valid_days: float = INVITATION_DAYS,
) -> str:
    """A one-time token. It replaces any unused one for that box, or for any of its cameras.

    Whichever box has the cameras now keeps them until the new one joins.
    """
    name, names = box_name.strip(), sorted({camera_name(camera) for camera in cameras})
    if not name.isprintable() or not 0 < len(name) <= MOST_NAME_CHARACTERS:
        raise CamtrailError(f"A box's name has 1 to {MOST_NAME_CHARACTERS} printable characters.")
    if name == LOCAL_BOX:
        raise CamtrailError(f"The name {LOCAL_BOX} is kept for central's own machine.")
    if not 0 < len(names) <= MAX_CAMERAS:
        raise CamtrailError(f"A box has 1 to {MAX_CAMERAS:,} cameras.")
    keys, now_ms = pair_of(secrets.token_bytes(KEY_BYTES)), utc_ms()
    with transaction(catalogue):
        catalogue.execute(
            """DELETE FROM invitations WHERE used_by IS NULL AND (name = ? OR EXISTS (SELECT 1
            FROM json_each(cameras) WHERE value IN (SELECT value FROM json_each(?))))""",
            (name, json.dumps(names)),
        )
        catalogue.execute(
            "INSERT INTO invitations VALUES (?, ?, ?, ?, ?, NULL)",
            (keys.public.hex(), name, json.dumps(names), now_ms, now_ms + valid_days * 86_400_000),
        )
    return keys.secret.hex()


def expected(catalogue: sqlite3.Connection) -> list[Invitation]:
    """The boxes that were invited and have not joined, even if their tokens have expired."""
    rows = catalogue.execute(
        """SELECT name, cameras, invited_ms, expires_ms FROM invitations WHERE used_by IS NULL
        ORDER BY name"""
    )
    return [Invitation(name, json.loads(cameras), *times) for name, cameras, *times in rows]


def is_invited(catalogue: sqlite3.Connection, key: str) -> bool:
    query = "SELECT 1 FROM invitations WHERE key = ? AND expires_ms > ?"
    return catalogue.execute(query, (key, utc_ms())).fetchone() is not None


def redeem(catalogue: sqlite3.Connection, invitation: str, key: str) -> None:
    """Give the invitation's cameras to `key`, and take them from every other."""
    with transaction(catalogue):
        if not is_invited(catalogue, invitation):
            raise CamtrailError("its enrolment token is unknown or has expired.")
        query = "SELECT name, cameras, used_by FROM invitations WHERE key = ?"
        name, cameras, used_by = catalogue.execute(query, (invitation,)).fetchone()
        known = catalogue.execute("SELECT * FROM boxes WHERE key = ?", (key,)).fetchone()
        if used_by not in (None, key):
            raise CamtrailError("another box has used its enrolment token. Invite it again.")
        if known and known["retired"] and (used_by or known["retired"] == "revoked"):
            raise CamtrailError(f"its key has been {known['retired']}. Flash and invite it again.")
        if used_by:
            return
        if key == invitation or (known and not known["retired"] and known["name"] != name):
            raise CamtrailError("its key belongs to another box. Flash it again.")
        catalogue.execute("UPDATE invitations SET used_by = ? WHERE key = ?", (key, invitation))
        query = "DELETE FROM enrolments WHERE camera IN (SELECT value FROM json_each(?))"
        catalogue.execute(query, (cameras,))
        _enrol(catalogue, key, name, json.loads(cameras))
        query = "UPDATE enrolments SET watched_ms = ? WHERE key = ? AND watched_ms IS NULL"
        catalogue.execute(query, (utc_ms(), key))
        catalogue.execute(f"UPDATE boxes SET retired = 'replaced' WHERE {_IDLE}")


def revoke(catalogue: sqlite3.Connection, box: str) -> str:
    """Shut out the box with that name or key, or else withdraw its invitation. Says which it did.

    A replacement that is invited under the same name can still join after the first call.
    """
    with transaction(catalogue):
        query = f"SELECT key FROM boxes WHERE ? IN (key, {BOX_NAME}) AND retired IS NULL"
        keys = catalogue.execute(query, (box,)).fetchall()
        if len(keys) > 1:
            raise CamtrailError(f"Several boxes are named {box!r}. Give the key of one.")
        if keys:
            catalogue.execute("DELETE FROM enrolments WHERE key = ?", keys[0])
            catalogue.execute("DELETE FROM invitations WHERE used_by = ?", keys[0])
            catalogue.execute("UPDATE boxes SET retired = 'revoked' WHERE key = ?", keys[0])
            return f"Revoked the key of {box}."
        query = "DELETE FROM invitations WHERE name = ? AND used_by IS NULL"
        if catalogue.execute(query, (box,)).rowcount:
            return f"Withdrew the invitation of {box}."
    raise CamtrailError(f"No box {box!r} is enrolled or expected. See `camtrail fleet list`.")


def release(catalogue: sqlite3.Connection, box: str, camera: str) -> None:
    """Take one camera from a box, as when it has been taken down. Its history stays."""
    own = f"key IN (SELECT key FROM boxes WHERE ?1 IN (key, {BOX_NAME}))"
    with transaction(catalogue):
        query = f"DELETE FROM enrolments WHERE {own} AND camera = ?2"
        if not catalogue.execute(query, (box, camera)).rowcount:
            raise CamtrailError(f"No box {box!r} has a camera {camera!r}.")
        catalogue.execute(f"UPDATE boxes SET retired = 'revoked' WHERE {_IDLE}")


def _enrol(
    catalogue: sqlite3.Connection, key: str, name: str | None, cameras: Iterable[str]
) -> None:
    catalogue.execute(
        """INSERT INTO boxes (key, name, enrolled_ms) VALUES (?1, ?2, ?3)
        ON CONFLICT DO UPDATE SET name = coalesce(?2, name), retired = NULL""",
        (key, name, utc_ms()),
    )
    rows = [(key, camera) for camera in cameras]
    catalogue.executemany("INSERT OR IGNORE INTO enrolments VALUES (?, ?, NULL)", rows)
