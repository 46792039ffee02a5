"""Decoding that survives damage, shared by recordings and cameras."""

from collections.abc import Callable, Iterator

import av
from av.container import InputContainer

from camtrail_edge.video.clocks import MediaClock
from camtrail_wire.errors import CamtrailError
from camtrail_wire.records import MAX_FRAME_SIDE

MAX_FRAME_PIXELS = 40_000_000  # 8K has 33 million


def video_stream(container: InputContainer, name: str) -> av.VideoStream:
    cover_art = av.stream.Disposition.attached_pic
    streams = [s for s in container.streams.video if not s.disposition & cover_art]
    if not streams or streams[0].codec_context is None:
        raise CamtrailError(f"{name} holds no video that can be decoded.")
    codec = streams[0].codec_context
    width, height = codec.width, codec.height
    if width * height > MAX_FRAME_PIXELS or max(width, height) > MAX_FRAME_SIDE:
        raise CamtrailError(
            f"{name} has frames of {width} x {height}; the limit is "
            f"{MAX_FRAME_PIXELS // 10**6} million pixels, and {MAX_FRAME_SIDE} on a side."
        )
    codec.thread_count = 1  # threads cost more CPU in all, and delay live frames
    codec.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
    return streams[0]


def pixel_aspect(stream: av.VideoStream) -> float:
    aspect = float(stream.sample_aspect_ratio or 1)
    return aspect if 0.25 <= aspect <= 4 else 1.0


def decode(
    container: InputContainer, stream: av.VideoStream, on_damage: Callable[[float], None]
) -> Iterator[tuple[av.VideoFrame, float]]:
    """Each frame with its time in seconds. `on_damage` hears when something was unreadable."""
    clock = MediaClock(1 / float(stream.guessed_rate or stream.average_rate or 25))
    time_s = 0.0
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            on_damage(time_s)
            continue
        for frame in frames:
            time_s = clock.tick(None if frame.pts is None else frame.time)
            if frame.is_corrupt:
                on_damage(time_s)
            yield frame, time_s
