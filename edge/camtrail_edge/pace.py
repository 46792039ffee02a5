"""Which frames to analyse: as many as were asked for, or as many as the box has time for."""

import math
from collections import deque
from dataclasses import dataclass

ROUNDING_MS = 2  # times are whole milliseconds
SLACK_MS = 500  # one slow frame is caught up on, and costs no other
BUSY_SHARE = 0.9  # the rest is for catching up
WINDOW_MS = 10_000
LOWERED_SHARE = 0.9


@dataclass(frozen=True, slots=True)
class Rates:
    frames_hz: float
    analysed_hz: float
    lowered: bool


@dataclass(frozen=True, slots=True)
class _Tally:
    time_ms: int
    frames: int
    wanted: float
    analysed: int


class Pace:
    """For one footage. Time that `spend` is told of is made up for by passing over frames."""

    def __init__(self, time_ms: int, number: int) -> None:
        self._last_ms, self._free_ms = -math.inf, float(time_ms)
        self._now = _Tally(time_ms, number, 0.0, 0)
        self._window = deque([self._now])

    def admits(self, time_ms: int, number: int, rate_hz: float) -> bool:
        """`number` also counts the frames that were dropped before they got here.

        The rate is rounded to every nth frame, since uneven steps make for worse tracks.
        """
        before = self._now
        frames = number - before.frames
        frame_ms = max(1.0, (time_ms - before.time_ms) / max(frames, 1))
        nth = max(1, round(1000 / rate_hz / frame_ms))
        admitted = time_ms >= max(
            self._last_ms + (nth - 0.5) * frame_ms, self._free_ms - ROUNDING_MS
        )
        if admitted:
            self._last_ms = time_ms
        wanted = before.wanted + frames / nth
        self._now = _Tally(time_ms, number, wanted, before.analysed + admitted)
        self._window.append(self._now)
        while self._window[1].time_ms < time_ms - WINDOW_MS:
            self._window.popleft()
        return admitted

    def spend(self, busy_ms: float) -> None:
        """The last frame took this long."""
        self._free_ms = max(self._free_ms, self._now.time_ms - SLACK_MS) + busy_ms / BUSY_SHARE

    def rates(self) -> Rates:
        """Over the last ten seconds. A camera that gives few frames is not a lowered rate."""
        first, last = self._window[0], self._now
        span_s = max(1.0, (last.time_ms - first.time_ms) / 1000)
        frames, analysed = last.frames - first.frames, last.analysed - first.analysed
        lowered = analysed + 1 < LOWERED_SHARE * (last.wanted - first.wanted)
        return Rates(frames / span_s, analysed / span_s, lowered)
