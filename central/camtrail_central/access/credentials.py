"""The secrets that stand for an account. Only their digests are stored."""

import hashlib
import secrets
import sqlite3
from dataclasses import dataclass
from typing import Literal

from camtrail_central.access import accounts
from camtrail_central.access.rights import Rights
from camtrail_central.people.numbering import NotFoundError
from camtrail_wire.clock import DAY_MS, utc_ms
from camtrail_wire.errors import CamtrailError

Use = Literal["link", "session", "browser", "token"]
"""A `browser` opens nothing. It marks where an account has signed in before, for the throttle."""

HOUR_MS = 3_600_000
LIFE_MS: dict[Use, int] = {"link": HOUR_MS, "session": 8 * HOUR_MS, "browser": 180 * DAY_MS}
"""A session's life starts again whenever it is used."""
RENEW_MS = 60_000  # so that reading seldom writes
TOKEN_DAYS, MOST_TOKEN_DAYS = 90, 730
MOST_TOKENS, MOST_LABEL_CHARACTERS = 100, 100


@dataclass(frozen=True, slots=True)
class Credential:
    id: int
    use: Use
    account: str
    rights: Rights
    """Never more than the account has now."""
    label: str | None
    expires_ms: int
    used_ms: int | None


_CURRENT = """SELECT c.*, a.role AS owner_role, a.cameras AS owner_cameras
    FROM credentials AS c JOIN accounts AS a ON name = account
    WHERE NOT disabled AND expires_ms > ?"""


def issue(catalogue: sqlite3.Connection, use: Use, name: str) -> str:
    return _store(catalogue, use, name, LIFE_MS[use], None, None)


def issue_token(
    catalogue: sqlite3.Connection, name: str, label: str, rights: Rights, days: int
) -> tuple[str, Credential]:
    """Returns its secret too. With no cameras of its own, it has whichever its owner has."""
    owner, label = accounts.get(catalogue, name), label.strip()
    accounts.check_rights(rights)
    if not owner.rights.may(rights.role) or not all(map(owner.rights.sees, rights.cameras or ())):
        raise CamtrailError(f"A token cannot do or see more than its owner, {owner.name!r}.")
    if not label.isprintable() or not 0 < len(label) <= MOST_LABEL_CHARACTERS:
        raise CamtrailError(
            f"A token's name has 1 to {MOST_LABEL_CHARACTERS} printable characters."
        )
    if not 0 < days <= MOST_TOKEN_DAYS:
        raise CamtrailError(f"A token lasts 1 to {MOST_TOKEN_DAYS} days.")
    labels = [token.label for token in tokens(catalogue, owner.name)]
    if label in labels:
        raise CamtrailError(f"{owner.name!r} has a token {label!r}. Revoke it first.")
    if len(labels) >= MOST_TOKENS:
        raise CamtrailError(f"An account may have {MOST_TOKENS} tokens. Revoke one first.")
    secret = _store(catalogue, "token", name, days * DAY_MS, label, rights)
    token = find(catalogue, secret, "token")
    assert token
    return secret, token


def find(catalogue: sqlite3.Connection, secret: str, use: Use) -> Credential | None:
    query = f"{_CURRENT} AND digest = ? AND use = ?"
    row = catalogue.execute(query, (utc_ms(), _digest(secret), use)).fetchone()
    return _credential(row) if row else None


def present(catalogue: sqlite3.Connection, secret: str, use: Use) -> Credential | None:
    """`find`, counted as a use."""
    found, now_ms = find(catalogue, secret, use), utc_ms()
    if found and now_ms - (found.used_ms or 0) > RENEW_MS:
        expires_ms = now_ms + LIFE_MS[use] if use == "session" else found.expires_ms
        query = "UPDATE credentials SET used_ms = ?, expires_ms = ? WHERE id = ?"
        catalogue.execute(query, (now_ms, expires_ms, found.id))
    return found


def end(catalogue: sqlite3.Connection, credential: Credential) -> bool:
    """Of two callers at once, only one hears yes."""
    return catalogue.execute("DELETE FROM credentials WHERE id = ?", (credential.id,)).rowcount == 1


def tokens(catalogue: sqlite3.Connection, owner: str | None) -> list[Credential]:
    """With no `owner`, everybody's."""
    query = f"{_CURRENT} AND use = 'token' AND account = coalesce(?, account) ORDER BY id"
    return [_credential(row) for row in catalogue.execute(query, (utc_ms(), owner))]


def revoke(catalogue: sqlite3.Connection, number: int, owner: str | None) -> Credential:
    for token in tokens(catalogue, owner):
        if token.id == number and end(catalogue, token):
            return token
    raise NotFoundError(f"There is no token {number}.")


def _store(
    catalogue: sqlite3.Connection,
    use: Use,
    name: str,
    life_ms: int,
    label: str | None,
    rights: Rights | None,
) -> str:
    account = accounts.get(catalogue, name)
    if account.disabled:
        raise CamtrailError(f"The account {account.name!r} is disabled.")
    secret, now_ms = secrets.token_hex(24), utc_ms()
    catalogue.execute("DELETE FROM credentials WHERE expires_ms < ?", (now_ms,))
    limits = rights.pack() if rights else (None, None)
    catalogue.execute(
        "INSERT INTO credentials VALUES (NULL, ?, ?, ?, ?, NULL, ?, ?, ?)",
        (_digest(secret), use, account.name, now_ms + life_ms, label, *limits),
    )
    return secret


def _credential(row: sqlite3.Row) -> Credential:
    rights = Rights.unpack(row["owner_role"], row["owner_cameras"])
    if row["role"]:
        rights = rights.within(Rights.unpack(row["role"], row["cameras"]))
    return Credential(
        row["id"],
        row["use"],
        row["account"],
        rights,
        row["label"],
        row["expires_ms"],
        row["used_ms"],
    )


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()
