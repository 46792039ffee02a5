import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import msgpack

from camtrail_wire.path import UNITS_PER_FRAME, Path


@st.composite
def paths(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    count = draw(st.integers(1, 400))
    corner = 0.4 + random.normal(0, draw(st.sampled_from([0, 0.001, 0.02])), (count, 2)).cumsum(0)
    return Path(
        draw(st.integers(0, 2**42)) + random.integers(1, 900, count).cumsum(),
        random.integers(1, 6, count).cumsum(),
        np.hstack([corner, corner + np.array([0.1, 0.3])]),
    )


@given(paths())
def test_packing_keeps_times_and_frames_exactly_and_boxes_to_half_a_unit(path):
    back = Path.unpack(path.pack())
    assert back.times_ms.tolist() == path.times_ms.tolist()
    assert back.frames.tolist() == path.frames.tolist()
    assert np.abs(back.boxes - path.boxes).max() <= 0.5001 / UNITS_PER_FRAME


@given(paths())
def test_simplified_path_stays_within_tolerance_by_time_and_by_frame(path):
    simple = path.simplified(0.05)
    allowed = 0.05001 * np.array([0.1, 0.3, 0.1, 0.3])
    assert (np.abs(simple.at_times(path.times_ms) - path.boxes) <= allowed).all()
    assert (np.abs(simple.at_frames(path.frames) - path.boxes) <= allowed).all()


def test_an_hour_of_standing_still_is_two_points():
    steps = np.arange(18_000)
    assert (
        len(Path(200 * steps, steps, np.tile([0.1, 0.1, 0.2, 0.4], (18_000, 1))).simplified(0)) == 2
    )


@given(paths(), st.integers(0, 400), st.integers(0, 400))
def test_joining_overlapping_parts_doubles_no_point(path, one, other):
    joined = Path.joined([path[: max(one, other)], path[min(one, other) :]])
    assert joined.times_ms.tolist() == path.times_ms.tolist()


@pytest.mark.parametrize(
    ("steps", "why"),
    [
        ([5, 1, 0, 0, 9, 9, -1, 1, 0, 0, 0, 0], "forward"),
        ([1, 2, 3], "whole points"),
        (["a"] * 6, "int"),
        ([2**62] * 6, "<="),
    ],
)
def test_malformed_path_is_refused(steps, why):
    with pytest.raises(ValueError, match=why):
        Path.unpack(msgpack.encode(steps))
