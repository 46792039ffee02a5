"""Many boxes on one thread, with a camera each, which speak to central as real ones do.

Each has its own key and its two connections. They take turns, so that each has one a second.
"""

import hashlib
import resource
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress

import zmq
from msgspec import Raw

from camtrail_edge.agent import COMMIT_MS, QUIET_COMMIT_MS
from camtrail_edge.link.connection import Central
from camtrail_edge.link.line import PING_S
from camtrail_edge.tracking.tracker import REVISABLE_MS
from camtrail_edge.uplink import HELLO_S
from camtrail_tools.simulator.rush import Passage, stirrings
from camtrail_wire import messages
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError
from camtrail_wire.health import CameraHealth, Health
from camtrail_wire.keys import KeyPair, pair_of
from camtrail_wire.messages import Epoch, FromBox, FromCentral, encode
from camtrail_wire.records import Watched

LOST_MS = 2000  # a track ends when it has not been seen for so long
FRAME_MS = 66
TURNS_S = 0.01  # those that are due within this go together
PATIENCE_S = 60.0


def keys_of(camera: str) -> KeyPair:
    return pair_of(hashlib.sha256(camera.encode()).digest())


class Camera:
    """What an agent would show and commit of some passages."""

    def __init__(self, epoch: Epoch, passages: list[Passage], phase_ms: int = 0) -> None:
        self.epoch, self._coming, self._open = epoch, deque(passages), list[Passage]()
        self._committed_ms, self._phase_ms = -1, phase_ms

    def arrivals(self, now_ms: int) -> Iterator[Passage]:
        while self._coming and self._coming[0].times_ms[0] <= now_ms:
            self._open.append(self._coming.popleft())
            yield self._open[-1]

    def shown(self, now_ms: int) -> list[Raw]:
        return self._records(self._open, now_ms, now_ms - LOST_MS)

    def commit(self, now_ms: int) -> list[Raw]:
        """Nothing unless it is due."""
        until_ms, every_ms = now_ms - REVISABLE_MS, COMMIT_MS if self._open else QUIET_COMMIT_MS
        if until_ms + self._phase_ms < self._committed_ms + every_ms or until_ms <= 0:
            return []
        begun = [each for each in self._open if each.times_ms[0] <= until_ms]
        records = [stirrings(self._committed_ms + 1, len(begun))] if begun else []
        records += self._records(begun, until_ms, until_ms)
        self._open = [each for each in self._open if each.times_ms[-1] > until_ms]
        self._committed_ms, self._phase_ms = until_ms, 0
        return records

    def _records(self, passages: list[Passage], until_ms: int, ended_ms: int) -> list[Raw]:
        footage, since_ms, records = self.epoch.id, self._committed_ms, []
        for each in passages:
            ended = each.times_ms[-1] <= ended_ms
            records += each.records(footage, since_ms, until_ms, ended=ended)
        watched = Watched(footage, since_ms + 1, until_ms, until_ms // FRAME_MS + 1, "camera")
        return [*records, Raw(encode(watched))]


class _Box:
    def __init__(self, camera: Camera, connect: Callable[[KeyPair], zmq.Socket[bytes]]) -> None:
        self.camera, keys = camera, keys_of(camera.epoch.camera)
        self._line, self._delivery = connect(keys), connect(keys)
        self._digests: dict[str, str] = {}
        self._unsent: list[Raw] = []
        self._cursor, self._awaited = 0, 0
        self.greeted = False
        self.waiting_ms: int | None = None
        """Since when it has had records that central has not acknowledged."""

    def greet(self) -> None:
        name, epochs = self.camera.epoch.camera, [self.camera.epoch]
        health = Health("generated", {name: CameraHealth(True, "", 15, 5)}, len(self._unsent))
        self._ask(messages.Ping())
        self._ask(messages.Hello(messages.PROTOCOL, epochs, self._digests, [], health))

    def turn(self, count: int, now_ms: int, zero_ms: int) -> None:
        epoch = self.camera.epoch
        if records := self.camera.commit(now_ms):
            self._unsent += records
            self.waiting_ms = self.waiting_ms or now_ms
        with suppress(zmq.Again):  # a line drops what it cannot send
            live = messages.Live(epoch, zero_ms, self.camera.shown(now_ms))
            self._line.send(encode(live), zmq.NOBLOCK)
            if count % PING_S == 0:
                list(_heard(self._line))
                self._line.send(encode(messages.Ping(listening=True)), zmq.NOBLOCK)
        self.listen()
        if not self._awaited:
            if count % HELLO_S == 0 or not self.greeted:
                self.greet()
            if self._unsent and self.greeted:
                batch = self._unsent[: messages.MAX_BATCH_RECORDS]
                self._ask(messages.Batch(epoch, self._cursor + 1, 1, zero_ms, batch))

    def listen(self) -> None:
        for answer in _heard(self._delivery) if self._awaited else ():
            self._awaited -= 1
            match answer:
                case messages.Standing(setups=setups):
                    self.greeted = True
                    self._digests |= {name: messages.digest(s) for name, s in setups.items() if s}
                case messages.Ack(_, cursor):
                    del self._unsent[: cursor - self._cursor]
                    self._cursor = cursor
                    self.waiting_ms = self.waiting_ms if self._unsent else None
                case messages.Refusal(_, reason):
                    raise CamtrailError(f"Central refused a generated box: {reason}")

    def _ask(self, message: FromBox) -> None:
        self._delivery.send(encode(message))
        self._awaited += 1


def _heard(socket: zmq.Socket[bytes]) -> Iterator[FromCentral]:
    with suppress(zmq.Again):
        while True:
            yield messages.decode_from_central(socket.recv(zmq.NOBLOCK))


class Boxes(ExitStack):
    """Making them returns once central has greeted them all. Their clock starts in `run`."""

    def __init__(self, central: Central, cameras: list[Camera]) -> None:
        super().__init__()
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        context = zmq.Context()
        context.max_sockets = 2 * len(cameras)
        self.callback(context.destroy, 0)

        def connect(keys: KeyPair) -> zmq.Socket[bytes]:
            socket: zmq.Socket[bytes] = context.socket(zmq.DEALER)
            socket.curve_publickey, socket.curve_secretkey = keys.public, keys.secret
            socket.curve_serverkey, socket.sndhwm = central.key, 64
            socket.connect(central.address)
            return socket

        self._boxes = [_Box(camera, connect) for camera in cameras]
        self.zero_ms, deadline_s = 0, time.monotonic() + PATIENCE_S
        self.arrived: deque[tuple[Passage, int]] = deque()
        """Each with the time at which it was first shown. Another thread may take them."""
        for box in self._boxes:
            box.greet()
        for box in self._boxes:
            while not box.greeted:
                if time.monotonic() > deadline_s:
                    raise CamtrailError("Central did not greet the generated boxes.")
                time.sleep(0.001)
                box.listen()

    def run(self, seconds: float) -> None:
        self.zero_ms, began_s, boxes = utc_ms(), time.monotonic(), self._boxes
        for turn in range(round(seconds * len(boxes))):
            if (early_s := began_s + turn / len(boxes) - time.monotonic()) > TURNS_S:
                time.sleep(early_s)
            (second, at), now_ms = divmod(turn, len(boxes)), utc_ms() - self.zero_ms
            for passage in boxes[at].camera.arrivals(now_ms):
                self.arrived.append((passage, self.zero_ms + now_ms))
            boxes[at].turn(second + at, now_ms, self.zero_ms)

    def longest_wait_s(self) -> float:
        """Of any box, for an acknowledgement. A box looks for one only once a second."""
        now_ms = utc_ms() - self.zero_ms
        return (now_ms - min(box.waiting_ms or now_ms for box in self._boxes)) / 1000
