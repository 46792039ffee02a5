"""Checking a box from end to end. One fault hides no other."""

import os
import shutil
import socket
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryFile
from urllib.parse import urlsplit

from msgspec import msgpack

from camtrail_edge.analysis import Models
from camtrail_edge.box import box_keys, store_path
from camtrail_edge.link.connection import Connection, LinkError, NotAdmittedError
from camtrail_edge.storage.boots import wall_offset_ms
from camtrail_tools.appliance.camera_checks import check_cameras
from camtrail_tools.appliance.checks import Check
from camtrail_tools.contacts import camera_of, central_of
from camtrail_tools.site import Site
from camtrail_tools.updates.journal import PushedSite, read_journal
from camtrail_wire.cameras import camera_name
from camtrail_wire.errors import CamtrailError
from camtrail_wire.setups import Setup

PATIENCE_S = 5.0
LEAST_FREE_BYTES, AMPLE_FREE_BYTES = 200 * 10**6, 2 * 10**9
CLOCK_TOLERANCE_S = 60
SLOW_TRIP_MS = 500


def examine(folder: Path, snapshots: Path) -> Iterator[Check]:
    try:
        site = Site(folder)
        try:
            pushed = read_journal(site).running
        except CamtrailError as error:
            pushed = {}
            yield Check("settings", "warning", str(error), "Delete it, or the box takes no pushes.")
        site = PushedSite(folder, pushed)
        settings, models = site.settings, Models(site.detector, site.embedder)
    except CamtrailError as error:
        yield Check("settings", "failed", str(error), "Correct that, and run this again.")
        yield check_disk(folder)
        return
    cameras = {}
    for name, each in settings.cameras.items():
        try:
            cameras[camera_name(name)] = camera_of(site, each)
        except CamtrailError as error:
            yield Check("camera", "failed", str(error), f"Correct {site.settings_file}.", name)
    if not settings.cameras:
        advice = f"Add one to {site.settings_file}, or name the box's folder with --site."
        yield Check("camera", "failed", "No camera is set.", advice)
    try:
        setups = _setups(site)
    except (sqlite3.Error, ValueError) as error:
        found = f"No camera is looked at, since the privacy masks cannot be read: {error}."
        yield Check("settings", "failed", found, "Start the box's service, which mends its store.")
    else:
        yield from check_cameras(cameras, setups, models, settings.analysis, snapshots)
    yield check_disk(site.folder)
    yield from _link_and_clock(site)


def check_disk(folder: Path) -> Check:
    folder = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    free = shutil.disk_usage(folder).free
    found = f"{free / 1e9:.1f} GB are free in {folder}."
    if free < LEAST_FREE_BYTES:
        return Check("disk", "failed", found, "Make room, or use a larger card.")
    try:
        with TemporaryFile(dir=folder, buffering=0) as trial:
            trial.write(bytes(2**16))
            os.fsync(trial.fileno())
    except OSError as error:
        advice = "Run this as the folder's owner. If it has turned read-only, replace the card."
        return Check("disk", "failed", f"Cannot write in {folder}: {error.strerror}.", advice)
    if free < AMPLE_FREE_BYTES:
        return Check("disk", "warning", found, "Updates and long outages need 2 GB. Make room.")
    return Check("disk", "ok", found)


def judge_clock(error_ms: int, round_trip_ms: int) -> Check:
    side = "ahead of" if error_ms > 0 else "behind"
    found = f"It is {abs(error_ms) / 1000:,.1f} s {side} central's, and records are corrected."
    if round_trip_ms > SLOW_TRIP_MS:
        found = f"The link is so slow that times may be {round_trip_ms / 2000:.1f} s out."
        return Check("clock", "warning", found, "Use a cable, or a link with less traffic.")
    if abs(error_ms) > 1000 * CLOCK_TOLERANCE_S:
        advice = "Only the box's log has wrong times. To mend those, give it a time server."
        return Check("clock", "warning", found, advice)
    return Check("clock", "ok", found)


def _setups(site: Site) -> dict[str, Setup]:
    """What central last told this box. Read-only, since the service may be running."""
    if not (store := store_path(site.box)).exists():
        return {}
    with closing(sqlite3.connect(f"{store.absolute().as_uri()}?mode=ro", uri=True)) as database:
        rows = database.execute("SELECT * FROM setups").fetchall()
    return {camera: msgpack.decode(body, type=Setup) for camera, body in rows}


def _link_and_clock(site: Site) -> Iterator[Check]:
    try:
        central = central_of(site)
        with Connection(central, box_keys(site.box)) as connection:
            offset_ms, round_trip_ms = connection.measure_clock(PATIENCE_S)
    except NotAdmittedError as error:
        advice = (
            "At central, run `camtrail provision` again with --box, and copy the new files. "
            "A box that had enrolled must be flashed first."
        )
        yield Check("link", "failed", str(error), advice)
    except LinkError as error:
        yield _why_silent(central.address, str(error))
    except (CamtrailError, OSError) as error:
        yield Check("link", "failed", str(error), f"Correct [edge] in {site.settings_file}.")
    else:
        yield Check("link", "ok", f"Central at {central.address} answers in {round_trip_ms} ms.")
        yield judge_clock(wall_offset_ms() - offset_ms, round_trip_ms)
        return
    yield Check("clock", "warning", "It cannot be compared with central's.", "Mend the link first.")


def _why_silent(address: str, symptom: str) -> Check:
    """ZeroMQ retries without a word, so a plain connection has to tell the cause."""
    try:
        parts = urlsplit(address)
        socket.create_connection((parts.hostname, parts.port or 0), PATIENCE_S).close()
    except ConnectionRefusedError:
        found = f"Nothing listens at {address}."
        advice = "Start central, and check that its `link` has this port."
    except (socket.gaierror, ValueError):
        found = f"The name in {address} cannot be looked up."
        advice = "Give the box a DNS server, or use central's IP address."
    except OSError as error:
        found = f"Cannot reach {address}: {error.strerror or error}."
        advice = "Check the box's cable, address and gateway, and any firewall on the way."
    else:
        found = symptom
        advice = "Its port is open, so `central_key` is another central's. Provision the box again."
    return Check("link", "failed", found, advice)
