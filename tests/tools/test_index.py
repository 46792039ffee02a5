import os
import shutil
import signal
from contextlib import closing

import cv2
import numpy as np
import pytest

from camtrail_edge.store import Store
from camtrail_tools.bench.bench import Bench
from camtrail_tools.bench.peers import peer_manifest
from camtrail_tools.bench.tracking import measure
from support.command import (
    camtrail,
    eventually,
    exported,
    free_port,
    read_rows,
    refusal,
    rows,
    running,
)
from support.footage import ids_by_person, pictures_of, write_video


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def site(indexed, tmp_path):
    return shutil.copytree(indexed, tmp_path / "site")


def test_each_person_has_one_id_in_both_cameras_and_a_box_in_nearly_every_frame(walkers, indexed):
    found = exported(indexed)
    for video in walkers:
        ids, covered = ids_by_person(read_rows(video.with_suffix(".gt.txt")), found[video.stem])
        assert ids == {1: {1}, 2: {2}, 3: {3}}
        assert covered > 0.85


def test_crop_from_one_camera_finds_that_person_in_the_other(walkers, indexed, tmp_path):
    truth = read_rows(walkers[0].with_suffix(".gt.txt"))
    left, top, width, height = truth[(truth[:, 0] == 90) & (truth[:, 1] == 3)][0, 2:].astype(int)
    cv2.imwrite(
        str(tmp_path / "who.png"),
        pictures_of(walkers[0])[89][top : top + height, left : left + width],
    )
    (hit,) = rows(
        "search",
        "--like",
        tmp_path / "who.png",
        "--camera",
        "generated-2",
        "--limit",
        1,
        "--site",
        indexed,
    )
    assert (hit["camera"], hit["person"], hit["upper_colour"]) == ("generated-2", 3, "white")
    assert "2026-03-01T10:00:12.500+01:00" <= hit["start"] < "2026-03-01T10:00:14.000+01:00"
    assert len(hit["end"]) == len("2026-03-01T10:00:12.500+01:00")


def test_same_files_again_add_nothing(walkers, indexed, site):
    copy = shutil.copy(walkers[0], site.parent / "copy (1).mp4")
    assert camtrail("index", *walkers, copy, "--site", site).stderr.count("already") == 3
    assert rows("people", "list", "--site", site) == rows("people", "list", "--site", indexed)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_index_resumes_with_no_gap_and_no_double(ending, walkers, tmp_path):
    site, truth = tmp_path / "site", read_rows(walkers[0].with_suffix(".gt.txt"))
    video = write_video(tmp_path / "long.mp4", pictures_of(walkers[0])[:120] * 6)

    def frames_done():
        if not (site / "box/records.sqlite").exists():
            return 0
        with closing(Store(site / "box/records.sqlite")) as store:
            return sum(file.frames_done for file in store.files())

    with running("index", video, "--site", site) as first:
        eventually(frames_done)
        first.process.send_signal(ending)
        assert first.process.wait(60) in (130, -signal.SIGKILL)
    assert 0 < frames_done() < 720
    assert "resuming" in camtrail("index", video, "--site", site).stderr
    found = exported(site)["long"]
    truth = np.vstack([truth + np.array([120 * lap, 0, 0, 0, 0, 0]) for lap in range(6)])
    ids, covered = ids_by_person(truth, found)
    assert ids == {1: {1}, 2: {2}, 3: {3}}
    assert covered > 0.85
    assert len(found) < 1.1 * len(truth)


def test_recordings_of_one_camera_follow_each_other(walkers, tmp_path):
    camtrail("index", *walkers, "--camera", "Entrée nord", "--site", tmp_path / "site")
    ((name, found),) = exported(tmp_path / "site").items()
    ids, _ = ids_by_person(
        read_rows(walkers[1].with_suffix(".gt.txt")) + np.array([220, 0, 0, 0, 0, 0]), found
    )
    assert (name, ids) == ("Entrée nord", {1: {1}, 2: {2}, 3: {3}})


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("index {good} {folder}/missing.mp4", "missing.mp4: No such file"),
        ("index {folder}/empty.mp4", "empty.mp4 is empty"),
        ("index {folder}/text.mp4", "text.mp4 is not a video"),
        ("index {folder}", "is not a file"),
        ("index {good} --start yesterday", "'yesterday' is not a time"),
        ("index {good} --start 2026-10-25T02:30", "clocks change"),
        ("index {good} --camera ../up", "cannot name a camera"),
        ("index {folder}/a/Door.mp4 {folder}/b/door.mp4", "Rename it"),
        (
            "index {folder}/a/Door.mp4 {folder}/b/door.mp4 --camera x --start 2026-01-01",
            "at the same time",
        ),
        (
            "run rtsp://me:hush@127.0.0.1:{closed}/x",
            "Cannot reach rtsp://127.0.0.1:{closed}/x: Connection refused",
        ),
        ("run ftp://me:hush@127.0.0.1/x", "rtsp://"),
        ("index rtsp://me:hush@127.0.0.1/x", "camtrail run"),
        ("index {good} --camera Generated-1", "a name in use"),
        ("edge run", "central_key"),
        ("search --like {folder}/text.mp4", "not a whole picture"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_site_as_it_was(
    words, cause, walkers, site, tmp_path
):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a film\n")
    for video, name in zip(walkers, ("a/Door.mp4", "b/door.mp4"), strict=True):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(video.read_bytes() + bytes(8))
    values, before = {"good": walkers[0], "folder": tmp_path, "closed": free_port()}, contents(site)
    message = refusal(*(word.format(**values) for word in words.split()), "--site", site)
    assert cause.format(**values) in message
    assert "hush" not in message
    assert contents(site) == before


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("[analysis]\nrate_hz = 0", "analysis.rate_hz: Input should be greater than or equal to 1"),
        ("[analysis]\nrate = 5", "analysis.rate: there is no such setting"),
        ("[analysis\n", "not valid TOML"),
        ('[cameras.a]\nsource = "x"\npassword = 1234', "cameras.a.password"),
        ('[models]\ndetector = "gone.toml"', "gone.toml: No such file"),
    ],
)
def test_bad_setting_is_named_and_nothing_is_created(settings, cause, walkers, tmp_path):
    (tmp_path / "settings.toml").write_text(settings)
    message = refusal("index", walkers[0], "--site", tmp_path)
    assert cause in message
    assert "1234" not in message.replace(str(tmp_path), "")
    assert [path.name for path in tmp_path.iterdir()] == ["settings.toml"]


def test_reading_a_site_that_is_not_there_creates_none(tmp_path):
    assert "There is no site" in refusal(
        "export", "--out", tmp_path / "out", "--site", tmp_path / "x"
    )
    assert list(tmp_path.iterdir()) == []


def test_own_models_are_used_when_the_settings_name_them(shared, walkers, tmp_path):
    for name in ("yolox_nano", "osnet_x0_25_msmt17"):
        peer_manifest(name, shared, tmp_path)
    settings = (
        '\ufeff[models]\r\ndetector = "yolox_nano.toml"\r\nembedder = "osnet_x0_25_msmt17.toml"\r\n'
    )
    (tmp_path / "settings.toml").write_text(settings)
    camtrail("index", walkers[0], "--site", tmp_path)
    cv2.imwrite(str(tmp_path / "who.png"), pictures_of(walkers[0])[25])
    assert rows("search", "--like", tmp_path / "who.png", "--site", tmp_path)[0]["person"] == 1


def test_accuracy_on_real_footage_of_two_cameras_does_not_regress(shared, tmp_path, request):
    python = request.config.rootpath / os.environ.get(
        "YARDSTICK_PYTHON", ".venv-yardstick/bin/python"
    )
    if not python.exists():
        pytest.skip("needs the yardstick's scorer: make .venv-yardstick")
    figures = measure(Bench(shared, python, None, tmp_path), shared / "footage/pets-split")
    assert figures["HOTA"] >= 58
    assert figures["IDF1"] >= 75
