"""A box's memory and what it writes: on a real stream, and over a generated day."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_edge.analysis import Models
from camtrail_edge.box import Box
from camtrail_edge.uplink import Central
from camtrail_tools.bench.bench import Bench, Row, run
from camtrail_tools.bench.box_process import box_on_streams, central_for
from camtrail_tools.bench.long_day import PASSER_EVERY_MINUTES, LongDay
from camtrail_tools.local import summary
from camtrail_tools.site import Site

CAMERA = "hall"
FILLING_S, MEASURED_S = 60, 120
HOURS = 24


def on_a_stream(bench: Bench) -> Iterator[Row]:
    """`edge run` on pets at 1080p and 6 Mbit/s, which fills the ring within the first minute."""
    (folder := bench.scratch / "stream").mkdir()
    run(
        *("ffmpeg", "-i", bench.shared / "footage/pets/view1.mp4", "-t", 40, "-s", "1920x1080"),
        *("-c:v", "libx264", "-preset", "ultrafast", "-b:v", "6M", "-g", 20, folder / "a.mp4"),
    )
    with box_on_streams(folder, [folder / "a.mp4"]) as box:
        time.sleep(FILLING_S)
        before = _counts(box.pid)
        time.sleep(MEASURED_S)
        after, (health,) = _counts(box.pid), box.health()
    case, written = "edge run on pets at 1080p", after["write_bytes"] - before["write_bytes"]
    yield Row(case, "frames analysed a second", round(health.analysis_rate_hz, 1))
    yield Row(case, "s behind the stream", round(health.lag_s, 2))
    yield Row(case, "MB resident", _mb(after["VmRSS"]))
    yield Row(case, "MB resident, peak", _mb(after["VmHWM"]))
    yield Row(case, "MB written an hour", round(written / 1e6 * 3600 / MEASURED_S, 1))


def over_a_day(bench: Bench) -> Iterator[Row]:
    """A whole box in a process of its own, delivering to a central. Only the camera is faked."""
    (folder := bench.scratch / "day").mkdir()
    with (
        central_for(folder, [CAMERA]) as central,
        ProcessPoolExecutor(1, get_context("spawn")) as process,
    ):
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


def _counts(process: int | str) -> dict[str, int]:
    """What the kernel counts of its memory, in KiB, and of its reads and writes, in bytes."""
    text = "".join(Path(f"/proc/{process}/{name}").read_text() for name in ("status", "io"))
    lines = (line.replace(":", " ").split() for line in text.splitlines())
    return {words[0]: int(words[1]) for words in lines if "".join(words[1:2]).isdigit()}


def _mb(kib: int) -> float:
    return round(kib * 1024 / 1e6, 1)
