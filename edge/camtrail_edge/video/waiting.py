"""A live camera's frames, between the decoder and an analysis that may be too slow for them."""

import threading
from collections import deque

from camtrail_edge.video.frame import Frame

MOST_FRAMES = 8
MOST_PIXELS = 4_000_000  # two frames of 1080p, since each takes 3 MB
MOST_STAND_INS = 1000  # they share their pictures


class WaitingFrames:
    """One thread puts, and another gets."""

    def __init__(self) -> None:
        self._frames: deque[Frame] = deque()
        self._stand_ins = 0
        self._changed = threading.Condition()

    def put(self, frame: Frame, patience_s: float) -> None:
        """If there is no room in time, the oldest makes way."""

        def has_room() -> bool:
            own = len(self._frames) - self._stand_ins
            pixels = own * frame.decoded.width * frame.decoded.height
            return own < MOST_FRAMES and pixels <= MOST_PIXELS and self._stand_ins < MOST_STAND_INS

        with self._changed:
            self._changed.wait_for(has_room, patience_s)
            while not has_room():
                self._oldest()
            self._frames.append(frame)
            self._stand_ins += frame.stands_in
            self._changed.notify()

    def get(self, patience_s: float) -> Frame | None:
        with self._changed:
            if not self._changed.wait_for(self._frames.__len__, patience_s):
                return None
            self._changed.notify()
            return self._oldest()

    def _oldest(self) -> Frame:
        self._stand_ins -= self._frames[0].stands_in
        return self._frames.popleft()
