"""Identities in a real archive: matching, ids, decisions and handoff."""

from collections import defaultdict
from contextlib import closing
from itertools import combinations
from random import Random

import pytest
from scipy.special import logit

from camtrail_central.archive import indexer
from camtrail_central.identity import candidates
from camtrail_central.identity.layout import Layout
from camtrail_central.index.keeper import Keeper
from camtrail_central.people import decisions, handoff, journeys, linker, site_layout
from camtrail_central.people.certainties import certainties
from camtrail_central.people.numbering import NotFoundError, resolve
from camtrail_central.people.site_layout import Rule
from camtrail_central.service import Service
from camtrail_wire import database
from camtrail_wire.errors import CamtrailError
from support.command import eventually
from support.records import NOON_MS, Scene


@pytest.fixture(params=["quiet", "crowded"])
def scene(tmp_path, request, monkeypatch):
    """The short cuts of a crowded site must lead to the same people."""
    if request.param == "crowded":
        monkeypatch.setattr(linker, "CROWDED_TRACKS", 0)
        monkeypatch.setattr(candidates, "MANY_CAMERAS", 0)
    with closing(Scene(tmp_path)) as opened:
        yield opened


def relearn(scene):
    site_layout.relearn(scene.archive)


def test_people_are_followed_by_looks_and_a_stranger_is_new(scene):
    ann, bob = scene.see(1, "hall", 0), scene.see(2, "hall", 2)
    bob_again, stranger, ann_again = (
        scene.see(p, "yard", at) for p, at in ((2, 20), (3, 21), (1, 24))
    )
    assert scene.who(ann, bob, stranger, bob_again, ann_again) == [1, 2, 3, 2, 1]


def test_twins_in_two_places_at_once_are_two_people(scene):
    assert (
        len(set(scene.who(*(scene.see(1, camera, 0) for camera in ("hall", "hall", "yard"))))) == 3
    )


def test_track_broken_by_a_pillar_is_joined_though_its_looks_are_poor(scene):
    before = scene.see(1, "hall", 0, 4, noise=1.3, shots=0.2, left=0.05, right=0.4)
    elsewhere = scene.see(1, "hall", 5, 4, noise=1.3, shots=0.2, left=0.9, right=0.5)
    after = scene.see(1, "hall", 5, 4, noise=1.3, shots=0.2, left=0.49, right=0.85)
    assert scene.together(before, after)
    assert not scene.together(before, elsewhere)


def test_doubtful_hop_is_offered_with_its_parts_and_not_merged(scene):
    twins = [scene.see(1, "hall", 0, noise=0), scene.see(1, "hall", 0.1, noise=0)]
    one = scene.see(1, "yard", 20)
    (person,) = scene.who(one)
    assert person not in scene.who(*twins)
    offered = journeys.journey(scene.archive, person).candidates
    assert sorted(c.sighting.track for c in offered) == twins
    for hop in (candidate.hop for candidate in offered):
        assert hop.chance == pytest.approx(0.5, abs=0.05)
        assert hop.look > 0 > hop.rivals
        assert hop.look + hop.timing + hop.rivals == pytest.approx(logit(hop.chance))


def test_records_hours_late_are_woven_in_and_both_ids_still_resolve(scene):
    early, late = scene.see(1, "hall", 0), scene.see(1, "gate", 1500)
    scene.see(2, "hall", 30_000)
    ids = scene.who(early, late)
    assert ids[0] != ids[1]
    assert scene.who(early, scene.see(1, "yard", 700), late) == [ids[0]] * 3
    assert [resolve(scene.archive.catalogue, person) for person in ids] == [ids[0]] * 2
    with pytest.raises(NotFoundError):
        resolve(scene.archive.catalogue, 99)


def test_person_who_stays_for_hours_is_one_person_across_stretches(scene, monkeypatch):
    monkeypatch.setattr(linker, "STRETCH_TRACKS", 5)
    tracks = [scene.see(p, "ab"[n % 2], 400 * n + p, noise=0.2) for n in range(20) for p in (1, 2)]
    assert scene.who(*tracks) == [1, 2] * 20


def test_matching_a_track_reads_nothing_from_beyond_the_horizon(scene, monkeypatch):
    old = [scene.see(n, "hall", 60 * n) for n in range(30)]
    scene.who(*old)
    read, tracks = [], scene.archive.tracks
    monkeypatch.setattr(scene.archive, "tracks", lambda ids: read.extend(ids) or tracks(ids))
    new = scene.see(1, "hall", 50_000)
    scene.who(new)
    assert read == [new]


def walk(scene, person=1, start_s=0):
    return [scene.see(person, camera, start_s + 20 * n) for n, camera in enumerate("abcd")]


def test_split_leaves_the_id_with_the_earliest_track_and_outlives_relearning(scene):
    tracks = walk(scene)
    decisions.split(scene.archive, *scene.who(tracks[0]), tracks[2])
    assert scene.who(*tracks) == [1, 1, 2, 2]
    relearn(scene)
    assert scene.who(*tracks, scene.see(1, "a", 85)) == [1, 1, 2, 2, 2]


def test_rejecting_a_hop_resumes_from_the_last_good_sighting(scene):
    start = scene.see(1, "a", 0, noise=0)
    double, true = scene.see(1, "b", 10, noise=0), scene.see(1, "c", 12, noise=0.75)
    assert scene.together(start, double)
    decisions.reject(scene.archive, 1, double)
    assert scene.together(start, true)
    assert not scene.together(start, double)


def test_merge_holds_across_hours_and_a_later_split_overrules_it(scene):
    morning, evening = walk(scene), walk(scene, person=2, start_s=30_000)
    decisions.merge(scene.archive, *scene.who(morning[0], evening[0]))
    relearn(scene)
    assert scene.who(*morning, *evening) == [1] * 8
    assert resolve(scene.archive.catalogue, 2) == 1
    decisions.split(scene.archive, 1, evening[0])
    assert scene.who(*morning, *evening) == [1] * 4 + [2] * 4


def test_confirming_a_candidate_merges_it_and_marks_the_step(scene):
    twins = [scene.see(1, "hall", 0, noise=0), scene.see(1, "hall", 0.1, noise=0)]
    one = scene.see(1, "yard", 20)
    decisions.confirm(scene.archive, *scene.who(twins[1]), one)
    assert scene.who(*twins, one) == [1, 2, 2]
    assert [step.confirmed for step in journeys.journey(scene.archive, 2).steps] == [False, True]


def test_two_who_are_in_one_view_at_once_cannot_be_merged(scene):
    people = scene.who(scene.see(1, "hall", 0), scene.see(2, "hall", 1))
    with pytest.raises(CamtrailError, match="at the same time"):
        decisions.merge(scene.archive, *people)


def test_installer_can_forbid_a_link_add_one_and_take_either_back(scene):
    alike = scene.see(1, "a", 0), scene.see(1, "b", 20)
    vague = scene.see(2, "c", 100, noise=1.0), scene.see(2, "d", 400, noise=1.0)
    assert (scene.together(*alike), scene.together(*vague)) == (True, False)
    site_layout.set_rule(scene.archive, Rule("a", "b", None))
    site_layout.set_rule(scene.archive, Rule("c", "d", 300))
    assert (scene.together(*alike), scene.together(*vague)) == (False, True)
    site_layout.drop_rule(scene.archive, "a", "b")
    assert scene.together(*alike)


def test_companion_is_who_walked_alongside(scene):
    tracks = scene.see(1, "a", 0), scene.see(2, "a", 0.3), scene.see(3, "a", 0.5, left=0.9, right=0)
    ann, bob, _ = scene.who(*tracks)
    assert [each.person for each in journeys.companions(scene.archive, ann)] == [bob]


def test_paging_through_people_meets_each_once(scene):
    scene.who(*(scene.see(n, "hall", 100 * (n // 3)) for n in range(10)))
    met, before_ms = [], None
    while page := journeys.recent_people(scene.archive, 2, before_ms):
        met += [sightings[0].person for sightings in page]
        before_ms = page[-1][-1].end_ms
    assert sorted(met) == list(range(1, 11))


@pytest.fixture
def followed(scene):
    """Twelve people have taken about 30 s from the hall to the yard, and one more has just left."""
    for n in range(12):
        scene.see(n + 1, "hall", 100 * n)
        scene.see(n + 1, "yard", 100 * n + 33 + n % 7)
    handoff.follow(scene.archive, *scene.who(scene.see(50, "hall", 1300)))

    def at(time_s):
        now_ms = NOON_MS + 1000 * time_s
        scene.who()
        everyone = handoff.whereabouts(
            scene.archive, site_layout.current(scene.archive.catalogue), now_ms
        )
        handoff.announce(scene.archive, everyone, now_ms)
        news = [(each.kind, each.camera) for each in handoff.handoffs(scene.archive, 0)]
        return everyone[0], handoff.cameras_to_alert(everyone, now_ms), news

    return at


def test_follow_predicts_the_next_camera_alerts_it_and_announces_the_arrival_once(scene, followed):
    now, alerted, news = followed(1307)
    (coming,) = now.next
    assert (now.state, coming.camera, alerted, news) == ("expected", "yard", set(), [])
    assert coming.chance > 0.7
    assert (
        1318
        < (coming.earliest_ms - NOON_MS) / 1000
        < 1333
        < 1339
        < (coming.latest_ms - NOON_MS) / 1000
        < 1360
    )
    assert followed(1330)[1] == {"yard"}
    scene.see(50, "yard", 1336, seconds=1, ended=False)
    for _ in range(2):
        now, _, news = followed(1338)
        assert (now.state, news) == ("in_view", [("arrived", "yard")])


def test_follow_says_once_that_somebody_is_overdue(followed):
    for time_s in (1400, 1401):
        now, alerted, news = followed(time_s)
        assert (now.state, alerted, news) == ("overdue", set(), [("overdue", "yard")])


def test_rejecting_the_first_sighting_leaves_the_id_and_the_follow_with_the_rest(scene):
    tracks = walk(scene)
    handoff.follow(scene.archive, *scene.who(tracks[0]))
    decisions.reject(scene.archive, 1, tracks[0])
    assert scene.who(*tracks) == [2, 1, 1, 1]
    (followed,) = handoff.whereabouts(scene.archive, Layout(), NOON_MS)
    assert followed.last.track == tracks[-1]


@pytest.mark.parametrize("seed", range(4))
def test_after_any_decisions_the_last_holds_and_no_view_shows_anybody_twice(scene, seed):
    random = Random(seed)
    tracks = [scene.see(p, "ab"[n % 2], 9 * n + 2.5 * p) for n in range(4) for p in (1, 2, 3)]
    for _ in range(40):
        person, other = scene.who(random.choice(tracks), track := random.choice(tracks))
        decision = random.choice(["confirm", "reject", "split", "merge"])
        try:
            subject = other if decision == "merge" else track
            person = getattr(decisions, decision)(scene.archive, person, subject)
        except CamtrailError:
            continue
        is_theirs = scene.who(track) == [resolve(scene.archive.catalogue, person)]
        assert is_theirs == (decision in ("confirm", "merge"))
        for a, b in combinations(scene.archive.sightings("1 ORDER BY start_ms"), 2):
            assert (a.person, a.camera) != (b.person, b.camera) or b.start_ms > a.end_ms - 1100


def test_layout_yields_training_pairs_less_those_that_an_operator_rejects(scene):
    visits = [
        (scene.see(n, "hall", 300 * n), scene.see(n, "yard", 300 * n + 35)) for n in range(1, 21)
    ]
    decisions.reject(scene.archive, *scene.who(visits[0][0]), visits[0][1])
    by_number = defaultdict(list)
    for track, number in certainties(scene.archive).people.items():
        by_number[number].append(track.id)
    assert [tuple(own) for own in by_number.values() if len(own) > 1] == visits[1:]


def test_running_central_outlasts_a_locked_catalogue(scene, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(database.connect, "__defaults__", (0.05,))  # the wait for a lock
    monkeypatch.setattr("camtrail_central.retrying.RETRY_S", 0.05)
    with Service(tmp_path) as service:
        service.keep_current(Keeper(tmp_path), portraits=None)
        with database.transaction(scene.archive.catalogue):
            scene.see(1, "hall", 0)
            eventually(lambda: "database is locked" in caplog.text)
        eventually(lambda: scene.archive.sightings("person NOTNULL"))
        service.check()


def test_newcomer_does_not_wait_behind_a_backlog_which_still_ends_right(scene, monkeypatch):
    monkeypatch.setattr(linker, "TURN_TRACKS", 4)
    tracks = [scene.see(p, "ab"[n % 2], 100 * n + p, noise=0.2) for n in range(8) for p in (1, 2)]
    indexer.catch_up(scene.archive)
    live = linker.Linker(scene.archive)
    live.keep_up(Layout())
    matched = [s.track for s in scene.archive.sightings("person NOTNULL")]
    assert tracks[-1] in matched
    assert linker.has_unmatched(scene.archive.catalogue)
    for _ in range(4):
        live.keep_up(Layout())
    people = [s.person for s in scene.archive.sightings("1 ORDER BY start_ms")]
    assert people == people[:2] * 8
    assert None not in people
    assert people[0] != people[1]
