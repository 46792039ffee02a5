"""Opening video, and telling one file from another."""

import hashlib
import re
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from camtrail_wire.errors import CamtrailError
from camtrail_wire.records import MAX_FRAME_SIDE

MAX_FRAME_PIXELS = 40_000_000  # 8K has 33 million
_SAMPLES, _SAMPLE_BYTES = 64, 65_536
# FFmpeg will draw a text file as a terminal, or show one picture as a film. Neither is footage.
_NOT_VIDEO = ("tty", "bin", "xbin", "adf", "idf", "image2")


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


def hardware_decoder(name: str | None) -> HWAccel | None:
    """Checked here, or a missing device would be blamed on the video."""
    if name is None:
        return None
    try:
        (hardware := HWAccel(name)).create(av.Codec("h264", "r"))
    except (av.FFmpegError, NotImplementedError, ValueError) as error:
        raise CamtrailError(
            f'`decoder = "{name}"` cannot be used: this machine, or the FFmpeg inside PyAV, has '
            "no such device for H.264."
        ) from error
    return hardware


def open_video(path: Path, hardware: HWAccel | None = None) -> InputContainer:
    # A playlist that poses as a video must not reach the network.
    container = av.open(
        f"file:{path.absolute()}",
        container_options={"protocol_whitelist": "file"},
        hwaccel=hardware,
    )
    if container.format.name in _NOT_VIDEO:
        container.close()
        raise CamtrailError(f"{path} is text or a single picture, not a video.")
    return container


def video_stream(container: InputContainer, name: str) -> av.VideoStream:
    cover_art = av.stream.Disposition.attached_pic
    streams = [s for s in container.streams.video if not s.disposition & cover_art]
    if not streams or streams[0].codec_context is None:
        raise CamtrailError(f"{name} holds no video that can be decoded.")
    codec = streams[0].codec_context
    width, height = codec.width, codec.height
    if width * height > MAX_FRAME_PIXELS or max(width, height) > MAX_FRAME_SIDE:
        raise CamtrailError(
            f"{name} has frames of {width} x {height}; the limit is "
            f"{MAX_FRAME_PIXELS // 10**6} million pixels, and {MAX_FRAME_SIDE} on a side."
        )
    codec.thread_count = 1  # threads cost more CPU in all, and delay live frames
    codec.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
    return streams[0]
