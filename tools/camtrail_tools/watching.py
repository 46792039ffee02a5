"""Live work: a whole site on one machine, or a box on its own."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from camtrail_edge.analysis import Models
from camtrail_edge.box import Box, store_path
from camtrail_edge.video.address import Address, is_live
from camtrail_edge.video.camera import Camera
from camtrail_edge.video.recording import Recording
from camtrail_tools.appliance.watchdog import is_service, supervised
from camtrail_tools.contacts import camera_of, central_of
from camtrail_tools.indexing import run_all
from camtrail_tools.local import known, local_box, read_video, summary, take_on, video_settings
from camtrail_tools.output import counted, say
from camtrail_tools.planning import Input, one_each, plan
from camtrail_tools.signals import stop_on_signal
from camtrail_tools.site import Site
from camtrail_tools.updates.starting import run_updated
from camtrail_tools.updates.updater import Updater
from camtrail_wire.cameras import camera_name
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError

PARTING_PATIENCE_S = 2.0


def run_site(
    site: Site, sources: list[str], names: list[str] | None, port: int | None, ahead_s: float = 0
) -> None:
    """Files play at their own pace, as if they had begun `ahead_s` ago."""
    from camtrail_tools.serving import serving  # a box has no use for the web server

    models, settings = Models(site.detector, site.embedder), site.settings.analysis
    named = list(zip(sources, one_each(names, len(sources), "--camera"), strict=True))
    cameras = (
        _from_sources(site, [each for each in named if is_live(each[0])])
        if sources
        else _from_settings(site)
    )
    decoder = site.settings.hardware.decoder
    files = [
        (Recording.open(Path(source), decoder), name)
        for source, name in named
        if not is_live(source)
    ]
    inputs = [Input(each.path, each.fingerprint, each.duration_s, name) for each, name in files]
    file_cameras = {file.camera for file in plan(inputs, known(site), utc_ms())}
    if both := file_cameras & cameras.keys():
        raise CamtrailError(f"A file and a live source would both be camera {min(both)!r}.")
    for failure in _connect(cameras):
        raise failure
    with stop_on_signal() as stop, serving(site, port, site.settings.central.link, stop) as service:
        with local_box(site, [*cameras, *file_cameras], service) as box:
            box.delivery.add_done_callback(lambda _: stop.set())
            begin_ms = round(1000 * (time.time() - ahead_s))
            todo = take_on(site, box, inputs, begin_ms, videos=True)
            jobs = [partial(box.watch, *each, models, settings, stop) for each in cameras.items()]
            jobs += [
                partial(read_video, site, box, file, files[at][0], models, stop, paced=True)
                for at, file in todo.items()
            ]
            say(f"Watching {counted(len(jobs), 'source')}. Ctrl-C stops.")
            run_all(jobs, max(1, len(jobs)), stop)
        if not stop.is_set():
            say(f"The footage has ended. {summary(site)} The console stays open until Ctrl-C.")
            stop.wait()
    say(f"{summary(site)}\nNext: {site.command('central run')}, to see them again.")


def run_box(site: Site) -> None:
    run_updated(site, _run_box)


def _run_box(site: Site, updater: Updater) -> None:
    central = central_of(site)
    models, cameras = Models(site.detector, site.embedder), _from_settings(site)
    failures = _connect(cameras)
    # A box that has worked before outlasts its cameras' outages, and delivers meanwhile.
    if len(failures) == len(cameras) and not store_path(site.box).exists() and not is_service():
        raise failures[0]
    box = Box(site.box, central, 86_400 * site.settings.edge.keep_days, video_settings(site))
    with stop_on_signal() as stop, box, updater.attending(box, stop):
        box.delivery.add_done_callback(lambda _: stop.set())
        say(f"Watching {counted(len(cameras), 'camera')} for {central.address}. Ctrl-C stops.")
        analysis = site.settings.analysis
        jobs = [partial(box.watch, *each, models, analysis, stop) for each in cameras.items()]
        with supervised(box.turned_s):
            run_all(jobs, len(jobs), stop)
        if box.delivery.done():
            box.delivery.result()
        try:
            box.drain(PARTING_PATIENCE_S)
        except CamtrailError as error:
            say(str(error))


def _from_settings(site: Site) -> dict[str, Camera]:
    if not site.settings.cameras:
        raise CamtrailError(f"There is no camera to watch: add one to {site.settings_file}.")
    cameras = {}
    for name, each in site.settings.cameras.items():
        try:
            cameras[camera_name(name)] = camera_of(site, each)
        except CamtrailError as error:
            raise CamtrailError(f"In {site.settings_file}, camera {name!r}: {error}") from None
    return cameras


def _from_sources(site: Site, sources: list[tuple[str, str | None]]) -> dict[str, Camera]:
    cameras = {}
    for source, given in sources:
        address = Address.parse(source)
        default = "-".join(re.findall(r"[\w.]+", address.shown)[1:])[:50]
        name = camera_name(default if given is None else given)
        if name in cameras:
            raise CamtrailError(f"Two sources would be camera {name!r}. Give each a --camera.")
        cameras[name] = Camera(address, site.settings.hardware.decoder)
    return cameras


def _connect(cameras: dict[str, Camera]) -> list[BaseException]:
    with ThreadPoolExecutor(max(1, len(cameras))) as threads:
        attempts = [threads.submit(camera.connect) for camera in cameras.values()]
    return [failure for attempt in attempts if (failure := attempt.exception())]
