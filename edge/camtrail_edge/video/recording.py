"""Video files."""

import hashlib
import logging
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import av
from av.container import InputContainer

from camtrail_edge.video.decoding import decode, pixel_aspect, video_stream
from camtrail_edge.video.frame import Frame
from camtrail_wire.errors import CamtrailError

log = logging.getLogger(__name__)

_SAMPLES, _SAMPLE_BYTES = 64, 65_536
# FFmpeg will draw a text file as a terminal, or show one picture as a film. Neither is footage.
_NOT_VIDEO = ("tty", "bin", "xbin", "adf", "idf", "image2")


@dataclass(frozen=True, slots=True)
class Recording:
    path: Path
    fingerprint: str
    duration_s: float

    @classmethod
    def open(cls, path: Path) -> Self:
        """Check that `path` holds video, and find out how much."""
        mark = fingerprint(path)
        try:
            with _container(path) as container:
                stream = video_stream(container, str(path))
                frames = decode(container, stream, lambda _: None)
                if next(frames, None) is None:
                    raise CamtrailError(f"{path} holds no frame that can be decoded.")
                if stream.duration and stream.time_base:
                    return cls(path, mark, float(stream.duration * stream.time_base))
                if container.duration:
                    return cls(path, mark, container.duration / av.time_base)
                packets = sum(1 for _ in container.demux(stream))
                still = container.format.name.endswith("_pipe") and packets < 2
                if still:
                    raise CamtrailError(f"{path} is a single picture, not a video.")
                return cls(path, mark, packets / float(stream.guessed_rate or 25))
        except av.FFmpegError as error:
            raise CamtrailError(
                f"{path} is not a video that can be read ({error.strerror})."
            ) from error

    def frames(self, start_ms: int, after: int = 0) -> Iterator[Frame]:
        """The frames that follow number `after`. Earlier ones are decoded, to count them."""
        damaged_s: list[float] = []
        time_ms, time_s = start_ms - 1, 0.0
        try:
            with _container(self.path) as container:
                stream = video_stream(container, str(self.path))
                aspect = pixel_aspect(stream)
                timed = enumerate(decode(container, stream, damaged_s.append), 1)
                for number, (decoded, time_s) in timed:
                    time_ms = max(time_ms + 1, start_ms + round(1000 * time_s))
                    if number > after:
                        yield Frame(self.fingerprint, number, time_ms, decoded, aspect)
        except (av.InvalidDataError, av.EOFError):
            damaged_s.append(time_s)
        except av.FFmpegError as error:
            raise CamtrailError(f"Cannot go on reading {self.path}: {error.strerror}.") from error
        self._report(damaged_s, time_s)

    def _report(self, damaged_s: list[float], end_s: float) -> None:
        if damaged_s:
            log.warning(
                "%s is damaged between %d s and %d s. What could be read was kept.",
                *(self.path, damaged_s[0], math.ceil(damaged_s[-1])),
            )
        if end_s < self.duration_s - 3:
            log.warning(
                "%s ends after %.0f s of the %.0f s that it announces.",
                *(self.path, end_s, self.duration_s),
            )


def fingerprint(path: Path) -> str:
    """Tells files apart by their size and by samples from end to end, however large they are."""
    if re.match(r"\w\w+:/", str(path)):  # not repeated, as it may hold a password
        raise CamtrailError("An address is not a file. For a camera: camtrail run rtsp://HOST/PATH")
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise CamtrailError(f"{path} is not a file. Name the files, such as {path / '*.mp4'}.")
        if not size:
            raise CamtrailError(f"{path} is empty.")
        digest = hashlib.sha256(str(size).encode())
        with path.open("rb") as file:
            for position in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
                file.seek(position)
                digest.update(file.read(_SAMPLE_BYTES))
    except OSError as error:
        raise CamtrailError(f"Cannot read {path}: {error.strerror}.") from error
    return digest.hexdigest()[:24]


def _container(path: Path) -> InputContainer:
    # A playlist that poses as a video must not reach the network.
    container = av.open(
        f"file:{path.absolute()}",
        container_options={"protocol_whitelist": "file"},
    )
    if container.format.name in _NOT_VIDEO:
        container.close()
        raise CamtrailError(f"{path} is text or a single picture, not a video.")
    return container
