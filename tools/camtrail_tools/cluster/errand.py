"""A worker acting as a box, for one recording.

If it dies, Dask starts the errand again on another. That one makes the same commits under the same
epoch, so central passes over those that it has, and no track is cut. The scheduler holds a digest
of each commit, by which the second knows that they really are the same.
"""

import hashlib
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Variable, get_client, get_worker, secede

from camtrail_edge.analysis import Models
from camtrail_edge.box import Box
from camtrail_edge.link.connection import Central, Connection, SilenceError
from camtrail_edge.settings import AnalysisSettings
from camtrail_edge.store import FileProgress
from camtrail_edge.video.recording import Recording
from camtrail_edge.video.timeline import Timeline
from camtrail_models.detector import Detector
from camtrail_models.embedder import Embedder
from camtrail_models.video.files import fingerprint
from camtrail_wire.errors import CamtrailError
from camtrail_wire.keys import KeyPair
from camtrail_wire.messages import Epoch, encode
from camtrail_wire.records import Record
from camtrail_wire.reels import Stretch

REACH_S, DELIVERY_PATIENCE_S = 10.0, 30.0
TELL_S = 0.5
DIGEST_BYTES = 8


class Board:
    """What an errand and its sender tell each other, through the scheduler."""

    def __init__(self, epoch: Epoch, client: object) -> None:
        self.digests, self.seconds, self.wanted = self.all = [
            Variable(f"camtrail-{epoch.id}-{name}", client)
            for name in ("digests", "seconds", "wanted")
        ]


@dataclass(frozen=True, slots=True)
class Model:
    manifest: Path | None
    """None for the bundled one."""
    name: str


@dataclass(slots=True)
class Outcome:
    finished: bool = False
    stretches: dict[int, Stretch] = field(default_factory=dict)
    """By their first time."""
    warnings: list[str] = field(default_factory=list)

    def note(self, stretches: list[Stretch]) -> None:
        self.stretches |= {each.times_ms[0] or 0: each for each in stretches}


@dataclass(frozen=True, slots=True)
class Errand:
    file: FileProgress
    recording: Recording
    detector: Model
    embedder: Model
    settings: AnalysisSettings
    central: Central
    keys: KeyPair
    epoch: Epoch

    def __call__(self) -> Outcome:
        secede()  # or searches would wait for hours. The sender sees that no worker is overloaded.
        if fingerprint(self.recording.path) != self.recording.fingerprint:
            raise CamtrailError(f"its {self.recording.path} is not the file that central has.")
        models = _models(self.detector, self.embedder)
        self._require_central()
        outcome = Outcome()
        with (
            TemporaryDirectory(dir=get_worker().local_directory) as folder,
            _Deputy(Path(folder), self) as box,
            _warnings_into(outcome.warnings),
        ):
            reading = self.file, self.recording, models, self.settings, box.stop, box.tell
            try:
                box.read(*reading, paced=False, timeline=Timeline(outcome.note))
                box.drain(DELIVERY_PATIENCE_S, box.require_sender)
            except _AbandonedError:
                return outcome
            outcome.finished = not box.stop.is_set()
        return outcome

    def _require_central(self) -> None:
        try:
            with Connection(self.central, self.keys) as connection:
                connection.measure_clock(REACH_S)
        except SilenceError:
            raise CamtrailError(f"it cannot reach central at {self.central.address}.") from None


class _AbandonedError(Exception):
    """The errand ends at what central has. Another can go on from there."""


class _Deputy(Box):
    def __init__(self, folder: Path, errand: Errand) -> None:
        super().__init__(folder, errand.central, 0, local=True, keys=errand.keys)
        self._epoch, self._board = errand.epoch, Board(errand.epoch, get_client())
        self._task = get_worker().state.tasks[get_worker().get_current_task()]
        self._earlier, self._digests = self._board.digests.get(REACH_S), b""
        self._tell_s = 0.0
        self.stop = threading.Event()

    def commit(self, epoch: Epoch, records: list[Record], file: FileProgress | None = None) -> None:
        """Each goes in a batch of its own, so that what central has ends where a commit does."""
        self.require_sender()
        content = b"".join(map(encode, records))
        self._digests += hashlib.sha256(content).digest()[:DIGEST_BYTES]
        if not self._earlier.startswith(self._digests[: len(self._earlier)]):
            raise _AbandonedError  # another processor rounds otherwise, or the setup has changed
        self.drain(DELIVERY_PATIENCE_S, self.require_sender)
        self.store.tend(0, now=True)  # a worker that is killed should leave little behind
        if len(self._digests) > len(self._earlier):
            self._board.digests.set(self._digests)
        super().commit(self._epoch, records, file)

    def tell(self, seconds: float) -> None:
        self.require_sender()
        if time.monotonic() > self._tell_s:
            self._tell_s = time.monotonic() + TELL_S
            self._board.seconds.set(seconds)
            if not self._board.wanted.get(REACH_S):
                self.stop.set()

    def require_sender(self) -> None:
        """Dask cancels the tasks of one that has died, but cannot end their threads."""
        if self._task.state == "cancelled":
            raise _AbandonedError


@lru_cache(1)
def _models(detector: Model, embedder: Model) -> Models:
    models = Models(
        Detector(detector.manifest) if detector.manifest else Detector(),
        Embedder(embedder.manifest) if embedder.manifest else Embedder(),
    )
    for wanted, found in (detector, models.detector), (embedder, models.embedder):
        if found.name != wanted.name:
            raise CamtrailError(f"its {found.file} is not the model that central has.")
    return models


@contextmanager
def _warnings_into(warnings: list[str]) -> Iterator[None]:
    """Those of this thread, such as that the file is damaged."""
    thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                warnings.append(record.getMessage())

    log, collector = logging.getLogger("camtrail_edge"), Collector(logging.WARNING)
    log.addHandler(collector)
    try:
        yield
    finally:
        log.removeHandler(collector)
