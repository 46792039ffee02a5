"""Routes and spots: from drawn frames, through the box's atoms and changes, to an answer."""

from datetime import UTC, datetime

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camtrail_central.archive import atoms as stored_atoms
from camtrail_central.search import alignment
from camtrail_central.search.forms import Filters, Route, Spot
from camtrail_edge.scene.background import Background
from camtrail_edge.scene.changes import People
from camtrail_edge.scene.facts import SceneFacts
from camtrail_wire.errors import CamtrailError
from camtrail_wire.records import Atoms, Change
from support.records import NOON_MS

SHAPE, RED, BLUE = (180, 240), (30, 30, 200), (200, 60, 20)
GROUND = cv2.resize(np.random.default_rng(0).integers(100, 180, (45, 180), np.uint8), (720, 180))
ALONG = [(0.2, 0.6), (0.8, 0.6)]


def film(
    stage, seconds, things, rate_hz=5, pan=0, light=lambda _time_s: 1, people=lambda _time_s: []
):
    """`things` gives the feet, height and colour of all that is in view at a time."""
    background, facts = Background(), SceneFacts(SHAPE, {})
    for time_s in np.arange(0, seconds, 1 / rate_hz).tolist():
        left = round(pan * time_s)
        picture = cv2.cvtColor(GROUND[:, left : left + SHAPE[1]], cv2.COLOR_GRAY2BGR)
        for *fractions, colour in things(time_s):
            x, y, height = np.rint(np.multiply(fractions, (240, 180, 180))).astype(int).tolist()
            cv2.rectangle(picture, (x - height // 5, y - height), (x + height // 5, y), colour, -1)
        picture = cv2.convertScaleAbs(picture, alpha=light(time_s))
        grey, time_ms = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), NOON_MS + round(1000 * time_s)
        facts.stir(time_ms, grey, background.update(grey, time_s).mask, picture)
        facts.update(
            time_ms,
            grey,
            People(np.zeros((0, 4)), np.reshape(people(time_s), (-1, 4))),
            lambda box: (None, box, b""),
        )
        if time_s % 2 == 0 and (records := facts.durable(time_ms)):
            stage.send(*records)
    stage.watch(0, seconds)


def walker(start_s, colour=BLUE, height=0.2, y=0.6, back=False, wait_s=0):
    def at(time_s):
        x = np.interp(
            time_s - start_s, [0, 5, 5 + wait_s + 1e-6, 10 + wait_s], [0.05, 0.5, 0.5, 0.95], -1, -1
        )
        return [(1 - x if back else x, y, height, colour)] if x > 0 else []

    return at


def starts(answer):
    """To the nearest 20 s."""
    return [
        round((int(hit.start[14:16]) * 60 + int(hit.start[17:19])) / 20) * 20 for hit in answer.hits
    ]


def test_route_counts_those_who_take_it_and_heeds_direction_colour_size_and_pauses(
    stage, monkeypatch
):
    monkeypatch.setattr(stored_atoms, "MOST_LOOSE_ROWS", 7)
    cast = [walker(1), walker(20, RED), walker(40, back=True), walker(60, y=0.85)]
    cast += [walker(80, height=0.45), walker(100, wait_s=5)]
    film(stage, 118, lambda time_s: [thing for each in cast for thing in each(time_s)])

    def found(points=ALONG, **more):
        return sorted(starts(stage.search.route(Route(camera="hall", points=points, **more))))

    assert found() == [0, 20, 80, 100]
    assert found(ALONG[::-1]) == [40]
    assert found(colour="red") == [20]
    assert found(size=0.45) == [80]
    assert found([ALONG[0], (0.5, 0.6), ALONG[1]], pauses={2: 4}) == [100]
    assert stage.search.route(Route(camera="hall", points=ALONG)).count == 4
    halfway = Filters(until=datetime.fromtimestamp(NOON_MS / 1000 + 6, UTC))
    assert starts(stage.search.route(Route(camera="hall", points=ALONG), halfway)) == [0]
    with pytest.raises(CamtrailError, match="length"):
        found([(0.5, 0.5), (0.5, 0.51)])


@pytest.mark.parametrize("camera", [{"rate_hz": 1.5}, {"pan": 20}], ids=["few frames", "panning"])
def test_route_is_found_where_motion_must_come_from_tracklets(stage, camera):
    film(stage, 18, walker(4, (10, 10, 10), 0.07), **camera)
    assert stage.search.route(Route(camera="hall", points=ALONG)).count == 1
    assert stage.search.route(Route(camera="hall", points=ALONG[::-1])).count == 0


def test_route_that_spans_two_shards_is_one_passage(stage):
    def things(time_s):
        stage.day = "2026-03-01" if time_s < 7 else "2026-03-02"
        if time_s == 6:
            stage.watch(0, 6)
        return walker(1)(time_s)

    film(stage, 14, things)
    assert stage.search.route(Route(camera="hall", points=ALONG)).count == 1


def plain_smith_waterman(fits):
    best = np.zeros((len(fits) + 1, fits.shape[1] + 1))
    for part, time in np.ndindex(fits.shape):
        fit, above = fits[part, time], best[part, time + 1]
        if fit >= alignment.FITTING:
            choices = max(above, best[part, time]) + fit, best[part + 1, time] - alignment.STAY
        else:
            choices = above - alignment.DELETION, best[part + 1, time] - alignment.INSERTION
        best[part + 1, time + 1] = max(0, *choices)
    return best[:, 1:]


@given(st.integers(0, 10**6))
def test_vectorised_alignment_equals_the_recurrence_and_backtracks_in_order(seed):
    fits = np.random.default_rng(seed).random((6, 25)) ** 3
    assert alignment.totals(fits) == pytest.approx(plain_smith_waterman(fits))
    for found in alignment.alignments(fits, 0.2):
        assert (np.diff(found.cells, axis=0) >= 0).all()
        assert all(fits[cell] >= alignment.FITTING for cell in found.cells)


def test_spot_tells_when_a_thing_came_and_went_and_who_was_near(stage):
    """People pass in front, the light dims, and somebody stands about elsewhere."""

    def things(time_s):
        bag = [(0.5, 0.6, 0.1, (20, 20, 20))] * (20 <= time_s < 70)
        return bag + walker(22)(time_s) + [(0.8, 0.9, 0.2, BLUE)] * (20 <= time_s < 60)

    film(
        stage,
        90,
        things,
        2,
        light=lambda s: 1 - 0.3 * (s > 45),
        people=lambda s: [(0.76, 0.7, 0.84, 0.9)] * (20 <= s < 60),
    )
    owner = stage.add((12, 0.1, 0.6), (17, 0.48, 0.6), (20, 0.48, 0.6), (25, 0.9, 0.6))
    stage.cross(14, y=0.99)
    hits = stage.search.spot(Spot(camera="hall", corners=((0.47, 0.48), (0.53, 0.62)))).hits
    came, went = sorted(hits, key=lambda hit: hit.start)
    assert ("appeared" in came.why[0], came.start[14:19]) == (True, "00:20")
    assert ("vanished" in went.why[0], went.start[14:19]) == (True, "01:10")
    assert [part.track for part in came.parts] == [owner]
    assert len(stage.search.spot(Spot(camera="hall", corners=((0, 0), (1, 1)))).hits) == 2


def test_change_that_is_soon_undone_is_not_for_good(stage):
    box = (0.4, 0.4, 0.5, 0.5)
    stage.send(*(Change(NOON_MS + 1000 * s, box, s != 25) for s in (10, 25, 300)))
    stage.watch(0, 400)
    assert starts(stage.search.spot(Spot(camera="hall", corners=(box[:2], box[2:])))) == [300]


def test_change_that_came_into_sight_on_the_next_day_is_found_at_its_own_time(stage):
    box = (0.4, 0.4, 0.5, 0.5)
    stage.watch(0, 400)
    stage.day = "2026-03-02"
    stage.send(Change(NOON_MS + 300_000, box, True))
    stage.watch(50_000, 50_400, "later")
    until = Filters(until=datetime.fromtimestamp(NOON_MS / 1000 + 400, UTC))
    spot = Spot(camera="hall", corners=(box[:2], box[2:]))
    assert starts(stage.search.spot(spot, until)) == [300]


def test_malformed_atoms_are_refused_whole(stage):
    with pytest.raises(ValueError, match="atoms"):
        stage.send(Atoms(NOON_MS, b"not deflated"))
