import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from camtrail_edge.video.clocks import ArrivalClock, MediaClock


def media_times(stamps, step_s=0.1):
    clock = MediaClock(step_s)
    return np.array([clock.tick(stamp) for stamp in stamps])


@given(st.lists(st.none() | st.integers(-500, 500).map(lambda n: n / 25), min_size=2))
def test_time_never_runs_backward(stamps):
    assert (np.diff(media_times(stamps)) > 0).all()


def test_variable_rate_and_real_gaps_are_kept_whatever_the_header_says():
    stamps = [50, 50.04, 50.5, 50.52, 80]
    assert np.allclose(media_times(stamps, step_s=1), np.subtract(stamps, 50))


def test_stamps_that_restart_carry_on_at_the_usual_pace():
    assert np.allclose(media_times([7, 7.1, 7.2, 0, 0.1, 0.2]), np.arange(6) / 10)


def test_repeated_and_swapped_stamps_do_not_stretch_time():
    repeated = np.arange(200) // 2 / 5
    swapped = (np.arange(200) / 10).reshape(-1, 4)[:, [0, 2, 1, 3]].ravel()
    for stamps in (repeated, swapped):
        assert abs(media_times(stamps.tolist())[-1] - 19.9) < 0.3


def test_one_wild_stamp_does_not_shift_what_follows():
    assert abs(media_times([0, 0.1, 0.2, -4000, 0.4, 0.5])[-1] - 0.5) < 0.01


def test_media_clock_that_is_slow_gives_right_times_and_speeds():
    clock, arrivals = ArrivalClock(), 100 + np.arange(3000) / 10
    times = np.array([clock.tick(0.83 * (at - 100), at) for at in arrivals])
    assert np.abs(times - arrivals).max() < 0.6
    assert np.allclose(np.diff(times)[100:], 0.1, atol=0.005)


def test_bursts_on_the_network_do_not_bunch_frames_up():
    clock, media = ArrivalClock(), np.arange(200) / 10
    times = np.array([clock.tick(at, 50 + np.ceil(at * 2.5 - 1e-9) / 2.5) for at in media])
    assert np.allclose(np.diff(times), 0.1)
