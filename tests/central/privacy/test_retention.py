import threading

import pytest

from camtrail_central.archive.shard import shard_files
from camtrail_central.cases import holds, store
from camtrail_central.cases.collecting import Wanted, collect
from camtrail_central.cases.views import case_view
from camtrail_central.people import handoff, site_layout
from camtrail_central.people.numbering import resolve
from camtrail_central.privacy import clock, expiry, retention, upkeep
from camtrail_central.privacy.retention import RETENTION, Retention, box_keep_s, box_video_s, doubt
from camtrail_central.search.coverage import gaps
from camtrail_central.search.forms import Filters
from camtrail_central.search.scope import Scope
from camtrail_central.service import Service
from camtrail_wire.records import Watched
from support.ageing import files_with, files_with_look, job
from support.command import eventually
from support.records import NOON_MS, piece

DERIVED = (
    *("sightings", "people", "hops", "follows", "handoffs", "events", "event_tracks", "alerts"),
    *("alert_steps", "keeps", "notices", "segments", "unmatched", "unwatched"),
)


def test_idle_site_keeps_thirty_days_and_then_nothing(site):
    tracks = [site.see(1, 0), site.see(1, 10, "yard"), site.see(2, 40, ended=False)]
    handoff.follow(site.archive, site.person(tracks[0]))
    site.alert(tracks[0])
    site.alert(camera="yard", start_s=11)
    assert site.wait(30.4) == []
    assert all(files_with_look(site.folder, site.looks[track]) for track in tracks)
    assert site.wait(0.2) == ["2026-03-01"]
    assert [table for table in DERIVED if site.count(table)] == []
    assert [files_with_look(site.folder, site.looks[track]) for track in tracks] == [[]] * 3
    assert site.indexed() == set()


def test_age_counts_from_arrival_and_not_from_the_recordings_time(site):
    site.now_ms += 400 * clock.DAY_MS
    track = site.see(1, 0)
    site.wait(20)
    assert site.archive.tracks([track])


def test_expired_records_are_not_taken_again_and_new_ones_are(site):
    sent = site.send([piece(900, 0, 5)])
    site.wait(31)
    assert site.writer.write(sent) == 1
    later = site.see(2, 5000)
    site.settle()
    assert [each.track for each in site.archive.sightings("1")] == [later]


def test_search_tells_of_expired_time_once(site):
    for day in range(3):
        site.send([Watched("connection", NOON_MS, NOON_MS + (day + 1) * 3_600_000, 9, "camera")])
        site.wait(1)
    assert len(site.wait(29)) == 2
    found = gaps(site.archive, Scope.of(Filters(), site.archive))
    assert [gap.reason for gap in found].count("expired") == 1


def test_footage_of_the_same_time_that_arrived_later_is_no_gap(site):
    def expired():
        found = gaps(site.archive, Scope.of(Filters(), site.archive))
        return [gap.camera for gap in found if gap.reason == "expired"]

    site.see(1, 0)
    site.wait(10)
    site.see(2, 0, "yard")
    assert site.wait(22)
    assert expired() == ["hall"]
    site.see(1, 0)
    site.settle()
    assert expired() == []


def test_person_keeps_their_id_and_follow_when_their_first_day_expires(site):
    first = site.see(1, 0)
    site.wait(1)
    second = site.see(1, 10, "yard")
    person = site.person(first)
    assert site.person(second) == person
    handoff.follow(site.archive, person)
    assert site.wait(30) == ["2026-03-01"]
    assert resolve(site.catalogue, person) == person
    assert [row["track"] for row in site.catalogue.execute("SELECT * FROM follows")] == [second]


def test_track_that_goes_on_outlives_its_first_day(site):
    track = site.see(1, 0, ended=False)
    site.wait(5)
    site.send([piece(1, 6, 9, ended=False)])
    assert site.wait(27) == ["2026-03-01"]
    assert site.archive.tracks([track])


def test_leap_of_years_deletes_nothing_until_real_days_have_passed(site):
    site.see(1, 0)
    site.wait(10)
    assert site.wait(3650) == []
    assert "3,650 days ahead" in doubt(clock.last_reading(site.catalogue))
    later = site.see(2, 5000)
    assert site.wait(21) == ["2026-03-01"]
    assert site.archive.tracks([later])
    assert len(site.wait(11)) == 1


def test_leap_before_retention_first_runs_deletes_nothing_unless_trusted(site):
    site.see(1, 0)
    assert site.wait(3650) == []
    clock.trust(site.catalogue, site.now_ms)
    assert site.wait(0) == ["2026-03-01"]


def test_shard_named_by_a_wrong_clock_expires_after_the_clock_is_put_right(site):
    site.see(1, 0)
    site.wait(3650)
    track = site.see(2, 5000)
    site.wait(0)
    site.wait(-3650)
    site.wait(20)
    assert site.archive.tracks([track])
    site.wait(12)
    assert files_with_look(site.folder, site.looks[track]) == []


def test_embeddings_expire_first_and_journeys_stay(site):
    RETENTION.set(site.catalogue, Retention(embedding_days=3))
    first, second = site.see(1, 0), site.see(1, 10, "yard")
    assert site.person(first) == site.person(second)
    site.wait(4)
    site_layout.outdate(site.catalogue)
    look = site.looks[first]
    assert files_with(site.folder, look.vector, look.hash) == []
    assert site.archive.thumbnail(first) == look.thumbnail
    assert site.person(first) == site.person(second)
    assert site.indexed() == {first, second}
    assert (box_keep_s(site.catalogue), box_video_s(site.catalogue)) == (3 * 86_400, 30 * 86_400)


def test_expiry_that_is_cut_short_is_finished_next_time(site):
    track, stop = site.see(1, 0), threading.Event()
    site.settle()
    site.now_ms += 31 * clock.DAY_MS
    stop.set()
    with pytest.raises(expiry.StoppedError):
        upkeep.tend(site.archive, site.keeper, 0, stop)
    assert site.wait(0) == ["2026-03-01"]
    assert files_with_look(site.folder, site.looks[track]) == []
    assert len(shard_files(site.folder)) == 1


def test_running_central_expires_what_came_before_it_was_stopped(site):
    track = site.see(1, 0)
    site.now_ms += 40 * clock.DAY_MS
    with Service(site.folder) as service:
        service.keep_current(site.keeper, portraits=None)
        with job(upkeep.keep_forgetting, site.folder, service.live, site.keeper):
            eventually(lambda: site.count("audit"))
        service.check()
    assert site.archive.tracks([track]) == []
    assert [file.stem for file in shard_files(site.folder)] == ["2026-04-10"]


def test_command_learns_cheaply_whether_anything_is_due(site, monkeypatch):
    monkeypatch.setattr(retention, "utc_ms", lambda: site.now_ms)
    site.see(1, 0)
    assert not retention.is_due(site.archive)
    site.now_ms += 31 * clock.DAY_MS
    assert retention.is_due(site.archive)
    site.wait(0)
    assert not retention.is_due(site.archive)


def test_damaged_shard_expires_too(site):
    for day in range(3):
        site.see(day, 5000 * day)
        site.wait(1)
    shard_files(site.folder)[1].write_bytes(b"damaged" * 1000)
    assert site.wait(29) == ["2026-03-01", "2026-03-02"]


def test_held_case_stays_whole_after_its_shard_has_gone(site):
    track, bystander, loose = site.see(1, 0), site.see(2, 1), site.see(3, 100)
    site.settle()
    held, unheld = (store.create(site.archive, name, "guard-1").id for name in ("a", "b"))
    (item,) = collect(site.archive, held, Wanted(alert=site.alert(track)), "guard-1")
    collect(site.archive, unheld, Wanted(tracks=[loose]), "guard-1")
    holds.hold(site.archive, held)
    site.wait(31)
    (shown,) = case_view(site.archive, held).items
    assert (shown.why, shown.expired) == (["It ran."], False)
    assert holds.picture(site.archive, item) == site.looks[track].thumbnail
    assert {each.id for each in holds.held_tracks(site.catalogue, item)} == {track, bystander}
    assert files_with(site.folder, site.looks[track].vector, site.looks[bystander].thumbnail) == []
    assert case_view(site.archive, unheld).items[0].expired
    holds.release(site.archive, held)
    site.wait(0)
    assert files_with_look(site.folder, site.looks[track]) == []
    assert site.count("keeps") == 0
