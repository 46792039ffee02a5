from datetime import datetime

import numpy as np
import pytest

from camtrail_central.index.keeper import Keeper
from camtrail_central.people import upkeep
from camtrail_central.premises import footfall
from camtrail_central.premises.heat import ACROSS, DOWN
from camtrail_wire.clock import EVER_MS
from support.records import NOON_MS
from support.stage import Stage

ALWAYS = -EVER_MS, EVER_MS


@pytest.fixture
def stage(tmp_path):
    with Stage(tmp_path) as staged:
        yield staged


def index_of(stage):
    upkeep.settle(stage.archive)
    return Keeper(stage.folder).current(stage.archive)


def heat(stage, span_ms=ALWAYS):
    return footfall.heat_map(stage.archive, index_of(stage), "hall", span_ms)


def test_long_wait_is_one_pass_and_many_seconds_and_the_walk_leaves_no_gap(stage):
    stage.add((0, 0.1, 0.7), (2, 0.51, 0.7), (602, 0.51, 0.7), (604, 0.9, 0.7))
    stage.cross(0, y=0.4, kind="vehicle")
    stage.cross(0, y=0.4, camera="yard")
    found = heat(stage)
    passes, seconds, row = np.array(found.passes), np.array(found.seconds), int(0.7 * DOWN)
    assert (passes[row, int(0.1 * ACROSS) : int(0.9 * ACROSS)] == 1).all()
    assert not np.delete(passes, row, axis=0).any()
    assert seconds[row, int(0.51 * ACROSS)] == pytest.approx(600, abs=1)
    assert seconds.sum() == pytest.approx(604, abs=2)


def test_heat_has_only_the_part_of_a_track_that_lies_in_the_span(stage):
    stage.add((0, 0.1, 0.7), (80, 0.9, 0.7))
    stage.cross(500)
    found = heat(stage, (NOON_MS + 40_000, NOON_MS + 100_000))
    assert found.tracks == 1
    assert np.flatnonzero(np.sum(found.passes, axis=0)).min() == pytest.approx(ACROSS / 2, abs=1)


def test_sample_stands_for_all_tracks(stage, monkeypatch):
    monkeypatch.setattr(footfall, "MOST_SAMPLED", 4)
    for number in range(12):
        stage.cross(20 * number)
    found = heat(stage)
    assert (found.tracks, found.sampled, np.max(found.passes)) == (12, 4, 12)


def test_empty_site_has_no_heat_and_no_counts(stage):
    assert not np.any(heat(stage).passes)
    assert footfall.footfall(index_of(stage), ["hall"], ALWAYS, "day") == footfall.Footfall([], {})


def test_people_are_counted_once_by_when_they_came(stage):
    for start_s in (0, 20, 3595, 7300):
        stage.cross(start_s)
    stage.cross(40, camera="yard")
    stage.cross(60, kind="vehicle")
    index = index_of(stage)

    def counted(cameras, span_ms=ALWAYS):
        found = footfall.footfall(index, cameras, span_ms, "hour")
        starts_s = (datetime.fromisoformat(each.start).timestamp() for each in found.periods)
        hours = [round((start_s - NOON_MS / 1000) / 3600) for start_s in starts_s]
        return dict(zip(hours, (each.count for each in found.periods), strict=True)), found.cameras

    assert counted(["hall", "yard"]) == ({0: 4, 2: 1}, {"hall": 4, "yard": 1})
    assert counted(["yard"]) == ({0: 1}, {"yard": 1})
    assert counted(["hall"], (NOON_MS + 3_600_000, EVER_MS)) == ({2: 1}, {"hall": 1})
