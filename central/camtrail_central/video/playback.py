"""What a running central remembers of the videos and pictures that it has made."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from camtrail_central.video.clips import Rendered, render_clip
from camtrail_central.video.film import Film
from camtrail_central.video.shelf import Video, scratch, sweep
from camtrail_central.video.snapshots import Snapshots
from camtrail_central.video.sources import Sources
from camtrail_wire.clock import utc_ms
from camtrail_wire.reels import GAP_MS, Span

MOST_REMEMBERED = 1000


@dataclass(slots=True)
class Playback:
    """Safe to share between threads."""

    folder: Path
    snapshots: Snapshots = field(default_factory=Snapshots)
    videos: dict[str, Video] = field(default_factory=dict)
    _clips: dict[tuple[str, Span], tuple[Video, Rendered]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def clip(self, sources: Sources, camera: str, span_ms: Span) -> tuple[Video, Rendered]:
        """A whole clip is made once. One that lacks a part is made afresh, as that may come."""
        known = self._clips.get((camera, span_ms))
        if known and known[0].is_current(sources.catalogue):
            return known
        over = abs(span_ms[1] - utc_ms()) > 2 * GAP_MS
        with self._making() as file:
            rendered = render_clip(sources, camera, span_ms, file)
        made = self._shelve(Video(file.with_suffix(".mp4"), [rendered.shown])), rendered
        if over and not rendered.missing:
            with self._lock:
                self._clips[camera, span_ms] = made
        return made

    def film(self, film: Film) -> Video:
        with self._making() as file:
            film.render(file)
        return self._shelve(Video(file.with_suffix(".mp4"), film.shown))

    @contextmanager
    def _making(self) -> Iterator[Path]:
        sweep(self.folder)
        with scratch(self.folder, ".part") as file:
            yield file
            file.rename(file.with_suffix(".mp4"))

    def _shelve(self, video: Video) -> Video:
        with self._lock:
            self.videos[video.file.stem] = video
            if len(self.videos) > MOST_REMEMBERED:
                oldest = self.videos.pop(next(iter(self.videos)))
                oldest.file.unlink(missing_ok=True)
                self._clips = {k: made for k, made in self._clips.items() if made[0] is not oldest}
        return video
