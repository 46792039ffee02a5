"""A box that is too slow, or whose analysis fails, on a clock that the test moves."""

from types import SimpleNamespace

import av
import numpy as np
import pytest

from camtrail_edge.agent import Agent, Outlets
from camtrail_edge.analysis import Analysis, Models
from camtrail_edge.settings import AnalysisSettings
from camtrail_edge.video.arrivals import HOPELESS_S, Arrivals
from camtrail_edge.video.frame import Frame
from camtrail_edge.vigil import Vigil
from camtrail_models.detector import Detector
from camtrail_models.embedder import Embedder

PICTURE = av.VideoFrame.from_ndarray(np.full((72, 128, 3), 90, np.uint8), "bgr24")


@pytest.fixture(scope="module")
def models():
    return Models(Detector(), Embedder())


@pytest.fixture
def watch(models, monkeypatch):
    """The camera drops nothing, so only the agent can keep itself from falling behind."""

    def run(seconds, cost_s, frames_hz=25, dark=range(0)):
        seen = SimpleNamespace(now_s=0.0, reports={}, commits=[], lags_s=[], turns_s=[])

        def step(_, frame):
            seen.lags_s.append(seen.now_s - frame.time_ms / 1000)
            seen.now_s += cost_s(frame.time_ms / 1000)
            return []

        def frames():
            for number in range(seconds * frames_hz):
                seen.now_s = max(seen.now_s, time_s := number / frames_hz)
                seen.turns_s.append(seen.now_s - vigil.turned_s)
                if int(time_s) not in dark:
                    yield Frame("film", number + 1, round(1000 * time_s), PICTURE)
                elif time_s == int(time_s):
                    yield None

        monkeypatch.setattr(Analysis, "step", step)
        outlets = Outlets(seen.commits.append, clock=lambda: seen.now_s)
        vigil = Vigil(
            "hall",
            lambda: Agent(models, AnalysisSettings(rate_hz=5), outlets),
            lambda: "It is unplugged." if int(seen.now_s) in dark else "",
            lambda health: seen.reports.update({int(seen.now_s): health}),
            outlets.clock,
        )
        vigil.keep(frames())
        return seen

    return run


def near(reports, second):
    return reports[min(reports, key=lambda at: abs(at - second))]


def test_slow_box_lowers_its_rate_says_so_is_never_late_and_recovers(watch, caplog):
    caplog.set_level("INFO")
    seen = watch(90, lambda time_s: 0.45 if 20 <= time_s < 60 else 0.05)
    said = [near(seen.reports, second) for second in (15, 55, 75)]
    assert [health.lowered for health in said] == [False, True, False]
    assert [health.analysis_rate_hz for health in said] == pytest.approx([5, 2, 5], abs=0.15)
    assert [health.frame_rate_hz for health in said] == pytest.approx([25] * 3, abs=0.1)
    assert max(seen.lags_s) < 0.55
    assert [message.split(" hall")[0] for message in caplog.messages] == [
        "The box cannot keep up with",
        "The box keeps up with",
    ]


@pytest.mark.parametrize("frames_hz", [1, 3, 7, 12, 25])
def test_one_slow_frame_or_a_slow_camera_is_no_lowered_rate(frames_hz, watch):
    seen = watch(30, lambda time_s: 0.5 if time_s == 12 else 0.05, frames_hz)
    assert not any(health.lowered for health in seen.reports.values())
    assert len(seen.lags_s) == pytest.approx(30 * frames_hz / max(1, round(frames_hz / 5)), abs=1)


def test_analysis_that_fails_keeps_what_it_had_says_why_and_begins_again(watch, models):
    seen = watch(60, lambda time_s: 1 / 0 if 10 <= time_s < 20 else 0.01)
    assert "ZeroDivisionError" in near(seen.reports, 15).trouble
    assert not near(seen.reports, 15).connected
    assert near(seen.reports, 55).connected
    assert models.detector.name in near(seen.reports, 55).models[0]
    spans_ms = [(commit[-1].start_ms, commit[-1].end_ms) for commit in seen.commits]
    assert (spans_ms[0], spans_ms[-1][1]) == ((0, 10_000), 59_960)
    assert len(spans_ms) < 7  # it waits longer each time
    assert max(seen.turns_s) < 1


def test_camera_that_is_down_says_why_and_still_feeds_the_watchdog(watch):
    seen = watch(40, lambda _: 0.01, dark=range(10, 30))
    assert (seen.reports[20].connected, seen.reports[20].trouble) == (False, "It is unplugged.")
    assert (near(seen.reports, 35).connected, near(seen.reports, 35).lowered) == (True, False)
    assert max(seen.turns_s) <= 1


@pytest.mark.parametrize(
    ("cost_s", "key_every", "most_lag_s"), [(0.05, 20, 0.1), (0.3, 20, 2), (0.3, 600, HOPELESS_S)]
)
def test_slow_decoder_skips_to_key_frames_and_the_ring_gets_every_packet(
    cost_s, key_every, most_lag_s
):
    """Ten packets come each second, and each that is decoded takes `cost_s`."""
    now_s, coming, kept, decoded = [0.0], list(range(1801)), [], []
    arrivals = Arrivals(lambda: now_s[0])

    def arrive(until_s):
        while coming and coming[0] / 10 <= until_s:
            now_s[0] = (number := coming.pop(0)) / 10
            arrivals.put(SimpleNamespace(number=number, is_keyframe=number % key_every == 0))
        now_s[0] = max(now_s[0], until_s)

    class Waiting(list):
        put = list.append

        def get(self):
            if coming and not self:
                arrive(coming[0] / 10)
            return self.pop(0) if self else None

    arrivals._waiting = Waiting()
    for packet in arrivals.in_time(kept.append):
        assert now_s[0] - packet.number / 10 <= most_lag_s
        assert packet.is_keyframe or packet.number == decoded[-1] + 1
        decoded.append(packet.number)
        arrive(now_s[0] + cost_s)
    assert len(kept) == len(decoded) + arrivals.skipped == 1801
    assert set(range(0, 1800, key_every)) <= set(decoded)
    assert bool(arrivals.skipped) == (cost_s > 0.1)
