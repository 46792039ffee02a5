import cv2
import numpy as np
import pytest

from camtrail_edge.video.frame import View
from camtrail_edge.video.recording import Recording
from camtrail_wire.errors import CamtrailError
from support.footage import write_video


def film(count=30, width=96):
    """A white square that moves two pixels a frame along the top."""
    pictures = np.full((count, 64, width, 3), 60, np.uint8)
    for number, picture in enumerate(pictures):
        picture[4:20, 2 * number % 70 : 2 * number % 70 + 16] = 255
    return list(pictures)


def read(path, **options):
    view = View(1280, "bgr24")
    return [(f.number, f.time_ms, view.of(f)) for f in Recording.open(path).frames(0, **options)]


def assert_same_film(frames, pictures):
    assert [number for number, *_ in frames] == list(range(1, len(pictures) + 1))
    for (*_, found), picture in zip(frames, pictures, strict=True):
        assert cv2.absdiff(found, picture).mean() < 5


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("clean.mp4", {}),
        ("Café at 12:30 %d.MP4", {"form": "mp4"}),
        ("hevc.mkv", {"codec": "libx265"}),
        ("mjpeg.avi", {"codec": "mjpeg"}),
        ("stream.ts", {}),
        ("raw.h264", {}),
        ("sound-first.mp4", {"audio": True}),
    ],
)
def test_every_usual_form_gives_the_same_frames_and_times(name, options, tmp_path):
    frames = read(write_video(tmp_path / name, film(), **options))
    assert_same_film(frames, film())
    assert [time_ms for _, time_ms, _ in frames] == list(range(0, 3000, 100))
    assert Recording.open(tmp_path / name).duration_s == pytest.approx(3, abs=0.25)


def test_metadata_that_is_not_utf8_does_no_harm(tmp_path):
    file = write_video(tmp_path / "latin.mp4", film())
    assert b"VideoHandler" in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert_same_film(read(file), film())


def test_variable_rate_keeps_its_true_times(tmp_path):
    stamps = [0, 40, 80, 700, 740, 2000]
    frames = read(write_video(tmp_path / "a.mkv", film(6), stamps_ms=stamps))
    assert [time_ms for _, time_ms, _ in frames] == stamps


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_file_flagged_as_rotated_is_upright(turns, tmp_path):
    stored = [np.rot90(picture, -turns) for picture in film(5)]
    assert_same_film(read(write_video(tmp_path / "a.mp4", stored, rotation=90 * turns)), film(5))


def test_odd_width_is_kept(tmp_path):
    assert_same_film(read(write_video(tmp_path / "a.mkv", film(5, 97))), film(5, 97))


def test_resuming_gives_the_numbers_and_times_of_a_whole_read(tmp_path):
    path = write_video(tmp_path / "a.mp4", film())
    assert [f[:2] for f in read(path, after=17)] == [f[:2] for f in read(path)[17:]]


def test_garbage_in_mid_stream_is_passed_over_and_reported(tmp_path, caplog):
    path = write_video(tmp_path / "a.mp4", film(100))
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 600] = np.random.default_rng(0).bytes(600)
    path.write_bytes(data)
    frames = read(path)
    assert 60 < len(frames) < 100
    assert frames[-1][1] == 9900
    assert "is damaged between" in caplog.text


def test_file_cut_short_keeps_its_start_and_says_so(tmp_path, caplog):
    path = write_video(tmp_path / "a.mkv", film(100))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 25 < len(read(path)) < 60
    assert "of the 10 s that it announces" in caplog.text


@pytest.mark.parametrize("name", ["still.jpg", "still.png", "notes.txt"])
def test_what_ffmpeg_could_play_but_is_no_video_is_refused(name, tmp_path):
    if name.endswith("txt"):
        (tmp_path / name).write_text("Notes from the night shift.\n" * 500)
    else:
        cv2.imwrite(str(tmp_path / name), film(1)[0])
    with pytest.raises(CamtrailError, match="not a video"):
        Recording.open(tmp_path / name)
