"""What cameras cost a box with one core, busy or empty, beside decoding alone."""

import math
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp

import av
import cv2
import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_tools.bench.bench import CAMTRAIL, START, Bench, Row, percent, run
from camtrail_tools.bench.box_process import box_on_streams
from camtrail_tools.bench.footage import boxes_in, pictures
from camtrail_wire.errors import CamtrailError

FPS, CLIP_S, WARM_S, MEASURED_S = 15, 30, 12, 30
SIZES = {"720p": ("1280:720", "2M"), "1080p": ("1920:1080", "4M"), "4K": ("3840:2160", "12M")}
BUSY = ("pets/view1.mp4", "terrace/c0.mp4", "terrace/c1.mp4")
BUSY_FROM_S = 50  # by then terrace has filled
EMPTY_LOOPS, ENTERS_S = 20, 5.3


def busy(bench: Bench) -> Iterator[Row]:
    def filmed(name: str, size: str) -> Path:
        source = "-ss", BUSY_FROM_S, "-i", bench.shared / "footage" / name
        return _as_a_camera_would(bench, source, f"fps={FPS}", size)

    yield from _live(bench, "six busy 720p streams", 2 * [filmed(name, "720p") for name in BUSY])
    for size in SIZES:
        yield from _live(bench, f"pets at {size}", [filmed(BUSY[0], size)])


def quiet(bench: Bench) -> Iterator[Row]:
    """The ground of pets with nobody on it, and then one of its people sliding across."""
    pets = bench.shared / "footage" / BUSY[0]
    frames = list(islice(pictures(pets), 0, None, 40))
    left, top, right, bottom = boxes_in(pets.with_suffix(".gt.txt"))[0, 2:].astype(int)
    ground, walker = bench.scratch / "ground.png", bench.scratch / "walker.png"
    cv2.imwrite(str(ground), np.median(frames, axis=0).astype(np.uint8)[:432])
    cv2.imwrite(str(walker), frames[0][top:bottom, left:right])
    source, still = ("-framerate", FPS, "-i", ground), "loop=-1:1"
    empty = _as_a_camera_would(bench, source, still, "1080p")
    yield from _live(bench, "empty 1080p", [empty])

    sliding = f"{still}[ground];[ground][1]overlay=x='60*(t-{ENTERS_S})-w':y=230"
    entered = _as_a_camera_would(bench, (*source, "-i", walker), sliding, "1080p")
    parts, whole = bench.scratch / "parts.txt", bench.scratch / "yard.mp4"
    parts.write_text("".join(f"file '{part}'\n" for part in [*[empty] * EMPTY_LOOPS, entered]))
    run("ffmpeg", "-f", "concat", "-safe", 0, "-i", parts, "-c", "copy", whole)
    site = Path(mkdtemp(dir=bench.scratch))
    cpu_s = run(*CAMTRAIL, "index", whole, "--start", START.isoformat(), "--site", site).cpu_s
    with closing(Archive(site / "central")) as archive:
        first_ms = min(
            (seen.start_ms for seen in archive.sightings("kind = 'person'")), default=math.inf
        )
    case = "index of ten empty minutes and a walker, 1080p"
    yield Row(case, "CPU s, whole process", round(cpu_s, 1), round(_decoding_s(whole), 1))
    entered_s = START.timestamp() + EMPTY_LOOPS * CLIP_S + ENTERS_S
    yield Row(
        case, "s from their first pixel to their track", round(first_ms / 1000 - entered_s, 2)
    )


def _as_a_camera_would(bench: Bench, source: tuple[object, ...], graph: str, size: str) -> Path:
    """H.264 with sensor noise, at a constant bit rate, and with a key frame every 2 s."""
    video, (scale, rate) = Path(mkdtemp(dir=bench.scratch)) / "clip.mp4", SIZES[size]
    run(
        *("ffmpeg", *source, "-t", CLIP_S),
        *(
            "-filter_complex",
            f"[0]{graph},scale={scale},setsar=1,format=yuv420p,noise=alls=6:allf=t",
        ),
        *("-c:v", "libx264", "-preset", "veryfast", "-bf", 0, "-g", 2 * FPS),
        *("-b:v", rate, "-maxrate", rate, "-bufsize", rate, video),
    )
    return video


def _live(bench: Bench, case: str, videos: list[Path]) -> Iterator[Row]:
    told = []
    with box_on_streams(Path(mkdtemp(dir=bench.scratch)), videos) as box:
        time.sleep(WARM_S)
        before_s, began_s = box.cpu_s(), time.monotonic()
        while time.monotonic() < began_s + MEASURED_S:
            time.sleep(5)
            told += box.health()
        share = (box.cpu_s() - before_s) / (time.monotonic() - began_s)
    decoding = sum(map(_decoding_s, videos)) / CLIP_S
    yield Row(case, "% of a core, beside decoding alone", percent(share), percent(decoding))
    yield Row(
        case,
        "frames analysed a second, fewest",
        round(min(each.analysis_rate_hz for each in told), 1),
    )
    yield Row(case, "reports of a lowered rate", sum(each.lowered for each in told))
    yield Row(case, "s behind the stream, most", round(max(each.lag_s for each in told), 2))


def _decoding_s(video: Path) -> float:
    with av.open(video) as container:
        container.streams.video[0].codec_context.thread_count = 1
        began_s = time.thread_time()
        if not sum(1 for _ in container.decode(video=0)):
            raise CamtrailError(f"{video} has no frames.")
        return time.thread_time() - began_s
