"""Writing batches into the shard of the day."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path as FilePath

from camtrail_central.archive import barred
from camtrail_central.archive.atoms import add_atoms
from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.archive.days import begin_day, drop_carried
from camtrail_central.archive.shard import (
    latest_day,
    open_shard,
    read_paths,
    shard_file,
    shard_files,
)
from camtrail_central.tracks import track_id
from camtrail_wire.database import transaction
from camtrail_wire.messages import Batch, Epoch, decode_record, encode
from camtrail_wire.path import checked_steps, span_ms
from camtrail_wire.records import (
    TRACKS_PER_EPOCH,
    Appearance,
    Atoms,
    Change,
    Door,
    Fact,
    Piece,
    View,
    Watched,
)

MOST_PIECES = 100  # or a parked car would have thousands


def today() -> str:
    return datetime.now(UTC).date().isoformat()


class ArchiveWriter:
    """The only one that adds to the archive, used from one thread.

    A batch and its cursor go into the same file in one transaction. That is why each new shard
    starts with the cursors of the last: SQLite cannot commit to two WAL files at once.
    """

    def __init__(self, folder: FilePath, day: Callable[[], str] = today) -> None:
        self._folder, self._day = folder, day
        files = shard_files(folder)
        self._open_day = files[-1].stem if files else day()
        self._shard = open_shard(shard_file(folder, self._open_day))
        self._catalogue = open_catalogue(folder)
        if len(files) > 1:
            with closing(open_shard(files[-2])) as before, transaction(before):
                drop_carried(before)

    def close(self) -> None:
        self._shard.close()
        self._catalogue.close()

    def cursor(self, epoch: Epoch) -> int:
        self._follow()
        row = self._find(epoch)
        return int(row["cursor"]) if row else 0

    def number(self, epoch: Epoch) -> int:
        """The small number that stands for `epoch` in its tracks' ids."""
        if row := self._find(epoch):
            return int(row["number"])
        with self._writing():
            return self._number(epoch)

    def _number(self, epoch: Epoch) -> int:
        if row := self._find(epoch):
            return int(row["number"])
        added = self._shard.execute(
            "INSERT INTO epochs VALUES (NULL, ?, ?, 0)", (epoch.camera, epoch.id)
        )
        assert added.lastrowid is not None
        return added.lastrowid

    def write(self, batch: Batch) -> int:
        """Store what is new in `batch`, and return the epoch's cursor.

        Raises ValueError, and stores nothing, if a record is malformed.
        """
        cursor = self.cursor(batch.epoch)
        expected = max(cursor + 1, batch.oldest)
        fresh = batch.records[expected - batch.first :] if batch.first <= expected else []
        if not fresh:
            return cursor
        records = [decode_record(body) for body in fresh]
        with self.together():
            number = self._number(batch.epoch)
            # Read under the shard's lock: an erasure takes that after it has left its tombstones.
            erased = barred.erased_numbers(self._catalogue, batch.epoch)
            anonymous = barred.is_anonymous(self._catalogue, batch.epoch.camera)
            query = "UPDATE revision SET value = value + 1 RETURNING value"
            revision = self._shard.execute(query).fetchall()[0][0]
            for record in records:
                match record:
                    case Piece() | Appearance() if record.track in erased:
                        pass
                    case Piece():
                        self._add_piece(batch, number, record, revision)
                    case Appearance():
                        self._set_look(track_id(number, record.track), record, revision, anonymous)
                    case Atoms():
                        start_ms = record.start_ms + batch.clock_offset_ms
                        add_atoms(self._shard, batch.epoch.camera, start_ms, record.postings)
                    case Change():
                        webp = b"" if anonymous and record.seen == "person" else record.thumbnail
                        told = *record.box, record.appeared, record.seen, webp
                        self._add_fact("changes", batch, record, *told, revision)
                    case View():
                        self._add_fact("states", batch, record, None, record.state, revision)
                    case Door():
                        self._add_fact("states", batch, record, record.name, record.state, revision)
                    case Watched():
                        self._add_footage(batch, record, revision)
            if not cursor:
                self._end_abandoned(batch.epoch.camera, number, revision)
            cursor = expected + len(records) - 1
            self._shard.execute("UPDATE epochs SET cursor = ? WHERE number = ?", (cursor, number))
        return cursor

    @contextmanager
    def together(self) -> Iterator[None]:
        """What is written inside is synced once. Any error must end it, and undoes it all."""
        if self._shard.in_transaction:
            yield
            return
        if self._day() > self._open_day:
            begin_day(self._folder, self._day())
        with self._writing():
            yield

    def _follow(self) -> None:
        """Retention begins a new shard too, from any process, so that an idle site expires."""
        if not self._shard.in_transaction and (day := latest_day(self._folder)) != self._open_day:
            old, self._shard = self._shard, open_shard(shard_file(self._folder, day))
            self._open_day = day
            old.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        while True:
            self._follow()
            with transaction(self._shard):
                if latest_day(self._folder) == self._open_day:
                    yield
                    return

    def _find(self, epoch: Epoch) -> sqlite3.Row | None:
        query = "SELECT number, cursor FROM epochs WHERE camera = ? AND id = ?"
        row: sqlite3.Row | None = self._shard.execute(query, (epoch.camera, epoch.id)).fetchone()
        return row

    def _add_piece(self, batch: Batch, number: int, piece: Piece, revision: int) -> None:
        track = track_id(number, piece.track)
        query = "SELECT clock_offset_ms FROM tracks WHERE id = ?"
        known = self._shard.execute(query, (track,)).fetchone()
        # A track keeps its first offset, or a corrected clock could make it run backward.
        offset_ms = known[0] if known else batch.clock_offset_ms
        if steps := checked_steps(piece.path):
            steps[0] += offset_ms
            start_ms, end_ms = span_ms(steps)
            continues = None if piece.continues is None else track_id(number, piece.continues)
            self._shard.execute(
                """INSERT INTO tracks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)
                ON CONFLICT DO UPDATE SET end_ms = max(end_ms, excluded.end_ms),
                    ended = 0, revision = excluded.revision""",
                (
                    *(track, batch.epoch.camera, piece.kind, piece.footage),
                    *(piece.width, piece.height, start_ms, end_ms, offset_ms, continues, revision),
                ),
            )
            self._shard.execute("DELETE FROM carried WHERE track = ?", (track,))
            query = "INSERT OR IGNORE INTO paths VALUES (?, ?, ?)"
            self._shard.execute(query, (track, start_ms, encode(steps)))
        query = "SELECT count(*) FROM paths WHERE track = ?"
        if piece.ended:
            self._end(track, revision)
        elif self._shard.execute(query, (track,)).fetchone()[0] > MOST_PIECES:
            self._join_pieces(track, simplify=True)

    def _join_pieces(self, track: int, *, simplify: bool) -> None:
        for path in read_paths(self._shard, [track]).values():
            self._shard.execute("DELETE FROM paths WHERE track = ?", (track,))
            whole = (
                track,
                int(path.times_ms[0]),
                (path.simplified(0) if simplify else path).pack(),
            )
            self._shard.execute("INSERT INTO paths VALUES (?, ?, ?)", whole)

    def _end(self, track: int, revision: int) -> None:
        self._join_pieces(track, simplify=False)
        query = "UPDATE tracks SET ended = 1, revision = ? WHERE id = ?"
        self._shard.execute(query, (revision, track))

    def _end_abandoned(self, camera: str, epoch_number: int, revision: int) -> None:
        """An agent that has started afresh will not finish the tracks of its last run."""
        query = "SELECT id FROM tracks WHERE camera = ? AND NOT ended AND id / ? != ?"
        for (track,) in self._shard.execute(
            query, (camera, TRACKS_PER_EPOCH, epoch_number)
        ).fetchall():
            self._end(track, revision)

    def _set_look(self, track: int, look: Appearance, revision: int, anonymous: bool) -> None:
        query = "UPDATE tracks SET revision = ? WHERE id = ? AND NOT (? AND kind = 'person')"
        if not self._shard.execute(query, (revision, track, anonymous)).rowcount:
            return  # it may have none, or its pieces went to a shard that has since been closed
        self._shard.execute(
            "REPLACE INTO looks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(track, look.model, look.hash, look.shots),
                *(look.upper, look.lower, look.bag, look.vector),
                *(zlib.compress(look.words), look.articulation),
            ),
        )
        if look.thumbnail:
            self._shard.execute("REPLACE INTO thumbnails VALUES (?, ?)", (track, look.thumbnail))

    def _add_fact(self, table: str, batch: Batch, fact: Fact, *more: object) -> None:
        values = batch.epoch.camera, fact.time_ms + batch.clock_offset_ms, *more
        self._shard.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)

    def _add_footage(self, batch: Batch, watched: Watched, revision: int) -> None:
        own_ms = watched.start_ms + batch.clock_offset_ms, watched.end_ms + batch.clock_offset_ms
        self._shard.execute(
            """INSERT INTO footage VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                end_ms = max(end_ms, excluded.end_ms),
                last_frame = max(last_frame, excluded.last_frame), revision = excluded.revision""",
            (
                batch.epoch.camera,
                watched.footage,
                *own_ms,
                watched.last_frame,
                watched.source,
                revision,
            ),
        )
