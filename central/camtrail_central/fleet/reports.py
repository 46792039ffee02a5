"""Keeping the boxes' last words in the catalogue, where any process can read them."""

import json
import sqlite3

import msgspec

from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.messages import Hello

SAVE_MS = 10_000
DEAF_MS = 30_000  # a gap this long between turns means that central itself was paused


class Reports:
    """They are gathered in memory, so that a thousand boxes cost one commit a second."""

    def __init__(self, catalogue: sqlite3.Connection) -> None:
        self._catalogue = catalogue
        self._hellos: dict[str, tuple[Hello, int]] = {}
        self._epochs: set[tuple[str, str]] = set()
        self._since_ms = self._turn_ms = utc_ms()
        self._saved_ms = 0
        self.heard_ms: dict[str, int] = {}
        """When each key last said anything. Any thread may add to it."""

    def note(self, key: str, hello: Hello) -> None:
        self._hellos[key] = hello, utc_ms()

    def note_epoch(self, key: str, epoch: str) -> None:
        self._epochs.add((epoch, key))

    def save(self) -> None:
        now_ms, catalogue = utc_ms(), self._catalogue
        if abs(now_ms - self._turn_ms) > DEAF_MS:
            self._since_ms = now_ms
        self._turn_ms = now_ms
        if not self._hellos and abs(now_ms - self._saved_ms) < SAVE_MS:
            return
        with transaction(catalogue):
            catalogue.executemany(
                "UPDATE boxes SET reported_ms = ?, health = ?, setups = ?, empty = ? WHERE key = ?",
                [(ms, *_columns(hello), key) for key, (hello, ms) in self._hellos.items()],
            )
            catalogue.executemany(
                """UPDATE enrolments
                SET watched_ms = iif(?3, ?4, min(coalesce(watched_ms, ?4), ?4))
                WHERE key = ?1 AND camera = ?2""",
                [
                    (key, camera, each.connected, ms - each.lost_for_ms)
                    for key, (hello, ms) in self._hellos.items()
                    for camera, each in (hello.health.cameras if hello.health else {}).items()
                ],
            )
            heard = [self.heard_ms.popitem() for _ in range(len(self.heard_ms))]
            catalogue.executemany("UPDATE boxes SET heard_ms = ?2 WHERE key = ?1", heard)
            catalogue.executemany("INSERT OR IGNORE INTO box_epochs VALUES (?, ?)", self._epochs)
            catalogue.execute("REPLACE INTO listening VALUES (1, ?, ?)", (self._since_ms, now_ms))
        self._hellos, self._epochs, self._saved_ms = {}, set(), now_ms


def _columns(hello: Hello) -> tuple[str | None, str, bool]:
    health = hello.health
    empty = bool(health and health.stopping and health.store == "ok" and not hello.epochs)
    return msgspec.json.encode(health).decode() if health else None, json.dumps(hello.setups), empty
