"""The live rules as a crowded site runs them: in turns, and on what their sieves pass."""

import numpy as np
import pytest
from msgspec.structs import replace

from camtrail_central.archive import live
from camtrail_central.events import rounds
from camtrail_central.motion.running import may_run
from camtrail_wire.path import Path
from support.office import GATE, armed, filmed, walker
from support.records import appearance, vector


@pytest.fixture(autouse=True)
def crowded(monkeypatch):
    monkeypatch.setattr(live, "CROWDED_TRACKS", 0)
    monkeypatch.setattr(rounds, "LEAST_REST_S", 0)
    monkeypatch.setattr(rounds, "RESTS", 0)


def alerted(office):
    return [(alert.rule, alert.event.track % 1000) for alert in office.alerts()]


def show(office, people, until_s, looks=()):
    """Nothing is committed, so only the live rules can find anything."""
    for now_s in range(1, until_s + 1):
        *pieces, watched = filmed(people, -1, now_s)
        office.show([*pieces, *looks, watched])


def test_runner_and_crossing_alert_before_they_are_committed(office):
    armed(office, "gate", GATE)
    show(office, {1: walker(0), 2: walker(1, y=0.3, took_s=3.5)}, 6)
    assert sorted(alerted(office)) == [("gate", 1), ("person_runs", 2)]


def test_only_the_fast_are_looked_at_for_a_run():
    def crossing(seconds):
        boxes = np.array([(0, 0.5, 0.04, 0.7), (0.9, 0.5, 0.94, 0.7)])
        return Path(np.array([0, 1000 * seconds]), np.array([1, 2]), boxes)

    passed = may_run([crossing(10), crossing(4), crossing(9)], np.full(3, 16 / 9), 3000, 0.5)
    assert passed.tolist() == [False, True, False]


def test_phrase_alerts_to_the_one_who_is_dressed_so(office):
    armed(office, "red", {"type": "phrase", "text": "person in a red top"})
    looks = [replace(appearance(n, vector(n)), upper=top) for n, top in ((1, "blue"), (2, "red"))]
    show(office, {1: walker(0), 2: walker(0, y=0.4)}, 3, looks)
    assert alerted(office) == [("red", 2)]


def test_example_is_picked_out_of_more_people_than_the_sieve_passes(office):
    wanted = office.cross(0, look=vector(77), number=500, camera="yard")
    example = {"track": wanted, "by": ["appearance"]}
    armed(office, "wanted", {"type": "example", "example": example, "least_score": 0.7})
    looks = [appearance(n, vector(77, 0.2, 1) if n == 19 else vector(n)) for n in range(1, 21)]
    show(office, {n: walker(0, y=0.25 + n / 30) for n in range(1, 21)}, 2, looks)
    assert alerted(office) == [("wanted", 19)]


def test_rule_that_rests_still_finds_what_happened_meanwhile(office, monkeypatch):
    armed(office, "gate", GATE)
    monkeypatch.setattr(rounds, "LEAST_REST_S", 3600)
    people = {1: walker(0)}
    show(office, people, 8)
    assert alerted(office) == []
    monkeypatch.setattr(rounds.time, "monotonic", lambda: 1e12)
    office.show(filmed(people, -1, 9))
    assert alerted(office) == [("gate", 1)]
