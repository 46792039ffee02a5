"""Camera health on real footage: as it is, with harmless faults, and with tampering."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from time import process_time

import numpy as np

from camtrail_edge.scene.background import long_side
from camtrail_edge.scene.view import ViewWatch
from camtrail_edge.video.frame import View
from camtrail_edge.video.recording import Recording
from camtrail_models.arrays import Floats, Picture
from camtrail_models.detector import Detector
from camtrail_tools.bench.bench import Bench, Row, percent
from camtrail_tools.simulator.mishaps import HARMLESS, TAMPERING, Mishap, suffer, untouched
from camtrail_wire.records import ViewState

DEVELOPED_ON = (
    "campus/c0",
    "campus/c1",
    "terrace/c0",
    "terrace/c1",
    "caviar/ShopAssistant1cor",
    "intel/car-detection",
    "intel/one-by-one-person-detection",
    "umn/hall2",
)
OTHERS = (
    "caviar/OneStopEnter1front",
    "left-objects/aban3",
    "left-objects/video4",
    "pets/view1",
    "umn/lawn1",
    "umn/plaza1",
)
LEARN_S, TRIAL_S, TRIALS = 8, 12, 4
NOBODY = np.zeros((0, 4))

Clip = Sequence[tuple[Picture, Floats]]
"""A grey picture a second, with the boxes that the detector finds in it."""


@dataclass(frozen=True, slots=True)
class Alarm:
    state: ViewState
    delay_s: int


def camera_health(bench: Bench) -> Iterator[Row]:
    detector = Detector()
    for group, names in (("developed on", DEVELOPED_ON), ("others", OTHERS)):
        clips = [read_clip(bench.shared / "footage" / f"{name}.mp4", detector) for name in names]
        yield from scores(f"{len(clips)} views, {group}", clips)


def read_clip(path: Path, detector: Detector) -> Clip:
    colour = View(640, "bgr24")
    clip: list[tuple[Picture, Floats]] = []
    for frame in Recording.open(path).frames(0):
        if frame.time_ms >= 1000 * len(clip):
            grey = View(long_side(*colour.size(frame)), "gray")
            found = detector.detect(colour.of(frame), 1.0, detector.manifest.sure_score)
            clip.append((grey.of(frame), found.boxes / np.tile(colour.size(frame), 2)))
    return clip


def scores(case: str, clips: list[Clip]) -> Iterator[Row]:
    began_s, seconds = process_time(), sum(map(len, clips))
    raised = sum(len(_alarms(ViewWatch(), clip, 0)) for clip in clips)
    yield Row(case, "ms a look", round(1000 * (process_time() - began_s) / seconds, 2))
    yield Row(case, f"untouched: false alarms in {seconds / 3600:.2f} h", raised)
    watches = [ViewWatch() for _ in clips]
    for watch, clip in zip(watches, clips, strict=True):
        _alarms(watch, _suffered(clip[:LEARN_S], untouched, 0), 0)

    def trials(mishap: Mishap, *, detected: bool) -> Iterator[list[Alarm]]:
        for number, (watch, clip) in enumerate(zip(watches, clips, strict=True)):
            starts = np.linspace(LEARN_S, len(clip) - TRIAL_S, TRIALS).astype(int)
            for seed, start in enumerate(starts, 1000 + TRIALS * number):
                trial = _suffered(clip[start : start + TRIAL_S], mishap, seed)
                trial = [(grey, busy if detected else NOBODY) for grey, busy in trial]
                yield _alarms(deepcopy(watch), trial, LEARN_S)

    for name, mishap in HARMLESS.items():
        alarmed = [bool(alarms) for alarms in trials(mishap, detected=True)]
        yield Row(case, f"{name}: false alarms in {len(alarmed)} trials", sum(alarmed))
    for name, (mishap, state) in TAMPERING.items():
        yield from _caught(case, name, state, list(trials(mishap, detected=state == "moved")))
    swaps = [
        _alarms(deepcopy(watches[own]), _suffered(clips[other][-TRIAL_S:], untouched, 0), LEARN_S)
        for own, other in permutations(range(len(clips)), 2)
    ]
    yield from _caught(case, "swapped", "swapped", swaps)


def _suffered(clip: Clip, mishap: Mishap, seed: int) -> Clip:
    return [(suffer(grey, mishap, seed, second), busy) for second, (grey, busy) in enumerate(clip)]


def _alarms(watch: ViewWatch, clip: Clip, start_s: int) -> list[Alarm]:
    return [
        Alarm(record.state, second)
        for second, (grey, busy) in enumerate(clip)
        for record in watch.update(1000 * (start_s + second), grey, busy)
        if record.state != "usual"
    ]


def _caught(case: str, name: str, state: ViewState, trials: list[list[Alarm]]) -> Iterator[Row]:
    firsts = [alarms[0] for alarms in trials if alarms]
    right = sum(alarm.state == state for alarm in firsts)
    delay_s = float(np.median([alarm.delay_s for alarm in firsts])) if firsts else None
    yield Row(case, f"{name}: % of {len(trials)} caught", percent(len(firsts) / len(trials)))
    yield Row(case, f"{name}: % called {state}", percent(right / len(trials)))
    yield Row(case, f"{name}: median delay, s", delay_s)
