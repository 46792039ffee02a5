"""A box: its store, its uplink, and an agent for each thing that it watches."""

import ctypes
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import cv2

from camtrail_edge.agent import Agent, Outlets
from camtrail_edge.analysis import Models
from camtrail_edge.settings import AnalysisSettings, VideoSettings
from camtrail_edge.storage.boots import boot_id
from camtrail_edge.store import FileProgress, Store, new_epoch
from camtrail_edge.uplink import Central, Uplink
from camtrail_edge.video.answers import Answers
from camtrail_edge.video.camera import Camera
from camtrail_edge.video.feed import Feed
from camtrail_edge.video.frame import Frame
from camtrail_edge.video.recording import Recording
from camtrail_edge.video.ring import Ring
from camtrail_edge.video.tap import Sink
from camtrail_edge.vigil import Vigil
from camtrail_wire.errors import CamtrailError
from camtrail_wire.keys import KeyPair, own_keys
from camtrail_wire.locks import hold
from camtrail_wire.messages import Epoch
from camtrail_wire.records import Record, Watched

REMOTE_SETUP_S, LOCAL_SETUP_S = 5.0, 60.0
TEND_S = 1.0


def box_keys(folder: Path) -> KeyPair:
    return own_keys(folder / "box.key")


def store_path(folder: Path) -> Path:
    return folder / "records.sqlite"


class Box(ExitStack):
    """Enter it to open the store and start delivering. Its methods may run side by side."""

    def __init__(
        self,
        folder: Path,
        central: Central,
        keep_s: float,
        video: VideoSettings | None = None,
        *,
        local: bool = False,
        keys: KeyPair | None = None,
    ) -> None:
        """A `local` box analyses nothing before central has told it of a camera's masks.

        Without `keys`, it has its own, in `folder`.
        """
        super().__init__()
        self._keys = keys
        self._video, self._local = video or VideoSettings(), local
        self._folder, self._central, self._keep_s = folder, central, keep_s
        self._vigils: list[Vigil] = []

    def __enter__(self) -> Self:
        cv2.setNumThreads(1)
        with ExitStack() as stack:
            busy = f"Another camtrail is reading video into {self._folder.parent}. Let it finish."
            stack.enter_context(hold(self._folder / "lock", busy))
            self.store = Store(store_path(self._folder))
            stack.callback(self.store.close)
            keys = self._keys or box_keys(self._folder)
            self.uplink = Uplink(self.store, self._central, keys, self._keep_s)
            self._ring = Ring(self._video, self.store, boot_id())
            self._answers = Answers(self._ring, self.uplink.setup)
            self.uplink.serve(self._answers)
            threads, left = stack.enter_context(ThreadPoolExecutor(2)), threading.Event()
            self.delivery: Future[None] = threads.submit(self.uplink.run)
            threads.submit(self._keep_tending, left)
            stack.callback(left.set)
            stack.callback(self.uplink.stop)
            self.push(stack.pop_all())
        return self

    def commit(self, epoch: Epoch, records: list[Record], file: FileProgress | None = None) -> None:
        self.store.commit(epoch, records, file)
        self.uplink.notify()

    def watch(
        self,
        name: str,
        camera: Camera,
        models: Models,
        settings: AnalysisSettings,
        stop: threading.Event,
    ) -> None:
        """Follow a live camera until `stop` is set."""
        self._await_setup(name, stop)
        (self._folder / "views").mkdir(mode=0o700, exist_ok=True)
        quiet = threading.Event()

        def is_quiet() -> bool:
            return quiet.is_set() and not self._answers.is_viewed(name)

        def frames() -> Iterator[Frame | None]:
            for frame in camera.frames(stop, Feed(self._ring, name), is_quiet):
                if frame:
                    self._answers.offer(name, frame, frame.time_ms + self.store.clock_offset_ms)
                yield frame

        def new_agent() -> Agent:
            epoch = new_epoch(name)  # since it numbers its tracks afresh
            outlets = Outlets(
                partial(self.commit, epoch),
                partial(self.uplink.show, epoch, in_utc=False),
                partial(self.uplink.is_eager, name),
                setup=partial(self.uplink.setup, name),
                source="camera",
                view_file=self._folder / "views" / f"{name}.view",
                clock=time.monotonic,
                quiet=quiet,
            )
            return Agent(models, settings, outlets)

        vigil = Vigil(name, new_agent, lambda: camera.trouble, partial(self.uplink.report, name))
        self._vigils.append(vigil)
        vigil.keep(frames())

    def turned_s(self) -> float:
        """When the slowest camera's loop last came round, on the monotonic clock."""
        return min((vigil.turned_s for vigil in self._vigils), default=0.0)

    def read(
        self,
        file: FileProgress,
        recording: Recording,
        models: Models,
        settings: AnalysisSettings,
        stop: threading.Event,
        on_progress: Callable[[float], object] = float,
        *,
        paced: bool,
        timeline: Sink | None = None,
    ) -> None:
        """Analyse the rest of a recording. If `paced`, no frame is taken before its own time."""
        self._await_setup(file.camera, stop)
        epoch = new_epoch(file.camera)

        def commit(records: list[Record]) -> None:
            nonlocal file
            watched = records[-1]
            assert isinstance(watched, Watched)
            end_ms = max(file.end_ms, watched.end_ms)
            file = replace(file, frames_done=watched.last_frame, end_ms=end_ms)
            self.commit(epoch, records, file)

        def frames() -> Iterator[Frame]:
            for frame in decoded:
                if stop.wait(max(0.0, frame.time_ms / 1000 - time.time()) if paced else 0):
                    return
                if paced:
                    self._answers.offer(file.camera, frame, frame.time_ms)
                on_progress((frame.time_ms - file.start_ms) / 1000)
                yield frame

        outlets = Outlets(
            commit,
            partial(self.uplink.show, epoch, in_utc=True) if paced else None,
            lambda: paced and self.uplink.is_eager(file.camera),
            setup=partial(self.uplink.setup, file.camera),
            source="played" if paced else "recording",
        )
        decoded = recording.frames(file.start_ms, file.frames_done, timeline, outlets.quiet.is_set)
        with closing(decoded):
            Agent(models, settings, outlets).run(frames())
        self._answers.withdraw(file.camera)
        if not stop.is_set():
            self.store.note([replace(file, finished=True)])

    def drain(self, patience_s: float, meanwhile: Callable[[], object] = bool) -> None:
        """Wait until central has everything, giving up after `patience_s` without progress."""
        left, deadline_s = 0, 0.0
        while backlog := self.uplink.backlog():
            if backlog != left:
                left, deadline_s = backlog, time.monotonic() + patience_s
            if self.delivery.done():
                self.delivery.result()
            if time.monotonic() > deadline_s:
                reason = next(iter(self.uplink.refusals.values()), "it does not answer.")
                raise CamtrailError(
                    f"Central has not taken {backlog} records: {reason} They are safe in "
                    f"{self._folder}, and go with the next run."
                )
            meanwhile()
            time.sleep(0.02)

    def _await_setup(self, camera: str, stop: threading.Event) -> None:
        """A remote box must work through an outage, so it goes by what it was last told."""
        if not self._local:
            if camera not in self.store.setups:
                self.uplink.await_setup(camera, REMOTE_SETUP_S)
        elif not self.uplink.await_setup(camera, LOCAL_SETUP_S) and not stop.is_set():
            if self.delivery.done():
                self.delivery.result()
            raise CamtrailError(f"Central has not said whether {camera} has privacy masks.")

    def _keep_tending(self, left: threading.Event) -> None:
        libc = ctypes.CDLL(None)
        while not left.wait(TEND_S):
            self._ring.tend(self.store.video_s)
            libc.malloc_trim(0)  # each thread's heap would otherwise stay as large as it ever was
