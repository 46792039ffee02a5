"""A box: its store, its uplink, and an agent for each thing that it watches."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import cv2

from camtrail_edge.agent import Agent, Outlets
from camtrail_edge.analysis import Models
from camtrail_edge.settings import AnalysisSettings
from camtrail_edge.store import FileProgress, Store, new_epoch
from camtrail_edge.uplink import Central, Uplink
from camtrail_edge.video.camera import Camera
from camtrail_edge.video.frame import Frame
from camtrail_edge.video.recording import Recording
from camtrail_wire.errors import CamtrailError
from camtrail_wire.keys import KeyPair, own_keys
from camtrail_wire.locks import hold
from camtrail_wire.messages import Epoch
from camtrail_wire.records import Record, Watched


def box_keys(folder: Path) -> KeyPair:
    return own_keys(folder / "box.key")


def store_path(folder: Path) -> Path:
    return folder / "records.sqlite"


class Box(ExitStack):
    """Enter it to open the store and start delivering. Its methods may run side by side."""

    def __init__(self, folder: Path, central: Central, keep_s: float) -> None:
        super().__init__()
        self._folder, self._central, self._keep_s = folder, central, keep_s

    def __enter__(self) -> Self:
        cv2.setNumThreads(1)
        with ExitStack() as stack:
            busy = f"Another camtrail is reading video into {self._folder.parent}. Let it finish."
            stack.enter_context(hold(self._folder / "lock", busy))
            self.store = Store(store_path(self._folder))
            stack.callback(self.store.close)
            self.uplink = Uplink(self.store, self._central, box_keys(self._folder), self._keep_s)
            self.delivery: Future[None] = stack.enter_context(ThreadPoolExecutor(1)).submit(
                self.uplink.run
            )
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
        epoch = new_epoch(name)
        show = partial(self.uplink.show, epoch, in_utc=False)
        outlets = Outlets(partial(self.commit, epoch), show, partial(self.uplink.is_eager, name))
        Agent(models, settings, outlets).run(camera.frames(stop))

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
    ) -> None:
        """Analyse the rest of a recording. If `paced`, no frame is taken before its own time."""
        epoch = new_epoch(file.camera)

        def commit(records: list[Record]) -> None:
            nonlocal file
            watched = records[-1]
            assert isinstance(watched, Watched)
            end_ms = max(file.end_ms, watched.end_ms)
            file = replace(file, frames_done=watched.last_frame, end_ms=end_ms)
            self.commit(epoch, records, file)

        def frames() -> Iterator[Frame]:
            for frame in recording.frames(file.start_ms, file.frames_done):
                if stop.wait(max(0.0, frame.time_ms / 1000 - time.time()) if paced else 0):
                    return
                on_progress((frame.time_ms - file.start_ms) / 1000)
                yield frame

        show = partial(self.uplink.show, epoch, in_utc=True) if paced else None
        outlets = Outlets(commit, show, lambda: paced and self.uplink.is_eager(file.camera))
        Agent(models, settings, outlets).run(frames())
        if not stop.is_set():
            self.store.note([replace(file, finished=True)])

    def drain(self, patience_s: float) -> None:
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
            time.sleep(0.02)
