"""A generated camera whose day passes as fast as it can be analysed."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from camtrail_edge.video.address import Address
from camtrail_edge.video.camera import Camera
from camtrail_edge.video.clocks import monotonic_ms
from camtrail_edge.video.frame import Frame, View
from camtrail_edge.video.recording import Recording
from camtrail_edge.video.tap import Sink
from camtrail_models.arrays import Picture
from camtrail_tools.simulator.figures import Outfit, draw_figure
from camtrail_tools.simulator.footage import write_footage
from camtrail_tools.simulator.world import DOORS, LEFT, RIGHT, WIDTH, Visit

MINUTE_MS = 60_000
PASSING_S = 8
PASSER_EVERY_MINUTES = 10
STANDING_BOX = np.array([470.0, 70, 512, 185])


class LongDay(Camera):
    """One person stands there throughout, and another passes every ten minutes.

    It gives five frames a second while somebody passes and one otherwise, to be over sooner.
    """

    def __init__(
        self, folder: Path, minutes: int, on_minute: Callable[[int], object] = bool
    ) -> None:
        super().__init__(Address("generated", "", is_device=False))
        self._minutes, self._on_minute = minutes, on_minute
        route = np.array([DOORS[LEFT], (0.5, 0.8), DOORS[RIGHT]])
        write_footage(walk := folder / "walk.mp4", 0, [Visit(1, 0, 1, 7, route, 1)], PASSING_S, 1)
        passing = list(map(View(WIDTH, "bgr24").of, Recording.open(walk).frames(0)))[::2]
        quiet = [(1000 * second, passing[0]) for second in range(60)]
        busy = [(200 * at, picture) for at, picture in enumerate(passing)] + quiet[PASSING_S:]
        self._quiet, self._busy = _filmed(folder / "a.mkv", quiet), _filmed(folder / "b.mkv", busy)

    def frames(
        self, stop: threading.Event, sink: Sink | None = None, is_quiet: Callable[[], bool] = bool
    ) -> Iterator[Frame]:
        numbers, zero_ms = itertools.count(1), monotonic_ms()
        for minute in range(self._minutes):
            film = self._busy if minute % PASSER_EVERY_MINUTES == 1 else self._quiet
            for frame in film.frames(zero_ms + minute * MINUTE_MS, 0, sink, is_quiet):
                yield replace(frame, footage="long day", number=next(numbers))
            self._on_minute(minute + 1)


def _filmed(file: Path, timed: Iterable[tuple[int, Picture]]) -> Recording:
    random, tick = np.random.default_rng(0), Fraction(1, 1000)
    with av.open(file, "w") as container:
        stream = container.add_stream("libx264", 5, {"preset": "ultrafast", "g": "20", "crf": "28"})
        codec = stream.codec_context
        stream.time_base, codec.time_base, codec.thread_count = tick, tick, 1
        for time_ms, room in timed:
            picture = np.array(cv2.add(room, random.integers(0, 4, room.shape, np.uint8)), np.uint8)
            draw_figure(picture, STANDING_BOX, Outfit.of(2, 1), 0.6, 1)
            if not time_ms:
                codec.height, codec.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts, frame.time_base = time_ms, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return Recording.open(file)
