"""The job that brings kept video to central, and deletes what nobody holds."""

import logging
import secrets
import shutil
import sqlite3
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.video import kept, originals
from camtrail_central.video.gone import PASSING, GoneError
from camtrail_central.video.rings import Ask
from camtrail_central.video.shelf import sweep
from camtrail_central.video.sources import Sources
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.durable import sync
from camtrail_wire.errors import CamtrailError
from camtrail_wire.reels import Span, holes

log = logging.getLogger(__name__)

POLL_S, TIDY_S = 0.5, 5.0
AT_ONCE = 4
PIECE_MS = 30_000  # a long span is copied as it passes, since a ring may hold only a minute or two
SETTLE_MS = 1500  # for a frame to get from the lens into the ring
RETRY_MS = 5000
LATE_MS = 10_000  # until then, what is missing may only be delayed
ALERT_BYTES, FREE_BYTES = 20 * 10**9, 2 * 10**9


def keep_copying(
    folder: Path, ask: Ask, stop: threading.Event, alert_bytes: int = ALERT_BYTES
) -> None:
    kept.kept_folder(folder).mkdir(mode=0o700, exist_ok=True)
    with closing(open_catalogue(folder)) as catalogue, ThreadPoolExecutor(AT_ONCE) as threads:
        _delete_strays(folder, catalogue)
        running: dict[str, Future[None]] = {}
        tidy_s = 0.0
        while not stop.wait(POLL_S):
            for camera in [camera for camera, job in running.items() if job.done()]:
                running.pop(camera).result()
            query = "SELECT camera FROM keeps WHERE due_ms <= ? ORDER BY due_ms"
            for (camera,) in catalogue.execute(query, (utc_ms(),)).fetchall():
                if camera not in running:
                    running[camera] = threads.submit(copy_due, folder, ask, camera, stop)
            if (began_s := time.monotonic()) > tidy_s:
                tidy(folder, catalogue, alert_bytes)
                tidy_s = time.monotonic() + max(TIDY_S, 50 * (time.monotonic() - began_s))


def copy_due(folder: Path, ask: Ask, camera: str, stop: threading.Event) -> None:
    """One piece for each of the camera's keeps, so that a long one holds up no alert."""
    with closing(open_catalogue(folder)) as catalogue:
        sources, offline = Sources(folder, catalogue, ask), None
        query = """SELECT id, reached_ms, end_ms FROM keeps INDEXED BY keeps_by_due
            WHERE camera = ? AND due_ms <= ?"""
        for number, from_ms, end_ms in catalogue.execute(query, (camera, utc_ms())).fetchall():
            if stop.is_set():
                return
            to_ms = min(end_ms, from_ms + PIECE_MS)
            recorded = originals.overlapping(catalogue, camera, (from_ms, to_ms))
            if to_ms + SETTLE_MS > utc_ms() and not (recorded and recorded[-1].finished):
                _note(catalogue, number, from_ms, to_ms + SETTLE_MS, None)
                continue
            gone: GoneError | None = offline or _copy(sources, camera, (from_ms, to_ms))
            if gone and gone.cause in PASSING:
                offline = gone if gone.cause == "box_offline" else None
                _note(catalogue, number, from_ms, utc_ms() + RETRY_MS, gone)
            elif gone and to_ms > utc_ms() - LATE_MS and not recorded:
                _note(catalogue, number, from_ms, utc_ms() + RETRY_MS, None)
            else:
                _note(catalogue, number, to_ms, None if to_ms == end_ms else 0, gone)


def tidy(folder: Path, catalogue: sqlite3.Connection, alert_bytes: int) -> None:
    """Delete unheld copies, then the oldest that only alerts hold until the rest fit."""
    sweep(folder)
    originals.forget_expired(catalogue)
    unheld = f"NOT EXISTS (SELECT 1 FROM keeps WHERE {kept.OVERLAP})"
    of_alerts = (
        f"NOT EXISTS (SELECT 1 FROM keeps WHERE {kept.OVERLAP} AND holder NOT LIKE 'alert:%')"
    )
    for (name,) in catalogue.execute(f"SELECT name FROM copies WHERE {unheld}").fetchall():
        _delete(folder, catalogue, name, unheld)
    query = f"SELECT name, bytes FROM copies WHERE {of_alerts} ORDER BY rowid"
    droppable = catalogue.execute(query).fetchall()
    excess = max(
        sum(size for _, size in droppable) - alert_bytes,
        FREE_BYTES - shutil.disk_usage(folder).free,
    )
    for name, size in droppable:
        if excess <= 0:
            break
        _delete(folder, catalogue, name, of_alerts)
        excess -= size


def _delete(folder: Path, catalogue: sqlite3.Connection, name: str, still: str) -> None:
    """The condition is tested again, since a case may have taken hold of it meanwhile."""
    with transaction(catalogue):
        if not catalogue.execute(
            f"SELECT 1 FROM copies WHERE name = ? AND {still}", (name,)
        ).fetchone():
            return
        catalogue.execute(
            f"""UPDATE keeps SET cause = 'dropped', reason = ?2
            WHERE id IN (SELECT id FROM copies JOIN keeps ON {kept.OVERLAP} WHERE name = ?1)""",
            (name, "Central deleted this alert's video to make room for newer ones."),
        )
        catalogue.execute("DELETE FROM copies WHERE name = ?", (name,))
    (kept.kept_folder(folder) / name).unlink(missing_ok=True)


def _delete_strays(folder: Path, catalogue: sqlite3.Connection) -> None:
    """A crash may come between a file and its row."""
    known = {row[0] for row in catalogue.execute("SELECT name FROM copies")}
    for file in kept.kept_folder(folder).glob("*.reel"):
        if file.name not in known:
            file.unlink()


def _copy(sources: Sources, camera: str, span_ms: Span) -> GoneError | None:
    """Copy what no copy has yet. Returns why some of it could not be had."""
    lost = None
    have = (each.span_ms for each in kept.copies(sources.catalogue, camera, span_ms))
    for hole_ms in holes(have, span_ms):
        file = kept.kept_folder(sources.folder) / f"{secrets.token_hex(12)}.reel"
        try:
            spool, gone = sources.fetch(camera, hole_ms, file)
            if gone and gone.cause in PASSING:
                raise gone
            sync(file, file.parent)
            # Its row claims only the part that it holds, so the rest is not taken for kept.
            spans_ms = spool.spans_ms
            held_ms = max(hole_ms[0], spans_ms[0][0]), min(hole_ms[1], spans_ms[-1][1])
            values = file.name, camera, *(sorted(held_ms) if gone else hole_ms), spool.size
            sources.catalogue.execute("INSERT INTO copies VALUES (?, ?, ?, ?, ?)", values)
        except (CamtrailError, OSError) as error:
            file.unlink(missing_ok=True)
            gone = _as_gone(error)
            if gone.cause in PASSING:
                return gone
        lost = gone or lost
    return lost


def _as_gone(error: CamtrailError | OSError) -> GoneError:
    if isinstance(error, OSError):
        log.warning("Cannot keep video: %s.", error.strerror)
        return GoneError("not_yet", f"Central cannot store it yet: {error.strerror}.")
    return error if isinstance(error, GoneError) else GoneError("damaged", str(error))


def _note(
    catalogue: sqlite3.Connection,
    number: int,
    reached_ms: int,
    due_ms: int | None,
    gone: GoneError | None,
) -> None:
    """A reason for waiting goes when the wait ends. One for a loss stays."""
    lost = f"cause NOT IN ({', '.join(map(repr, PASSING))})"
    catalogue.execute(
        f"""UPDATE keeps SET reached_ms = ?, due_ms = ?,
        cause = iif({lost}, cause, ?), reason = iif({lost}, reason, ?) WHERE id = ?""",
        (reached_ms, due_ms, gone and gone.cause, gone and str(gone), number),
    )
