"""What a command does for a case: through the running central if there is one, or else itself."""

import shutil
import threading
import time
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from camtrail_central.archive.reader import Archive
from camtrail_central.cases import exports
from camtrail_central.cases.bundle import Order, write_bundle
from camtrail_central.matching_lock import is_running
from camtrail_central.video import copying
from camtrail_central.video.kept import kept_folder
from camtrail_central.video.rings import nobody
from camtrail_tools.output import say, spinner
from camtrail_tools.site import Site
from camtrail_wire.errors import CamtrailError


def export_case(site: Site, archive: Archive, order: Order, out: Path) -> None:
    with spinner("Exporting"), NamedTemporaryFile(dir=out.parent, delete=False) as partial:
        try:
            if not (order.clips and is_running(archive.folder) and _fetch(archive, order, partial)):
                write_bundle(archive, order, nobody, site.detector, partial)
            partial.close()
            Path(partial.name).rename(out)
        finally:
            Path(partial.name).unlink(missing_ok=True)


def _fetch(archive: Archive, order: Order, out: IO[bytes]) -> bool:
    """Only central can reach the boxes' video. False if it stops first."""
    number = exports.request(archive, order)
    while is_running(archive.folder):
        now = next(
            (e for e in exports.exports_of(archive.catalogue, order.case) if e.id == number), None
        )
        if now is None or now.error:
            raise CamtrailError(now.error if now else "The export was cancelled.")
        if now.state == "ready":
            with exports.export_file(archive.folder, number).open("rb") as ready:
                shutil.copyfileobj(ready, out)
            return True
        time.sleep(exports.POLL_S)
    return False


def copy_video(archive: Archive) -> None:
    """Copy held video from recordings. That on boxes has to wait for a running central."""
    folder, catalogue = archive.folder, archive.catalogue
    if is_running(folder):
        return
    kept_folder(folder).mkdir(mode=0o700, exist_ok=True)
    with spinner("Copying video"):
        while row := catalogue.execute("SELECT camera FROM keeps WHERE due_ms = 0").fetchone():
            copying.copy_due(folder, nobody, row[0], threading.Event())
    copying.tidy(folder, catalogue, copying.ALERT_BYTES)
    if catalogue.execute("SELECT 1 FROM keeps WHERE due_ms AND holder LIKE 'case%'").fetchone():
        say("Some video is not copied yet. Central goes on trying while it runs.")
