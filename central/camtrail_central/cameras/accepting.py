"""Taking what a camera now shows for its own view."""

from camtrail_central.archive.reader import Archive
from camtrail_central.cameras import views
from camtrail_central.cameras.options import CameraOptions, options_of, set_options
from camtrail_central.people import site_layout
from camtrail_wire.clock import EVER_MS, utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError


def accept_view(archive: Archive, camera: str, who: str) -> None:
    archive.require_camera(camera)
    with transaction(archive.catalogue):
        if views.state_of(archive.catalogue, camera) == "usual":
            raise CamtrailError(f"Camera {camera!r} shows its usual view.")
        _accept(archive, camera, who)


def change_options(archive: Archive, camera: str, options: CameraOptions, who: str) -> None:
    """The box learns its view afresh under new masks, so those accept a view that has changed."""
    with transaction(archive.catalogue):
        redrawn = options.masks != options_of(archive.catalogue, camera).masks
        set_options(archive, camera, options)
        if redrawn and views.displaced(archive.catalogue, camera, (EVER_MS,) * 2):
            _accept(archive, camera, who)


def _accept(archive: Archive, camera: str, who: str) -> None:
    query = "SELECT max(max(time_ms) + 1, ?) FROM views WHERE camera = ?"
    now_ms = archive.catalogue.execute(query, (utc_ms(), camera)).fetchone()[0]
    archive.catalogue.execute("INSERT INTO views VALUES (?, ?, 'usual', ?)", (camera, now_ms, who))
    archive.catalogue.execute("INSERT OR IGNORE INTO undecided VALUES (?, ?, 0)", (camera, now_ms))
    site_layout.outdate(archive.catalogue)
