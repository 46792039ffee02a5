"""A decoded frame, converted only as far as somebody asks."""

from dataclasses import dataclass

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from camtrail_models.arrays import Picture


@dataclass(frozen=True, slots=True)
class Frame:
    footage: str
    """Names the recording, or the connection to a camera, in which `number` counts."""
    number: int
    time_ms: int
    decoded: av.VideoFrame
    pixel_aspect: float = 1.0
    """Width over height of a stored pixel. Many recorders squeeze the picture."""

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
        self._long_side = long_side
        self._pixel_format = pixel_format
        self._reformatter = VideoReformatter()  # keeps its tables from frame to frame

    def size(self, frame: Frame) -> tuple[int, int]:
        width, height = self._stored_size(frame)
        return (height, width) if frame.quarter_turns % 2 else (width, height)

    def of(self, frame: Frame) -> Picture:
        width, height = self._stored_size(frame)
        converted = self._reformatter.reformat(
            frame.decoded, width, height, self._pixel_format, interpolation="AREA", threads=1
        )
        return np.ascontiguousarray(np.rot90(converted.to_ndarray(), frame.quarter_turns), np.uint8)

    def _stored_size(self, frame: Frame) -> tuple[int, int]:
        width, height = frame.decoded.width * frame.pixel_aspect, frame.decoded.height
        shrink = min(1.0, self._long_side / max(width, height))
        return max(2, round(width * shrink)), max(2, round(height * shrink))
