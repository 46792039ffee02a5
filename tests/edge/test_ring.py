import shutil
from types import SimpleNamespace

import pytest

from camtrail_edge.settings import VideoSettings
from camtrail_edge.video.clocks import monotonic_ms
from camtrail_edge.video.feed import Feed
from camtrail_edge.video.recording import Recording
from camtrail_edge.video.ring import Ring
from camtrail_models.video.playing import pictures
from camtrail_wire.clock import DAY_MS
from camtrail_wire.reels import Format, Packet
from support.footage import write_video
from support.reels import number_of, numbered

FORM, UTC, EVER = Format("h264", b"", 64, 48, "yuv420p"), 1_800_000_000_000, (0, 2**45)


def clock(offset_ms=UTC, measured=True):
    return SimpleNamespace(clock_offset_ms=offset_ms, clock_is_measured=measured)


def fill(ring, from_s, to_s, camera="hall", key_every_s=2, size=100):
    for second in range(from_s, to_s):
        ring.put(camera, FORM, Packet(1000 * second, second % key_every_s == 0, b"x" * size))


def seconds(ring, camera="hall", span_ms=EVER):
    return [(item.time_ms - UTC) // 1000 for item in list(ring.reel(camera, span_ms))[1:]]


def test_memory_holds_the_last_minutes_and_no_more_than_its_bytes():
    ring = Ring(VideoSettings(minutes=1, memory_mb=1), clock(), "boot")
    fill(ring, 0, 300)
    assert seconds(ring) == list(range(238, 300))
    fill(ring, 0, 300, "busy", size=90_000)
    assert seconds(ring, "busy") == list(range(290, 300))


def test_key_frames_further_apart_than_the_ring_is_long_still_give_clips():
    ring = Ring(VideoSettings(minutes=1, memory_mb=1), clock(), "boot")
    fill(ring, 0, 400, key_every_s=240)
    assert seconds(ring, span_ms=(UTC + 390_000, UTC + 392_000)) == list(range(240, 393))
    fill(ring, 0, 400, "busy", key_every_s=240, size=90_000)
    assert seconds(ring, "busy") == list(range(240, 252))


def test_disk_outlives_a_power_cut_and_a_reboot_with_another_clock(tmp_path):
    settings = VideoSettings(folder=tmp_path, free_gb=0)
    fill(Ring(settings, clock(), "first"), 500, 600)
    last = max(tmp_path.glob("hall/*"))
    last.write_bytes(last.read_bytes()[:-150] + bytes(4096))
    ring = Ring(settings, clock(UTC + 700_000), "second")
    fill(ring, 0, 10)
    assert seconds(ring) == [*range(500, 598), *range(700, 710)]
    assert ring.spans("hall", EVER) == [
        (UTC + 500_000, UTC + 597_000),
        (UTC + 700_000, UTC + 709_000),
    ]


def test_video_from_before_central_answered_takes_central_s_time(tmp_path):
    settings, wrong = VideoSettings(folder=tmp_path, free_gb=0, days=1000), clock(5, measured=False)
    fill(Ring(settings, wrong, "a-b"), 0, 40)
    ring = Ring(settings, wrong, "a-b")
    fill(ring, 40, 50)
    wrong.clock_offset_ms, wrong.clock_is_measured = UTC, True
    ring.tend()
    assert seconds(ring) == seconds(Ring(settings, clock(), "next")) == list(range(50))


def test_disk_drops_what_is_too_old_and_then_the_oldest_of_any_camera(tmp_path, monkeypatch):
    now = clock(UTC - 2 * DAY_MS)
    ring, now_s = Ring(VideoSettings(folder=tmp_path, days=1), now, "boot"), monotonic_ms() // 1000
    for camera in ("old", "a", "b", "c"):
        fill(ring, now_s, now_s + 10, camera)
        ring.interrupt(camera)
        now.clock_offset_ms = UTC

    def left_with_room_for(files):
        def usage(_):
            return SimpleNamespace(free=2e9 + files - len(list(tmp_path.glob("*/*"))))

        monkeypatch.setattr(shutil, "disk_usage", usage)
        ring.tend()
        return sorted(file.parent.name for file in tmp_path.glob("*/*"))

    assert left_with_room_for(9) == ["a", "b", "c"]
    assert left_with_room_for(2) == ["b", "c"]


@pytest.mark.parametrize("on_disk", [True, False])
def test_no_video_outlasts_the_site_s_retention(tmp_path, on_disk):
    now, now_s = clock(UTC - 2 * DAY_MS), monotonic_ms() // 1000
    ring = Ring(VideoSettings(folder=tmp_path if on_disk else None, free_gb=0), now, "boot")
    fill(ring, now_s, now_s + 10)
    ring.interrupt("hall")
    now.clock_offset_ms = UTC
    ring.tend(retention_s=3 * 86_400)
    assert ring.spans("hall", EVER)
    ring.tend(retention_s=86_400)
    assert (ring.spans("hall", EVER), list(tmp_path.glob("*/*"))) == ([], [])


def test_memory_stands_in_for_a_disk_that_fails(tmp_path, caplog):
    ring = Ring(VideoSettings(folder=tmp_path / "disk"), clock(), "boot")
    fill(ring, 0, 10)
    shutil.rmtree(tmp_path / "disk")
    fill(ring, 10, 20)
    assert seconds(ring) == list(range(12, 20))
    assert caplog.text.count("Memory stands in") == 1


@pytest.mark.parametrize("codec", ["mjpeg", "rawvideo"])
def test_devices_that_send_stills_are_kept_at_five_a_second(tmp_path, codec):
    video = write_video(tmp_path / "device.avi", numbered(20), codec=codec)
    ring = Ring(VideoSettings(), clock(), "boot")
    list(Recording.open(video).frames(0, sink=Feed(ring, "hall")))
    shown = [(at - UTC, number_of(p)) for at, p in pictures(ring.reel("hall", EVER), EVER, 160)]
    assert shown == [(100 * number, number) for number in range(0, 20, 2)]
    assert sum(len(item.data) for item in list(ring.reel("hall", EVER))[1:]) < 30_000
