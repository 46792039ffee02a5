"""A decoded frame, converted only as far as somebody asks."""

from dataclasses import dataclass

import av

from camtrail_models.arrays import Picture
from camtrail_models.video.upright import Upright


@dataclass(frozen=True, slots=True)
class Frame:
    footage: str
    """Names the recording, or the connection to a camera, in which `number` counts."""
    number: int
    time_ms: int
    decoded: av.VideoFrame
    pixel_aspect: float = 1.0
    """Width over height of a stored pixel. Many recorders squeeze the picture."""
    stands_in: bool = False
    """It was not decoded, and `decoded` is a key frame close by in which all is the same."""
    behind_s: float = 0.0
    """How long it was held back, until that was known or ruled out."""

    @property
    def quarter_turns(self) -> int:
        return round(self.decoded.rotation / 90) % 4

    @property
    def size(self) -> tuple[int, int]:
        """Upright width and height, in stored pixels."""
        stored = self.decoded.width, self.decoded.height
        return stored[::-1] if self.quarter_turns % 2 else stored


class View:
    """Upright, unsqueezed pictures of at most `long_side` pixels."""

    def __init__(self, long_side: int, pixel_format: str) -> None:
        self._upright = Upright(long_side, pixel_format)

    def size(self, frame: Frame) -> tuple[int, int]:
        return self._upright.size(frame.decoded, frame.pixel_aspect, frame.quarter_turns)

    def of(self, frame: Frame) -> Picture:
        return self._upright.of(frame.decoded, frame.pixel_aspect, frame.quarter_turns)
