"""Decoding only key frames while nothing happens, without missing the start of what does.

The packets since the last key frame are held. If the next key frame is the same, the last stands in
for them all. If it differs, or the packets swell, they are decoded after all. Sizes alone would not
do: under sensor noise, a distant walker adds nothing to them that can be measured.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import av
from av.video.frame import PictureType

from camtrail_edge.video.stillness import RUN_PACKETS, KeyPictures, swollen_bytes

LONGEST_S = 4.1  # between key frames: in longer, somebody could cross the view unseen
FEWEST_PACKETS, MOST_PACKETS = 5, 500

Packet: TypeAlias = "av.Packet[av.VideoStream]"


@dataclass(frozen=True, slots=True)
class Shown:
    """What one packet shows."""

    picture: av.VideoFrame
    stamp_s: float | None
    opaque: object
    """The packet's own."""
    stands_in: bool = False
    behind_s: float = 0.0
    """How long the packet was held."""


class Dozer:
    """A stream's decoder. `is_quiet` says whether analysis has nothing to follow."""

    def __init__(self, stream: av.VideoStream, is_quiet: Callable[[], bool] = bool) -> None:
        self._codec, self._tick_s = stream.codec_context, float(stream.time_base or 0)
        self._is_quiet, self._keys = is_quiet, KeyPictures()
        self.held: deque[Packet] = deque()
        self._compared: deque[int | None] = deque(maxlen=2)  # stamps of key frames
        self._same = False
        self._key: av.VideoFrame | None = None  # the first of those held
        self._key_stamp: int | None = None
        self._last_stamp = 0  # the latest since that key frame
        self._sizes: list[int] = []  # of the packets since that key frame
        self._swollen_bytes = 0.0
        self._plain = not self._codec.codec.intra_only

    def take(self, packet: Packet) -> Iterator[Shown | None]:
        """In the order in which they are shown. None stands for a packet that is unreadable."""
        if self._same and not self._is_quiet():
            self._same = False
            self._keys.forget()
        fits = self._follows_plainly(packet) and self._same
        if not packet.is_keyframe:
            self._sizes[MOST_PACKETS:] = [packet.size]
            if self.held and fits and sum(self._sizes[-RUN_PACKETS:]) < self._swollen_bytes:
                self.held.append(packet)
                return
        else:
            sizes, self._sizes, self._key_stamp = self._sizes, [], packet.pts
            if fits and len(sizes) >= FEWEST_PACKETS:
                yield from (self._shown(frame) for frame in self._emptied())
                if key := self._if_same(packet):
                    yield from self._stand_ins(self._key or key, key.pts)
                    self._key = key
                    self._swollen_bytes = swollen_bytes(sizes)
                    self.held.append(packet)
                    return
        yield from self.wake()
        yield from self._decoded(packet)

    def wake(self) -> Iterator[Shown | None]:
        """Decode what is held."""
        self._key, now_stamp = None, self._last_stamp + 1
        while self.held:
            yield from self._decoded(self.held[0], now_stamp)
            self.held.popleft()

    def _follows_plainly(self, packet: Packet) -> bool:
        """Only then is it known, without decoding, that it is one frame, and when that is."""
        if packet.pts is None or self._key_stamp is None:
            self._last_stamp = packet.pts or self._last_stamp
            return False
        since_s = (packet.pts - self._key_stamp) * self._tick_s
        self._plain &= not -1 < since_s < 0  # frames that lean on those before their key frame
        before, self._last_stamp = self._last_stamp, max(self._last_stamp, packet.pts)
        if packet.is_keyframe:  # after a gap, such frames may be yet to come
            step = (before - self._key_stamp) / max(len(self._sizes), 1)
            self._last_stamp = packet.pts
            if self._codec.has_b_frames and packet.pts - before > 1.5 * step:
                return False
        sound = packet.size and not (
            packet.is_corrupt or packet.is_discard or self._is_torn(packet)
        )
        in_time = 0 < since_s <= LONGEST_S and len(self._sizes) < MOST_PACKETS
        return bool(self._plain and sound and in_time)

    def _is_torn(self, packet: Packet) -> bool:
        """MP4 and Matroska flag no damage, but each packet in them begins with a length."""
        counted = (
            self._codec.name in ("h264", "hevc") and (self._codec.extradata or b"")[:1] == b"\1"
        )
        return counted and not 0 < int.from_bytes(memoryview(packet)[:4]) <= packet.size - 4

    def _emptied(self, packet: "Packet | None" = None) -> list[av.VideoFrame]:
        """What the decoder still has, after `packet`. Only a key frame can follow this."""
        frames = []
        with suppress(av.FFmpegError):
            frames += self._codec.decode(packet) if packet else []
            frames += self._codec.decode(None)
        self._codec.flush_buffers()
        return frames

    def _if_same(self, packet: Packet) -> av.VideoFrame | None:
        frames, self._same = self._emptied(packet), False
        if len(frames) == 1:
            self._compare(frames[0])
        return frames[0] if self._same else None

    def _compare(self, key: av.VideoFrame) -> None:
        self._compared.append(key.pts)
        whole = key.pict_type == PictureType.I and not (key.interlaced_frame or key.is_corrupt)
        if whole and self._is_quiet():
            self._same = self._keys.is_same(key)
        else:
            self._same = False
            self._keys.forget()

    def _stand_ins(self, key: av.VideoFrame, now_stamp: int | None) -> Iterator[Shown]:
        for stamp, opaque in sorted(
            ((p.pts or 0, p.opaque) for p in self.held), key=lambda p: p[0]
        ):
            yield Shown(key, stamp * self._tick_s, opaque, True, self._behind_s(stamp, now_stamp))
        self.held.clear()

    def _decoded(self, packet: Packet, now_stamp: int | None = None) -> Iterator[Shown | None]:
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            yield None
            return
        for frame in frames:
            yield self._shown(frame, now_stamp)
            if frame.key_frame and frame.pts not in self._compared and self._plain:
                self._compare(frame)

    def _shown(self, frame: av.VideoFrame, now_stamp: int | None = None) -> Shown:
        stamp_s = None if frame.pts is None else frame.pts * self._tick_s
        return Shown(frame, stamp_s, frame.opaque, False, self._behind_s(frame.pts, now_stamp))

    def _behind_s(self, stamp: int | None, now_stamp: int | None) -> float:
        if stamp is None or now_stamp is None:
            return 0.0
        return min(max((now_stamp - stamp) * self._tick_s, 0), LONGEST_S)
