"""Indexing recordings as fast as the processor allows."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from camtrail_central.views import iso
from camtrail_edge.analysis import Models
from camtrail_edge.video.recording import Recording
from camtrail_tools.cluster.joining import crew_at
from camtrail_tools.local import known, local_box, read_video, summary, take_on
from camtrail_tools.output import counted, progress, say
from camtrail_tools.planning import Input, one_each, parse_time, plan
from camtrail_tools.signals import stop_on_signal
from camtrail_tools.site import Site


def index(
    site: Site,
    videos: list[Path],
    cameras: list[str] | None,
    starts: list[str] | None,
    scheduler: str | None = None,
) -> bool:
    """Returns False if it was interrupted."""
    began_s = time.monotonic()
    names = one_each(cameras, len(videos), "--camera")
    starts_ms = one_each([parse_time(text) for text in starts or []], len(videos), "--start")
    models = Models(site.detector, site.embedder)
    recordings = [Recording.open(path, site.settings.hardware.decoder) for path in videos]
    inputs = [
        Input(each.path, each.fingerprint, each.duration_s, name, start_ms)
        for each, name, start_ms in zip(recordings, names, starts_ms, strict=True)
    ]
    planned = plan(inputs, known(site))
    with ExitStack() as stack:
        reader, at_once, link = partial(read_video, paced=False), os.cpu_count() or 1, None
        if scheduler:
            crew = stack.enter_context(crew_at(site, scheduler))
            reader, at_once, link = partial(crew.read_video), crew.size, site.settings.central.link
        stop = stack.enter_context(stop_on_signal())
        with local_box(site, [file.camera for file in planned], link=link) as box:
            site.keep_embedder()
            todo = take_on(site, box, inputs, videos=True)
            with progress() as bar:
                task = bar.add_task(f"Indexing {counted(len(todo), 'file')}", visible=bool(todo))
                bar.update(task, total=sum(recordings[at].duration_s for at in todo))
                done_s = dict.fromkeys(todo, 0.0)

                def advance(at: int, seconds: float) -> None:
                    if seconds >= min(done_s[at] + 1, recordings[at].duration_s):
                        bar.advance(task, seconds - done_s[at])
                        done_s[at] = seconds

                def read(at: int) -> None:
                    reader(site, box, todo[at], recordings[at], models, stop, partial(advance, at))
                    if not stop.is_set():
                        advance(at, recordings[at].duration_s)

                run_all((partial(read, at) for at in todo), at_once, stop)
        if stop.is_set():
            say("Stopped. Nothing is lost: the same command carries on from here.")
            return False
    report = summary(site)
    if todo:
        video_s, took_s = sum(done_s.values()), time.monotonic() - began_s
        first = iso(min(file.start_ms for file in todo.values()))
        assumed = "" if starts else " (--start sets the true time)"
        say(f"Indexed {video_s:,.0f} s of video in {took_s:,.1f} s, from {first}{assumed}.")
    say(f"{report}\nNext: {site.command('central run')}, to see them in a browser.")
    return True


def run_all(jobs: Iterable[Callable[[], None]], at_once: int, stop: threading.Event) -> None:
    """If one fails, the others stop at their next frame, and the failure is raised."""

    def unless_stopped(job: Callable[[], None]) -> None:
        if not stop.is_set():
            job()

    with ThreadPoolExecutor(at_once) as threads:
        running = [threads.submit(unless_stopped, job) for job in jobs]
        done, _ = wait(running, return_when=FIRST_EXCEPTION)
        if any(job.exception() for job in done):
            stop.set()
    for job in running:
        job.result()
