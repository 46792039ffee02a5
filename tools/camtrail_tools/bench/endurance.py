"""A box's memory and what it writes: on a real stream, and over a generated day."""

import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from multiprocessing import get_context
from pathlib import Path

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.enrolment import central_keys, enrol
from camtrail_central.fleet import status
from camtrail_central.service import Service
from camtrail_edge.analysis import Models
from camtrail_edge.box import Box, box_keys
from camtrail_edge.uplink import Central
from camtrail_tools.bench.bench import CAMTRAIL, Bench, Row, run
from camtrail_tools.bench.long_day import PASSER_EVERY_MINUTES, LongDay
from camtrail_tools.bench.streaming import PASSWORD, PROGRAMS, rtsp_server
from camtrail_tools.local import summary
from camtrail_tools.site import Site
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError

CAMERA = "hall"
FILLING_S, MEASURED_S = 60, 120
HOURS = 24


def on_a_stream(bench: Bench) -> Iterator[Row]:
    """`edge run` on pets at 1080p and 6 Mbit/s, which fills the ring within the first minute."""
    if not all(map(shutil.which, PROGRAMS)):
        raise CamtrailError(f"This suite needs {' and '.join(PROGRAMS)} on the PATH.")
    (folder := bench.scratch / "stream").mkdir()
    run(
        *("ffmpeg", "-i", bench.shared / "footage/pets/view1.mp4", "-t", 40, "-s", "1920x1080"),
        *("-c:v", "libx264", "-preset", "ultrafast", "-b:v", "6M", "-g", 20, folder / "a.mp4"),
    )
    with _central(folder) as central, rtsp_server(folder, [folder / "a.mp4"]) as host:
        (folder / "settings.toml").write_text(
            f'[edge]\ncentral = "{central.address}"\ncentral_key = "{central.key.hex()}"\n'
            f'[cameras.{CAMERA}]\nsource = "rtsp://viewer@{host}/0"\npassword = "{PASSWORD}"\n'
        )
        with subprocess.Popen([*CAMTRAIL, "edge", "run", "--site", folder]) as box:
            try:
                time.sleep(FILLING_S)
                before = _counts(box.pid)
                time.sleep(MEASURED_S)
                after = _counts(box.pid)
                with closing(open_catalogue(folder / "hub/central")) as catalogue:
                    health = status.cameras(catalogue, utc_ms())[CAMERA][1].health
            finally:
                box.terminate()
    if health is None or not health.connected:
        raise CamtrailError("The box did not watch the stream.")
    case, written = "edge run on pets at 1080p", after["write_bytes"] - before["write_bytes"]
    yield Row(case, "frames analysed a second", round(health.analysis_rate_hz, 1))
    yield Row(case, "s behind the stream", round(health.lag_s, 2))
    yield Row(case, "MB resident", _mb(after["VmRSS"]))
    yield Row(case, "MB resident, peak", _mb(after["VmHWM"]))
    yield Row(case, "MB written an hour", round(written / 1e6 * 3600 / MEASURED_S, 1))


def over_a_day(bench: Bench) -> Iterator[Row]:
    """A whole box in a process of its own, delivering to a central. Only the camera is faked."""
    (folder := bench.scratch / "day").mkdir()
    with _central(folder) as central, ProcessPoolExecutor(1, get_context("spawn")) as process:
        hourly = process.submit(_live_a_day, folder, central).result()
    case, resident = f"{HOURS} generated hours", [_mb(each["VmRSS"]) for each in hourly]
    for hour in 1, HOURS // 4, HOURS // 2, HOURS:
        yield Row(case, f"MB resident after hour {hour}", resident[hour - 1])
        # The rest is libraries, which the kernel pages out, and that could hide a leak.
        yield Row(case, f"MB of heap after hour {hour}", _mb(hourly[hour - 1]["RssAnon"]))
    yield Row(case, "MB resident, most at any hour", max(resident))
    written = hourly[-1]["write_bytes"] - hourly[0]["write_bytes"]
    yield Row(case, "MB written an hour", round(written / 1e6 / (HOURS - 1), 1))
    summary(hub := Site(folder / "hub"))
    with closing(open_catalogue(hub.central)) as catalogue:
        query = "SELECT (SELECT count(*) FROM sightings), (SELECT count(*) FROM events)"
        tracks, events = catalogue.execute(query).fetchone()
    yield Row(case, f"tracks, of {1 + HOURS * 60 // PASSER_EVERY_MINUTES} people", tracks)
    yield Row(case, "events", events)


def _live_a_day(folder: Path, central: Central) -> list[dict[str, int]]:
    site, hourly = Site(folder), []

    def note(minute: int) -> None:
        if minute % 60 == 0:
            hourly.append(_counts("self"))

    camera, models = LongDay(folder, 60 * HOURS, note), Models(site.detector, site.embedder)
    with Box(site.box, central, 86_400 * site.settings.edge.keep_days) as box:
        box.watch(CAMERA, camera, models, site.settings.analysis, threading.Event())
        box.drain(60)
    return hourly


@contextmanager
def _central(folder: Path) -> Iterator[Central]:
    hub = folder / "hub/central"
    with closing(open_catalogue(hub)) as catalogue:
        enrol(catalogue, box_keys(folder / "box").public, [CAMERA])
    with Service(hub) as service:
        yield Central(service.ingest.addresses[0], central_keys(hub).public)


def _counts(process: int | str) -> dict[str, int]:
    """What the kernel counts of its memory, in KiB, and of its reads and writes, in bytes."""
    text = "".join(Path(f"/proc/{process}/{name}").read_text() for name in ("status", "io"))
    lines = (line.replace(":", " ").split() for line in text.splitlines())
    return {words[0]: int(words[1]) for words in lines if "".join(words[1:2]).isdigit()}


def _mb(kib: int) -> float:
    return round(kib * 1024 / 1e6, 1)
