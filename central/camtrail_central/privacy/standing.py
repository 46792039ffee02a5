"""Who may come in and what is masked, as a file beside the backups, so no restore undoes either."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from camtrail_central.archive.catalogue import catalogue_file
from camtrail_central.privacy import ledger
from camtrail_wire.clock import utc_ms
from camtrail_wire.durable import write_whole
from camtrail_wire.errors import CamtrailError

_KEPT = {  # each table's rows, the columns that name one, and the others that are not just news
    "accounts": ("1", "name", "role, cameras, disabled, password"),
    "credentials": (
        "use = 'token'",
        "id",
        "digest, use, account, expires_ms, label, role, cameras",
    ),
    "boxes": ("1", "key", "name, enrolled_ms, retired"),
    "enrolments": ("1", "key, camera", ""),
    "invitations": ("1", "key", "name, cameras, invited_ms, expires_ms, used_by"),
    "camera_options": ("1", "id", "camera, since_ms, body"),
}


class Standing(msgspec.Struct, frozen=True):
    as_of_ms: int
    tables: dict[str, list[list[object]]]


def file_beside(backup: Path, folder: Path) -> Path:
    return ledger.file_beside(backup, folder, "access-{}.msgpack")


def write(folder: Path, catalogue: sqlite3.Connection) -> None:
    """Beside every backup that can be reached, if what is there is out of date."""
    latest_ms = {file_beside(b, folder): ms for b, ms in ledger.backups(catalogue).items()}
    now = _of(catalogue) if latest_ms else None
    for file, made_ms in latest_ms.items():
        with suppress(OSError):
            known = None
            with suppress(CamtrailError):
                known = _read(file)
            if now and not (known and known.tables == now.tables and known.as_of_ms >= made_ms):
                write_whole(file, msgspec.msgpack.encode(now))


def carry_over(
    catalogue: sqlite3.Connection, file: Path, old_folder: Path, made_ms: int
) -> int | None:
    """Into the catalogue of a backup, in a transaction. Returns as of when, if anything knew.

    Failing that, the tokens end, since nobody would notice one that came back.
    """
    latest = _of_old_site(old_folder, made_ms) or _read(file)
    if latest is None or latest.as_of_ms < made_ms:
        catalogue.execute("DELETE FROM credentials")
        catalogue.execute("DELETE FROM invitations WHERE used_by IS NULL")
        return None
    for table, (_, key, rest) in _KEPT.items():
        names, rows = _columns(key, rest), latest.tables[table]
        catalogue.execute(f"CREATE TEMP TABLE latest ({', '.join(names)})")
        catalogue.executemany(f"INSERT INTO latest VALUES ({', '.join('?' * len(names))})", rows)
        catalogue.execute(f"DELETE FROM {table} WHERE ({key}) NOT IN (SELECT {key} FROM latest)")
        catalogue.execute(
            f"""INSERT INTO {table} ({", ".join(names)}) SELECT * FROM latest WHERE 1
            ON CONFLICT DO UPDATE SET {", ".join(f"{n} = excluded.{n}" for n in names)}"""
        )
        catalogue.execute("DROP TABLE latest")
    return latest.as_of_ms


def _columns(key: str, rest: str) -> list[str]:
    return f"{key} {rest}".replace(",", "").split()


def _of(catalogue: sqlite3.Connection) -> Standing:
    tables = {}
    for table, (condition, key, rest) in _KEPT.items():
        query = f"SELECT {', '.join(_columns(key, rest))} FROM {table} WHERE {condition}"
        tables[table] = list(map(list, catalogue.execute(f"{query} ORDER BY rowid")))
    return Standing(utc_ms(), tables)


def _of_old_site(folder: Path, made_ms: int) -> Standing | None:
    """Only if the backup was made of it: a site that was begun afresh has revoked nothing."""
    if (file := catalogue_file(folder)).exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as catalogue:
            if made_ms in ledger.backups(catalogue).values():
                return _of(catalogue)
    return None


def _read(file: Path) -> Standing | None:
    try:
        return msgspec.msgpack.decode(file.read_bytes(), type=Standing)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise CamtrailError(f"{file} is damaged. Delete it to restore without it.") from error
