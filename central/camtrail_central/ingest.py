"""The socket that boxes deliver to. Only enrolled keys get in, each for its own cameras.

Its thread never waits for a write, so provisional records and answers pass at once. The depot sees
to pushes, and the clerk does the rest.
"""

import queue
import resource
import threading
import time
from collections.abc import Generator, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import zmq

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.archive.live import LiveTracks
from camtrail_central.enrolment import is_invited, keys_for, may_speak_for
from camtrail_central.fleet.asking import Asks
from camtrail_central.fleet.clerk import Clerk
from camtrail_central.fleet.depot import Depot
from camtrail_central.fleet.limits import BYTES_PER_S, MESSAGES_PER_S, Allowances, Complaints
from camtrail_wire.bell import Bell
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError
from camtrail_wire.keys import KeyPair
from camtrail_wire.messages import (
    MAX_MESSAGE_BYTES,
    Ask,
    Batch,
    Done,
    End,
    Fetch,
    FromBox,
    FromCentral,
    Hello,
    Join,
    Live,
    LookHarder,
    Nudge,
    Part,
    Ping,
    Pong,
    decode_from_box,
    encode,
)
from camtrail_wire.requests import Request

ZAP_ADDRESS = "inproc://zeromq.zap.01"  # fixed by ZeroMQ's RFC 27
GATHER_S, LONGEST_TURN_S = 0.02, 0.02
LINE_SILENCE_S = 15.0
MOST_FILES = 10_240  # each box has two connections, and the usual limit is 1,024
TOO_FAST = f"it sends over {MESSAGES_PER_S} messages or {BYTES_PER_S // 2**20} MiB a second."


class Ingest(ExitStack):
    """Binds when it is made, and serves in `run`."""

    def __init__(self, folder: Path, keys: KeyPair, addresses: list[str], live: LiveTracks) -> None:
        super().__init__()
        self._live = live
        self._emptied_s = 0.0
        self.turned_s = 0.0
        """When `run` last came round."""
        self._outbox: queue.SimpleQueue[tuple[str | bytes, FromCentral]] = queue.SimpleQueue()
        self._lines: dict[str, tuple[bytes, float]] = {}  # each key's route, and when it last spoke
        self._asks, self._allowances = Asks(self._post), Allowances()
        self.complaints = Complaints()
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, MOST_FILES)), hard))
        with ExitStack() as stack:
            self._bell = stack.enter_context(closing(Bell()))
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
            self._socket.backlog = 1024
            self._socket.router_mandatory = True
            self._socket.tcp_keepalive, self._socket.tcp_keepalive_idle = 1, 60
            self.addresses = [self._bind(address) for address in addresses]
            self._catalogue = stack.enter_context(closing(open_catalogue(folder)))
            self._depot = depot = Depot(folder, self._post, self._nudge)
            clerk = Clerk(folder, live, self._post, self._nudge, self.complaints, depot.order_for)
            self.clerk = stack.enter_context(clerk)
            self.push(stack.pop_all())

    def request(self, message: LookHarder) -> None:
        """Send `message` to the box of its camera, if that is connected. Safe from any thread."""
        self._post(message.camera, message)

    def ask(self, camera: str, request: Request, timeout_s: float) -> Generator[bytes, None, None]:
        """The box's answer, in parts that need not be those that it made. Safe from any thread.

        It returns once the answer has begun. The box sends only as fast as the parts are taken, and
        closing the iterator stops it. `timeout_s` is for each part. The call or the iterator raises
        `NotConnectedError` or `BoxRefusedError`.
        """
        parts = self._asks.stream(camera, request, timeout_s)
        next(parts)
        return parts

    def run(self, stop: threading.Event) -> None:
        poller = zmq.Poller()
        for source in (self._zap, self._socket, self._bell.fileno()):
            poller.register(source, zmq.POLLIN)
        with ThreadPoolExecutor(2) as threads, ExitStack() as ending:
            ending.callback(self._asks.abandon)
            ending.callback(self.clerk.stop)
            ending.callback(self._depot.stop)
            clerk, depot = threads.submit(self.clerk.run), threads.submit(self._depot.run)
            while not stop.is_set() and not clerk.done() and not depot.done():
                self.turned_s = time.monotonic()
                ready = dict(poller.poll(100))
                if self._zap in ready:
                    self._authenticate()
                if self._socket in ready:
                    self._take_waiting()
                if self._bell.fileno() in ready:
                    self._bell.hush()
                    self._empty_outbox()
        clerk.result()
        depot.result()

    def _take_waiting(self) -> None:
        """On a crowded site they are left to gather, since waking costs more than a message."""
        if self._live.is_crowded and time.monotonic() - self._emptied_s < GATHER_S:
            time.sleep(GATHER_S)
        self.clerk.give_way()
        until_s = time.monotonic() + LONGEST_TURN_S
        self._catalogue.execute("BEGIN")  # or each look at the enrolments would lock the file
        with self._catalogue:
            while time.monotonic() < until_s:
                try:
                    route, body, *_ = self._socket.recv_multipart(zmq.NOBLOCK, copy=False)
                except zmq.Again:
                    self._emptied_s = time.monotonic()
                    return
                if answer := self._receive(str(body["User-Id"]), route.bytes, body.bytes):
                    self._send(route.bytes, answer)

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
        known = may_speak_for(self._catalogue, key) or is_invited(self._catalogue, key)
        if not known:
            why = f"Refused a box at {peer.decode()}: its key {key} is not enrolled."
            self.complaints.warn("stranger", why)
        status = b"200" if known else b"400"
        self._zap.send_multipart([version, request, status, b"", key.encode(), b""])

    def _receive(self, key: str, route: bytes, body: bytes) -> FromCentral | None:
        """Enrolment is looked up for each message, so that revoking a key acts at once."""
        now_s, refuse = time.monotonic(), self.complaints.refuse
        if self._allowances.is_spent(key, now_s):
            return refuse(key, None, TOO_FAST)
        try:
            message = decode_from_box(body)
        except (ValueError, RecursionError) as error:
            self._allowances.spend(key, len(body), now_s)
            return refuse(key, None, f"its message cannot be read ({error}).")
        if isinstance(message, Part | End) and may_speak_for(self._catalogue, key):
            return self._pass_on(key, route, message)
        if refusal := self._objection(key, message):
            self._allowances.spend(key, len(body), now_s)
            return refusal
        # Batches, like parts, pay nothing: they go no faster than central takes them.
        if not isinstance(message, Batch):
            sender: Hashable = (key, Fetch) if isinstance(message, Fetch) else key
            if isinstance(message, Live):
                sender = key, message.epoch.camera
            if self._allowances.is_spent(sender, now_s):
                return refuse(key, None, TOO_FAST)
            self._allowances.spend(sender, len(body), now_s)
        self.clerk.reports.heard_ms[key] = utc_ms()
        return self._take(key, route, message)

    def _pass_on(self, key: str, route: bytes, message: Part | End) -> Done | None:
        camera = self._asks.camera(key, message)
        if camera is None or not may_speak_for(self._catalogue, key, camera):
            return Done()
        self._asks.take(route, message)
        return None

    def _objection(self, key: str, message: FromBox) -> FromCentral | None:
        catalogue, refuse = self._catalogue, self.complaints.refuse
        match message:
            case Batch(epoch) | Live(epoch):
                if not may_speak_for(catalogue, key, epoch.camera):
                    return refuse(key, epoch.id, f"its key is not enrolled for {epoch.camera!r}.")
            case Join():
                pass
            case _ if not may_speak_for(catalogue, key):
                return refuse(key, None, "its key is not enrolled, or has been revoked.")
        return None

    def _take(self, key: str, route: bytes, message: FromBox) -> FromCentral | None:
        if isinstance(message, Live) or (isinstance(message, Ping) and message.listening):
            if self._lines.get(key, [None])[0] != route:
                self._send(route, Nudge())  # it could not hear of what changed before
            self._lines[key] = route, time.monotonic()
        match message:
            case Ping():
                return Pong(utc_ms())
            case Live(epoch) if (number := self.clerk.numbers.get(epoch)) is not None:
                try:
                    self._live.show(message, number)
                except ValueError as error:
                    self.complaints.refuse(key, epoch.id, f"a record is malformed ({error}).")
            case Fetch():
                self._depot.hand(key, route, message)
            case Hello() | Batch() | Live() | Join():
                self.clerk.hand(key, route, message)
        return None

    def _post(self, to: str | bytes, message: FromCentral) -> None:
        """To a camera's box, or to a route. Safe from any thread."""
        self._outbox.put((to, message))
        self._bell.ring()

    def _nudge(self, key: str) -> None:
        if line := self._lines.get(key):
            self._post(line[0], Nudge())

    def _empty_outbox(self) -> None:
        while not self._outbox.empty():
            to, message = self._outbox.get()
            if isinstance(to, bytes):
                self._send(to, message)
                continue
            key = self._call(to, message)
            if isinstance(message, Ask):
                self._asks.sent(message, key)

    def _call(self, camera: str, message: FromCentral) -> str | None:
        """Send to the camera's box, and return its key. Of several, the last one heard."""
        keys = [key for key in keys_for(self._catalogue, camera) if key in self._lines]
        for key in sorted(keys, key=lambda key: -self._lines[key][1]):
            route, heard_s = self._lines[key]
            if time.monotonic() - heard_s < LINE_SILENCE_S and self._send(route, message):
                return key
        return None

    def _send(self, route: bytes, message: FromCentral) -> bool:
        try:
            self._socket.send_multipart([route, encode(message)], zmq.NOBLOCK)
        except zmq.ZMQError:  # it has gone, or does not read
            return False
        return True
