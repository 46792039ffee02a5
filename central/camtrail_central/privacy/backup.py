"""A backup: a folder with a site's files as of one moment, and a manifest of their sums."""

import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from camtrail_central.archive.catalogue import catalogue_file, open_catalogue
from camtrail_central.archive.shard import latest_day, shard_files
from camtrail_central.cases.bundle import sha256
from camtrail_central.enrolment import central_keys
from camtrail_central.privacy import ledger, standing
from camtrail_central.privacy.removing import privacy_lock
from camtrail_central.video.kept import kept_folder
from camtrail_wire.clock import utc_ms
from camtrail_wire.durable import sync
from camtrail_wire.errors import CamtrailError

FORMAT = 1
MANIFEST = "manifest.json"
LOCK_WAIT_S = 3600.0
_SEEN_TO = ("catalogue.sqlite", "shards", "kept")
_PASSING = ("index", "playing", "exports", "address", "port")


class Manifest(msgspec.Struct, frozen=True):
    format: int
    made_ms: int
    files: dict[str, str]
    """The SHA-256 of each, by its place in the site."""


def make_backup(folder: Path, besides: Mapping[Path, Path], place: Path) -> Path:
    """Of central's `folder`, and `besides` of the files that are given for places in its site.

    Ingest goes on meanwhile. The new backup appears in `place` whole, or not at all.
    """
    if (place := place.resolve()).is_relative_to(folder.parent.resolve()):
        raise CamtrailError("A backup inside the site would be lost with it. Name another folder.")
    place.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = place / f".partial-{central_keys(folder).public.hex()[:16]}"
    with privacy_lock(folder, LOCK_WAIT_S), staging(partial):
        made_ms, central = utc_ms(), partial / folder.name
        backup = place / f"backup-{datetime.fromtimestamp(made_ms // 1000, UTC):%Y%m%dT%H%M%SZ}"
        if backup.exists():
            raise CamtrailError(f"{backup} was made a moment ago.")
        # Each is taken before what it follows: the audit head, then the catalogue, then the shards.
        for name, file in besides.items():
            _copy(file, partial / name)
        for entry in sorted(folder.iterdir()):
            if entry.name not in _SEEN_TO + _PASSING and not _is_transient(entry):
                _copy(entry, central / entry.name)
        with closing(open_catalogue(folder)) as catalogue:
            ledger.note_backup(catalogue, backup, made_ms)
            _snapshot(catalogue, catalogue_file(central))
        _copy_shards(folder, central)
        _copy_kept(folder, central)
        sums = {f.relative_to(partial).as_posix(): sha256(f) for f in files_in(partial)}
        (partial / MANIFEST).write_bytes(msgspec.json.encode(Manifest(FORMAT, made_ms, sums)))
        seal(partial)
        partial.rename(backup)
    sync(place)
    with closing(open_catalogue(folder)) as catalogue:
        ledger.write_ledgers(folder, catalogue)
        standing.write(folder, catalogue)
    return backup


@contextmanager
def staging(partial: Path) -> Iterator[Path]:
    """Under a lock, since it clears what a run that was killed has left."""
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(mode=0o700)
    try:
        yield partial
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.is_file())


def seal(folder: Path) -> None:
    """For its owner's eyes only, and on the disk."""
    for path in (*folder.rglob("*"), folder):
        path.chmod(0o700 if path.is_dir() else 0o600)
        sync(path)


def _is_transient(file: Path) -> bool:
    """Locks, SQLite's logs, and files that are about to be renamed."""
    renamed = file.name.startswith((".", "tmp", "audit.")) and file.name != "audit.head"
    return renamed or file.name.endswith((".lock", "-wal", "-shm"))


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        for entry in source.iterdir():
            if not entry.name.endswith((".lock", "-wal", "-shm")):
                _copy(entry, target / entry.name)
    elif source.suffix == ".sqlite":
        with closing(sqlite3.connect(source)) as database:
            _snapshot(database, target)
    else:
        shutil.copyfile(source, target)


def _snapshot(database: sqlite3.Connection, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(target)) as copy:
        database.backup(copy)


def _copy_shards(folder: Path, central: Path) -> None:
    """The latest is pinned first, since a new day takes its unfinished tracks out of it."""
    while files := shard_files(folder):
        with closing(sqlite3.connect(files[-1])) as latest:
            latest.execute("BEGIN")
            latest.execute("SELECT * FROM revision").fetchall()
            if latest_day(folder) != files[-1].stem:
                continue
            _snapshot(latest, central / files[-1].relative_to(folder))
        for file in files[:-1]:
            _copy(file, central / file.relative_to(folder))
        return


def _copy_kept(folder: Path, central: Path) -> None:
    """Then the copy's catalogue is made to list only what the backup has."""
    with closing(open_catalogue(central)) as catalogue:
        for (name,) in catalogue.execute("SELECT name FROM copies").fetchall():
            try:
                _copy(kept_folder(folder) / name, kept_folder(central) / name)
            except FileNotFoundError:  # it has been released since
                catalogue.execute("DELETE FROM copies WHERE name = ?", (name,))
        catalogue.execute("UPDATE shards SET indexed = -1")
        catalogue.execute("DELETE FROM credentials WHERE use != 'token'")
        for table in ("segments", "case_exports"):
            catalogue.execute(f"DELETE FROM {table}")
