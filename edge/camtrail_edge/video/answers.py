"""What a box hands over when central asks for a picture or a clip."""

import time
from collections.abc import Callable, Iterator

from msgspec import msgpack

from camtrail_edge.video.frame import Frame, View
from camtrail_edge.video.ring import Ring
from camtrail_models.masks import blacked_out
from camtrail_models.video.upright import jpeg
from camtrail_wire.errors import CamtrailError
from camtrail_wire.messages import PART_BYTES
from camtrail_wire.reels import Span, pack
from camtrail_wire.requests import Clip, Request, Snapshot, Spans
from camtrail_wire.setups import Setup

STALE_S = 10.0
VIEWED_S = 10.0


class Answers:
    def __init__(self, ring: Ring, setup: Callable[[str], Setup]) -> None:
        self._ring, self._setup = ring, setup
        self._newest: dict[str, tuple[Frame, int, float]] = {}
        self._viewed_until_s: dict[str, float] = {}

    def offer(self, camera: str, frame: Frame, utc_ms: int) -> None:
        self._newest[camera] = frame, utc_ms, time.monotonic()

    def is_viewed(self, camera: str) -> bool:
        """Whether somebody has just asked for its picture, and will want a fresh one."""
        return time.monotonic() < self._viewed_until_s.get(camera, 0)

    def withdraw(self, camera: str) -> None:
        self._newest.pop(camera, None)

    def __call__(self, camera: str, request: Request) -> Iterator[bytes]:
        match request:
            case Snapshot(long_side):
                yield self._snapshot(camera, long_side)
            case Clip(since_ms, until_ms):
                yield from self._clip(camera, (since_ms, until_ms))
            case Spans(since_ms, until_ms):
                yield msgpack.encode(self._ring.spans(camera, (since_ms, until_ms)))

    def _snapshot(self, camera: str, long_side: int) -> bytes:
        newest = self._newest.get(camera)
        if newest is None or time.monotonic() - newest[2] > STALE_S:
            raise CamtrailError(f"Its box is connected, but {camera} sends no picture.")
        self._viewed_until_s[camera] = time.monotonic() + VIEWED_S
        picture = View(long_side, "bgr24").of(newest[0])
        return msgpack.encode((newest[1], jpeg(blacked_out(picture, self._setup(camera).masks))))

    def _clip(self, camera: str, span_ms: Span) -> Iterator[bytes]:
        """In full parts, since only a few may be on their way at once."""
        part = bytearray()
        for item in self._ring.reel(camera, span_ms):
            part += pack(item)
            while len(part) >= PART_BYTES:
                yield bytes(part[:PART_BYTES])
                del part[:PART_BYTES]
        yield bytes(part)
