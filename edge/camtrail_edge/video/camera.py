"""Live cameras: RTSP streams and V4L2 devices."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import av
from av.container import InputContainer

from camtrail_edge.video.address import Address
from camtrail_edge.video.arrivals import Arrivals
from camtrail_edge.video.clocks import ArrivalClock
from camtrail_edge.video.decoding import decode, pixel_aspect
from camtrail_edge.video.dozing import Dozer
from camtrail_edge.video.frame import Frame
from camtrail_edge.video.tap import Sink, Tap
from camtrail_edge.video.waiting import WaitingFrames
from camtrail_models.video.files import hardware_decoder, video_stream
from camtrail_wire.errors import CamtrailError

log = logging.getLogger(__name__)

SILENCE_S = 8.0
LONGEST_RETRY_S = 30.0
# Frames that were held come all at once, and others queue behind them. So each may wait for room.
CATCH_UP_S, PATIENCE_S = 5.0, 0.3


class Camera:
    """Reads on one thread and decodes on another, so a slow box drops frames and is not late."""

    def __init__(self, address: Address, decoder: str | None = None) -> None:
        self.address, self._hardware = address, hardware_decoder(decoder)
        self._connected: InputContainer | None = None
        self._waiting = WaitingFrames()
        self._time_ms = 0
        self._is_quiet: Callable[[], bool] = bool
        self._held_s = 0.0  # when a packet last came that the decoder kept for later
        self.trouble = ""
        """Why it gives no frames, if that is known."""

    def connect(self) -> None:
        """Raises CamtrailError if the camera does not answer."""
        began_s = time.monotonic()
        try:
            if self.address.is_device:
                container = av.open(self.address.secret, format="v4l2", timeout=SILENCE_S)
            else:
                container = av.open(
                    self.address.secret,
                    container_options={"rtsp_transport": "tcp", "allowed_media_types": "video"},
                    timeout=SILENCE_S,
                    hwaccel=self._hardware,
                )
        except av.FFmpegError as error:
            # RTSP reports a handshake that timed out as invalid data.
            cause = _cause(error, timed_out=time.monotonic() - began_s >= SILENCE_S)
            # Not chained: FFmpeg's own message holds the whole URL.
            raise CamtrailError(f"Cannot reach {self.address.shown}: {cause}.") from None
        try:
            video_stream(container, self.address.shown)
        except CamtrailError:
            container.close()
            raise
        self._connected = container

    def frames(
        self, stop: threading.Event, sink: Sink | None = None, is_quiet: Callable[[], bool] = bool
    ) -> Iterator[Frame | None]:
        """Frames until `stop` is set, and None for each second in which the camera is silent.

        `sink` is given every packet, even of frames that analysis has no time for. While
        `is_quiet`, frames may come a few seconds late, and stand-ins in their place.
        """
        self._is_quiet = is_quiet
        reader = threading.Thread(target=self._keep_reading, args=(stop, sink), daemon=True)
        reader.start()
        while not stop.is_set():
            if (frame := self._waiting.get(1)) or time.monotonic() - self._held_s > 1:
                yield frame
        reader.join(1)

    def _keep_reading(self, stop: threading.Event, sink: Sink | None) -> None:
        retry_s = 1.0
        while not stop.is_set():
            began_s = time.monotonic()
            try:
                if self._connected is None:
                    self.connect()
                    log.info("Connected to %s.", self.address.shown)
                self._read(stop, sink)
            except CamtrailError as error:
                self.trouble = str(error)
            except Exception as error:  # only its kind is told, since its text may hold the URL
                self.trouble = f"Reading {self.address.shown} failed: {type(error).__name__}."
            else:
                return
            if time.monotonic() - began_s > 2 * LONGEST_RETRY_S:
                retry_s = 1.0
            log.warning("%s Trying again in %.0f s.", self.trouble, retry_s)
            stop.wait(retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    def _read(self, stop: threading.Event, sink: Sink | None) -> None:
        container, self._connected = self._connected, None
        assert container is not None
        arrivals, self.trouble = Arrivals(), "It is connected, and has yet to send a key frame."
        try:
            with container, ThreadPoolExecutor(1) as thread, closing(arrivals):
                stream = video_stream(container, self.address.shown)
                decoding = thread.submit(self._decode, arrivals, stream, sink)
                for packet in container.demux(stream):
                    if stop.is_set() or decoding.done():
                        break
                    arrivals.put(packet)
            decoding.result()
        except av.FFmpegError as error:
            raise CamtrailError(f"Lost {self.address.shown}: {_cause(error)}.") from None
        if not stop.is_set():
            raise CamtrailError(f"Lost {self.address.shown}: it ended the stream.")

    def _decode(self, arrivals: Arrivals, stream: av.VideoStream, sink: Sink | None) -> None:
        footage, clock, dozer = secrets.token_hex(12), ArrivalClock(), Dozer(stream, self._is_quiet)
        caught_up_s = 0.0

        def enter(packet: "av.Packet[av.VideoStream]") -> None:
            tap.enter(packet)
            if dozer.held:
                self._held_s = time.monotonic()

        with closing(Tap(stream, sink, dozer.held)) as tap:
            timed = decode(arrivals.in_time(enter), stream, dozer)
            for count, (shown, media_s) in enumerate(timed, 1):
                time_ms = round(1000 * clock.tick(media_s, arrivals.arrival_s - shown.behind_s))
                self._time_ms = max(self._time_ms + 1, time_ms)
                about = shown.picture, pixel_aspect(stream), shown.stands_in, shown.behind_s
                frame = Frame(footage, count + arrivals.skipped, self._time_ms, *about)
                tap.leave(frame, shown.opaque)
                if shown.behind_s:
                    caught_up_s = time.monotonic() + CATCH_UP_S
                self._waiting.put(frame, PATIENCE_S if time.monotonic() < caught_up_s else 0)
                self.trouble = ""


def _cause(error: av.FFmpegError, timed_out: bool = False) -> str:
    if timed_out or isinstance(error, av.ExitError | av.TimeoutError):
        return f"it sent nothing for {SILENCE_S:.0f} s"
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return "it refused the user name or password"
    if isinstance(error, av.HTTPNotFoundError):
        return "it has no stream at that path"
    return str(error.strerror)
