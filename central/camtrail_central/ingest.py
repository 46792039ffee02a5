"""The socket that boxes deliver to. Only enrolled keys get in, each for its own cameras."""

import logging
import queue
import sqlite3
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

import zmq

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.archive.live import LiveTracks
from camtrail_central.archive.writer import ArchiveWriter
from camtrail_central.enrolment import may_speak_for
from camtrail_wire.errors import CamtrailError
from camtrail_wire.keys import KeyPair
from camtrail_wire.messages import (
    MAX_MESSAGE_BYTES,
    PROTOCOL,
    Ack,
    Batch,
    FromCentral,
    Hello,
    Live,
    LookHarder,
    Refusal,
    Standing,
    decode_from_box,
    encode,
)

log = logging.getLogger(__name__)

ZAP_ADDRESS = "inproc://zeromq.zap.01"  # fixed by ZeroMQ's RFC 27
REPEAT_WARNING_S = 60.0


class Ingest(ExitStack):
    """Binds when it is made, and serves in `run`."""

    def __init__(self, folder: Path, keys: KeyPair, addresses: list[str], live: LiveTracks) -> None:
        super().__init__()
        self._live = live
        self._requests: queue.SimpleQueue[LookHarder] = queue.SimpleQueue()
        self._routes: dict[str, bytes] = {}
        self._warned: set[str] = set()
        self._warned_s = 0.0
        with ExitStack() as stack:
            context = stack.enter_context(zmq.Context())
            context.linger = 0
            # Bound first: without a handler, ZeroMQ lets every key in.
            self._zap = stack.enter_context(context.socket(zmq.REP))
            self._zap.bind(ZAP_ADDRESS)
            self._socket = stack.enter_context(context.socket(zmq.ROUTER))
            self._socket.curve_server, self._socket.curve_secretkey = True, keys.secret
            self._socket.zap_domain = b"camtrail"
            self._socket.maxmsgsize = MAX_MESSAGE_BYTES
            self._socket.rcvhwm = 16
            self._socket.tcp_keepalive = 1
            self.addresses = [self._bind(address) for address in addresses]
            self._catalogue = stack.enter_context(closing(open_catalogue(folder)))
            self._writer = stack.enter_context(closing(ArchiveWriter(folder)))
            self.push(stack.pop_all())

    def request(self, message: LookHarder) -> None:
        """Send `message` to the box of its camera, if that is connected. Safe from any thread."""
        self._requests.put(message)

    def run(self, stop: threading.Event) -> None:
        poller = zmq.Poller()
        poller.register(self._zap, zmq.POLLIN)
        poller.register(self._socket, zmq.POLLIN)
        while not stop.is_set():
            ready = dict(poller.poll(100))
            if self._zap in ready:
                self._authenticate()
            if self._socket in ready:
                route, body, *_ = self._socket.recv_multipart(copy=False)
                if answer := self._answer(str(body["User-Id"]), route.bytes, body.bytes):
                    self._socket.send_multipart([route, encode(answer)])
            while not self._requests.empty():
                request = self._requests.get()
                if request.camera in self._routes:
                    self._socket.send_multipart([self._routes[request.camera], encode(request)])

    def _bind(self, address: str) -> str:
        try:
            self._socket.ipv6 = "[" in address
            self._socket.bind(address)
        except zmq.ZMQError as error:
            reason = zmq.strerror(error.errno or 0)
            raise CamtrailError(f"Cannot listen for boxes at {address}: {reason}.") from error
        return self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def _authenticate(self) -> None:
        version, request, _, peer, _, mechanism, *credentials = self._zap.recv_multipart()
        key = credentials[0].hex() if mechanism == b"CURVE" else ""
        enrolled = may_speak_for(self._catalogue, key)
        if not enrolled:
            self._warn(f"Refused a box at {peer.decode()}: its key {key} is not enrolled.")
        status = b"200" if enrolled else b"400"
        self._zap.send_multipart([version, request, status, b"", key.encode(), b""])

    def _answer(self, key: str, route: bytes, body: bytes) -> FromCentral | None:
        try:
            message = decode_from_box(body)
        except (ValueError, RecursionError) as error:
            return self._refuse(key, None, f"its message cannot be read ({error}).")
        if isinstance(message, Hello):
            return self._greet(key, route, message)
        try:
            answer = self._take(key, route, message)
        except ValueError as error:
            answer = self._refuse(key, message.epoch.id, f"a record is malformed ({error}).")
        except (sqlite3.Error, OSError, CamtrailError) as error:
            answer = self._refuse(key, message.epoch.id, f"central cannot store them ({error}).")
        return answer if isinstance(message, Batch) else None

    def _greet(self, key: str, route: bytes, hello: Hello) -> FromCentral:
        if hello.protocol != PROTOCOL:
            reason = f"it speaks protocol {hello.protocol} and central {PROTOCOL}."
            return self._refuse(key, None, f"{reason} Upgrade the older one.")
        cameras = {epoch.camera for epoch in hello.epochs}
        own = {camera for camera in cameras if may_speak_for(self._catalogue, key, camera)}
        self._routes |= dict.fromkeys(own, route)
        cursors = {e.id: self._writer.cursor(e) if e.camera in own else 0 for e in hello.epochs}
        return Standing(hello.sent_ms, time.time_ns() // 1_000_000, cursors)

    def _take(self, key: str, route: bytes, message: Batch | Live) -> FromCentral | None:
        epoch, answer = message.epoch, None
        if not may_speak_for(self._catalogue, key, epoch.camera):
            return self._refuse(key, epoch.id, f"its key is not enrolled for {epoch.camera!r}.")
        self._routes[epoch.camera] = route
        if isinstance(message, Batch):
            answer = Ack(epoch.id, self._writer.write(message))
        else:
            self._live.show(message, self._writer.number(epoch))
        return answer

    def _refuse(self, key: str, epoch: str | None, reason: str) -> Refusal:
        self._warn(f"Refused the box with key {key}: {reason}")
        return Refusal(epoch, reason)

    def _warn(self, message: str) -> None:
        if time.monotonic() - self._warned_s > REPEAT_WARNING_S:
            self._warned, self._warned_s = set(), time.monotonic()
        if message not in self._warned and len(self._warned) < 100:
            self._warned.add(message)
            log.warning("%s", message)
