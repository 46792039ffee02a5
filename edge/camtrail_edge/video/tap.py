"""Pairing each compressed packet with the frame that it became, and so with its true time."""

from collections import deque
from collections.abc import Sized
from dataclasses import dataclass
from typing import Protocol

import av

from camtrail_edge.video.frame import Frame
from camtrail_wire.reels import MOST_REORDERED, Format


class Sink(Protocol):
    def add(
        self, packet: "av.Packet[av.VideoStream]", form: Format | None, time_ms: int | None
    ) -> None:
        """Packets come in their own order. One that gave no frame has no format and no time."""

    def flush(self) -> None:
        """The stream has ended or broken off."""


@dataclass(slots=True)
class _Ticket:
    """Rides through the decoder with a packet."""

    format: Format | None = None
    time_ms: int | None = None


class Tap:
    def __init__(self, stream: av.VideoStream, sink: Sink | None, held: Sized) -> None:
        """`held` has the packets that the decoder is keeping for later."""
        self._held = held
        self._codec, self._sink = stream.codec_context, sink
        self._codec.copy_opaque = sink is not None
        self._fourcc = self._codec.codec_tag
        self._waiting: deque[tuple[av.Packet[av.VideoStream], _Ticket]] = deque()

    def enter(self, packet: "av.Packet[av.VideoStream]") -> "av.Packet[av.VideoStream]":
        """Call this before `packet` is decoded."""
        if self._sink is not None and packet.size:
            packet.opaque = ticket = _Ticket()
            self._waiting.append((packet, ticket))
            self._hand_on(MOST_REORDERED + len(self._held))
        return packet

    def leave(self, frame: Frame, ticket: object) -> None:
        """`ticket` is the `opaque` of the packet that became `frame`."""
        codec, decoded = self._codec, frame.decoded
        if isinstance(ticket, _Ticket):
            ticket.time_ms = frame.time_ms
            ticket.format = Format(
                *(codec.name, codec.extradata or b"", decoded.width, decoded.height),
                *(decoded.format.name, frame.pixel_aspect, frame.quarter_turns),
                *(self._fourcc, codec.bits_per_coded_sample),
            )
            self._hand_on(MOST_REORDERED + len(self._held))

    def close(self) -> None:
        self._hand_on(0)
        if self._sink is not None:
            self._sink.flush()

    def _hand_on(self, most_waiting: int) -> None:
        while self._sink is not None and self._waiting:
            packet, ticket = self._waiting[0]
            if ticket.format is None and len(self._waiting) <= most_waiting:
                return
            self._waiting.popleft()
            self._sink.add(packet, ticket.format, ticket.time_ms)
