"""The last minutes or days of each camera's own compressed video."""

import itertools
import logging
import math
import shutil
import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from camtrail_edge.settings import VideoSettings
from camtrail_edge.video.clocks import monotonic_ms
from camtrail_edge.video.segments import SETTLED, Segment
from camtrail_wire.clock import DAY_MS
from camtrail_wire.reels import GAP_MS, Format, Item, Packet, Span, clipped, cut, merged, pack

log = logging.getLogger(__name__)

MEMORY_SEGMENT_MS, DISK_SEGMENT_MS = 2000, 30_000
CLOCK_SLACK_MS = 50


class Clock(Protocol):
    @property
    def clock_offset_ms(self) -> int:
        """UTC less the monotonic clock."""

    @property
    def clock_is_measured(self) -> bool: ...


class Ring:
    """One for a box, so that the oldest video of any camera makes room. Safe between threads."""

    def __init__(self, settings: VideoSettings, clock: Clock, boot: str) -> None:
        self._settings, self._clock, self._boot = settings, clock, boot
        self._lock = threading.Lock()
        self._on_disk: dict[str, deque[Segment]] = defaultdict(deque)
        self._in_memory: dict[str, deque[Segment]] = defaultdict(deque)
        self._open: dict[str, tuple[Segment, Format]] = {}
        self._disk_fails = False
        found = sorted(self._earlier(), key=lambda each: each[1].number)
        for camera, segment in found:
            self._on_disk[camera].append(segment)
        self._settled = False
        self._offset_ms = clock.clock_offset_ms
        self._numbers = itertools.count(found[-1][1].number + 1 if found else 0)

    def put(self, camera: str, form: Format | None, packet: Packet) -> None:
        """`packet` is on the monotonic clock."""
        with self._lock:
            if form and packet.key and packet.time_ms is not None:
                self._begin_if_due(camera, form, packet.time_ms)
            if camera in self._open:
                self._append(camera, packet)

    def spans(self, camera: str, within_ms: Span) -> list[Span]:
        return merged(clipped((each.span_ms for each in self._segments(camera)), within_ms))

    def reel(self, camera: str, span_ms: Span) -> Iterator[Item]:
        near_ms = span_ms[0] - GAP_MS, span_ms[1]
        wanted = [each for each in self._segments(camera) if clipped([each.span_ms], near_ms)]
        wanted.sort(key=lambda each: each.span_ms)
        return cut((item for each in wanted for item in each.items()), span_ms)

    def interrupt(self, camera: str) -> None:
        """The camera's stream has broken off: what follows is of no use before a key frame."""
        with self._lock:
            self._close(camera)

    def tend(self, retention_s: float = math.inf) -> None:
        """Correct the times of what was written before central answered, and delete what is due."""
        now_ms = monotonic_ms() + self._clock.clock_offset_ms
        horizon_ms = now_ms - min(DAY_MS * self._settings.days, 1000 * retention_s)
        with self._lock:
            if self._clock.clock_is_measured and not self._settled:
                self._settled = True
                for segment in itertools.chain(*self._on_disk.values(), *self._in_memory.values()):
                    if segment.boot == self._boot:
                        segment.boot, segment.offset_ms = SETTLED, self._steady_offset_ms()
                        segment.rename()
            for own in self._in_memory.values():  # of a silent camera, nothing new displaces it
                while own and own[0].closed and own[0].span_ms[1] < horizon_ms:
                    own.popleft()
        try:
            while file := self._take_due(horizon_ms):
                file.unlink(missing_ok=True)
        except OSError as error:
            self._note_failure(error)

    def _steady_offset_ms(self) -> int:
        """Each measurement differs a little, which would make the picture stutter."""
        if abs(self._clock.clock_offset_ms - self._offset_ms) > CLOCK_SLACK_MS:
            self._offset_ms = self._clock.clock_offset_ms
        return self._offset_ms

    def _take_due(self, horizon_ms: float) -> Path | None:
        if not (folder := self._settings.folder):
            return None
        full = shutil.disk_usage(folder).free < 1e9 * self._settings.free_gb
        with self._lock:
            queues = [own for own in self._on_disk.values() if own and own[0].closed]
            if not full:
                queues = [own for own in queues if own[0].span_ms[1] < horizon_ms]
            return min(queues, key=lambda own: own[0].number).popleft().file if queues else None

    def _earlier(self) -> Iterator[tuple[str, Segment]]:
        if folder := self._settings.folder:
            try:
                folder.mkdir(mode=0o700, exist_ok=True)
                for file in list(folder.glob("*/*.reel")):
                    if segment := Segment.found(file):
                        yield file.parent.name, segment
            except OSError as error:  # a dead disk must not stop the watching
                self._note_failure(error)

    def _segments(self, camera: str) -> list[Segment]:
        with self._lock:
            return [*self._on_disk.get(camera, ()), *self._in_memory.get(camera, ())]

    def _begin_if_due(self, camera: str, form: Format, time_ms: int) -> None:
        if camera in self._open:
            last, its_form = self._open[camera]
            length_ms = DISK_SEGMENT_MS if last.file else MEMORY_SEGMENT_MS
            unbroken = form == its_form and time_ms - last.end_ms <= GAP_MS
            if unbroken and time_ms - last.start_ms < length_ms:
                return
            self._close(camera)
        boot = SETTLED if self._clock.clock_is_measured else self._boot
        segment = Segment(next(self._numbers), boot, self._steady_offset_ms(), time_ms, time_ms)
        if self._start_file(camera, segment, form):
            self._on_disk[camera].append(segment)
        elif self._settings.minutes:
            segment.append(pack(form))
            self._in_memory[camera].append(segment)
        else:
            return
        self._open[camera] = segment, form

    def _start_file(self, camera: str, segment: Segment, form: Format) -> bool:
        if not (folder := self._settings.folder):
            return False
        segment.file = folder / camera / segment.name
        try:
            segment.file.parent.mkdir(mode=0o700, exist_ok=True)
            segment.append(pack(form))
        except OSError as error:
            self._note_failure(error)
            with suppress(OSError):
                segment.file.unlink()
            segment.file = None
            return False
        self._disk_fails = False
        return True

    def _append(self, camera: str, packet: Packet) -> None:
        segment, _ = self._open[camera]
        try:
            segment.append(pack(packet))
        except OSError as error:
            self._note_failure(error)
            self._close(camera)
            return
        segment.end_ms = max(segment.end_ms, packet.time_ms or segment.end_ms)
        own, most_bytes = self._in_memory[camera], 1e6 * self._settings.memory_mb
        horizon_ms = segment.end_ms - 60_000 * self._settings.minutes
        size = sum(each.size for each in own)
        while own and own[0].closed and (size > most_bytes or own[0].end_ms < horizon_ms):
            size -= own.popleft().size
        if size > most_bytes:  # key frames are so far apart that one run of them fills the memory
            self._close(camera)

    def _close(self, camera: str) -> None:
        if camera in self._open:
            segment, _ = self._open.pop(camera)
            segment.closed = True
            segment.rename()

    def _note_failure(self, error: OSError) -> None:
        if not self._disk_fails:
            folder = self._settings.folder
            log.warning("Cannot keep video in %s: %s. Memory stands in.", folder, error.strerror)
        self._disk_fails = True
