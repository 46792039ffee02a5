"""Whether each camera answers, decodes and is well aimed, and whether this processor keeps up."""

import os
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from camtrail_edge.analysis import PICTURE_SIDE, Models
from camtrail_edge.regions import MOST_ZOOM
from camtrail_edge.settings import AnalysisSettings
from camtrail_edge.video.camera import Camera
from camtrail_edge.video.frame import View
from camtrail_models.arrays import Picture
from camtrail_models.masks import blacked_out
from camtrail_tools.appliance.aiming import SMALLEST_PERSON, annotated
from camtrail_tools.appliance.checks import Check
from camtrail_tools.output import counted
from camtrail_wire.errors import CamtrailError
from camtrail_wire.kinds import KINDS
from camtrail_wire.setups import Polygon, Setup

SAMPLE_S = 4.0
FIRST_FRAME_S = 30.0
TIMED_RUNS = 5
BUSY_PEOPLE = 3
LOWEST_RATE_HZ = 2.0
BLANK_CONTRAST = 4.0  # of grey levels
_ADVICE = {
    "user name or password": "Correct the user and password, and allow that user RTSP.",
    "no stream at that path": "Correct the path: `camtrail discover` finds it.",
    "refused": "Switch RTSP on in the camera, and check its port.",
    "sent nothing": "Check its address and cable, and that it has a connection to spare.",
}


@dataclass(frozen=True, slots=True)
class Sample:
    picture: Picture
    size: tuple[int, int]
    fps: float
    damaged_share: float
    decoding_cores: float


@dataclass(frozen=True, slots=True)
class Load:
    decoding_cores: float
    frame_s: float
    """To analyse one frame of a busy scene."""
    rate_hz: float


def check_cameras(
    cameras: dict[str, Camera],
    setups: dict[str, Setup],
    models: Models,
    settings: AnalysisSettings,
    snapshots: Path,
) -> Iterator[Check]:
    """One at a time, so that the process's time is that camera's."""
    cv2.setNumThreads(1)
    loads = []
    for name, camera in cameras.items():
        try:
            camera.connect()
        except CamtrailError as error:
            known = (advice for cause, advice in _ADVICE.items() if cause in str(error))
            other = "Check its power, cable and address, and that this box is on its network."
            yield Check("camera", "failed", str(error), next(known, other), name)
            continue
        yield Check("camera", "ok", f"{camera.address.shown} answers.", camera=name)
        setup = setups.get(name, Setup())
        side, rate_hz = (
            setup.detector_side or settings.detector_side,
            setup.rate_hz or settings.rate_hz,
        )
        sample = _sample(camera, max(PICTURE_SIDE, side), setup.masks)
        yield replace(judge_decoding(sample, rate_hz), camera=name)
        if sample:
            zoom = min(MOST_ZOOM, side / max(sample.picture.shape))
            loads.append(
                Load(sample.decoding_cores, _frame_s(sample.picture, zoom, models), rate_hz)
            )
            yield replace(_aim(sample, zoom, models, snapshots / f"{name}.jpg"), camera=name)
    if loads:
        yield judge_speed(loads, os.cpu_count() or 1)


def judge_decoding(sample: Sample | None, rate_hz: float) -> Check:
    if sample is None:
        advice = "Set the stream to H.264, with a key frame every 2 s, and its smart codec off."
        return Check("decoding", "failed", f"No picture came in {FIRST_FRAME_S:.0f} s.", advice)
    found = f"{sample.size[0]}x{sample.size[1]} at {sample.fps:.1f} fps"
    if sample.damaged_share > 0.05:
        found += f", and {sample.damaged_share:.0%} of the frames are damaged."
        return Check("decoding", "failed", found, "Check the cable, or lower the bit rate.")
    if sample.fps < 0.9 * rate_hz:
        advice = f"Raise the stream's rate to {rate_hz:g} fps or more."
        return Check("decoding", "warning", f"{found}.", advice)
    return Check("decoding", "ok", f"{found}.")


def judge_speed(loads: list[Load], cores: int) -> Check:
    """Each camera decodes on one thread and analyses on another, and all share the cores."""
    decoding = sum(load.decoding_cores for load in loads)
    analysis = [load.frame_s * load.rate_hz for load in loads]
    room = min(max(0.0, cores - decoding) / sum(analysis), 1 / max(analysis))
    rate_hz = min(load.rate_hz for load in loads)
    found = (
        f"Decoding takes {decoding:.2f} of {counted(cores, 'core')}. In a busy scene, analysis "
        f"reaches {room * rate_hz:.1f} fps and needs {rate_hz:g}."
    )
    if max(load.decoding_cores for load in loads) > 0.9 or decoding > 0.9 * cores:
        return Check("speed", "failed", found, "Use a smaller or slower stream, or a faster box.")
    if room >= 1:
        return Check("speed", "ok", found)
    advice = "Give this box fewer cameras, lower `detector_side`, or use a faster box."
    return Check("speed", "failed" if room * rate_hz < LOWEST_RATE_HZ else "warning", found, advice)


def _sample(camera: Camera, long_side: int, masks: list[Polygon]) -> Sample | None:
    stop, until_s = threading.Event(), time.monotonic() + FIRST_FRAME_S
    first, last, damaged, began_cpu_s = None, None, [], 0.0
    for frame in camera.frames(stop):
        if frame and first is None:
            first, began_cpu_s, until_s = frame, time.process_time(), time.monotonic() + SAMPLE_S
        if frame and first and frame.footage == first.footage:
            last = frame
            damaged.append(frame.decoded.is_corrupt)
        if time.monotonic() > until_s:
            stop.set()
    if first is None or last is None:
        return None
    # By the camera's own stamps, since what waited while it connected arrives in a burst.
    span_s = (last.decoded.time or 0) - (first.decoded.time or 0)
    span_s = span_s if span_s > 0 else SAMPLE_S
    cores = (time.process_time() - began_cpu_s) / span_s
    picture = blacked_out(View(long_side, "bgr24").of(last), masks)
    fps = (last.number - first.number) / span_s
    return Sample(picture, last.size, fps, np.mean(damaged).item(), cores)


def _frame_s(picture: Picture, zoom: float, models: Models) -> float:
    """In processor time, which a service that is running beside this does not stretch."""
    times_s = []
    for _ in range(TIMED_RUNS):
        began_s = time.process_time()
        models.detector.detect(picture, zoom)
        for _ in range(BUSY_PEOPLE):
            models.embedder.describe(picture[:128, :64])
        times_s.append(time.process_time() - began_s)
    return float(np.median(times_s))


def _aim(sample: Sample, zoom: float, models: Models, file: Path) -> Check:
    seen = models.detector.detect(sample.picture, zoom, models.detector.manifest.sure_score)
    people, smallest_px = seen.boxes[seen.kinds == KINDS.index("person")], SMALLEST_PERSON / zoom
    found = f"{counted(len(people), 'person', 'people')} in view"
    caption = f"{sample.size[0]}x{sample.size[1]}, {found}"
    snapshot = annotated(sample.picture, people, smallest_px, caption)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(cv2.imencode(".jpg", snapshot)[1].tobytes())
    except OSError as error:
        found += f". Cannot write {file}: {error.strerror}."
        return Check("aim", "failed", found, "Name another folder with --snapshots.")
    found += f". See {file.absolute()}"
    if sample.picture.mean(axis=2).std() < BLANK_CONTRAST:
        advice = "The picture is blank. Take the lens cap off, or give it light."
        return Check("aim", "failed", found, advice)
    if len(people) and np.median(people[:, 3] - people[:, 1]) < smallest_px:
        advice = "People are too small. Zoom in, or raise `detector_side`."
        return Check("aim", "warning", found, advice)
    return Check("aim", "ok", found)
