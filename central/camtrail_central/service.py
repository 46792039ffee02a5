"""Central's threads, and the locks that let one process receive and one process match."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVarTuple

from camtrail_central.archive import indexer
from camtrail_central.archive.catalogue import layout_is_stale
from camtrail_central.archive.live import LiveTracks
from camtrail_central.archive.reader import Archive
from camtrail_central.enrolment import LOCAL_BOX, central_keys
from camtrail_central.index.keeper import Keeper
from camtrail_central.ingest import Ingest
from camtrail_central.matching_lock import matching_lock
from camtrail_central.retrying import outlasting_trouble
from camtrail_wire.locks import BusyError, hold

if TYPE_CHECKING:
    from camtrail_central.search.searcher import Portraits

LOCAL_ADDRESS = "tcp://127.0.0.1:*"
MATCHING_WAIT_S = 300.0  # a command that only looks may be matching just now
MANY_CAMERAS = 20
LEARNING_NICENESS = 19
OVERSEE_S = 0.25

Arguments = TypeVarTuple("Arguments")


def local_address(folder: Path) -> str:
    """Where the central that is running on `folder` takes records from this machine."""
    return (folder / "address").read_text()


def _is_large(archive: Archive) -> bool:
    query = "SELECT count(*) FROM enrolments JOIN boxes USING (key) WHERE name IS NOT ?"
    return bool(archive.catalogue.execute(query, (LOCAL_BOX,)).fetchone()[0] >= MANY_CAMERAS)


class Service(ExitStack):
    """Enter it to take the lock and receive records.

    `link` is where other machines deliver. `on_end` is called if one of its threads ends.
    """

    def __init__(
        self, folder: Path, link: str | None = None, on_end: Callable[[], object] = bool
    ) -> None:
        super().__init__()
        self.folder, self._link, self._on_end = folder, link, on_end
        self.live = LiveTracks()
        self.stop = threading.Event()
        self._jobs: list[Future[None]] = []

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            busy = f"Another camtrail is running on {self.folder.parent}."
            stack.enter_context(hold(self.folder / "ingest.lock", busy))
            self._locks = stack.enter_context(ExitStack())
            addresses = [LOCAL_ADDRESS, *filter(None, [self._link])]
            ingest = Ingest(self.folder, central_keys(self.folder), addresses, self.live)
            self.ingest = stack.enter_context(ingest)
            (self.folder / "address").write_text(ingest.addresses[0])
            self._threads = stack.enter_context(ThreadPoolExecutor(32))
            stack.callback(self.stop.set)
            self.start(ingest.run, self.stop)
            self.push(stack.pop_all())
        return self

    def keep_current(
        self, keeper: Keeper, portraits: "Portraits", portable: "Portraits | None" = None
    ) -> None:
        """From now on, match people, index tracks and run the rules as records arrive.

        Once the site is large, each stage moves to a process of its own, given `portable`
        portraits to take there.
        """
        from camtrail_central.events.upkeep import keep_watching_live, keep_watching_stored
        from camtrail_central.people.upkeep import keep_learning, keep_linking  # see `settle`
        from camtrail_central.stages import Post, Stage, run_apart

        self._locks.enter_context(matching_lock(self.folder, MATCHING_WAIT_S))
        shared = self.folder, self.live, keeper, self._threads, portraits, self.ingest.request
        moving = threading.Event()

        def run(stage: Stage) -> None:
            stage.job(Post(*shared, moving))
            if portable and not self.stop.is_set():
                run_apart(stage, Post(*shared, self.stop), portable)

        self.start(self._oversee, moving, portable is not None)
        self.start(run, Stage("matching", keep_linking, 2, "tracks"))
        self.start(run, Stage("the live rules", keep_watching_live, 4, "tracks"))
        self.start(run, Stage("indexing", keep_watching_stored, 6, "cameras"))
        self.start(run, Stage("learning", keep_learning, LEARNING_NICENESS, "nothing"))

    def _oversee(self, moving: threading.Event, may_move: bool) -> None:
        """Set `moving` when the stages are to leave their threads, for good or for processes."""
        with closing(Archive(self.folder, self.live)) as archive, ExitStack() as ending:
            ending.callback(moving.set)
            while not self.stop.is_set():
                with outlasting_trouble("Ingest", self.stop):
                    if moving.is_set():
                        indexer.heed_bars(archive)
                    elif may_move and _is_large(archive):
                        moving.set()
                self.stop.wait(OVERSEE_S)

    def start(self, job: Callable[[*Arguments], None], *arguments: *Arguments) -> None:
        """Run `job` on a thread that leaving waits for."""
        self._jobs.append(self._threads.submit(job, *arguments))
        self._jobs[-1].add_done_callback(lambda _: self._on_end())

    def check(self) -> None:
        """Raise whatever has ended one of the threads."""
        for job in self._jobs:
            if job.done():
                job.result()


def settle(archive: Archive, patience_s: float) -> bool:
    """Have everything that is stored by now matched, and say whether that was in time.

    If a central is running, this waits for it. Otherwise it does the work itself.
    """
    revision, deadline_s = indexer.latest_revision(archive), time.monotonic() + patience_s
    pending: set[int] | None = None
    while True:
        if not indexer.is_behind(archive, revision):
            queued = {row[0] for row in archive.catalogue.execute("SELECT track FROM unmatched")}
            pending = queued if pending is None else pending & queued
        matched = pending == set()
        if matched and not layout_is_stale(archive.catalogue):
            return True
        try:
            with matching_lock(archive.folder, 0):
                from camtrail_central.people import upkeep  # OpenCV is slow to load

                upkeep.settle(archive)
                return True
        except BusyError:
            if matched or time.monotonic() > deadline_s:  # a running central learns in its own time
                return matched
            time.sleep(0.05)
