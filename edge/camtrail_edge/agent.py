"""One camera's loop: frames in, committed records out."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from camtrail_edge.analysis import Analysis, Models
from camtrail_edge.haste import HURRIED
from camtrail_edge.lookout import Lookout
from camtrail_edge.pace import ROUNDING_MS, Pace
from camtrail_edge.reporter import Reporter
from camtrail_edge.settings import AnalysisSettings
from camtrail_edge.tracking.tracker import REVISABLE_MS
from camtrail_edge.video.frame import Frame
from camtrail_wire.records import Record, Source, Watched
from camtrail_wire.setups import Setup

COMMIT_MS = 10_000
QUIET_COMMIT_MS = 60_000  # an empty scene should not wear the card out
PROVISIONAL_MS = 1000
SILENT_SECONDS = 3
DOZING_HZ = 1.0


@dataclass(frozen=True, slots=True)
class Outlets:
    commit: Callable[[list[Record]], None]
    """Must store the records, all or none. The last one is always a `Watched`."""
    show: Callable[[list[Record]], None] | None = None
    """Hears about once a second of what is not committed yet. This too ends in a `Watched`."""
    is_eager: Callable[[], bool] = bool
    """While it is true, twice as many frames are analysed."""
    setup: Callable[[], Setup] = Setup
    source: Source = "recording"
    view_file: Path | None = None
    """Keeps what the camera's own view looks like from one run to the next."""
    clock: Callable[[], float] = float
    """Seconds, for a source that will not wait. The time that a frame takes then costs others."""
    quiet: threading.Event = field(default_factory=threading.Event)
    """Set while there is nothing to follow, so that the source need not decode every frame."""


class Agent:
    def __init__(self, models: Models, settings: AnalysisSettings, outlets: Outlets) -> None:
        self._models, self._settings, self._outlets = models, settings, outlets
        self._reporter = Reporter(models.embedder.name)
        self._analysis: Analysis | None = None
        self._uncommitted: list[tuple[int, int]] = []  # time and number of each frame
        self.pace = Pace(0, 0)
        self.model_names = [f"detector {models.detector.name}", f"embedder {models.embedder.name}"]
        self._show_ms = 0
        self._lookout: tuple[Setup, Lookout] | None = None

    def run(self, frames: Iterable[Frame | None]) -> None:
        """None stands for a second without a frame. Whatever ends the frames, nothing is lost."""
        silent_s = 0
        try:
            for frame in frames:
                silent_s = 0 if frame else silent_s + 1
                if frame:
                    self._take(frame)
                elif silent_s >= SILENT_SECONDS:
                    self._finish()
        finally:
            self._finish()

    def _take(self, frame: Frame) -> None:
        setup, began_s = self._outlets.setup(), self._outlets.clock()
        if self._analysis is None or not self._analysis.suits(frame, setup):
            self._finish()
            self._analysis = Analysis(
                frame, self._models, self._settings, setup, self._lookout_for(setup)
            )
            self.pace, self._show_ms = Pace(frame.time_ms, frame.number), frame.time_ms
        self._uncommitted.append((frame.time_ms, frame.number))
        eager, rate_hz = self._outlets.is_eager(), setup.rate_hz or self._settings.rate_hz
        rate_hz *= HURRIED if eager else self._analysis.haste
        if self.pace.admits(frame.time_ms, frame.number, DOZING_HZ if frame.stands_in else rate_hz):
            self._analyse(frame, self._analysis)
            quiet = self._settings.doze and self._analysis.is_quiet and not eager
            (self._outlets.quiet.set if quiet else self._outlets.quiet.clear)()
            owing = 2 if frame.behind_s else 1  # the time that it was held must be made up too
            self.pace.spend(1000 * owing * (self._outlets.clock() - began_s))
        else:
            self._analysis.pass_over(frame)

    def _analyse(self, frame: Frame, analysis: Analysis) -> None:
        for track in analysis.step(frame):
            self._reporter.add(track, analysis.stage)
            self._show_ms = frame.time_ms
        urgent = self._outlets.show and analysis.facts.news
        every_ms = 0 if urgent else COMMIT_MS if self._reporter else QUIET_COMMIT_MS
        if frame.time_ms - self._uncommitted[0][0] >= every_ms + REVISABLE_MS:
            self._commit(analysis, frame.time_ms - REVISABLE_MS)
        if self._outlets.show and frame.time_ms >= self._show_ms - ROUNDING_MS:
            self._show_ms = frame.time_ms + PROVISIONAL_MS
            records = analysis.lookout.cleared(self._reporter.provisional())
            self._outlets.show([*records, self._watched(analysis, self._uncommitted)])

    def _lookout_for(self, setup: Setup) -> Lookout:
        """It outlasts a reconnection, which is just when cables are swapped."""
        if self._lookout is None or self._lookout[0] != setup:
            self._lookout = setup, Lookout(setup, self._outlets.view_file)
        return self._lookout[1]

    def _watched(self, analysis: Analysis, frames: list[tuple[int, int]]) -> Watched:
        return Watched(analysis.stage.footage, frames[0][0], *frames[-1], self._outlets.source)

    def _commit(self, analysis: Analysis, until_ms: int) -> None:
        """Commit every track up to one moment, so that a recording can resume right there."""
        done = [frame for frame in self._uncommitted if frame[0] <= until_ms]
        # The reporter forgets what it hands over. If the commit fails, none may follow it, or the
        # store would claim to have frames whose records are gone.
        current, self._analysis = self._analysis, None
        records = self._reporter.durable(until_ms) + analysis.facts.durable(until_ms)
        self._outlets.commit([*analysis.lookout.cleared(records), self._watched(analysis, done)])
        self._analysis = current
        del self._uncommitted[: len(done)]

    def _finish(self) -> None:
        analysis, self._analysis = self._analysis, None
        self._outlets.quiet.clear()
        if analysis:
            analysis.end()
            self._commit(analysis, self._uncommitted[-1][0])
