"""The tombstones as a file, in the site and beside its backups, where a restore finds them."""

import os
import sqlite3
from pathlib import Path

import msgspec

from camtrail_central.enrolment import central_keys
from camtrail_central.fleet.erasures import TrackName
from camtrail_wire.durable import write_whole
from camtrail_wire.errors import CamtrailError
from camtrail_wire.messages import Tombstone


def own_ledger(folder: Path) -> Path:
    return folder / "erasures.json"


def ledger_beside(backup: Path, folder: Path) -> Path:
    return file_beside(backup, folder, "erasures-{}.json")


def file_beside(backup: Path, folder: Path, name: str) -> Path:
    """Sites may share a place for their backups, so it is named after central's key."""
    return backup.parent / name.format(central_keys(folder).public.hex()[:16])


def read_ledger(file: Path) -> set[TrackName]:
    try:
        found = msgspec.json.decode(file.read_bytes(), type=list[Tombstone])
    except FileNotFoundError:
        return set()
    except msgspec.DecodeError as error:
        raise CamtrailError(f"The list of erasures in {file} is damaged: {error}.") from error
    return {(each.camera, each.epoch, each.track) for each in found}


def note_backup(catalogue: sqlite3.Connection, backup: Path, made_ms: int) -> None:
    catalogue.execute("REPLACE INTO backups VALUES (?, ?)", (os.fsencode(backup), made_ms))


def backups(catalogue: sqlite3.Connection) -> dict[Path, int]:
    """Each with the time at which it was made. It may have been moved or deleted since."""
    rows = catalogue.execute("SELECT path, made_ms FROM backups ORDER BY made_ms")
    return {Path(os.fsdecode(path)): made_ms for path, made_ms in rows}


def write_ledgers(folder: Path, catalogue: sqlite3.Connection) -> list[Path]:
    """Add to every ledger what it lacks, and return those that could not be written."""
    names = set(map(tuple, catalogue.execute("SELECT camera, epoch, number FROM tombstones")))
    files, failed = {ledger_beside(backup, folder) for backup in backups(catalogue)}, []
    for file in (own_ledger(folder), *sorted(files)) if names else ():
        try:
            if not names <= (known := read_ledger(file)):
                write_whole(file, msgspec.json.encode(sorted(names | known)))
        except (OSError, CamtrailError):
            failed.append(file)
    return failed
