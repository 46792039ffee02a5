"""A quiet camera is decoded only at its key frames, and still misses nobody's first steps."""

import threading
from itertools import islice

import av
import cv2
import numpy as np
import pytest

from camtrail_edge.agent import Agent, Outlets
from camtrail_edge.analysis import Models
from camtrail_edge.settings import AnalysisSettings
from camtrail_edge.video.address import Address
from camtrail_edge.video.camera import Camera
from camtrail_edge.video.recording import Recording
from camtrail_models.detector import Detector
from camtrail_models.embedder import Embedder
from camtrail_wire.path import Path
from camtrail_wire.records import Piece
from support.footage import pictures_of
from support.rtsp import PASSWORD, rtsp_server

EMPTY_FRAMES = 143
STREAMS = {
    "plain": ("libx264", "mp4", {"bf": "0"}),
    "reordered": ("libx264", "mp4", {"bf": "3", "x264-params": "b-adapt=0"}),
    "transport stream": ("libx264", "ts", {}),
    "H.265": ("libx265", "mkv", {"x265-params": "log-level=none:open-gop=0:scenecut=0"}),
}
NEVER = {
    "key frames far apart": ("libx264", "mp4", {"g": "60"}),
    "no whole key frames": ("libx264", "mp4", {"bf": "0", "x264-params": "intra-refresh=1"}),
    "leaning on the past": (
        "libx265",
        "mkv",
        {"x265-params": "log-level=none:b-adapt=0", "g": "18"},
    ),
    "no times": ("libx264", "h264", {}),
    "all key frames": ("mjpeg", "avi", {}),
}


@pytest.fixture(scope="module")
def film(walkers):
    return pictures_of(walkers[0])[:45]


def record(folder, pictures, codec="libx264", suffix="mp4", options=()):
    random = np.random.default_rng(0)
    noises = random.integers(0, 8, (7, *pictures[0].shape), np.uint8)
    with av.open(path := folder / f"yard.{suffix}", "w") as container:
        usual = {"g": "20"} | ({"sc_threshold": "0"} if codec == "libx264" else {})
        usual |= {} if codec == "mjpeg" else {"preset": "superfast"}
        stream = container.add_stream(codec, 10, usual | dict(options))
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for picture in pictures:
            noisy = cv2.add(picture, noises[random.integers(7)])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, "bgr24")))
        container.mux(stream.encode())
    return Recording.open(path)


class Times(list):
    def add(self, _packet, _format, time_ms):
        self.append(time_ms)

    def flush(self):
        pass


def read(recording, is_quiet):
    packets_ms = Times()
    return list(recording.frames(0, 0, packets_ms, lambda: is_quiet)), packets_ms


def assert_reads_as_if_awake(recording, empty_frames):
    """Returns how many frames were spared."""
    (awake, true_ms), (dozing, packets_ms) = read(recording, False), read(recording, True)
    assert [(f.number, f.time_ms) for f in dozing] == [(f.number, f.time_ms) for f in awake]
    assert packets_ms == true_ms
    for frame, true in zip(dozing, awake, strict=True):
        if frame.stands_in:
            assert frame.number <= empty_frames
        else:
            assert np.array_equal(frame.decoded.to_ndarray(), true.decoded.to_ndarray())
    return sum(frame.stands_in for frame in dozing)


@pytest.mark.parametrize("kind", STREAMS)
def test_empty_stretch_is_spared_and_all_the_rest_is_decoded_exactly(kind, film, tmp_path):
    recording = record(tmp_path, [film[0]] * EMPTY_FRAMES + film, *STREAMS[kind])
    assert assert_reads_as_if_awake(recording, EMPTY_FRAMES + 5) >= 60


@pytest.mark.parametrize("kind", NEVER)
def test_stream_that_cannot_be_judged_by_its_key_frames_is_decoded_whole(kind, film, tmp_path):
    assert assert_reads_as_if_awake(record(tmp_path, [film[0]] * 130, *NEVER[kind]), 0) == 0


def test_what_comes_and_goes_between_two_key_frames_swells_the_packets(film, tmp_path):
    pictures = [film[0]] * 104 + film[20:32] + [film[0]] * 30
    frames, _ = read(record(tmp_path, pictures), True)
    assert frames[90].stands_in
    assert not any(frame.stands_in for frame in frames[104:116])


def test_clock_in_the_picture_does_not_keep_a_camera_awake(film, tmp_path):
    def stamped(number):
        return cv2.putText(
            film[0].copy(), f"12:00:0{number // 10 % 10}", (9, 20), 0, 0.5, (255,) * 3, 2
        )

    frames, _ = read(record(tmp_path, [stamped(number) for number in range(240)]), True)
    assert sum(frame.stands_in for frame in frames[120:]) >= 80


def test_file_that_is_cut_off_while_dozing_keeps_its_last_frames(film, tmp_path):
    path = record(tmp_path, [film[0]] * 135, suffix="ts", options={"bf": "0"}).path
    path.write_bytes(path.read_bytes()[:-300])
    assert assert_reads_as_if_awake(Recording.open(path), 120)


def test_walker_is_tracked_from_the_same_moment_as_without_dozing(film, tmp_path):
    recording, models = (
        record(tmp_path, [film[0]] * EMPTY_FRAMES + film),
        Models(Detector(), Embedder()),
    )

    def first_ms_and_spared(doze):
        records, spared = [], []
        outlets = Outlets(records.extend)
        frames = recording.frames(0, 0, None, outlets.quiet.is_set)
        counted = (spared.append(frame.stands_in) or frame for frame in frames)
        Agent(models, AnalysisSettings(doze=doze), outlets).run(counted)
        return min(Path.unpack(r.path).times_ms[0] for r in records if type(r) is Piece), sum(
            spared
        )

    (true_ms, none), (first_ms, spared) = first_ms_and_spared(False), first_ms_and_spared(True)
    assert none == 0
    assert spared >= 20
    assert abs(first_ms - true_ms) <= 300


def test_live_camera_dozes_without_seeming_silent_and_keeps_its_frames_in_time(film, tmp_path):
    video = record(tmp_path, [film[0]] * 200, options={"bf": "0", "g": "35"}).path
    stop, packets_ms = threading.Event(), Times()
    with rtsp_server(tmp_path, [video]) as host:
        camera = Camera(Address.parse(f"rtsp://viewer@{host}/0", PASSWORD))
        arriving = camera.frames(stop, packets_ms, lambda: True)
        try:
            next(filter(None, arriving))
            frames = list(islice(arriving, 135))[40:]
        finally:
            stop.set()
    assert all(frames)
    spared = [frame for frame in frames if frame.stands_in]
    assert len(spared) >= 20
    assert set(np.diff([frame.number for frame in spared[:20]])) == {1}
    assert np.median(np.diff([frame.time_ms for frame in spared])) == pytest.approx(100, abs=5)
    assert {frame.time_ms for frame in spared[:20]} <= set(packets_ms)


def test_first_open_group_of_pictures_that_comes_while_dozing_loses_no_frame(film, tmp_path):
    with av.open(path := tmp_path / "yard.mkv", "w") as container:
        rules = "log-level=none:b-adapt=0:bframes=3:scenecut=0:keyint=21:min-keyint=1"
        stream = container.add_stream("libx265", 10, {"x265-params": rules, "preset": "ultrafast"})
        stream.codec_context.height, stream.codec_context.width = film[0].shape[:2]
        for number in range(150):
            frame = av.VideoFrame.from_ndarray(film[0], "bgr24")
            if number == 124:  # off the beat, as at a scene cut
                frame.pict_type = av.video.frame.PictureType.I
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    assert assert_reads_as_if_awake(Recording.open(path), 150)


def test_damage_in_a_quiet_stretch_is_still_told_and_shifts_no_frame(film, tmp_path, caplog):
    path = record(tmp_path, [film[0]] * 160, options={"bf": "0"}).path
    with av.open(path) as container:
        places = [(packet.pos, packet.size) for packet in container.demux(video=0)][105:113]
    with path.open("r+b") as file:
        for position, size in places:
            file.seek(position)
            file.write(b"\xff" * size)
    assert assert_reads_as_if_awake(Recording.open(path), 160)
    assert caplog.text.count("is damaged") == 2
