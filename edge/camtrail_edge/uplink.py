"""A box's side of the link. Its own thread delivers one batch at a time, until acknowledged."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from importlib.metadata import version

from msgspec import Raw

from camtrail_edge.link import answering
from camtrail_edge.link.connection import Central, Connection, LinkError, SilenceError
from camtrail_edge.link.line import Line
from camtrail_edge.link.vitals import CameraReports, temperature_c
from camtrail_edge.store import Store, StoreError
from camtrail_wire.health import CameraHealth, Health
from camtrail_wire.keys import KeyPair
from camtrail_wire.messages import (
    MAX_BATCH_RECORDS,
    MAX_HELLO_EPOCHS,
    MAX_TOMBSTONES,
    PROTOCOL,
    Ack,
    Ask,
    Epoch,
    FromCentral,
    Hello,
    Live,
    LookHarder,
    Nudge,
    Refusal,
    Standing,
    digest,
    encode,
)
from camtrail_wire.pushes import Offer, Recall, Updates
from camtrail_wire.records import Record
from camtrail_wire.setups import Setup

__all__ = ["Central", "Uplink"]

log = logging.getLogger(__name__)

HELLO_S = 10.0
LEAST_HELLO_S = 0.1
FIRST_PATIENCE_S, LONGEST_PATIENCE_S = 3.0, 60.0
FAREWELL_S = 0.5
CLOCK_ROUND_TRIP_MS = 1000
MOST_ANSWERS = 16
_PLAIN = Setup()


class Uplink:
    """Apart from `run`, its methods are for any thread, and only `await_setup` waits."""

    def __init__(self, store: Store, central: Central, keys: KeyPair, keep_s: float) -> None:
        self._store, self._central, self._keys, self._keep_s = store, central, keys, keep_s
        self._stop, self._wake = threading.Event(), threading.Event()
        self._connect = partial(Connection, central, keys, self._stop)
        self._line = Line(self._hear, self._stop)
        self._answers = ThreadPoolExecutor(MOST_ANSWERS)
        self._handler: answering.Handler = answering.refuse
        self._reports, self._version = CameraReports(), version("camtrail")
        self._patience_s = FIRST_PATIENCE_S
        self._nudged = False
        self._run, self._told = "", 0  # a run of central, and how many tombstones it has heard of
        self._cameras: set[str] = set()
        self._greeted = threading.Condition()
        self._eager_until_s: dict[str, float] = {}
        self._said: set[str] = set()
        self.refusals: dict[str | None, str] = {}
        """Why central last turned each epoch away. They are tried again after each `Hello`."""
        self._updates: Updates | None = None
        self.central_key = central.key
        self.order: Offer | Recall | None = None
        """What central wants this box to run."""
        self.greeted_s: float | None = None
        """When central last answered a `Hello`."""
        self.delivering: set[str] = set()
        """The cameras of which central has taken records that were made in this run."""

    def notify(self) -> None:
        """There is something new in the store."""
        self._wake.set()

    def show(self, epoch: Epoch, records: list[Record], *, in_utc: bool) -> None:
        """Offer provisional records."""
        if not in_utc and self._reports.note_frame(epoch.camera):
            self._hear(Nudge())
        if in_utc or self._store.clock_is_measured:
            kept = [record for record in records if not self._store.is_erased(epoch, record)]
            bodies = [Raw(encode(record)) for record in kept[-MAX_BATCH_RECORDS:]]
            self._line.show(Live(epoch, 0 if in_utc else self._store.clock_offset_ms, bodies))

    def is_eager(self, camera: str) -> bool:
        """Whether central has asked this camera to look harder."""
        return time.monotonic() < self._eager_until_s.get(camera, 0)

    def setup(self, camera: str) -> Setup:
        """Central's last word, in this run or an earlier one. It is one object until it changes."""
        return self._store.setups.get(camera, _PLAIN)

    def await_setup(self, camera: str, patience_s: float) -> bool:
        """Wait for central to speak of `camera` in this run. False if it never has, in any run."""
        with self._greeted:
            self._greeted.wait_for(
                lambda: camera in self._cameras or self._stop.is_set(), patience_s
            )
        return camera in self._store.setups

    def serve(self, handler: answering.Handler) -> None:
        """Answer central's requests with `handler`, which may run on several threads at once.

        The text of a `CamtrailError` that it raises is shown to whoever asked.
        """
        self._handler = handler

    def report(self, camera: str, health: CameraHealth) -> None:
        """How a live camera is. One that stops reporting and showing records counts as lost."""
        if self._reports.note(camera, health):
            self._hear(Nudge())

    def cameras(self) -> dict[str, CameraHealth]:
        return self._reports.current()

    def tell(self, updates: Updates) -> None:
        """How pushes stand with this box."""
        if updates != self._updates:
            self._updates = updates
            self._hear(Nudge())

    def connect(self, stop: threading.Event) -> Connection:
        """One more connection to central, for the calling thread."""
        return Connection(self._central, self._keys, stop)

    def backlog(self) -> int:
        """How many records central is not known to have."""
        return sum(self._store.waiting().values()) + self._store.held_records

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()
        self._line.bell.ring()
        with self._greeted:
            self._greeted.notify_all()

    def run(self) -> None:
        with closing(self._line.bell), self._answers, ThreadPoolExecutor(1) as thread:
            line = thread.submit(self._line.run, self._connect)
            line.add_done_callback(lambda _: self.stop())
            try:
                while not self._stop.is_set():
                    self._converse()
            finally:
                self.stop()
        line.result()
        with suppress(StoreError, LinkError):
            self._store.tend(self._keep_s, now=True)
            if self._run:
                with Connection(self._central, self._keys) as connection:
                    connection.ask(self._hello(), Standing, FAREWELL_S)

    def _converse(self) -> None:
        try:
            self._store.tend(self._keep_s)
            with self._connect() as connection:
                while not self._stop.is_set():
                    self._greet(connection)
                    self._deliver(connection)
                    self._store.tend(self._keep_s)
        except SilenceError as error:
            self._patience_s = min(1.5 * self._patience_s, LONGEST_PATIENCE_S)
            self._say(f"{error} Records wait here.")
        except (LinkError, StoreError) as error:
            self.refusals = {None: str(error)}
            self._say(str(error))
            self._stop.wait(FIRST_PATIENCE_S)

    def _greet(self, connection: Connection) -> None:
        """Take central's time and orders. Nothing is delivered until it has no more to give."""
        offset_ms, round_trip_ms = connection.measure_clock(self._patience_s)
        if round_trip_ms <= CLOCK_ROUND_TRIP_MS or not self._store.clock_is_measured:
            self._store.set_clock_offset(offset_ms)
        while True:
            self._nudged, hello = False, self._hello()
            standing = connection.ask(hello, Standing, self._patience_s)
            self._told = (self._told + len(hello.erased)) if standing.run == self._run else 0
            self._run, self.order, self.greeted_s = standing.run, standing.order, time.monotonic()
            self._store.delivered |= standing.cursors
            changed = {camera: new for camera, new in standing.setups.items() if new is not None}
            self._store.obey(changed, standing.keep_s, standing.video_s)
            with self._greeted:
                self._cameras |= standing.setups.keys()
                self._greeted.notify_all()
            if standing.erase:
                self._store.erase(standing.erase)
                self._told = min(self._told, self._store.tombstones.index(standing.erase[0]))
            self._nudged |= bool(changed)  # so that central hears that they have arrived
            if self._told == len(self._store.tombstones):
                break
            self._stop.wait(LEAST_HELLO_S)
        if self._said and not self.refusals.keys() - {None}:
            log.info("Central answers again.")
            self._said.clear()
        self.refusals = {}

    def _hello(self) -> Hello:
        store, epochs, backlog = self._store, [], 0
        with suppress(StoreError):  # central should hear of that, above all
            epochs, backlog = list(store.epochs())[-MAX_HELLO_EPOCHS:], self.backlog()
        health = Health(
            *(self._version, self._reports.current(), backlog),
            *(store.state, store.lost_records, store.disk_free_bytes()),
            *(temperature_c(), store.clock_error_ms, self._stop.is_set()),
            updates=self._updates,
        )
        setups = {camera: digest(setup) for camera, setup in store.setups.items()}
        erased = store.tombstones[self._told : self._told + MAX_TOMBSTONES]
        return Hello(PROTOCOL, epochs, setups, erased, health)

    def _deliver(self, connection: Connection) -> None:
        """Until the next `Hello` is due."""
        began_s = time.monotonic()
        while not self._stop.is_set():
            self._wake.clear()
            left_s = began_s + (LEAST_HELLO_S if self._nudged else HELLO_S) - time.monotonic()
            if left_s <= 0:
                return
            epoch = _next_epoch(self._store.waiting(), lambda epoch: epoch.id not in self.refusals)
            if epoch is None:
                self._patience_s = FIRST_PATIENCE_S
                self._wake.wait(left_s)
            elif batch := self._store.batch(epoch):
                connection.send(batch, self._patience_s)
                match connection.receive(self._patience_s):
                    case Ack(name, cursor):
                        self._store.delivered[name] = cursor
                        if self._store.began(epoch):
                            self.delivering.add(epoch.camera)
                    case Refusal(_, reason):
                        self.refusals[epoch.id] = reason
                        self._say(f"Central refuses the records of {epoch.camera}: {reason}")
                    case _:
                        self._stop.wait(LEAST_HELLO_S)
                        return

    def _hear(self, message: FromCentral) -> None:
        match message:
            case LookHarder(camera, for_ms):
                self._eager_until_s[camera] = time.monotonic() + for_ms / 1000
            case Ask():
                self._answers.submit(answering.answer, message, self._handler, self._connect)
            case Nudge():
                self._nudged = True
                self._wake.set()

    def _say(self, message: str) -> None:
        if message not in self._said and not self._stop.is_set():
            self._said.add(message)
            log.warning("%s", message)


def _next_epoch(waiting: dict[Epoch, int], allowed: Callable[[Epoch], bool]) -> Epoch | None:
    """A camera's records go in order, and one that is nearly up to date goes before a backlog."""
    oldest = {epoch.camera: epoch for epoch in reversed(waiting) if allowed(epoch)}
    return min(oldest.values(), key=waiting.__getitem__, default=None)
