"""Layouts learned from simulated walks, with no labels."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from camtrail_central.identity import candidates
from camtrail_central.identity.cooccurrence import fit_pair_model, pair_evidence
from camtrail_central.identity.layout import Layout
from camtrail_central.identity.learning import learn_layout, pairs_by_timing
from camtrail_central.identity.looks import Looks, learn_matches, learn_strangers
from camtrail_central.identity.matching import match
from camtrail_central.identity.visits import Visits, runs
from camtrail_central.tracks import Look, Track
from camtrail_tools.simulator.records import FPS, random_looks
from camtrail_tools.simulator.world import DOORS, World
from camtrail_wire.path import Path
from camtrail_wire.records import STRIPES, WORDS
from support.records import vector

WORLD = World(6, seed=2)


def as_visits(walked, noise=1.3):
    """A track's id is its person, which only the tests read."""
    describe, tracks = random_looks(0, noise), []
    for visit in walked:
        frames, boxes = visit.seen(FPS)
        path = Path((frames * 1000 / FPS).astype(int), frames.astype(int), boxes)
        seen = describe(visit)
        look = Look(seen.model, seen.vector, seen.words, seen.shots)
        tracks.append(
            Track(visit.person, WORLD.names[visit.camera], "person", "x", 640, 360, path, look)
        )
    return Visits(sorted(tracks, key=lambda track: track.order))


def handoffs(people):
    return {pair for _, rows in runs(np.array(people)) for pair in pairwise(rows)}


def quality(visits, layout, **options):
    made = handoffs(match(visits, layout, np.zeros(len(visits), int), [], **options).groups)
    real = handoffs([track.id for track in visits.tracks])
    return len(made & real) / max(len(made), 1), len(made & real) / len(real)


@pytest.fixture(scope="module")
def learned():
    return Layout.unpack(learn_layout(as_visits(WORLD.walk(150, 4, 1800)), [], []).pack())


def test_every_corridor_is_found_between_the_right_gates_with_its_time(learned):
    def door(gate):
        nearest = np.linalg.norm(DOORS - learned.gates[gate].centre, axis=1).argmin()
        return WORLD.names.index(learned.gates[gate].camera), nearest

    found = {
        door(k.exit): (door(k.entry), k.median_s)
        for k in learned.links
        if not k.via and k.support > 8
    }
    assert found.keys() == WORLD.corridors.keys()
    for origin, (destination, median_s) in WORLD.corridors.items():
        # The simulated walker is a second out of sight before reaching each door.
        assert found[origin] == (destination, pytest.approx(median_s + 1, rel=0.3))
    assert learned.overlaps == []


def test_shortlist_of_a_vast_site_matches_as_well_as_weighing_every_pair(learned, monkeypatch):
    visits = as_visits(WORLD.walk(100, 4, 1200, day=1))
    thorough = quality(visits, learned)
    monkeypatch.setattr(candidates, "MANY_CAMERAS", 0)
    assert quality(visits, learned) == pytest.approx(thorough, abs=0.02)


def test_strangers_who_pass_at_a_busy_door_do_not_teach_that_looks_say_nothing():
    visits = as_visits(WORLD.walk(150, 4, 600), noise=0.7)
    first, second = visits.concurrent(1)
    passing = np.stack([first, second])[:, visits.camera[first] == visits.camera[second]]
    real = np.array(list(handoffs([track.id for track in visits.tracks]))).T
    taken = np.hstack([passing, real])
    scales = learn_matches(
        visits, learn_strangers(visits, first, second), *taken, np.ones(taken.shape[1])
    )
    assert np.median(Looks(visits, scales).evidence(*passing)) < -5


def test_learned_layout_matches_another_day_better_than_none(learned):
    visits = as_visits(WORLD.walk(100, 4, 1200, day=1))
    precision, recall = quality(visits, learned)
    assert precision > 0.9
    assert recall > max(0.8, quality(visits, Layout())[1] + 0.1)


def test_camera_that_is_down_is_bridged(learned):
    visits = as_visits([v for v in WORLD.walk(100, 4, 1200, day=2) if v.camera != 2])
    unaware = quality(visits, learned)[1]
    aware = quality(
        visits, learned, is_down=lambda name, at: np.full(len(at), name == WORLD.names[2])
    )[1]
    assert aware > unaware + 0.04


def test_pairs_that_timing_alone_is_sure_of_are_right(learned):
    visits = as_visits(WORLD.walk(60, 4, 14_400, day=3))
    a, b = pairs_by_timing(visits, learned)
    assert len(a) > 60
    assert (
        np.mean([visits.tracks[i].id == visits.tracks[j].id for i, j in zip(a, b, strict=True)])
        > 0.95
    )


def wanderers(people, second_view):
    """Each wanders for 15 s over ground that `second_view` maps into the other camera."""
    random, tracks, steps = np.random.default_rng(0), [], np.arange(30)
    for person in range(people):
        feet = random.uniform(0.35, 0.65, 2) + 0.22 * np.sin(
            steps[:, None] * random.uniform(0.1, 0.25, 2) + random.uniform(0, 6, 2)
        )
        for take, (camera, at) in enumerate((("a", feet), ("b", second_view(feet, random)))):
            boxes = (
                np.hstack([at, at])
                + np.array([-0.03, -0.2, 0.03, 0])
                + random.normal(0, 0.004, (30, 4))
            )
            path = Path(6000 * person + 500 * steps, 1 + steps, boxes)
            look = Look("test", vector(person + 1, 0.5, take), np.zeros((STRIPES, WORDS)), 4)
            tracks.append(Track(person, camera, "person", "x", 640, 480, path, look))
    return Visits(sorted(tracks, key=lambda track: track.order))


def from_the_side(feet, _random):
    return (0.1 + 0.9 * feet[:, ::-1]) / (1 + 0.3 * feet[:, :1])


def people_count(visits, layout):
    return len(set(match(visits, layout, np.zeros(len(visits), int), []).groups))


@pytest.mark.parametrize("many_cameras", [250, 0])
def test_one_person_is_in_two_views_at_once_only_when_they_are_learned_to_overlap(
    monkeypatch, many_cameras
):
    monkeypatch.setattr(candidates, "MANY_CAMERAS", many_cameras)
    visits = wanderers(12, from_the_side)
    layout = learn_layout(visits, [], [])
    (overlap,) = layout.overlaps
    mapped = overlap.mapping @ (0.5, 0.6, 1)
    assert np.allclose(
        mapped[:2] / mapped[2], from_the_side(np.array([[0.5, 0.6]]), None), atol=0.02
    )
    assert people_count(visits, layout) == 12
    assert people_count(visits, Layout()) == 24


def test_look_alikes_on_different_ground_make_no_overlap():
    visits = wanderers(
        12,
        lambda feet, random: (
            np.roll(feet, random.integers(5, 25), axis=0) * random.uniform(0.6, 1.1, 2)
        ),
    )
    assert learn_layout(visits, [], []).overlaps == []


def test_vectors_of_different_models_are_never_compared():
    visits = as_visits(WORLD.walk(10, 3, 600), noise=0.1)
    tracks = [
        replace(t, look=replace(t.look, model=f"model {n}")) for n, t in enumerate(visits.tracks)
    ]
    hops = match(Visits(tracks), Layout(), np.zeros(len(tracks), int), []).hops
    assert hops
    assert all(hop.look == pytest.approx(0) for hop in hops)


def test_pair_model_learns_that_one_camera_turns_each_colour_into_another():
    random = np.random.default_rng(0)
    first = np.sqrt(random.dirichlet(np.full(WORDS, 0.1), (160, STRIPES)))
    second = np.roll(first, 3, axis=2) + random.normal(0, 0.05, first.shape)
    model = fit_pair_model(("a", "b"), first[:100], second[:100], np.zeros((100, 100)))
    evidence = pair_evidence(model, first[100:, None], second[100:])
    assert (evidence.argmax(axis=1) == np.arange(60)).all()
    assert evidence.diagonal().min() > 3 > 0.5 > np.median(evidence)
