"""Decoding that survives damage, shared by recordings and cameras."""

from collections.abc import Callable, Iterable, Iterator

import av

from camtrail_edge.video.clocks import MediaClock
from camtrail_edge.video.dozing import Dozer, Packet, Shown


def pixel_aspect(stream: av.VideoStream) -> float:
    aspect = float(stream.sample_aspect_ratio or 1)
    return aspect if 0.25 <= aspect <= 4 else 1.0


def decode(
    packets: Iterable[Packet],
    stream: av.VideoStream,
    dozer: Dozer,
    on_damage: Callable[[float], object] = float,
) -> Iterator[tuple[Shown, float]]:
    """Each frame with its time in seconds. `on_damage` hears when something was unreadable."""
    clock = MediaClock(1 / float(stream.guessed_rate or stream.average_rate or 25))
    time_s = 0.0
    for shown in _to_the_end(packets, dozer):
        if shown:
            time_s = clock.tick(shown.stamp_s)
        if shown is None or shown.picture.is_corrupt:
            on_damage(time_s)
        if shown:
            yield shown, time_s


def _to_the_end(packets: Iterable[Packet], dozer: Dozer) -> Iterator[Shown | None]:
    try:
        for packet in packets:
            yield from dozer.take(packet)
    except av.FFmpegError:
        yield from dozer.wake()
        raise
    yield from dozer.wake()
