import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from camtrail_central.video import copying, rings
from camtrail_central.video.clips import render_clip
from camtrail_central.video.gone import GoneError
from camtrail_central.video.kept import keep, keeps_of, release
from camtrail_central.video.stored import stored_video
from camtrail_edge.settings import VideoSettings
from camtrail_edge.video.answers import Answers
from camtrail_edge.video.ring import Ring
from camtrail_wire.clock import utc_ms
from camtrail_wire.setups import Setup
from support.command import eventually
from support.footage import write_video
from support.reels import number_of, numbered, packets_of, played

START = 1_700_000_000_000


@pytest.fixture
def box(tmp_path, archive, monkeypatch):
    """The `Ask` of a box that has watched for 200 s, and whose ring holds the last 80."""
    monkeypatch.setattr(copying, "RETRY_MS", 0)
    monkeypatch.setattr(copying, "FREE_BYTES", 0)
    ring = Ring(VideoSettings(), SimpleNamespace(clock_offset_ms=START, clock_is_measured=True), "")
    for each in packets_of(write_video(tmp_path / "a.mp4", numbered(800)), 0):
        ring.put("hall", *each)
    watched = START - 120_000, START + 80_000
    archive.catalogue.execute(
        "INSERT INTO footage VALUES ('hall', 'a', ?, ?, 1, 'camera', NULL)", watched
    )
    (archive.folder / "kept").mkdir()
    answers = Answers(ring, lambda _: Setup())
    return lambda camera, request, _: answers(camera, request)


def copy(archive, ask):
    for _ in range(5):
        copying.copy_due(archive.folder, ask, "hall", threading.Event())


def span(from_s, to_s):
    return START + round(1000 * from_s), START + round(1000 * to_s)


def test_kept_span_waits_for_its_box_and_then_plays_without_it(tmp_path, archive, sources, box):
    keep(archive.catalogue, "hall", span(2.55, 70), "case:1")
    copy(archive, rings.nobody)
    assert [(k.done, k.cause) for k in keeps_of(archive.catalogue, "case:1")] == [
        (False, "box_offline")
    ]
    copy(archive, box)
    assert [(k.done, k.cause) for k in keeps_of(archive.catalogue, "case:1")] == [(True, None)]
    rendered = render_clip(sources, "hall", span(5, 69), tmp_path / "clip.mp4")
    assert (rendered.missing, rendered.converted) == (None, False)
    shown = [(at, number_of(picture)) for at, picture in played(tmp_path / "clip.mp4")]
    assert shown == [(100 * at, 50 + at) for at in range(641)]
    longer = render_clip(sources, "hall", span(60, 79), tmp_path / "clip.mp4")
    assert longer.missing.cause == "box_offline"


def test_what_the_ring_has_lost_is_recorded_and_the_rest_is_kept(archive, sources, box):
    keep(archive.catalogue, "hall", span(-50, 20), "alert:1")
    keep(archive.catalogue, "hall", (utc_ms(), utc_ms() + 60_000), "alert:1")
    copy(archive, box)
    states = [(k.done, k.cause) for k in keeps_of(archive.catalogue, "alert:1")]
    assert states == [(True, "overwritten"), (False, None)]
    assert sources.spans("hall", span(-99, 99))[0] == [span(0, 20)]


def test_copy_goes_with_its_last_holder_and_only_alerts_make_room(tmp_path, archive, sources, box):
    def left(alert_bytes):
        copying.tidy(archive.folder, archive.catalogue, alert_bytes)
        spans_ms = sources.spans("hall", span(0, 80))[0]
        assert len(list(archive.folder.glob("kept/*"))) == len(spans_ms)
        return [(start_ms - START) // 1000 for start_ms, _ in spans_ms]

    for at, holder in [(0, "alert:1"), (0, "case:1"), (20, "alert:2"), (40, "alert:3")]:
        keep(archive.catalogue, "hall", span(at, at + 5), holder)
    copy(archive, box)
    release(archive.catalogue, "alert:1")
    assert left(10**9) == [0, 20, 40]
    assert left(max(file.stat().st_size for file in archive.folder.glob("kept/*"))) == [0, 40]
    assert left(0) == [0]
    empty = replace(sources, ask=lambda *_: iter(()))
    with pytest.raises(GoneError, match="to make room"):
        render_clip(empty, "hall", span(20, 25), tmp_path / "clip.mp4")
    release(archive.catalogue, "case:1")
    assert left(10**9) == []


def test_job_copies_what_is_kept_and_deletes_what_is_released(archive, box, monkeypatch):
    monkeypatch.setattr(copying, "TIDY_S", 0)
    (stray := archive.folder / "kept" / "stray.reel").touch()
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(copying.keep_copying, archive.folder, box, stop := threading.Event())
        try:
            keep(archive.catalogue, "hall", span(0, 5), "alert:1")
            eventually(lambda: keeps_of(archive.catalogue, "alert:1")[0].done)
            assert [file != stray for file in archive.folder.glob("kept/*")] == [True]
            release(archive.catalogue, "alert:1")
            eventually(lambda: not list(archive.folder.glob("kept/*")))
        finally:
            stop.set()
    job.result()


def test_report_names_every_place_that_has_the_video(tmp_path, archive, sources, box, note):
    keep(archive.catalogue, "hall", span(0, 5), "case:7")
    copy(archive, box)
    note(write_video(tmp_path / "old.mp4", numbered(30)), START - 500_000)
    wanted = [("hall", span(3, 9)), ("hall", span(-499, -498))]
    found = stored_video(replace(sources, ask=box), wanted)
    assert [(each.kind, each.span_ms) for each in found] == [
        ("original", span(-499, -498)),
        ("kept", span(3, 5)),
        ("ring", span(3, 9)),
    ]
    assert "old.mp4" in found[0].where
    assert "case:7" in found[1].where
    assert stored_video(sources, wanted)[-1].kind == "unknown"
