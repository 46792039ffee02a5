"""A box and a central on one machine, joined as on a real site, with keys made on the spot."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager

from camtrail_central.archive.reader import Archive
from camtrail_central.enrolment import central_keys, enrol
from camtrail_central.index.keeper import Keeper
from camtrail_central.service import Service, local_address
from camtrail_edge.box import Box, box_keys, store_path
from camtrail_edge.store import FileProgress, Store
from camtrail_edge.uplink import Central
from camtrail_tools.output import counted, say, spinner
from camtrail_tools.planning import Input, Known, plan
from camtrail_tools.site import Site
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
            cameras = archive.cameras()
    return Known(files, cameras)


@contextmanager
def local_box(site: Site, cameras: Iterable[str], service: Service | None = None) -> Iterator[Box]:
    """A box that delivers to `service`, to the site's running central, or to one of its own.

    Leaving waits until central has every record.
    """
    if site.settings.edge.central:
        raise CamtrailError(
            f"{site.folder} is a box of {site.settings.edge.central}. Use another --site."
        )
    with ExitStack() as stack:
        if service is None:
            try:
                service = stack.enter_context(Service(site.central))
            except BusyError:
                say("Delivering to the central that is running on this site.")
        with closing(Archive(site.central)) as archive:
            enrol(archive.catalogue, box_keys(site.box).public, cameras)
        central = Central(local_address(site.central), central_keys(site.central).public)
        box = stack.enter_context(Box(site.box, central, keep_s=0))
        yield box
        if service:
            service.check()
        box.drain(DELIVERY_PATIENCE_S)


def take_on(
    site: Site, box: Box, inputs: list[Input], begin_ms: int | None = None
) -> dict[int, FileProgress]:
    """Plan again now that the box is ours. Returns the unfinished files by place in `inputs`."""
    planned = plan(inputs, known(site), begin_ms)
    box.store.note(planned)
    todo = {}
    for at, (each, file) in enumerate(zip(inputs, planned, strict=True)):
        if file.finished or file in planned[:at]:
            say(f"{each.path} is in the site already, as camera {file.camera}.")
            continue
        if file.frames_done:
            say(f"{each.path}: resuming after frame {file.frames_done:,}.")
        todo[at] = file
    return todo


def summary(site: Site) -> str:
    with site.archive(math.inf) as archive:
        with spinner("Indexing tracks for search"):
            Keeper(site.central).catch_up(archive)
        query = """SELECT count(*), coalesce(sum(cameras > 1), 0), coalesce(sum(tracks), 0) FROM
            (SELECT count(DISTINCT camera) AS cameras, count(*) AS tracks FROM sightings
            WHERE person NOTNULL GROUP BY person)"""
        people, across, tracks = archive.catalogue.execute(query).fetchone()
        return (
            f"{site.folder} holds {counted(people, 'person', 'people')} in "
            f"{counted(tracks, 'track')} from {counted(len(archive.cameras()), 'camera')}; "
            f"{across:,} seen by more than one."
        )
