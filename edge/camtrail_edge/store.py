"""The box's own SQLite file: committed records, and how far each recording has been read."""

import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from msgspec import Raw

from camtrail_edge.video.clocks import monotonic_ms
from camtrail_wire.database import connect, transaction
from camtrail_wire.errors import CamtrailError
from camtrail_wire.messages import MAX_BATCH_RECORDS, Batch, Epoch, encode
from camtrail_wire.records import Record

BATCH_BYTES = 2**20
CLOCK_SLACK_MS = 50

MIGRATIONS = (
    """
    CREATE TABLE boots (id TEXT PRIMARY KEY, clock_offset_ms INTEGER NOT NULL);
    CREATE TABLE epochs (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        camera TEXT NOT NULL,
        boot TEXT REFERENCES boots,  -- null where times are UTC already
        last INTEGER NOT NULL
    );
    CREATE TABLE records (
        epoch INTEGER NOT NULL REFERENCES epochs,
        sequence INTEGER NOT NULL,
        stored_s INTEGER NOT NULL,
        body BLOB NOT NULL,
        UNIQUE (epoch, sequence)
    );
    CREATE TABLE files (
        camera TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        path TEXT NOT NULL,
        start_ms INTEGER NOT NULL,
        end_ms INTEGER NOT NULL,
        frames_done INTEGER NOT NULL,
        finished INTEGER NOT NULL,
        PRIMARY KEY (camera, fingerprint)
    )
    """,
)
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
    """Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = connect(path, MIGRATIONS)
        self._lock = threading.Lock()
        # Earlier runs in this boot share its monotonic clock, and so gain from later measurements.
        boot_id = Path("/proc/sys/kernel/random/boot_id")
        self._boot = boot_id.read_text().strip() if boot_id.exists() else secrets.token_hex(12)
        self.clock_offset_ms = time.time_ns() // 1_000_000 - monotonic_ms()
        """UTC less the monotonic clock: the box's own belief, until central has answered."""
        self._saved_offset_ms: int | None = None

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def commit(self, epoch: Epoch, records: list[Record], file: FileProgress | None = None) -> None:
        """Records from a `file` are in UTC. Others are on this boot's monotonic clock."""
        with self._using() as database, transaction(database):
            database.execute(
                "INSERT OR IGNORE INTO boots VALUES (?, ?)", (self._boot, self.clock_offset_ms)
            )
            number, last = database.execute(
                """INSERT INTO epochs (id, camera, boot, last) VALUES (?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE SET last = last + excluded.last
                RETURNING number, last""",
                (epoch.id, epoch.camera, None if file else self._boot, len(records)),
            ).fetchone()
            numbered = enumerate(records, last - len(records) + 1)
            database.executemany(
                "INSERT INTO records VALUES (?, ?, ?, ?)",
                ((number, at, int(time.time()), encode(record)) for at, record in numbered),
            )
            if file:
                database.execute(_NOTE_FILE, astuple(file))

    def note(self, files: list[FileProgress]) -> None:
        with self._using() as database, transaction(database):
            database.executemany(_NOTE_FILE, map(astuple, files))

    @property
    def clock_is_measured(self) -> bool:
        return self._saved_offset_ms is not None

    def set_clock_offset(self, offset_ms: int) -> None:
        saved_ms = self._saved_offset_ms
        if saved_ms is None or abs(offset_ms - saved_ms) > CLOCK_SLACK_MS:
            self.clock_offset_ms = offset_ms
            with self._using() as database:
                database.execute("REPLACE INTO boots VALUES (?, ?)", (self._boot, offset_ms))
            self._saved_offset_ms = offset_ms

    def files(self) -> list[FileProgress]:
        with self._using() as database:
            return [FileProgress(*row) for row in database.execute("SELECT * FROM files")]

    def epochs(self) -> dict[Epoch, int]:
        """The last record of each epoch that still has any, oldest epoch first."""
        with self._using() as database:
            rows = database.execute(
                """SELECT camera, id, last FROM epochs
                WHERE EXISTS (SELECT 1 FROM records WHERE epoch = number) ORDER BY number"""
            )
            return {Epoch(camera, name): last for camera, name, last in rows}

    def batch(self, epoch: Epoch, after: int) -> Batch:
        """The next records of `epoch`. There must be some."""
        with self._using() as database:
            number, offset_ms, oldest = database.execute(
                """SELECT number, coalesce(clock_offset_ms, 0),
                    (SELECT min(sequence) FROM records WHERE epoch = number)
                FROM epochs LEFT JOIN boots ON boots.id = boot WHERE epochs.id = ?""",
                (epoch.id,),
            ).fetchone()
            rows = database.execute(
                """SELECT body FROM records WHERE epoch = ? AND sequence > ?
                ORDER BY sequence LIMIT ?""",
                (number, after, MAX_BATCH_RECORDS),
            )
            bodies, size = [], 0
            while size < BATCH_BYTES and (row := rows.fetchone()):
                bodies.append(Raw(row["body"]))
                size += len(row["body"])
            rows.close()
        return Batch(epoch, max(after + 1, oldest), oldest, offset_ms, bodies)

    def prune(self, cursors: dict[str, int], keep_s: float) -> None:
        """Forget the records that central has, once they are older than `keep_s`."""
        with self._using() as database, transaction(database):
            # Only ever the head of an epoch, even if the wall clock has jumped about.
            database.executemany(
                """WITH own (number) AS (SELECT number FROM epochs WHERE id = :id)
                DELETE FROM records WHERE epoch = (SELECT number FROM own) AND sequence < coalesce(
                    (SELECT sequence FROM records WHERE epoch = (SELECT number FROM own)
                        AND (stored_s > :before OR sequence > :cursor) ORDER BY sequence LIMIT 1),
                    :cursor + 1)""",
                (
                    {"id": name, "cursor": cursor, "before": time.time() - keep_s}
                    for name, cursor in cursors.items()
                ),
            )

    @contextmanager
    def _using(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._database
            except sqlite3.Error as error:
                raise CamtrailError(f"Cannot use {self._path}: {error}.") from error
