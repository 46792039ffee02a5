"""One-time sign-in links, and the sessions that they open. Only digests of either are stored."""

import hashlib
import secrets
import sqlite3
import time
from typing import Literal

Use = Literal["link", "session"]
LIFE_S: dict[Use, int] = {"link": 24 * 3600, "session": 12 * 3600}


def issue(catalogue: sqlite3.Connection, use: Use) -> str:
    token, now_s = secrets.token_urlsafe(24), int(time.time())
    catalogue.execute("DELETE FROM tokens WHERE expires_s < ?", (now_s,))
    catalogue.execute(
        "INSERT INTO tokens VALUES (?, ?, ?)", (_digest(token), use, now_s + LIFE_S[use])
    )
    return token


def is_valid(catalogue: sqlite3.Connection, token: str, use: Use) -> bool:
    query = "SELECT 1 FROM tokens WHERE digest = ? AND use = ? AND expires_s >= ?"
    return catalogue.execute(query, (_digest(token), use, time.time())).fetchone() is not None


def spend(catalogue: sqlite3.Connection, token: str, use: Use) -> bool:
    """End `token`, and say whether it was good. Of two callers at once, only one hears yes."""
    query = "DELETE FROM tokens WHERE digest = ? AND use = ? AND expires_s >= ?"
    return catalogue.execute(query, (_digest(token), use, time.time())).rowcount == 1


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
