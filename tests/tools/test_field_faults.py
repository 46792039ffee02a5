"""What real sites do, from the command line to the stored tracks."""

import base64
import signal
import subprocess
import sys
import threading
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

import cv2
import httpx
import numpy as np
import pytest

from camtrail_edge.agent import Agent, Outlets
from camtrail_edge.analysis import Models
from camtrail_edge.settings import AnalysisSettings
from camtrail_edge.video.recording import Recording
from camtrail_models.detector import Detector
from camtrail_models.embedder import Embedder
from camtrail_tools.bench.long_day import STANDING_BOX, LongDay
from camtrail_tools.bench.relay import Relay
from camtrail_tools.planning import Input, Known, plan
from camtrail_wire.errors import CamtrailError
from camtrail_wire.path import Path as TrackPath
from camtrail_wire.records import Change, Piece
from support.command import ENVIRONMENT, camtrail, eventually, exported, read_rows, rows, running
from support.dahua import write_dav
from support.footage import ids_by_person, pictures_of, write_video
from support.rtsp import PASSWORD, rtsp_server

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def film(walkers):
    """Only the first person is in it."""
    return pictures_of(walkers[0])[:30]


def test_every_usual_form_gives_the_same_track_as_the_clean_mp4(film, walkers, tmp_path):
    forms = {
        "clean.mp4": {},
        "hevc.mkv": {"codec": "libx265"},
        "mjpeg.avi": {"codec": "mjpeg"},
        "stream.ts": {},
        "raw.h264": {},
        "Entrée, sound first.MP4": {"audio": True, "form": "mp4"},
    }
    videos = [write_video(tmp_path / name, film, **options) for name, options in forms.items()]
    videos += [
        write_dav(tmp_path / "dahua.dav", tmp_path / "raw.h264", NOON),
        write_video(tmp_path / "turned.mp4", [np.rot90(p, -1) for p in film], rotation=90),
        write_video(tmp_path / "odd.mkv", [np.pad(p, [(0, 0), (0, 1), (0, 0)]) for p in film]),
    ]
    camtrail("index", *videos, "--site", tmp_path / "site")
    found = exported(tmp_path / "site")
    truth = read_rows(walkers[0].with_suffix(".gt.txt"))
    assert ids_by_person(truth[truth[:, 0] <= 30], found["clean"])[1] > 0.75
    assert found.keys() == {video.stem for video in videos}
    for name, boxes in found.items():
        assert len(set(boxes[:, 1])) == 1, name
        assert ids_by_person(found["clean"], boxes)[1] > 0.85, name


def test_dahua_recorder_whose_clock_goes_back_an_hour_loses_no_frame(film, tmp_path):
    raw = write_video(tmp_path / "raw.h264", [cv2.resize(picture, (96, 64)) for picture in film])
    recording = Recording.open(write_dav(tmp_path / "a.dav", raw, NOON, step_at=10))
    assert [frame.time_ms for frame in recording.frames(0)] == list(range(0, 3000, 100))
    assert recording.duration_s == pytest.approx(3, abs=0.5)


def test_wrong_frame_rate_in_the_header_gives_way_to_the_timestamps(film, tmp_path):
    stamps_ms = list(range(0, 1200, 40))  # and the header says ten a second
    file = write_video(tmp_path / "a.mkv", [p[:64, :96] for p in film], stamps_ms=stamps_ms)
    assert [frame.time_ms for frame in Recording.open(file).frames(0)] == stamps_ms


def test_both_of_the_hours_that_the_clocks_repeat_are_kept_and_found(film, tmp_path):
    site, hours = ("--site", tmp_path / "site"), ("+02:00", "+01:00")
    for at, offset in enumerate(hours):
        video = write_video(tmp_path / f"{at}.mp4", film[at:])
        camtrail("index", video, "--camera", "door", "--start", f"2026-10-25T02:30{offset}", *site)

    def found(since, until):
        hits = rows("search", "person", "--since", since, "--until", until, *site)
        return sorted((hit["start"][11:16], hit["start"][-6:]) for hit in hits)

    both = [("02:30", "+01:00"), ("02:30", "+02:00")]
    assert found("2026-10-25T01:00", "2026-10-25T04:00") == both
    assert found("2026-10-25T02:00+01:00", "2026-10-25T03:00+01:00") == both[:1]
    assert found("2026-10-25T02:00+02:00", "2026-10-25T02:59+02:00") == both[1:]


def test_somebody_who_stays_is_one_track_that_seldom_needs_the_detector_and_no_left_thing(tmp_path):
    class Counting(Detector):
        calls = 0

        def detect(self, *arguments):
            self.calls += 1
            return super().detect(*arguments)

    detector, calls, records = Counting(), [], []
    camera = LongDay(tmp_path, 10, lambda _: calls.append(detector.calls))
    agent = Agent(Models(detector, Embedder()), AnalysisSettings(), Outlets(records.extend))
    with closing(camera.frames(threading.Event())) as frames:
        agent.run(frames)
    pieces = [record for record in records if isinstance(record, Piece)]
    assert {piece.track for piece in pieces} == {1, 2}  # the second passes by
    stay = TrackPath.joined([TrackPath.unpack(p.path) for p in pieces if p.track == 1])
    assert np.ptp(stay.times_ms) > 590_000
    assert np.abs(stay.boxes * (640, 360, 640, 360) - STANDING_BOX).max() < 15
    assert max(np.diff(calls)[2:]) <= 6  # in a minute
    assert not [record for record in records if isinstance(record, Change)]


def test_file_with_no_start_is_never_placed_in_the_future():
    first, second = (Input(Path(f"{name}.mp4"), name, 600, "door") for name in "ab")
    assert len(plan([first, second], Known([], []))) == 2
    with pytest.raises(CamtrailError, match=r"b\.mp4 would follow .* --start"):
        plan([second], Known(plan([first], Known([], [])), ["door"]))


@pytest.mark.parametrize("module", ["typer", "numpy"])
def test_ctrl_c_while_libraries_load_prints_nothing(module, tmp_path):
    script = f"""
import signal, sys
class Interrupting:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal({signal.SIGINT.value})
            except KeyboardInterrupt:
                raise ImportError("initialization failed") from None
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupting())
import camtrail_tools.__main__
"""
    words = [sys.executable, "-c", script, "people", "list", "--site", tmp_path]
    done = subprocess.run(words, capture_output=True, text=True, env=ENVIRONMENT, check=False)
    assert (done.returncode, done.stderr) == (130, "")


def test_password_with_every_awkward_mark_connects_and_shows_nowhere(walkers, tmp_path):
    typed = "hush:a@b#c/d%e"
    given, wanted = (base64.b64encode(f"viewer:{each}".encode()) for each in (typed, PASSWORD))

    class Translating(Relay):
        """mediamtx takes no colon, so just this password becomes the one that it does take."""

        def _carry(self, source, sink, _dead):
            with suppress(OSError):
                while data := source.recv(2**16):
                    sink.sendall(data.replace(given, wanted))

    with rtsp_server(tmp_path, walkers[:1]) as host, Translating(int(host.split(":")[1])) as relay:
        source = relay.address.replace("tcp://", f"rtsp://viewer:{typed}@") + "/0"
        with (
            running("run", source, "--port", 0, "--site", tmp_path / "site") as site,
            httpx.Client(base_url=site.link().split("/api")[0], timeout=60) as client,
        ):
            client.get(site.link())
            eventually(lambda: client.get("/api/people").json())
            replies = [client.get(f"/api/{each}") for each in ("cameras", "fleet", "people")]
            listed = Path(f"/proc/{site.process.pid}/cmdline").read_text()
            shown = [listed, site.output, *(reply.raise_for_status().text for reply in replies)]
    assert listed.startswith("camtrail run ADDRESS --port")
    assert not [text for text in shown if "hush" in text]
    stored = (file for file in (tmp_path / "site").rglob("*") if file.is_file())
    assert not [file for file in stored if b"hush" in file.read_bytes()]


def test_bag_that_passes_for_a_person_is_still_found_abandoned(shared, tmp_path):
    camtrail("index", shared / "footage/left-objects/video4.mp4", "--site", tmp_path)
    assert [event["kind"] for event in rows("events", "--site", tmp_path)].count(
        "abandoned_object"
    ) == 1
