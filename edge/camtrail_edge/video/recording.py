"""Video files."""

import logging
import math
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import av

from camtrail_edge.video.decoding import decode, pixel_aspect
from camtrail_edge.video.dozing import Dozer
from camtrail_edge.video.frame import Frame
from camtrail_edge.video.tap import Sink, Tap
from camtrail_models.video.files import fingerprint, hardware_decoder, open_video, video_stream
from camtrail_wire.errors import CamtrailError

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Recording:
    path: Path
    fingerprint: str
    duration_s: float
    decoder: str | None = None
    """The hardware that decodes it, if any."""

    @classmethod
    def open(cls, path: Path, decoder: str | None = None) -> Self:
        """Check that `path` holds video, and find out how much."""
        mark = fingerprint(path)
        try:
            with open_video(path, hardware_decoder(decoder)) as container:
                stream = video_stream(container, str(path))
                frames = decode(container.demux(stream), stream, Dozer(stream))
                if next(frames, None) is None:
                    raise CamtrailError(f"{path} holds no frame that can be decoded.")
                # A Dahua file's length goes by the recorder's clock, which may have gone back.
                if stream.duration and stream.duration > 0 and stream.time_base:
                    return cls(path, mark, float(stream.duration * stream.time_base), decoder)
                if container.duration and container.duration > 0:
                    return cls(path, mark, container.duration / av.time_base, decoder)
                packets = sum(1 for _ in container.demux(stream))
                still = container.format.name.endswith("_pipe") and packets < 2
                if still:
                    raise CamtrailError(f"{path} is a single picture, not a video.")
                return cls(path, mark, packets / float(stream.guessed_rate or 25), decoder)
        except av.FFmpegError as error:
            raise CamtrailError(
                f"{path} is not a video that can be read ({error.strerror})."
            ) from error

    def frames(
        self,
        start_ms: int,
        after: int = 0,
        sink: Sink | None = None,
        is_quiet: Callable[[], bool] = bool,
    ) -> Generator[Frame, None, None]:
        """The frames that follow number `after`. Earlier ones are decoded, to count them."""
        damaged_s: list[float] = []
        time_ms, time_s = start_ms - 1, 0.0
        try:
            with open_video(self.path, hardware_decoder(self.decoder)) as container:
                stream = video_stream(container, str(self.path))
                aspect, dozer = pixel_aspect(stream), Dozer(stream, is_quiet)
                with closing(Tap(stream, sink, dozer.held)) as tap:
                    packets = map(tap.enter, container.demux(stream))
                    timed = decode(packets, stream, dozer, damaged_s.append)
                    for number, (shown, time_s) in enumerate(timed, 1):
                        time_ms = max(time_ms + 1, start_ms + round(1000 * time_s))
                        about = shown.picture, aspect, shown.stands_in
                        frame = Frame(self.fingerprint, number, time_ms, *about)
                        tap.leave(frame, shown.opaque)
                        if number > after:
                            yield frame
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
