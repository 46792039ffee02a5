"""Exports that are prepared in the background, and then wait to be downloaded."""

import logging
import sqlite3
import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from camtrail_central.access import audit
from camtrail_central.archive.live import LiveTracks
from camtrail_central.archive.reader import Archive
from camtrail_central.cases import store
from camtrail_central.cases.bundle import Order, clip_spans, sha256, write_bundle
from camtrail_central.retrying import outlasting_trouble
from camtrail_central.video.rings import Ask
from camtrail_central.views import iso
from camtrail_models.detector import Detector
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError

log = logging.getLogger(__name__)

POLL_S = 0.5
KEPT_MS = 86_400_000
MOST_EXPORTS = 20
REMASKED = "The masks of one of its cameras have changed since. Export it again."
_OUTDATED = """SELECT id FROM case_exports AS export WHERE state IN ('working', 'ready') AND EXISTS
    (SELECT 1 FROM camera_options AS new WHERE since_ms >= asked_ms
    AND camera IN (SELECT camera FROM case_items WHERE case_id = export.case_id)
    AND body ->> 'masks' IS NOT (SELECT body ->> 'masks' FROM camera_options
        WHERE camera = new.camera AND id < new.id ORDER BY id DESC LIMIT 1))"""


class _UnwantedError(Exception):
    """It was cancelled, or central is stopping."""


@dataclass(frozen=True)
class ExportView:
    id: int
    who: str
    asked: str
    clips: bool
    blur: bool
    state: Literal["waiting", "working", "ready", "failed"]
    progress: float
    bytes: int | None
    sha256: str | None
    error: str | None
    url: str | None


def export_file(folder: Path, number: int) -> Path:
    return folder / "exports" / f"{number}.zip"


def request(archive: Archive, order: Order) -> int:
    """It takes the place of the case's earlier export of the same kind."""
    clip_spans(archive, order)
    with transaction(catalogue := archive.catalogue):
        query = "DELETE FROM case_exports WHERE case_id = ? AND clips = ? AND blur = ?"
        catalogue.execute(query, (order.case, order.clips, order.blur))
        query = "SELECT count(*) FROM case_exports WHERE state = 'waiting'"
        if catalogue.execute(query).fetchone()[0] >= MOST_EXPORTS:
            raise CamtrailError(f"{MOST_EXPORTS} exports are waiting already. Try again later.")
        added = catalogue.execute(
            "INSERT INTO case_exports (case_id, who, asked_ms, clips, blur) VALUES (?, ?, ?, ?, ?)",
            (order.case, order.who, utc_ms(), order.clips, order.blur),
        )
    return added.lastrowid or 0


def exports_of(catalogue: sqlite3.Connection, case: int) -> list[ExportView]:
    """Latest first."""
    query = "SELECT * FROM case_exports WHERE case_id = ? ORDER BY id DESC"
    return [
        ExportView(
            *(row["id"], row["who"], iso(row["asked_ms"]), bool(row["clips"]), bool(row["blur"])),
            *(row["state"], row["progress"], row["bytes"], row["sha256"], row["error"]),
            f"/api/cases/{case}/exports/{row['id']}/zip" if row["state"] == "ready" else None,
        )
        for row in catalogue.execute(query, (case,))
    ]


def keep_exporting(
    folder: Path, live: LiveTracks, ask: Ask, detector: Detector, stop: threading.Event
) -> None:
    """One at a time. One that a restart cut short is begun again."""
    with closing(Archive(folder, live)) as archive:
        query = "SELECT * FROM case_exports WHERE state IN ('waiting', 'working') ORDER BY id"
        while not stop.wait(POLL_S):
            with outlasting_trouble("Exporting", stop), suppress(_UnwantedError):
                sweep(archive)
                for row in archive.catalogue.execute(query).fetchall()[:1]:
                    order = Order(row["case_id"], row["who"], bool(row["clips"]), bool(row["blur"]))
                    _prepare(archive, row["id"], order, ask, detector, stop)


def sweep(archive: Archive) -> None:
    """Delete the exports that are a day old, and the files of those unlisted or lacking a mask."""
    files = list(archive.folder.glob("exports/*.zip"))
    archive.catalogue.executemany(
        "UPDATE case_exports SET state = 'failed', error = ? WHERE id = ?",
        [(REMASKED, number) for (number,) in archive.catalogue.execute(_OUTDATED).fetchall()],
    )
    rows = archive.catalogue.execute("SELECT id, asked_ms, state FROM case_exports").fetchall()
    old = {(number,) for number, asked_ms, _ in rows if asked_ms < utc_ms() - KEPT_MS}
    archive.catalogue.executemany("DELETE FROM case_exports WHERE id = ?", old)
    wanted = {str(n) for n, _, state in rows if (n,) not in old and state != "failed"}
    for file in files:
        if file.stem not in wanted:
            file.unlink(missing_ok=True)


def _prepare(
    archive: Archive, number: int, order: Order, ask: Ask, detector: Detector, stop: threading.Event
) -> None:
    def note(settings: str, *values: object) -> None:
        query = f"UPDATE case_exports SET {settings} WHERE id = ? AND state != 'failed'"
        if stop.is_set() or not archive.catalogue.execute(query, (*values, number)).rowcount:
            raise _UnwantedError

    note("state = 'working'")
    file = export_file(archive.folder, number)
    try:
        file.parent.mkdir(mode=0o700, exist_ok=True)
        with file.open("wb") as out:
            write_bundle(
                archive, order, ask, detector, out, lambda done: note("progress = ?", done)
            )
        size, digest = file.stat().st_size, sha256(file)
        actor = audit.Actor(order.who, "central", store.get(archive, order.case).name)
    except _UnwantedError:
        raise
    except Exception as error:  # whatever a decoder makes of one case's video, central goes on
        log.warning("Export %d failed: %r", number, error)
        why = getattr(error, "strerror", None) or error  # which leaves out central's paths
        note("state = 'failed', error = ?", f"The export failed: {why}")
        return
    what = {"case": order.case, "export": number, "blur": order.blur, "sha256": digest}
    audit.record(archive.folder, actor, "case.zip", what)
    note("state = 'ready', progress = 1, bytes = ?, sha256 = ?", size, digest)
