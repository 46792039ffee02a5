"""Small generated videos."""

from fractions import Fraction

import av
import numpy as np

from camtrail_models.boxes import overlaps
from camtrail_tools.simulating import write_videos
from camtrail_tools.simulator.world import DOORS, LEFT, RIGHT, Visit, World

SECONDS = 22
ENCODER_OPTIONS = {
    "libx264": {"preset": "ultrafast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
}


def crossing(person, camera, start_s, seconds=5.0):
    route = np.array([DOORS[LEFT], (0.5, 0.8), DOORS[RIGHT]])
    return Visit(person, camera, start_s, start_s + seconds, route, 1.0)


def two_cameras(folder):
    """The third person overtakes the second between the cameras, so only looks can tell."""
    starts = {1: (0.5, 8.0), 2: (3.0, 16.0), 3: (5.5, 12.5)}
    visits = [crossing(p, c, at) for p, both in starts.items() for c, at in enumerate(both)]
    return write_videos(World(2, seed=1), visits, SECONDS, folder)


def pictures_of(video):
    with av.open(video) as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]


def write_video(
    path, pictures, *, codec="libx264", stamps_ms=None, rotation=0, audio=False, form=None
):
    with av.open(path, "w", form) as container:
        sound = container.add_stream("aac", 8000) if audio else None
        stream = container.add_stream(codec, 10)
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        odd = encoder.width % 2
        encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv444p" if odd else "yuv420p"
        encoder.options = {"g": "10"} | ENCODER_OPTIONS.get(codec, {})
        if stamps_ms:
            stream.time_base = encoder.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), "f"), "fltp", "mono")
            silence.sample_rate = 8000
            container.mux(sound.encode(silence))
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "bgr24")
            if stamps_ms:
                frame.pts, frame.time_base = stamps_ms[number], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def ids_by_person(truth, found):
    """The ids that cover each true person, and the share of true boxes that are covered."""
    ids, covered = {}, 0
    for frame, person, *box in truth:
        here = found[found[:, 0] == frame]
        corners = [
            np.hstack([b[:, :2], b[:, :2] + b[:, 2:]]) for b in (np.array([box]), here[:, 2:])
        ]
        fit = overlaps(*corners)[0]
        if fit.max(initial=0) >= 0.5:
            ids.setdefault(int(person), set()).add(int(here[fit.argmax(), 1]))
            covered += 1
    return ids, covered / len(truth)
