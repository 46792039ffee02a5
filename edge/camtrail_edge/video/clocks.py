"""Frame times that never run backward, from timestamps that may do anything."""

import time

LEAP_S = 1.0
LAG_ALLOWED_S = 0.5
CATCH_UP_RATE = 0.5


def monotonic_ms() -> int:
    return time.monotonic_ns() // 1_000_000


class MediaClock:
    """Seconds since the first frame.

    A timestamp that is missing, repeated or a little backward is stepped over, and the stamps rule
    again once they are ahead. After a leap backward, time runs on from where it was.
    """

    def __init__(self, usual_step_s: float) -> None:
        self._step_s = usual_step_s
        self._now_s: float | None = None
        self._stamp_s: float | None = None
        self._frames_at_stamp = 1
        self._offset_s = 0.0
        self._offset_before_leap_s = 0.0

    def tick(self, stamp_s: float | None) -> float:
        if self._now_s is None:
            self._now_s, self._stamp_s = 0.0, stamp_s
            self._offset_s = self._offset_before_leap_s = -(stamp_s or 0.0)
        elif stamp_s is None or stamp_s == self._stamp_s:
            self._frames_at_stamp += 1
            self._now_s += self._step_s
        else:
            self._now_s = self._follow(stamp_s, self._now_s)
            self._stamp_s, self._frames_at_stamp = stamp_s, 1
        return self._now_s

    def _follow(self, stamp_s: float, now_s: float) -> float:
        if abs(stamp_s + self._offset_before_leap_s - now_s) < LEAP_S:
            self._offset_s = self._offset_before_leap_s  # it was one wild stamp
        self._offset_before_leap_s = self._offset_s
        if self._stamp_s is None or stamp_s + self._offset_s < now_s - LEAP_S:
            self._offset_s = now_s + self._step_s - stamp_s
        elif 0 < (step_s := (stamp_s - self._stamp_s) / self._frames_at_stamp) < LEAP_S:
            self._step_s += 0.2 * (step_s - self._step_s)
        told_s = stamp_s + self._offset_s
        return told_s if told_s > now_s else now_s + self._step_s / 4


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
