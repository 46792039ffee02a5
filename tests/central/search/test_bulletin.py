"""The index of a crowded site, which one process keeps and the others read."""

import pytest

from camtrail_central.index import unfinished
from camtrail_central.index.keeper import Keeper
from camtrail_central.people import upkeep
from camtrail_wire.locks import hold


@pytest.fixture(autouse=True)
def crowded(monkeypatch):
    monkeypatch.setattr(unfinished, "CROWDED_TRACKS", 0)


def held(index):
    return sorted(track for each in index.segments for track in each["track keys"][:-1].tolist())


def renewed(stage, keeper):
    upkeep.settle(stage.archive)
    return keeper.renewed(stage.archive)


def test_others_read_what_was_posted_only_while_its_keeper_runs(stage):
    first = [stage.cross(0), stage.cross(0, seconds=20, ended=False)]
    renewed(stage, Keeper(stage.folder))
    later = stage.cross(50)
    upkeep.settle(stage.archive)
    with hold(stage.folder / "events.lock", ""), hold(stage.folder / "index/lock", ""):
        assert held(Keeper(stage.folder).current(stage.archive)) == first
    assert held(Keeper(stage.folder).current(stage.archive)) == [*first, later]


def test_rewriting_the_index_leaves_no_posted_track_behind(stage):
    stage.cross(0, seconds=20, ended=False)
    renewed(stage, Keeper(stage.folder))
    assert list((stage.folder / "index").glob("going.*"))
    Keeper(stage.folder).rewrite(stage.archive, lambda *_: None)
    assert not list((stage.folder / "index").glob("going.*"))


def test_each_track_is_held_once_as_cameras_commit_in_turn(stage):
    keeper = Keeper(stage.folder)
    pairs = [
        stage.cross(at, seconds=20, ended=False, camera=camera)
        for camera in ("hall", "yard")
        for at in (0, 0.3)
    ]
    assert held(renewed(stage, keeper)) == pairs
    stage.add((21, 0.9, 0.7), (25, 0.5, 0.7), number=pairs[0] % 1000)
    kept = renewed(stage, keeper)
    afresh = renewed(stage, Keeper(stage.folder))
    assert held(kept) == pairs
    assert (kept.moments, kept.bonds("near")) == (afresh.moments, afresh.bonds("near"))
