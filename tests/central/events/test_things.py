"""Things that are put down, left and taken."""

import pytest

from camtrail_central.events import views
from camtrail_central.events.scenes import Scenes
from camtrail_central.search.forms import Area
from camtrail_central.search.saved import save_area
from support.office import BAG, OWNER, change, seconds


def left(office, *people, facts=None, until_s=200):
    tracks = [office.add(*stops) for stops in people]
    office.send(*(facts or [change(8)]))
    office.watch(0, until_s)
    return tracks, office.events("abandoned_object")


def test_left_thing_names_its_owner_and_is_timed_from_when_they_are_well_away(office):
    passer = [(3, 0.99, 0.72), (13, 0.01, 0.72)]
    (owner, _), (event,) = left(office, OWNER, passer, facts=[change(8, thumbnail=b"bag")])
    assert (event.track, event.level, event.box) == (owner, "alarm", list(BAG))
    assert event.person == office.archive.people_of([owner])[owner]
    assert seconds(event.start) == pytest.approx(13, abs=0.6)
    assert seconds(event.end) - seconds(event.start) == 60
    assert views.event_thumbnail(office.archive, event.id) == b"bag"
    assert [put.track for put in office.events("object_put")] == [owner]


@pytest.mark.parametrize(("until_s", "levels"), [(21, []), (30, ["notice"]), (75, ["alarm"])])
def test_notice_comes_after_ten_seconds_and_the_alarm_after_sixty(office, until_s, levels):
    assert [event.level for event in left(office, OWNER, until_s=until_s)[1]] == levels


def test_people_who_pass_in_front_reset_nothing_and_nor_does_the_owner(office):
    passers = [[(at, 0.01, 0.71), (at + 10, 0.99, 0.71)] for at in range(15, 70, 8)]
    back = [*OWNER[:3], (13, 0.9, 0.7), (16, 0.9, 0.7), (25, 0.01, 0.7)]
    _, (event,) = left(office, back, *passers)
    assert (event.level, seconds(event.end)) == ("alarm", pytest.approx(72.6, abs=1))


def test_somebody_who_stops_at_it_resets_the_timer_and_it_stays_one_event(office):
    finder = [(35, 0.01, 0.7), (40, 0.48, 0.7), (50, 0.48, 0.7), (56, 0.99, 0.7)]
    (owner, other), (event,) = left(office, OWNER, finder)
    assert (event.tracks, event.level) == ([owner, other], "alarm")
    assert [seconds(event.start), seconds(event.end)] == pytest.approx([13, 114], abs=1)


def test_thing_that_is_fetched_in_time_raises_nothing_but_its_removal(office):
    back = [(16, 0.99, 0.7), (21, 0.53, 0.7), (24, 0.53, 0.7), (29, 0.01, 0.7)]
    facts = [change(8), change(24, appeared=False)]
    (_, taker), events = left(office, OWNER, back, facts=facts)
    assert events == []
    assert [event.track for event in office.events("removed_object")] == [taker]


@pytest.mark.parametrize("tracked_s", [10_000, 20])
def test_bag_beside_its_seated_owner_is_not_abandoned_though_their_track_is_lost(office, tracked_s):
    seated = [(0, 0.02, 0.7), (5, 0.46, 0.7), (7, 0.46, 0.7, 0.7), (tracked_s, 0.46, 0.7, 0.7)]
    passers = [[(at, 0.01, 0.8), (at + 10, 0.99, 0.8)] for at in (100, 2000)]
    assert left(office, seated, *passers, until_s=10_000)[1] == []


def test_passer_by_whose_track_breaks_near_the_seat_is_not_the_owner_getting_up(office):
    sits = [*OWNER[:2], (30, 0.48, 0.7)]
    halves = [(100, 0.01, 0.75), (105, 0.5, 0.75)], [(106, 0.58, 0.75), (110, 0.99, 0.75)]
    assert left(office, sits, *halves)[1] == []


def test_owner_who_gets_up_after_an_hour_and_goes_has_abandoned_it(office):
    sits, goes = [*OWNER[:2], (30, 0.48, 0.7)], [(3600, 0.48, 0.7), (3606, 0.99, 0.7)]
    tracks, (event,) = left(office, sits, goes, until_s=4000)
    assert event.tracks == tracks[::-1]
    assert seconds(event.start) == pytest.approx(3604, abs=1)


def test_hours_through_which_an_owner_has_sat_are_not_read_again(office, monkeypatch):
    passers = [[(at, 0.01, 0.8), (at + 10, 0.99, 0.8)] for at in (100, 2000, 5000)]
    assert left(office, [*OWNER[:2], (30, 0.48, 0.7)], *passers, until_s=7000)[1] == []
    walks, read_ms = Scenes.walks, []

    def counted(scenes, camera, kinds, since_ms, until_ms):
        read_ms.append(until_ms - since_ms)
        return walks(scenes, camera, kinds, since_ms, until_ms)

    monkeypatch.setattr(Scenes, "walks", counted)
    office.add((7010, 0.48, 0.7), (7016, 0.99, 0.7))
    office.watch(7000, 7100)
    (event,) = office.events("abandoned_object")
    assert seconds(event.start) == pytest.approx(7014, abs=1)
    assert 0 < sum(read_ms) < 3_600_000


@pytest.mark.parametrize(
    "facts",
    [
        pytest.param([change(40)], id="nobody near"),
        pytest.param([change(8, seen="vehicle")], id="parked car"),
        pytest.param([change(8, (0.47, 0.45, 0.55, 0.7))], id="open door"),
        pytest.param([change(8, (0.45, 0.69, 0.53, 0.702))], id="tape"),
        pytest.param([change(8, (0.49, 0.3, 0.52, 0.34))], id="a screen on the wall behind"),
        pytest.param([change(8), change(8, (0.44, 0.66, 0.47, 0.7), False)], id="pushed chair"),
    ],
)
def test_other_lasting_changes_are_no_left_things(office, facts):
    assert left(office, OWNER, facts=facts)[1] == []
    assert office.events("removed_object", "object_put") == []


def test_an_area_has_its_own_timers(office):
    office.watch(0, 1)
    office.events()
    for name, corners in {"desk": [(0.4, 0.6), (0.6, 0.8)], "far": [(0, 0), (0.2, 0.2)]}.items():
        save_area(office.archive, name, Area(camera="hall", corners=corners))
    timers = {"desk": {"notice_s": 5, "alarm_s": 20}, "far": {"notice_s": 1, "alarm_s": 2}}
    office.rule("abandoned_object", watch={"type": "abandoned", "areas": timers})
    (event,) = left(office, OWNER)[1]
    assert (event.level, seconds(event.end) - seconds(event.start)) == ("alarm", 20)
