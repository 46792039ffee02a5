"""Delivery of committed records to central: one batch at a time, until it is acknowledged."""

import logging
import threading
import time
from dataclasses import dataclass

import zmq
from msgspec import DecodeError, Raw

from camtrail_edge.store import Store
from camtrail_edge.video.clocks import monotonic_ms
from camtrail_wire.errors import CamtrailError
from camtrail_wire.keys import KeyPair
from camtrail_wire.messages import (
    MAX_BATCH_RECORDS,
    MAX_HELLO_EPOCHS,
    MAX_MESSAGE_BYTES,
    PROTOCOL,
    Ack,
    Epoch,
    FromBox,
    FromCentral,
    Hello,
    Live,
    LookHarder,
    Refusal,
    Standing,
    decode_from_central,
    encode,
)
from camtrail_wire.records import Record

log = logging.getLogger(__name__)

IDLE_S = 0.1
HELLO_S = 10.0
FIRST_PATIENCE_S, LONGEST_PATIENCE_S = 3.0, 60.0
PRUNE_S = 3600.0
CLOCK_ROUND_TRIP_MS = 1000


@dataclass(frozen=True, slots=True)
class Central:
    address: str
    key: bytes


class _SilenceError(Exception):
    """Central did not answer in time."""


class Uplink:
    def __init__(self, store: Store, central: Central, keys: KeyPair, keep_s: float) -> None:
        self._store, self._central, self._keys, self._keep_s = store, central, keys, keep_s
        self._cursors: dict[str, int] = {}
        self._provisional: dict[Epoch, tuple[list[Record], bool]] = {}
        self._patience_s = FIRST_PATIENCE_S
        self._stop = threading.Event()
        self._wake = threading.Event()
        self._pruned_s = time.monotonic()
        self.refusals: dict[str | None, str] = {}
        """Why central last turned each epoch away. They are tried again after each `Hello`."""
        self._eager_until_s: dict[str, float] = {}
        self._said: set[str] = set()

    def notify(self) -> None:
        """There is something new in the store."""
        self._wake.set()

    def show(self, epoch: Epoch, records: list[Record], *, in_utc: bool) -> None:
        """Offer provisional records. Only the latest are kept, so an outage costs no memory."""
        self._provisional[epoch] = records, in_utc
        self._wake.set()

    def is_eager(self, camera: str) -> bool:
        """Whether central has asked this camera to look harder."""
        return time.monotonic() < self._eager_until_s.get(camera, 0)

    def backlog(self) -> int:
        """How many committed records central is not known to have."""
        epochs = self._store.epochs().items()
        return sum(max(0, last - self._cursors.get(epoch.id, 0)) for epoch, last in epochs)

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()

    def run(self) -> None:
        with zmq.Context() as context:
            while not self._stop.is_set():
                # A fresh socket after each silence drops whatever is queued, and any dead link.
                with self._connect(context) as socket:
                    try:
                        while not self._stop.is_set():
                            self._greet(socket)
                            self._deliver(socket, time.monotonic() + HELLO_S)
                    except _SilenceError:
                        self._patience_s = min(1.5 * self._patience_s, LONGEST_PATIENCE_S)
                        self._say(
                            f"Central at {self._central.address} does not answer: it is down, "
                            "central_key is wrong, or this box is not enrolled. Records wait here."
                        )
        self._store.prune(self._cursors, self._keep_s)

    def _connect(self, context: "zmq.Context[zmq.Socket[bytes]]") -> "zmq.Socket[bytes]":
        socket = context.socket(zmq.DEALER)
        socket.linger = 0
        socket.ipv6 = "[" in self._central.address
        socket.sndhwm = 64
        socket.maxmsgsize = MAX_MESSAGE_BYTES
        socket.reconnect_ivl = 250
        socket.curve_publickey, socket.curve_secretkey = self._keys.public, self._keys.secret
        socket.curve_serverkey = self._central.key
        try:
            socket.connect(self._central.address)
        except zmq.ZMQError as error:
            socket.close()
            raise CamtrailError(f"Cannot use {self._central.address}: {error.strerror}.") from error
        return socket

    def _greet(self, socket: "zmq.Socket[bytes]") -> None:
        # The first answer may have waited for the connection, and so says little about the clock.
        epochs = list(self._store.epochs())[-MAX_HELLO_EPOCHS:]
        self._cursors |= self._hello(socket, epochs).cursors
        answer = self._hello(socket, [])
        round_trip_ms = monotonic_ms() - answer.echo_ms
        if round_trip_ms <= CLOCK_ROUND_TRIP_MS or not self._store.clock_is_measured:
            self._store.set_clock_offset(answer.utc_ms - answer.echo_ms - round_trip_ms // 2)
        if self._patience_s > FIRST_PATIENCE_S and self._said and not self.refusals:
            log.info("Central answers again.")
            self._said.clear()
        self.refusals = {}
        if time.monotonic() - self._pruned_s > PRUNE_S:
            self._pruned_s = time.monotonic()
            self._store.prune(self._cursors, self._keep_s)

    def _hello(self, socket: "zmq.Socket[bytes]", epochs: list[Epoch]) -> Standing:
        answer = self._ask(socket, Hello(PROTOCOL, monotonic_ms(), epochs))
        if isinstance(answer, Standing):
            return answer
        if isinstance(answer, Refusal):
            self._say(f"Central refuses this box: {answer.reason}")
            self._stop.wait(HELLO_S)
        raise _SilenceError

    def _deliver(self, socket: "zmq.Socket[bytes]", until_s: float) -> None:
        while not self._stop.is_set() and time.monotonic() < until_s:
            self._wake.clear()
            self._receive(socket, 0)
            self._send_provisional(socket)
            waiting = [
                epoch
                for epoch, last in self._store.epochs().items()
                if last > self._cursors.get(epoch.id, 0) and epoch.id not in self.refusals
            ]
            if not waiting:
                self._patience_s = FIRST_PATIENCE_S
                while not self._wake.wait(3 * IDLE_S) and time.monotonic() < until_s:
                    self._receive(socket, 0)
                continue
            epoch = waiting[0]
            answer = self._ask(socket, self._store.batch(epoch, self._cursors.get(epoch.id, 0)))
            if isinstance(answer, Ack):
                self._cursors[answer.epoch] = answer.cursor
            elif isinstance(answer, Refusal):
                self.refusals[epoch.id] = answer.reason
                self._say(f"Central refuses the records of {epoch.camera}: {answer.reason}")

    def _send_provisional(self, socket: "zmq.Socket[bytes]") -> None:
        while self._provisional:
            epoch, (records, in_utc) = self._provisional.popitem()
            bodies = [Raw(encode(record)) for record in records[:MAX_BATCH_RECORDS]]
            self._send(socket, Live(epoch, 0 if in_utc else self._store.clock_offset_ms, bodies))

    def _send(self, socket: "zmq.Socket[bytes]", message: FromBox) -> None:
        try:
            socket.send(encode(message), zmq.NOBLOCK)
        except zmq.Again:
            raise _SilenceError from None

    def _ask(self, socket: "zmq.Socket[bytes]", message: FromBox) -> FromCentral:
        self._send(socket, message)
        deadline_s = time.monotonic() + self._patience_s
        while (answer := self._receive(socket, IDLE_S)) is None:
            if self._stop.is_set() or time.monotonic() > deadline_s:
                raise _SilenceError
        return answer

    def _receive(self, socket: "zmq.Socket[bytes]", wait_s: float) -> FromCentral | None:
        """The next answer, if one comes in time. Requests met on the way are carried out."""
        while socket.poll(round(1000 * wait_s)):
            try:
                message = decode_from_central(socket.recv())
            except DecodeError as error:
                return Refusal(None, f"its answer cannot be read ({error}). Upgrade the older end.")
            if not isinstance(message, LookHarder):
                return message
            self._eager_until_s[message.camera] = time.monotonic() + message.for_ms / 1000
        return None

    def _say(self, message: str) -> None:
        if message not in self._said and not self._stop.is_set():
            self._said.add(message)
            log.warning("%s", message)
