"""Putting a simulated site on disk, or into a site."""

import os
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from camtrail_central.mot_export import ROW_FORMAT
from camtrail_edge.store import FileProgress, new_epoch
from camtrail_tools.local import known, local_box
from camtrail_tools.output import progress
from camtrail_tools.simulator import footage, records
from camtrail_tools.simulator.world import PREFIX, Visit, World, truth
from camtrail_tools.site import Site
from camtrail_wire.errors import CamtrailError


def require_generated(site: Site) -> None:
    held = known(site)
    cameras = [*held.cameras, *(file.camera for file in held.files), *site.settings.cameras]
    if any(not camera.startswith(PREFIX) for camera in cameras):
        raise CamtrailError(
            f"{site.folder} has real cameras, and generated people do not belong among them. "
            "Name another folder with --site."
        )


def write_truth(world: World, visits: list[Visit], fps: float, seconds: float, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for camera, name in enumerate(world.names):
        np.savetxt(
            out / f"{name}.gt.txt", truth(visits, camera, fps, round(seconds * fps)), ROW_FORMAT
        )


def write_videos(world: World, visits: list[Visit], seconds: float, out: Path) -> list[Path]:
    write_truth(world, visits, footage.FPS, seconds, out)
    videos = [out / f"{name}.mp4" for name in world.names]
    with progress() as bar, ThreadPoolExecutor(os.cpu_count()) as threads:
        task = bar.add_task(
            "Drawing generated footage", total=len(videos) * round(seconds * footage.FPS)
        )
        rest = visits, seconds, world.seed, partial(bar.advance, task)
        list(threads.map(lambda n: footage.write_footage(videos[n], n, *rest), range(len(videos))))
    return videos


def deliver(
    site: Site,
    world: World,
    visits: list[Visit],
    describe: records.Describe,
    zero_ms: int | None = None,
    down: Collection[int] = (),
) -> None:
    """Send the visits through a box to the site's central. By default the last one ends now."""
    span_ms = round(1000 * max(visit.end_s for visit in visits))
    zero_ms = 1000 * int(time.time()) - span_ms if zero_ms is None else zero_ms
    name = f"{PREFIX}{zero_ms}"
    with local_box(site, world.names) as box:
        for camera in sorted(set(range(len(world.names))) - set(down)):
            file = FileProgress(
                world.names[camera], name, name, zero_ms, zero_ms + span_ms, 1, True
            )
            seen = records.camera_records(visits, camera, describe, name, zero_ms)
            box.commit(new_epoch(file.camera), list(seen), file)
