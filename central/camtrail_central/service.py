"""Central's threads, and the locks that let one process receive and one process match."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVarTuple

from camtrail_central.archive import indexer
from camtrail_central.archive.catalogue import layout_is_stale
from camtrail_central.archive.live import LiveTracks
from camtrail_central.archive.reader import Archive
from camtrail_central.enrolment import central_keys
from camtrail_central.index.keeper import Keeper
from camtrail_central.ingest import Ingest
from camtrail_wire.locks import BusyError, hold

if TYPE_CHECKING:
    from camtrail_central.search.searcher import Portraits

LOCAL_ADDRESS = "tcp://127.0.0.1:*"
MATCHING_WAIT_S = 300.0  # a command that only looks may be matching just now

Arguments = TypeVarTuple("Arguments")


def _matching_lock(folder: Path, wait_s: float) -> AbstractContextManager[None]:
    return hold(folder / "matching.lock", f"Another camtrail is matching {folder.parent}.", wait_s)


def is_running(folder: Path) -> bool:
    """Whether some process is keeping identities current."""
    try:
        with _matching_lock(folder, 0):
            return False
    except BusyError:
        return True


def local_address(folder: Path) -> str:
    """Where the central that is running on `folder` takes records from this machine."""
    return (folder / "address").read_text()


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

    def keep_current(self, keeper: Keeper, portraits: "Portraits") -> None:
        """From now on, match people, index tracks and run the rules as records arrive."""
        from camtrail_central.events import upkeep as watching
        from camtrail_central.events.watcher import Watcher
        from camtrail_central.people import upkeep  # see `settle`

        self._locks.enter_context(_matching_lock(self.folder, MATCHING_WAIT_S))
        self.start(upkeep.keep_linking, self.folder, self.live, self.ingest.request, self.stop)
        self.start(upkeep.keep_learning, self.folder, self.stop)
        watchers = partial(Watcher, keeper=keeper, executor=self._threads, portraits=portraits)
        self.start(watching.keep_watching_live, self.folder, self.live, watchers, self.stop)
        self.start(
            watching.keep_watching_stored, self.folder, self.live, keeper, watchers, self.stop
        )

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
            with _matching_lock(archive.folder, 0):
                from camtrail_central.people import upkeep  # OpenCV is slow to load

                upkeep.settle(archive)
                return True
        except BusyError:
            if matched or time.monotonic() > deadline_s:  # a running central learns in its own time
                return matched
            time.sleep(0.05)
