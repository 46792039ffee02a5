"""The tracker on scripted detections. Each object's look is the grey level of its box."""

from dataclasses import dataclass

import numpy as np
import pytest

from camtrail_edge.tracking.sightings import Sightings
from camtrail_edge.tracking.tracker import Tracker
from camtrail_models.description import Description
from camtrail_models.detector import Detections
from support.records import vector


@dataclass
class Seen:
    x: float
    look: int = 1
    score: float = 0.9
    y: float = 100


def play(script, seconds, rate_hz=5, moving=lambda _time_s: True):
    """The confirmed tracks, and the times at which the detector was called for."""
    tracker, tracks, calls_s = Tracker(), [], []
    for frame in range(round(seconds * rate_hz)):
        time_s = frame / rate_hz
        share = 0.6 * moving(time_s)
        wanted = tracker.predict(
            round(1000 * time_s), lambda boxes, s=share: np.full(len(boxes), s)
        )
        looking = len(wanted) or share or frame == 0
        calls_s += [time_s] * bool(looking)
        seen = script(time_s) if looking else []
        boxes = np.array([[s.x, s.y, s.x + 40, s.y + 100] for s in seen], float).reshape(-1, 4)
        picture = np.zeros((400, 1400, 3), np.uint8)
        for each, (left, top, right, bottom) in zip(seen, boxes.astype(int), strict=True):
            picture[top:bottom, left:right] = each.look
        found = Detections(boxes, np.array([s.score for s in seen]), np.zeros(len(seen), int))

        def describe(crop, take=frame):
            return Description(vector(int(np.median(crop)), 0.3, take), np.zeros(1), ({}, {}), None)

        about = found, 0.5, np.full(len(seen), share), picture, describe
        tracks += tracker.update(Sightings(round(1000 * time_s), frame + 1, *about))
    return tracks, calls_s


def span_s(track):
    return track.points[0].time_ms / 1000, track.seen_ms / 1000


def walker(time_s, **more):
    return Seen(20 + 70 * time_s, **more)


@pytest.mark.parametrize("rate_hz", [1, 2, 5, 25])
def test_walker_is_one_whole_track_at_any_rate(rate_hz):
    (track,), _ = play(lambda t: [walker(t)], 10, rate_hz)
    assert span_s(track) == (0, pytest.approx(10 - 1 / rate_hz))


@pytest.mark.parametrize("rate_hz", [2, 25])
@pytest.mark.parametrize(("hidden_s", "tracks"), [(1.0, 1), (4.0, 2)])
def test_how_long_a_track_waits_is_in_seconds(rate_hz, hidden_s, tracks):
    found, _ = play(lambda t: [] if 3 < t < 3 + hidden_s else [walker(t)], 11, rate_hz)
    assert len(found) == tracks


def test_weak_detections_carry_a_track_through_a_bad_patch():
    (track,), _ = play(lambda t: [walker(t, score=0.2 if 3 < t < 5.5 else 0.9)], 9)
    assert len(track.points) == 45


def test_track_fed_only_by_weak_detections_ends_and_loses_that_tail():
    (track,), _ = play(lambda t: [walker(t, score=0.2 if t > 3 else 0.9)], 12)
    assert track.ended
    assert span_s(track)[1] < 4


def test_weak_detections_and_single_flashes_start_nothing():
    tracks, _ = play(lambda t: [walker(t, score=0.4), *([Seen(900)] * (t % 2 == 0))], 10)
    assert tracks == []


def test_object_still_for_ten_minutes_is_one_track_and_seldom_needs_the_detector():
    (track,), calls_s = play(lambda t: [walker(min(t, 3))], 600, moving=lambda t: t < 8)
    assert not track.ended
    assert span_s(track)[1] > 599
    assert sum(at > 10 for at in calls_s) <= 31


def test_still_object_that_walks_off_is_the_same_track():
    (track,), _ = play(
        lambda t: [walker(min(t, 3) + max(t - 60, 0))], 66, moving=lambda t: not 8 < t < 60
    )
    assert track.points[-1].box[0] > 600


def test_looks_keep_two_people_apart_who_meet_and_turn_back():
    def script(t):
        away = 70 * abs(t - 5)
        return [] if away < 30 else [Seen(500 - away, look=1), Seen(500 + away, look=2)]

    tracks, _ = play(script, 10)
    assert tracks
    for track in tracks:
        assert len({point.box[0] < 500 for point in track.points}) == 1


def test_track_that_slips_onto_somebody_else_is_split_there():
    def script(t):
        return [] if 5 < t < 5.5 else [walker(t, look=1 if t <= 5 else 2)]

    first, second = play(script, 10)[0]
    assert span_s(first) == (0, 5)
    assert span_s(second)[0] == pytest.approx(5.6)
    assert second.album.look @ vector(2, 0) > 0.9
