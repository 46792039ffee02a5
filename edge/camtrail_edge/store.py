"""What a box keeps: committed records, how far each recording is read, and central's orders."""

import math
import secrets
import sqlite3
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

from msgspec import DecodeError, msgpack

from camtrail_edge.storage import boots, outbox
from camtrail_edge.storage.disk import BRIEF_WAIT_S, Disk, StoreError
from camtrail_edge.video.clocks import monotonic_ms
from camtrail_wire.database import LOCK_WAIT_S
from camtrail_wire.health import StoreState
from camtrail_wire.messages import BLANK, Batch, Epoch, Tombstone, encode
from camtrail_wire.records import Appearance, Piece, Record
from camtrail_wire.setups import Setup

__all__ = ["FileProgress", "Store", "StoreError", "new_epoch"]

CLOCK_SLACK_MS = 50
PRUNE_S = 600.0
MOST_HELD_BYTES = 16 * 2**20

_NOTE_FILE = "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)"


@dataclass(frozen=True, slots=True)
class FileProgress:
    """A recording or a track file, and how much of it is committed."""

    camera: str
    fingerprint: str
    path: str
    start_ms: int
    end_ms: int
    frames_done: int = 0
    finished: bool = False


def new_epoch(camera: str) -> Epoch:
    """Its name is random, because a power cut can undo a counter's last step."""
    return Epoch(camera, secrets.token_hex(12))


class Store:
    """Safe to share between threads. An epoch is written by the one `Store` that began it."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        self._disk = Disk(path, partial(self._forget, math.inf), self._restore)
        self._boot = boots.boot_id()
        self._measured_ms: int | None = None
        self._running: dict[Epoch, tuple[int, bool]] = {}  # last sequence, and whether in UTC
        self._held: deque[tuple[Epoch, list[outbox.Body]]] = deque()
        self._held_bytes = 0
        self._erased: set[tuple[str, int | None]] = set()
        self._unscrubbed: list[Tombstone] = []  # a crash may have cut an erasure short
        self._ceiling_s, self._prune_s = math.inf, 0.0
        self._unsaved = self._loaded = False
        self.delivered: dict[str, int] = {}
        """Central's cursor for each epoch, as it has said in this run."""
        self.setups: dict[str, Setup] = {}
        self.video_s = math.inf
        """The longest that the site keeps video, as central last said in any run."""
        self.tombstones: list[Tombstone] = []
        """The tracks of which nothing is left on the disk."""
        self.lost_records = 0
        with suppress(StoreError):  # `tend` tries again
            self._disk.read(self._load)

    def close(self) -> None:
        with self._lock:
            idle = False
            with suppress(StoreError):
                self._flush()
                idle = bool(self._prune_s) and not self.epochs()
            self._disk.close(release=idle)

    @property
    def state(self) -> StoreState:
        return self._disk.state

    @property
    def held_records(self) -> int:
        """Those that wait in memory for the store to take them."""
        with self._lock:
            return sum(len(bodies) for _, bodies in self._held)

    def disk_free_bytes(self) -> int:
        return self._disk.free_bytes()

    def commit(self, epoch: Epoch, records: list[Record], file: FileProgress | None = None) -> None:
        """Records from a `file` are in UTC. Others are on this boot's monotonic clock.

        A file can be read again, so it gets a `StoreError` if the store cannot be written. A camera
        cannot: its records wait in memory, and past `MOST_HELD_BYTES` the oldest of those are lost.
        """
        bodies = [(_track(record), encode(record)) for record in records]
        with self._lock:
            if file:
                self._add(epoch, bodies, file)
                return
            self._held.append((epoch, bodies))
            self._held_bytes += sum(len(body) for _, body in bodies)
            with suppress(StoreError):
                self._flush()
            while self._held_bytes > MOST_HELD_BYTES:
                self.lost_records += self._let_go()

    def note(self, files: list[FileProgress]) -> None:
        rows = list(map(astuple, files))
        with self._lock:
            self._disk.write(lambda database: database.executemany(_NOTE_FILE, rows), LOCK_WAIT_S)

    def files(self) -> list[FileProgress]:
        with self._lock:
            rows = self._disk.read(lambda each: each.execute("SELECT * FROM files").fetchall())
        return [FileProgress(*row) for row in rows]

    def began(self, epoch: Epoch) -> bool:
        """Or else an earlier run did."""
        return epoch in self._running

    def epochs(self) -> dict[Epoch, int]:
        """The last record of each epoch that still has any, oldest epoch first."""
        with self._lock:
            return self._disk.read(outbox.lasts)

    def waiting(self) -> dict[Epoch, int]:
        """How many records central is not known to have, for each epoch that has such."""
        left = {e: last - self.delivered.get(e.id, 0) for e, last in self.epochs().items()}
        return {epoch: count for epoch, count in left.items() if count > 0}

    def batch(self, epoch: Epoch) -> Batch | None:
        """The next records that central does not have."""

        def read(database: sqlite3.Connection) -> Batch | None:
            row = database.execute(
                """SELECT in_utc, boot, offset_ms FROM epochs LEFT JOIN boots ON boots.id = boot
                WHERE epochs.id = ?""",
                (epoch.id,),
            ).fetchone()
            in_utc, boot, offset_ms = row or (False, None, None)
            if boot == self._boot or offset_ms is None:
                offset_ms = self.clock_offset_ms
            after = self.delivered.get(epoch.id, 0)
            return outbox.batch(database, epoch, after, 0 if in_utc else offset_ms)

        with self._lock:
            return self._disk.read(read)

    @property
    def clock_offset_ms(self) -> int:
        """UTC less the monotonic clock: the box's own belief, until central has answered."""
        return boots.wall_offset_ms() if self._measured_ms is None else self._measured_ms

    @property
    def clock_is_measured(self) -> bool:
        return self._measured_ms is not None

    @property
    def clock_error_ms(self) -> int | None:
        return None if self._measured_ms is None else boots.wall_offset_ms() - self._measured_ms

    def set_clock_offset(self, offset_ms: int) -> None:
        if self._measured_ms is None or abs(offset_ms - self._measured_ms) > CLOCK_SLACK_MS:
            self._measured_ms = offset_ms
            self._save()

    def obey(self, setups: dict[str, Setup], keep_s: float, video_s: float = math.inf) -> None:
        """They hold at once, even if the disk cannot take them yet."""
        if setups or (keep_s, video_s) != (self._ceiling_s, self.video_s):
            self.video_s = video_s
            self.setups, self._ceiling_s, self._prune_s = self.setups | setups, keep_s, 0.0
            self._save()

    def is_erased(self, epoch: Epoch, record: Record) -> bool:
        return (epoch.id, _track(record)) in self._erased

    def erase(self, tombstones: list[Tombstone]) -> None:
        """Overwrite the pieces and appearances of these tracks, and any that come later."""
        with self._lock:
            self._erased |= {(each.epoch, each.track) for each in tombstones}
            self._disk.write(partial(_bury, tombstones))
            self._disk.scrub()
            self.tombstones = list(dict.fromkeys(self.tombstones + tombstones))

    def tend(self, keep_s: float, *, now: bool = False) -> None:
        """Call it often. It catches up after a fault, and forgets old records that central has."""
        with suppress(StoreError):
            with self._lock:
                self._disk.tend()
                if not self._loaded:
                    self._disk.read(self._load)
                self._flush()
                if self._unscrubbed:
                    self.erase(self._unscrubbed)
                    self._unscrubbed = []
                if self._unsaved or self.state in ("locked", "failing"):
                    self._save()
            if now or time.monotonic() > self._prune_s:
                self._prune_s, more = time.monotonic() + PRUNE_S, True
                kept_ms = 1000 * min(keep_s, self._ceiling_s)
                forget = partial(self._forget, monotonic_ms() + self.clock_offset_ms - kept_ms)
                while more:
                    with self._lock:
                        more = self._disk.write(forget)

    def _flush(self) -> None:
        while self._held:
            self._add(*self._held[0])
            self._let_go()

    def _let_go(self) -> int:
        bodies = self._held.popleft()[1]
        self._held_bytes -= sum(len(body) for _, body in bodies)
        return len(bodies)

    def _add(
        self, epoch: Epoch, bodies: list[outbox.Body], file: FileProgress | None = None
    ) -> None:
        last, in_utc = self._running.get(epoch, (0, file is not None))
        kept = [(None, BLANK) if (epoch.id, each[0]) in self._erased else each for each in bodies]

        def write(database: sqlite3.Connection) -> None:
            self._note_boot(database)
            self._note_epoch(database, epoch, in_utc)
            outbox.add(database, epoch, last + 1, kept, monotonic_ms())
            if file:
                database.execute(_NOTE_FILE, astuple(file))

        self._disk.write(write, LOCK_WAIT_S if file else BRIEF_WAIT_S)
        self._running[epoch] = last + len(bodies), in_utc

    def _note_boot(self, database: sqlite3.Connection) -> None:
        database.execute(
            """INSERT INTO boots VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE
            SET offset_ms = ?2, measured = ?3 WHERE measured < ?3 OR abs(offset_ms - ?2) > ?4""",
            (self._boot, self.clock_offset_ms, self.clock_is_measured, CLOCK_SLACK_MS),
        )

    def _note_epoch(self, database: sqlite3.Connection, epoch: Epoch, in_utc: bool) -> None:
        cursor = self.delivered.get(epoch.id, 0)
        database.execute(
            """INSERT INTO epochs VALUES (?1, ?2, ?3, ?4, ?5, ?6)
            ON CONFLICT DO UPDATE SET last_ms = ?5, delivered = ?6""",
            (epoch.id, epoch.camera, self._boot, in_utc, monotonic_ms(), cursor),
        )

    def _forget(self, before_ms: float, database: sqlite3.Connection) -> bool:
        query = "UPDATE epochs SET delivered = ?2 WHERE id = ?1 AND delivered != ?2"
        database.executemany(query, self.delivered.copy().items())
        return outbox.forget(database, before_ms)

    def _save(self) -> None:
        with self._lock, suppress(StoreError):
            self._unsaved = True
            self._disk.write(self._write_orders)
            self._unsaved = False

    def _write_orders(self, database: sqlite3.Connection) -> None:
        self._note_boot(database)
        if self.clock_error_ms is not None:
            boots.settle(database, self._boot, self.clock_offset_ms, self.clock_error_ms)
        setups = [(camera, encode(setup)) for camera, setup in self.setups.items()]
        database.executemany("REPLACE INTO setups VALUES (?, ?)", setups)
        if self._ceiling_s < math.inf:
            database.execute("REPLACE INTO orders VALUES ('keep_s', ?)", (self._ceiling_s,))
            database.execute("REPLACE INTO orders VALUES ('video_s', ?)", (self.video_s,))

    def _restore(self, database: sqlite3.Connection) -> None:
        for epoch, (_, in_utc) in self._running.items():
            self._note_epoch(database, epoch, in_utc)
        database.execute("DELETE FROM records WHERE epoch NOT IN (SELECT id FROM epochs)")
        _bury(self.tombstones, database)
        self._write_orders(database)

    def _load(self, database: sqlite3.Connection) -> None:
        for camera, body in database.execute("SELECT * FROM setups").fetchall():
            with suppress(DecodeError):  # central sends it again
                self.setups.setdefault(camera, msgpack.decode(body, type=Setup))
        rows = database.execute("SELECT * FROM tombstones ORDER BY rowid")
        self._unscrubbed = [Tombstone(*row) for row in rows]
        self._erased |= {(each.epoch, each.track) for each in self._unscrubbed}
        if orders := dict(map(tuple, database.execute("SELECT name, value FROM orders"))):
            self._ceiling_s = orders.get("keep_s", self._ceiling_s)
            self.video_s = orders.get("video_s", self.video_s)
        query = "SELECT offset_ms FROM boots WHERE id = ? AND measured"
        if row := database.execute(query, (self._boot,)).fetchone():
            self._measured_ms = row[0]
        self._loaded = True


def _track(record: Record) -> int | None:
    return record.track if isinstance(record, Piece | Appearance) else None


def _bury(tombstones: list[Tombstone], database: sqlite3.Connection) -> None:
    rows = [(each.camera, each.epoch, each.track) for each in tombstones]
    outbox.blank(database, tombstones)  # first, since it makes room
    database.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", rows)
