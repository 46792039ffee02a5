"""Who applies retention and finishes erasures: a running central, or else a command."""

import logging
import sqlite3
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from camtrail_central.archive.live import LiveTracks
from camtrail_central.archive.reader import Archive
from camtrail_central.cases import exports
from camtrail_central.fleet.erasures import take_recalled
from camtrail_central.index.keeper import Keeper
from camtrail_central.privacy import clock, erasure, expiry, ledger, removing, standing
from camtrail_central.privacy.retention import doubt
from camtrail_central.retrying import outlasting_trouble
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError
from camtrail_wire.locks import BusyError

log = logging.getLogger(__name__)

ERASE_EVERY_S, EXPIRE_EVERY_S = 2.0, 60.0


def finish_erasures(archive: Archive, keeper: Keeper, wait_s: float = 0) -> None:
    """Also those that boxes remember and a restored catalogue did not. Raises BusyError."""
    catalogue = archive.catalogue
    if catalogue.execute("SELECT 1 FROM box_erasures WHERE asked_ms IS NULL").fetchone():
        with transaction(catalogue):
            erasure.bury(archive, set(take_recalled(catalogue)), "system:boxes")
    with removing.privacy_lock(archive.folder, wait_s):
        erasure.finish(archive, keeper)


def tend(
    archive: Archive,
    keeper: Keeper,
    wait_s: float = 0,
    stop: threading.Event | None = None,
    *,
    starting: bool = False,
) -> list[str]:
    """Do all that is due, and return the days that expired. Raises BusyError."""
    catalogue, before = archive.catalogue, clock.last_reading(archive.catalogue)
    now = clock.advance(catalogue, archive.folder, utc_ms(), starting=starting)
    if (warning := doubt(now)) and warning != (before and doubt(before)):
        log.warning("%s", warning)
    if before is None:  # the catalogue is new, and the ledger may have outlived an older one
        with transaction(catalogue):
            erasure.bury(
                archive, ledger.read_ledger(ledger.own_ledger(archive.folder)), "system:ledger"
            )
    finish_erasures(archive, keeper, wait_s)
    with removing.privacy_lock(archive.folder, wait_s):
        gone = expiry.expire(archive, keeper, now, stop or threading.Event())
        erasure.rewrite_shards(archive)
    exports.sweep(archive)
    removing.empty_log(catalogue)
    return gone


def keep_forgetting(folder: Path, live: LiveTracks, keeper: Keeper, stop: threading.Event) -> None:
    with closing(Archive(folder, live)) as archive, suppress(expiry.StoppedError):
        due_s, starting = 0.0, True
        while not stop.wait(ERASE_EVERY_S if due_s else 0):
            with outlasting_trouble("Retention", stop):
                try:
                    if time.monotonic() < due_s:
                        finish_erasures(archive, keeper)
                        continue
                    due_s = time.monotonic() + EXPIRE_EVERY_S
                    standing.write(folder, archive.catalogue)
                    tend(archive, keeper, 0, stop, starting=starting)
                    starting = False
                    ledger.write_ledgers(folder, archive.catalogue)
                except BusyError:
                    continue
                except (CamtrailError, sqlite3.DatabaseError) as error:  # such as a damaged shard
                    log.warning("Retention waits: %s", error)
                    stop.wait(EXPIRE_EVERY_S)
