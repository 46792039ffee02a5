"""The whole frame loop, with the bundled models, on generated footage."""

import av
import cv2
import numpy as np
import pytest

from camtrail_edge.agent import Agent, Outlets
from camtrail_edge.analysis import Models
from camtrail_edge.settings import AnalysisSettings
from camtrail_edge.video.frame import Frame
from camtrail_models.detector import Detector
from camtrail_models.embedder import Embedder
from camtrail_wire.path import Path
from camtrail_wire.records import Appearance, Piece, Watched
from support.footage import pictures_of


class CountingDetector(Detector):
    calls = pixels = 0

    def detect(self, picture, zoom, floor=None):
        self.calls += 1
        self.pixels += picture.shape[0] * picture.shape[1]
        return super().detect(picture, zoom, floor)


@pytest.fixture(scope="module")
def film(walkers):
    return pictures_of(walkers[0])


def watch(pictures, commits=None, **outlets):
    commits, detector = [] if commits is None else commits, CountingDetector()
    frames = (
        Frame("film", number, 100 * (number - 1), av.VideoFrame.from_ndarray(picture, "bgr24"))
        for number, picture in enumerate(pictures, 1)
    )
    Agent(Models(detector, Embedder()), AnalysisSettings(), Outlets(commits.append, **outlets)).run(
        frames
    )
    return commits, detector


def of_type(commits, kind):
    return [record for commit in commits for record in commit if isinstance(record, kind)]


def test_each_walker_is_one_described_track_and_the_detector_looks_only_near_them(film):
    shown = []
    commits, detector = watch(film, show=shown.append)
    assert [piece.track for piece in of_type(commits, Piece) if piece.ended] == [1, 2, 3]
    first_looks = {look.track: look for look in reversed(of_type(commits, Appearance))}
    assert [first_looks[track].upper for track in (1, 2, 3)] == ["yellow", "green", "white"]
    for look in first_looks.values():
        assert cv2.imdecode(np.frombuffer(look.thumbnail, "u1"), cv2.IMREAD_COLOR).shape[0] > 60
    assert Path.unpack(of_type(shown, Piece)[0].path).times_ms[-1] < 2000
    assert detector.pixels < 0.4 * 110 * 640 * 360


def test_commits_cover_every_frame_once_and_hold_nothing_beyond_their_own_end(film):
    commits, _ = watch(film)
    spans = [(commit[-1].start_ms, commit[-1].end_ms) for commit in commits]
    (first_ms, cut_ms), rest = spans
    assert (first_ms, rest) == (0, (cut_ms + 100, 21_900))
    assert 10_000 <= cut_ms < 10_400
    for commit in commits:
        for piece in of_type([commit], Piece):
            times_ms = Path.unpack(piece.path).times_ms
            assert ((commit[-1].start_ms <= times_ms) & (times_ms <= commit[-1].end_ms)).all()


def test_nothing_is_committed_after_a_commit_that_failed(film):
    class FullOnce(list):
        failed = False

        def append(self, records):
            if not self.failed:
                self.failed = True
                raise OSError("disk full")
            super().append(records)

    with pytest.raises(OSError, match="disk full"):
        watch(film, commits := FullOnce())
    assert commits == []


def test_empty_scene_with_sensor_noise_leaves_the_detector_alone(film):
    random = np.random.default_rng(0)
    noisy = [cv2.add(film[0], random.integers(0, 12, film[0].shape, np.uint8)) for _ in range(16)]
    commits, detector = watch(noisy[at] for at in random.integers(0, 16, 250))
    assert detector.calls <= 3
    assert of_type(commits, Watched)[-1].last_frame == 250


def test_lights_going_off_and_on_and_infrared_start_no_track(film):
    grey = cv2.cvtColor(cv2.cvtColor(film[0], cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    commits, _ = watch([film[0]] * 20 + [film[0] // 6] * 20 + [grey // 2] * 20 + [film[0]] * 20)
    assert of_type(commits, Piece) == []


def test_positions_hold_when_the_resolution_changes(film):
    commits, _ = watch(film[:25] + [cv2.resize(picture, (960, 540)) for picture in film[25:45]])
    small, large = of_type(commits, Piece)[:2]
    assert (small.width, large.width) == (640, 960)
    assert np.abs(Path.unpack(small.path).boxes[-1] - Path.unpack(large.path).boxes[0]).max() < 0.06


def test_looking_harder_doubles_the_rate(film):
    usual, eager = (watch(film[10:30], is_eager=lambda e=e: e)[1].calls for e in (False, True))
    assert eager >= 1.5 * usual
