"""Frame times that never run backward, from timestamps that may do anything."""

import time

LAG_ALLOWED_S = 0.5
CATCH_UP_RATE = 0.5


def monotonic_ms() -> int:
    return time.monotonic_ns() // 1_000_000


class MediaClock:
    """Seconds since the first frame.

    A timestamp that is missing, repeated or backward counts as one usual step. If the stamps then
    carry on from before the fault, so does this clock; if they stay back, it runs on from here.
    """

    def __init__(self, usual_step_s: float) -> None:
        self._step_s = usual_step_s
        self._now_s: float | None = None
        self._stamp_s: float | None = None
        self._offset_s = 0.0
        self._offset_before_fault_s: float | None = None

    def tick(self, stamp_s: float | None) -> float:
        if self._now_s is None:
            now_s = 0.0
        elif stamp_s is None or self._stamp_s is None or stamp_s <= self._stamp_s:
            now_s = self._now_s + self._step_s
            if self._offset_before_fault_s is None:
                self._offset_before_fault_s = self._offset_s
        else:
            now_s = stamp_s + self._offset_s
            if self._offset_before_fault_s is not None:
                resumed_s = stamp_s + self._offset_before_fault_s
                now_s = min(now_s, max(resumed_s, self._now_s + self._step_s / 2))
                self._offset_before_fault_s = None
            elif now_s - self._now_s < 1:
                self._step_s += 0.2 * (now_s - self._now_s - self._step_s)
        if stamp_s is not None:
            self._offset_s = now_s - stamp_s
        self._now_s, self._stamp_s = now_s, stamp_s
        return now_s


class ArrivalClock:
    """Puts a live camera's media time on the box's own clock.

    Media time has the right spacing but may run fast or slow; arrival has the right pace but comes
    in bursts. So a frame is never dated after its arrival, nor for long much before it.
    """

    def __init__(self) -> None:
        self._offset_s = float("inf")
        self._media_s = 0.0

    def tick(self, media_s: float, arrival_s: float) -> float:
        catch_up_s = CATCH_UP_RATE * (media_s - self._media_s)
        lag_s = arrival_s - media_s - self._offset_s
        self._offset_s += min(max(lag_s - LAG_ALLOWED_S, 0.0), catch_up_s)
        self._offset_s = min(self._offset_s, arrival_s - media_s)
        self._media_s = media_s
        return media_s + self._offset_s
