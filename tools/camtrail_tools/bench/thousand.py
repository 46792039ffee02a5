"""A real central under the live load of a thousand generated boxes, on the same machine."""

import shutil
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from pathlib import Path
from subprocess import PIPE, Popen

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.enrolment import central_keys
from camtrail_central.service import local_address
from camtrail_edge.link.connection import Central
from camtrail_tools.bench import busy_site
from camtrail_tools.bench.bench import CAMTRAIL, Bench, Row, percent
from camtrail_tools.bench.probes import Client, Gauges, Handoffs, Sample
from camtrail_tools.simulator.boxes import Boxes
from camtrail_tools.simulator.rush import passages
from camtrail_tools.simulator.world import World
from camtrail_wire.errors import CamtrailError

CAMERAS, TRACKS_PER_S, RUN_S = 1000, 100, 480
TRIED_RATES, TRIAL_S = (125, 150, 200, 250, 300), 75
WARMING_S = 40  # until then few tracks have been committed to their ends
LOOK_S, SAMPLE_S, SEARCH_S = 0.05, 1.0, 1.0
IDLE_S, DRAIN_S = 4.0, 60.0
FOLLOWED = 10
HANDOFF_S, GROWTH_S = 2.0, 5.0
HANDOFF = "s to a handoff, 99th percentile"
GROWTH = "s by which the worst backlog grew, from the first third to the last"


def sustained(bench: Bench) -> Iterator[Row]:
    yield from under_load(bench.scratch, CAMERAS, TRACKS_PER_S, RUN_S)


def saturation(bench: Bench) -> Iterator[Row]:
    """The rate rises until handoff is too slow or a backlog grows."""
    for rate in TRIED_RATES:
        rows = list(under_load(bench.scratch, CAMERAS, rate, TRIAL_S))
        figures = {row.measure: row.camtrail or 0 for row in rows}
        yield from (row for row in rows if row.measure in (HANDOFF, GROWTH) or "CPU" in row.measure)
        if figures[HANDOFF] > HANDOFF_S or figures[GROWTH] > GROWTH_S:
            yield Row(f"{CAMERAS:,} generated cameras", "first rate that is too much", rate)
            return


def under_load(scratch: Path, cameras: int, tracks_per_s: float, seconds: float) -> Iterator[Row]:
    world, before, site = World(cameras, seed=0), scratch / f"busy-{cameras}", scratch / "loaded"
    if not before.exists():
        busy_site.prepare(before, world)
    seen = passages(world, tracks_per_s, seconds, day=1)
    own = busy_site.cameras_of(world, seen, "now")
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, shutil.copytree(before, site))
        archive = stack.enter_context(closing(Archive(site / "central")))
        token, process = busy_site.admin_token(archive), stack.enter_context(_central(site))
        port = int((archive.folder / "port").read_text())
        client = Client(port, token, busy_site.example_track(archive))
        client.searching(0, 0)
        central = Central(local_address(archive.folder), central_keys(archive.folder).public)
        boxes = stack.enter_context(Boxes(central, own))
        gauges, handoffs = Gauges(archive, boxes, process), Handoffs(archive, boxes, own)
        threads, began_s = stack.enter_context(ThreadPoolExecutor(2)), time.monotonic()
        sent = _loopback_bytes()
        own_cpu_s, load = time.process_time(), threads.submit(boxes.run, seconds)
        searches = threads.submit(_use, client, archive.folder, handoffs, began_s, seconds)
        _watch(load, gauges, handoffs)
        own_cpu_s, delays_s = time.process_time() - own_cpu_s, handoffs.delays_s
        sent = _loopback_bytes() - sent
        loaded_ms = searches.result()
        _drain(archive)
        idle_ms = client.searching(time.monotonic() + IDLE_S, 0.05)
        figures = {
            "tracks a second": round(len(seen) / seconds, 1),
            "kbit/s a camera, both ways": round(sent * 8 / 1000 / seconds / cameras, 1),
            "bytes stored a track": round(
                (_stored_bytes(site) - _stored_bytes(before)) / len(seen)
            ),
            **_handoff_figures(delays_s, handoffs),
            **_alert_figures(archive, boxes.zero_ms),
            **_course([each for each in gauges.samples if each.at_s > WARMING_S]),
            "cores of CPU for the boxes and probes": round(own_cpu_s / seconds, 2),
        }
    for name in idle_ms:
        figures[f"median ms to search {name}, under load"] = loaded_ms[name]
        figures[f"median ms to search {name}, idle afterward"] = idle_ms[name]
    case = f"{cameras:,} generated cameras, {tracks_per_s:g} tracks a second for {seconds:g} s"
    yield from (Row(case, measure, figure) for measure, figure in figures.items())


def _loopback_bytes() -> int:
    """With every header, and the few searches."""
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())


def _stored_bytes(site: Path) -> int:
    files = (file for file in site.rglob("*") if file.is_file() and not file.name.endswith("-wal"))
    return sum(file.stat().st_size for file in files)


@contextmanager
def _central(site: Path) -> Iterator[int]:
    command = [*CAMTRAIL, "central", "run", "--port", "0", "--site", str(site)]
    with Popen(command, stdout=PIPE, text=True) as central:
        try:
            if not any("http://" in line for line in central.stdout or ()):
                raise CamtrailError("Central did not start.")
            yield central.pid
        finally:
            central.terminate()


def _use(
    client: Client, folder: Path, handoffs: Handoffs, began_s: float, seconds: float
) -> dict[str, float]:
    """Follow some people, and then search through the last third, when the archive is largest."""
    time.sleep(WARMING_S)
    with closing(Archive(folder)) as archive:
        tracks = [own[0] for own in list(handoffs.journeys.values())[:FOLLOWED]]
        for person in set(archive.people_of(tracks).values()):
            client.post("follows", {"person": person})
    client.searching(began_s + WARMING_S + (seconds - WARMING_S) * 2 / 3, SEARCH_S)
    return client.searching(began_s + seconds - 3 * SEARCH_S, SEARCH_S)


def _watch(load: Future[None], gauges: Gauges, handoffs: Handoffs) -> None:
    sample_s = time.monotonic() + SAMPLE_S
    while not load.done():
        time.sleep(LOOK_S)
        handoffs.look()
        if time.monotonic() > sample_s:
            sample_s += SAMPLE_S
            gauges.sample()
    load.result()


def _drain(archive: Archive) -> None:
    query, deadline_s = "SELECT 1 FROM unmatched UNION SELECT 1 FROM unwatched", time.monotonic()
    while archive.catalogue.execute(query).fetchall() and time.monotonic() < deadline_s + DRAIN_S:
        time.sleep(0.5)


def _handoff_figures(delays_s: list[float], handoffs: Handoffs) -> dict[str, float]:
    precision, recall = handoffs.precision_and_recall()
    return {
        "s to a handoff, median": round(float(np.median(delays_s)), 2),
        HANDOFF: round(float(np.percentile(delays_s, 99)), 2),
        "% of handoffs made rightly at first sight": percent(np.mean(handoffs.right_at_once)),
        "handoff precision in the end": percent(precision),
        "handoff recall in the end": percent(recall),
    }


def _alert_figures(archive: Archive, zero_ms: int) -> dict[str, float]:
    """A run takes about two seconds to tell, and a box shows its tracks once a second."""
    query = "SELECT found_ms - start_ms FROM events WHERE rule LIKE ? AND start_ms > ?"
    figures = {}
    for name, rule in ("a crossing", "% line"), ("a run", "person_runs"), ("a phrase", "red and%"):
        if delays_ms := [row[0] for row in archive.catalogue.execute(query, (rule, zero_ms))]:
            for part, share in ("median", 50), ("95th percentile", 95):
                measure = f"s from the start of {name} to its event, {part} of {len(delays_ms)}"
                figures[measure] = round(float(np.percentile(delays_ms, share)) / 1000, 1)
    return figures


def _course(samples: list[Sample]) -> dict[str, float]:
    first, last, figures = samples[: len(samples) // 3], samples[-len(samples) // 3 :], {}
    growths_s = []
    for stage in samples[0].backlogs_s:
        early_s, late_s = (np.mean([s.backlogs_s[stage] for s in own]) for own in (first, last))
        growths_s.append(late_s - early_s)
        figures[f"mean s of backlog in {stage}, first third"] = round(float(early_s), 1)
        figures[f"mean s of backlog in {stage}, last third"] = round(float(late_s), 1)
    cores = (samples[-1].cpu_s - samples[0].cpu_s) / (samples[-1].at_s - samples[0].at_s)
    return figures | {
        GROWTH: round(float(max(growths_s)), 1),
        **{
            f"anonymous MB of central, minute {1 + at:.0f}": round(
                np.median([s.memory_mb for s in own])
            )
            for at, own in groupby(samples, lambda sample: sample.at_s // 60)
        },
        "anonymous MB of central, most": round(max(s.memory_mb for s in samples)),
        "anonymous MB more for learning, most": round(max(s.learning_mb for s in samples)),
        "cores of CPU for central": round(cores, 2),
    }
