"""The stages that derive things from the archive, each on a thread or in a process of its own.

They meet only in SQLite and the index's files. Threads share one interpreter's lock, which a large
site would use up, and for which every search would queue.
"""

import gc
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import msgpack
from msgspec.structs import replace

from camtrail_central.archive.live import LiveTracks
from camtrail_central.index.keeper import Keeper
from camtrail_wire.errors import CamtrailError
from camtrail_wire.messages import Epoch, Live, LookHarder

if TYPE_CHECKING:
    from camtrail_central.search.searcher import Portraits

RELAY_S = 0.05
_decode_shown = msgpack.Decoder(list[tuple[Live, int]]).decode


@dataclass(frozen=True, slots=True)
class Post:
    """What a stage has to work with."""

    folder: Path
    live: LiveTracks
    keeper: Keeper
    executor: Executor
    portraits: "Portraits"
    request: Callable[[LookHarder], None]
    stop: threading.Event


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    job: Callable[[Post], None]
    niceness: int
    """How far its process gives way to ingest, to searches and to the other stages."""
    hears: Literal["tracks", "cameras", "nothing"]
    """Of what is live."""


def run_apart(stage: Stage, post: Post, portraits: "Portraits") -> None:
    """Until `post.stop`, which the process does not outlive. `portraits` must pickle."""
    waiting: dict[Epoch, tuple[Live, int]] = {}

    def relay(message: Live, number: int) -> None:
        records = message.records if stage.hears == "tracks" else message.records[-1:]
        waiting[message.epoch] = replace(message, records=records), number

    _collect_seldom()
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(stage, post.folder, portraits, theirs))
    with closing(theirs):
        process.start()
    post.live.relays += [relay] if stage.hears != "nothing" else []
    with closing(ours), suppress(EOFError, ConnectionError):
        while not post.stop.wait(RELAY_S):
            if shown := [waiting.popitem()[1] for _ in range(len(waiting))]:
                ours.send_bytes(msgpack.encode(shown))
            while ours.poll():
                post.request(ours.recv())
    process.join()
    if not post.stop.is_set():
        raise CamtrailError(f"The process for {stage.name} ended, with status {process.exitcode}.")


def _collect_seldom() -> None:
    """Tracks make no cycles, and a search for garbage among thousands of them finds none."""
    gc.set_threshold(50_000)


def _serve(stage: Stage, folder: Path, portraits: "Portraits", parent: Connection) -> None:
    for number in signal.SIGINT, signal.SIGTERM:  # central ends it, by closing the pipe
        signal.signal(number, signal.SIG_IGN)
    logging.basicConfig(format="%(message)s")
    os.nice(stage.niceness)
    _collect_seldom()
    live, never = LiveTracks(), threading.Event()
    threading.Thread(target=_listen, args=(parent, live), daemon=True).start()
    with ThreadPoolExecutor(os.cpu_count()) as executor:
        stage.job(Post(folder, live, Keeper(folder), executor, portraits, parent.send, never))


def _listen(parent: Connection, live: LiveTracks) -> None:
    """Every stage's work may be cut off at any point, as by a power cut, so none is waited for."""
    try:
        while True:
            for message, number in _decode_shown(parent.recv_bytes()):
                live.show(message, number)
    finally:
        os._exit(0)
