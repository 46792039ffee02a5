import re
import shutil
import signal
import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.archive.shard import shard_files
from camtrail_tools.bench.peers import peer_manifest
from support.command import camtrail, eventually, exported, free_port, rows, running
from support.footage import pictures_of, write_video

psutil = pytest.importorskip("psutil")

START = "--start", "2026-03-01T09:00:00Z"
FRAMES = 600


@pytest.fixture(scope="module")
def long(walkers, tmp_path_factory):
    """A video, and its export when it is indexed here."""
    folder = tmp_path_factory.mktemp("long")
    video = write_video(folder / "long.mp4", pictures_of(walkers[0])[:120] * (FRAMES // 120))
    camtrail("index", video, *START, "--site", folder / "site")
    return video, exported(folder / "site")["long"]


def table(site, query):
    with closing(open_catalogue(site / "central")) as catalogue:
        return list(map(tuple, catalogue.execute(query)))


def stored(site, query):
    for file in shard_files(site / "central"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as shard:
            return shard.execute(query).fetchone()[0] or 0
    return 0


def reader(cluster):
    """The worker that has a video open."""
    for process in cluster.processes:
        if any(file.path.endswith(".mp4") for file in psutil.Process(process.pid).open_files()):
            return process
    return None


def halted_midway(cluster, site):
    eventually(lambda: stored(site, "SELECT max(last_frame) FROM footage"))
    (process := reader(cluster)).send_signal(signal.SIGSTOP)
    assert stored(site, "SELECT max(last_frame) FROM footage") < FRAMES
    return process


def assert_whole_and_single(site, expected):
    """A resumed file has a track cut where it resumed, so its boxes differ a little."""
    found = exported(site)["long"]
    assert abs(len(found) - len(expected)) < 0.05 * len(expected)
    assert set(found[:, 1]) == set(expected[:, 1])
    assert stored(site, "SELECT max(last_frame) FROM footage") == FRAMES
    assert stored(site, "SELECT sum(end_ms - start_ms) FROM tracks") < 105 * len(expected)


def test_workers_make_the_site_that_this_machine_does_and_keep_no_key(
    cluster, walkers, indexed, tmp_path
):
    words = "index", *walkers, *START, "--site", (site := tmp_path / "site")
    camtrail(*words, "--scheduler", cluster.address)
    found, expected = exported(site), exported(indexed)
    assert all(np.array_equal(found[camera], expected[camera]) for camera in expected)
    for query in (
        "SELECT camera, start_ms, end_ms, finished FROM originals ORDER BY 1",
        "SELECT start_ms, end_ms, body FROM stretches ORDER BY 3",
        "SELECT count(*), count(DISTINCT key) FROM enrolments",
        "SELECT count(*) FROM boxes",
    ):
        assert table(site, query) == table(indexed, query)
    assert not list(cluster.folder.rglob("records.sqlite"))
    for more in ((), ("--scheduler", cluster.address)):
        assert camtrail(*words, *more).stderr.count("already") == 2


def test_killed_workers_file_comes_out_the_same_under_a_key_for_its_camera_alone(
    cluster, long, tmp_path
):
    site = tmp_path / "site"
    with running("index", long[0], *START, "--site", site, "--scheduler", cluster.address) as run:
        worker = halted_midway(cluster, site)
        lent = table(site, "SELECT camera FROM lent_keys JOIN enrolments USING (key)")
        cluster.kill(worker)
        assert run.process.wait(120) == 0, run.output
    assert lent == [("long",)]
    assert np.array_equal(exported(site)["long"], long[1])
    assert stored(site, "SELECT count(*) FROM epochs") == 1


def test_second_worker_that_sees_otherwise_goes_on_from_where_the_first_got_to(
    cluster, long, tmp_path
):
    site = tmp_path / "site"
    (options := tmp_path / "options.toml").write_text("rate_hz = 10")
    with running("index", long[0], *START, "--site", site, "--scheduler", cluster.address) as run:
        worker = halted_midway(cluster, site)
        camtrail("cameras", "set", "long", options, "--site", site)
        cluster.kill(worker)
        assert run.process.wait(120) == 0, run.output
    assert stored(site, "SELECT count(*) FROM epochs") == 2
    assert_whole_and_single(site, long[1])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_run_lets_its_workers_go_and_resumes_anywhere(ending, cluster, long, tmp_path):
    words = "index", long[0], *START, "--site", (site := tmp_path / "site")
    with running(*words, "--scheduler", cluster.address) as run:
        worker = halted_midway(cluster, site)
        run.process.send_signal(ending)
        eventually(lambda: ending == signal.SIGINT or run.process.poll())
        worker.send_signal(signal.SIGCONT)
        assert run.process.wait(60) in (130, -signal.SIGKILL)
    eventually(lambda: not reader(cluster))
    more = ("--scheduler", cluster.address) if ending == signal.SIGINT else ()
    assert "resuming" in camtrail(*words, *more).stderr
    assert_whole_and_single(site, long[1])
    assert table(site, "SELECT count(*) FROM boxes") == [(1,)]


def test_sites_models_settings_and_masks_are_in_force_on_workers(
    cluster, shared, walkers, tmp_path
):
    (options := tmp_path / "options.toml").write_text(
        "masks = [[[0, 0], [0.5, 0], [0.5, 1], [0, 1]]]"
    )
    video = write_video(tmp_path / "hall.mp4", pictures_of(walkers[0])[:60])
    found = []
    for name, more in ("here", ()), ("there", ("--scheduler", cluster.address)):
        (site := tmp_path / name).mkdir()
        peer_manifest("yolox_nano", shared, site)
        (site / "settings.toml").write_text(
            'models.detector = "yolox_nano.toml"\nanalysis.rate_hz = 4\n'
            f'central.link = "tcp://127.0.0.1:{free_port()}"'
        )
        camtrail("cameras", "set", "hall", options, "--site", site)
        camtrail("index", video, "--site", site, *more)
        found.append(exported(site)["hall"])
    assert np.array_equal(*found)
    assert (found[1][:, 2] + found[1][:, 4]).min() > 320


def test_file_that_a_worker_cannot_read_is_named_with_the_worker(cluster, long, tmp_path):
    site, video = tmp_path / "site", shutil.copy(long[0], tmp_path / "long.mp4")
    with running("index", video, "--site", site, "--scheduler", cluster.address) as run:
        worker = halted_midway(cluster, site)
        video.unlink()
        cluster.kill(worker)
        assert run.process.wait(60) == 1
        assert re.search(rf"The worker at tcp://\S+ says: Cannot read {video}: No such", run.output)
    assert table(site, "SELECT * FROM lent_keys") == []


def test_workers_deliver_to_a_running_central_and_tell_of_damage(cluster, walkers, tmp_path):
    whole = write_video(tmp_path / "whole.mkv", pictures_of(walkers[0])[:120]).read_bytes()
    (video := tmp_path / "cut.mkv").write_bytes(whole[: len(whole) // 2])
    with running("central", "run", "--port", 0, "--site", site := tmp_path / "site") as central:
        central.link()
        done = camtrail("index", video, "--site", site, "--scheduler", cluster.address)
        assert "cut.mkv ends after" in done.stderr
        assert rows("people", "list", "--site", site)
