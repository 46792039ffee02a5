"""Keeping one live camera watched through its faults, and saying how that goes."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator

from camtrail_edge.agent import Agent
from camtrail_edge.video.frame import Frame
from camtrail_wire.health import CameraHealth

log = logging.getLogger(__name__)

REPORT_S = 1.0
SILENT_S = 3.0
FIRST_REST_S, LONGEST_REST_S = 1.0, 60.0


class Vigil:
    """`trouble` says why the camera gives no frames. `clock` is the one that dates them."""

    def __init__(
        self,
        name: str,
        new_agent: Callable[[], Agent],
        trouble: Callable[[], str],
        report: Callable[[CameraHealth], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._name, self._new_agent, self._trouble = name, new_agent, trouble
        self._report, self._clock = report, clock
        self._report_s, self._lowered = 0.0, False
        self.turned_s = self._framed_s = clock()
        """When the loop last came round, with a frame or without."""

    def keep(self, frames: Iterator[Frame | None]) -> None:
        """Until the frames end. An agent that fails commits what it can, and is replaced."""
        rest_s = FIRST_REST_S
        while True:
            began_s, agent = self._clock(), self._new_agent()
            try:
                agent.run(self._reported(frames, agent))
                return
            except Exception as error:
                if self._clock() - began_s > LONGEST_REST_S:
                    rest_s = FIRST_REST_S
                log.exception("Analysing %s failed. Trying again in %.0f s.", self._name, rest_s)
                self._report(CameraHealth(False, f"Analysis failed: {error!r}"))
            if not self._rest(frames, self._clock() + rest_s):
                return
            rest_s = min(2 * rest_s, LONGEST_REST_S)

    def _rest(self, frames: Iterator[Frame | None], until_s: float) -> bool:
        for _ in frames:
            self.turned_s = self._clock()
            if self.turned_s >= until_s:
                return True
        return False

    def _reported(self, frames: Iterable[Frame | None], agent: Agent) -> Iterator[Frame | None]:
        for frame in frames:
            yield frame
            now_s = self.turned_s = self._clock()
            if frame:
                self._framed_s = now_s
                if now_s >= self._report_s:
                    self._report_s = now_s + REPORT_S
                    self._report_watched(agent, now_s - frame.time_ms / 1000 - frame.behind_s)
            elif self._trouble() or now_s - self._framed_s >= SILENT_S:
                self._report(CameraHealth(False, self._trouble()))

    def _report_watched(self, agent: Agent, lag_s: float) -> None:
        rates = agent.pace.rates()
        if rates.lowered and not self._lowered:
            said = "The box cannot keep up with %s: it analyses %.1f frames a second."
            log.warning(said, self._name, rates.analysed_hz)
        elif self._lowered and not rates.lowered:
            log.info("The box keeps up with %s again.", self._name)
        self._lowered = rates.lowered
        self._report(
            CameraHealth(
                True,
                "",
                rates.frames_hz,
                rates.analysed_hz,
                rates.lowered,
                lag_s,
                agent.model_names,
            )
        )
