"""A box and a central on one machine, joined as on a real site, with keys made on the spot."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import shard_files
from camtrail_central.enrolment import central_keys, enrol, take_back
from camtrail_central.service import Service, local_address
from camtrail_central.video import originals
from camtrail_edge.analysis import Models
from camtrail_edge.box import Box, box_keys, store_path
from camtrail_edge.settings import VideoSettings
from camtrail_edge.store import FileProgress, Store
from camtrail_edge.uplink import Central
from camtrail_edge.video.recording import Recording
from camtrail_edge.video.timeline import Timeline
from camtrail_tools.output import counted, say
from camtrail_tools.planning import Input, Known, plan
from camtrail_tools.site import Site
from camtrail_tools.watched import watched
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError
from camtrail_wire.locks import BusyError

DELIVERY_PATIENCE_S = 30.0


def known(site: Site) -> Known:
    files, cameras = [], []
    if store_path(site.box).exists():
        with closing(Store(store_path(site.box))) as store:
            files = store.files()
    if site.has_archive:
        with closing(Archive(site.central)) as archive:
            query = "SELECT DISTINCT camera FROM footage WHERE id NOT LIKE 'expired %' ORDER BY 1"
            cameras = [row[0] for row in archive.catalogue.execute(query)]
            query = """SELECT camera, substr(id, 9) FROM footage WHERE id LIKE 'expired %'
                EXCEPT SELECT camera, id FROM footage"""
            expired = set(map(tuple, archive.catalogue.execute(query)))
            files = [
                as_delivered(archive, file)
                for file in files
                if (file.camera, file.fingerprint) not in expired
            ]
    return Known(files, cameras)


def as_delivered(archive: Archive, file: FileProgress) -> FileProgress:
    """A cluster's worker delivers by itself, so central may have more than this box has read."""
    if file.finished:
        return file
    query = "SELECT last_frame, end_ms FROM footage WHERE camera = ? AND id = ?"
    which = file.camera, file.fingerprint
    (day,) = archive.catalogue.execute("SELECT coalesce(max(day), '') FROM shards").fetchone()
    reached = [(file.frames_done, file.end_ms), *archive.catalogue.execute(query, which)]
    for each in shard_files(archive.folder):
        if each.stem >= day:  # the catalogue may not have caught up with these
            with archive.shard(each.stem) as shard:
                reached += shard.execute(query, which).fetchall()
    frames_done, end_ms = map(max, zip(*reached, strict=True))
    return replace(file, frames_done=frames_done, end_ms=end_ms)


def video_settings(site: Site) -> VideoSettings:
    video = site.settings.video
    folder = video.folder and site.folder / video.folder.expanduser()
    return video.model_copy(update={"folder": folder})


@contextmanager
def local_box(
    site: Site, cameras: Iterable[str], service: Service | None = None, link: str | None = None
) -> Iterator[Box]:
    """A box that delivers to `service`, to the site's running central, or to one of its own.

    Its own also listens at `link`. Leaving waits until central has every record.
    """
    if site.settings.edge.central:
        raise CamtrailError(
            f"{site.folder} is a box of {site.settings.edge.central}. Use another --site."
        )
    with ExitStack() as stack:
        if service is None:
            try:
                service = stack.enter_context(Service(site.central, link))
            except BusyError:
                say("Delivering to the central that is running on this site.")
        with closing(Archive(site.central)) as archive:
            enrol(archive.catalogue, box_keys(site.box).public, cameras, local=True)
        central = Central(local_address(site.central), central_keys(site.central).public)
        box = stack.enter_context(Box(site.box, central, 0, video_settings(site), local=True))
        with closing(open_catalogue(site.central)) as catalogue:
            take_back(catalogue)  # from the workers of a run that was killed
        yield box
        if service:
            service.check()
        box.drain(DELIVERY_PATIENCE_S)


def take_on(
    site: Site, box: Box, inputs: list[Input], begin_ms: int | None = None, *, videos: bool = False
) -> dict[int, FileProgress]:
    """Plan again now that the box is ours. Returns the unfinished files by place in `inputs`."""
    planned = plan(inputs, known(site), begin_ms)
    box.store.note(planned)
    if videos:  # also for those that are in the site already, since they may have moved
        with closing(open_catalogue(site.central)) as catalogue, transaction(catalogue):
            for each, file in zip(inputs, planned, strict=True):
                span_ms = file.start_ms, file.end_ms
                originals.note(catalogue, file.camera, file.fingerprint, each.path, span_ms)
                if file.finished:
                    originals.note_finished(catalogue, file.camera, file.fingerprint)
    todo = {}
    for at, (each, file) in enumerate(zip(inputs, planned, strict=True)):
        if file.finished or file in planned[:at]:
            say(f"{each.path} is in the site already, as camera {file.camera}.")
            continue
        if file.frames_done:
            say(f"{each.path}: resuming after frame {file.frames_done:,}.")
        todo[at] = file
    return todo


def read_video(
    site: Site,
    box: Box,
    file: FileProgress,
    recording: Recording,
    models: Models,
    stop: threading.Event,
    on_progress: Callable[[float], object] = float,
    *,
    paced: bool,
) -> None:
    """Have `box` analyse a recording, and tell central where in the file each moment lies."""
    settings = site.settings.analysis
    with closing(open_catalogue(site.central)) as catalogue:
        which = catalogue, file.camera, file.fingerprint
        timeline = Timeline(partial(originals.note_stretches, *which))
        box.read(
            file, recording, models, settings, stop, on_progress, paced=paced, timeline=timeline
        )
        if not stop.is_set():
            originals.note_finished(*which)


def summary(site: Site) -> str:
    with watched(site, math.inf) as (archive, _):
        events = archive.catalogue.execute("SELECT count(*) FROM events").fetchone()[0]
        query = """SELECT count(*), coalesce(sum(cameras > 1), 0), coalesce(sum(tracks), 0) FROM
            (SELECT count(DISTINCT camera) AS cameras, count(*) AS tracks FROM sightings
            WHERE person NOTNULL GROUP BY person)"""
        people, across, tracks = archive.catalogue.execute(query).fetchone()
        return (
            f"{site.folder} holds {counted(people, 'person', 'people')} in "
            f"{counted(tracks, 'track')} from {counted(len(archive.cameras()), 'camera')}; "
            f"{across:,} seen by more than one. It has {counted(events, 'event')}."
        )
