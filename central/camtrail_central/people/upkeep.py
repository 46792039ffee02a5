"""Keeping what is derived current: once, for a command, or all the time, in a running central."""

import time
from contextlib import closing

from camtrail_central.archive import indexer
from camtrail_central.archive.catalogue import layout_is_stale
from camtrail_central.archive.reader import Archive
from camtrail_central.people import handoff, site_layout
from camtrail_central.people.linker import Linker, has_unmatched
from camtrail_central.retrying import outlasting_trouble
from camtrail_central.stages import Post
from camtrail_wire.clock import utc_ms
from camtrail_wire.messages import LookHarder

TICK_S, LONGEST_TICK_S = 0.25, 0.7  # much of the cost of a turn is the same however few wait
LEAST_REST_S = 0.05  # for whoever else waits to write
LEARN_EVERY_S = 3.0
EAGER_MS = 3000


def settle(archive: Archive) -> None:
    """Bring everything that is derived up to date. Only the holder of the matching lock may."""
    indexer.catch_up(archive)
    if layout_is_stale(archive.catalogue):
        site_layout.relearn(archive)
    Linker(archive).work_off(site_layout.current(archive.catalogue))


def keep_linking(post: Post) -> None:
    live, stop = post.live, post.stop
    with closing(Archive(post.folder, live)) as archive:
        linker, layouts = Linker(archive), site_layout.Current(archive.catalogue)
        barred, rest_s = live.barred, TICK_S
        while not stop.wait(rest_s):
            began_s, used_s = time.monotonic(), time.thread_time()
            with outlasting_trouble("Matching", stop):
                indexer.catch_up(archive)
                if barred is not live.barred:  # it may remember a track that has been erased
                    barred, linker = live.barred, Linker(archive)
                if has_unmatched(archive.catalogue):
                    linker.keep_up(layouts.get())
                now_ms = utc_ms()
                followed = handoff.whereabouts(archive, layouts.get(), now_ms)
                handoff.announce(archive, followed, now_ms)
                for camera in handoff.cameras_to_alert(followed, now_ms):
                    post.request(LookHarder(camera, EAGER_MS))
            tick_s = min(max(3 * (time.thread_time() - used_s), TICK_S), LONGEST_TICK_S)
            rest_s = max(began_s + tick_s - time.monotonic(), LEAST_REST_S)


def keep_learning(post: Post) -> None:
    """On its own, so that a handoff never waits for it, and for a tenth of the time."""
    with closing(Archive(post.folder)) as archive:
        rest_s, stop = 0.0, post.stop
        while not stop.wait(max(rest_s, LEARN_EVERY_S)):
            began_s = time.thread_time()
            with outlasting_trouble("Matching", stop):
                if layout_is_stale(archive.catalogue):
                    site_layout.relearn(archive)
            rest_s = 9 * (time.thread_time() - began_s)
