import numpy as np
import pytest

from camtrail_central.index.index import Index
from camtrail_central.index.segment import Segment
from camtrail_central.search import unusual
from camtrail_central.search.scope import Budget, Scope
from camtrail_tools.bench.generated_site import CAMERAS, random_day


def days(first: int, tracks: int, quiet: int = 0) -> Index:
    """Three busy cameras, and a fourth with `quiet` people on the first day."""
    segments = []
    for day in range(first, first + 4):
        contents = random_day(day, tracks, moments_each=2, relations_each=0)
        contents.moments["camera"] %= 3
        own = slice(2 * quiet * (day == first))
        contents.moments["camera"][own], contents.moments["act"][own][::2] = 3, 0
        segments.append(Segment.of(contents))
    return Index(segments)


@pytest.mark.parametrize("seed", range(5))
def test_leaving_paths_unjudged_loses_none_of_the_most_unusual(seed):
    index = days(10 * seed, 1500)
    every, _ = unusual.oddities(index, Scope(), index.tracks + 1, Budget())
    few, _ = unusual.oddities(index, Scope(), 25, Budget())
    assert len(every.rows) > 0.9 * index.tracks
    assert np.array_equal(few.rows, every.rows[:25])


@pytest.mark.parametrize(("tracks", "young"), [(30, []), (5, [CAMERAS[3]])])
def test_a_quiet_camera_is_not_lost_among_busy_ones(monkeypatch, tracks, young):
    monkeypatch.setattr(unusual, "NORM_TRACKS", 300)
    assert unusual.oddities(days(0, 3000, quiet=tracks), Scope(), 5, Budget())[1] == young
