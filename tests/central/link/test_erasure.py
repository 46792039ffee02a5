"""Erasure and retention, as they reach a box."""

import shutil
import subprocess
from contextlib import closing

from msgspec.structs import replace

from camtrail_central import enrolment
from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.fleet import clerk, erasures
from camtrail_central.privacy.retention import RETENTION, Retention
from camtrail_edge.link.joining import join
from camtrail_edge.store import new_epoch
from camtrail_wire.messages import PROTOCOL, Hello, Nudge, Standing, Tombstone, decode_record
from camtrail_wire.records import Change
from support.command import eventually
from support.link import commit_tracks
from support.records import NOON_MS, appearance, batch, piece, stored_tracks, vector

SECRET, OTHER = b"erased picture " * 500, b"kept picture " * 500


def person(track, picture):
    return [
        piece(track, track, track + 1),
        replace(appearance(track, vector(1)), thumbnail=picture),
    ]


def on_card(pair):
    # The store's own files must not be opened here while it runs: closing one drops its locks.
    return subprocess.check_output(["cat", *(pair.folder / "box").glob("records.[sd]*")])


def test_offline_box_erases_before_it_delivers_and_so_does_a_later_commit(pair):
    epoch = new_epoch("hall")
    with pair.box() as box:
        box.commit(epoch, person(1, SECRET) + person(2, OTHER))
        erasures.erase_on_boxes(pair.catalogue, [("hall", epoch.id, 1)])
        assert [each.tracks for each in erasures.unconfirmed(pair.catalogue)] == [1]
        assert SECRET[:30] in on_card(pair)
        with pair.service():
            box.drain(30)
            assert erasures.unconfirmed(pair.catalogue) == []
            box.commit(epoch, person(1, SECRET) + person(3, OTHER))
            box.drain(30)
        assert SECRET[:30] not in on_card(pair)
        assert OTHER[:30] in on_card(pair)
        assert box.store.epochs() == {epoch: 8}
    assert sorted(track.id % 10 for track in stored_tracks(pair.central)) == [2, 3]


def test_connected_box_erases_what_it_has_delivered_and_shows_it_no_more(pair):
    epoch = new_epoch("hall")
    with pair.box() as box, pair.service() as service:
        box.commit(epoch, person(1, SECRET))
        box.drain(30)
        erasures.erase_on_boxes(pair.catalogue, [("hall", epoch.id, 1)])
        eventually(lambda: not erasures.unconfirmed(pair.catalogue))
        assert SECRET[:30] not in on_card(pair)
        box.uplink.show(epoch, person(1, SECRET) + person(2, OTHER), in_utc=True)
        assert [track.id % 10 for track in eventually(service.live.take_changed)] == [2]


def test_box_erases_the_picture_of_a_change_that_the_person_may_be_in(pair):
    epoch, places = new_epoch("hall"), {SECRET: (0.4, 0.5, 0.5, 0.7), OTHER: (0, 0, 0.1, 0.1)}
    with pair.box() as box:
        changes = [Change(NOON_MS, place, True, None, webp) for webp, place in places.items()]
        box.commit(epoch, [piece(1, 0, 6), *changes])
        box.store.erase([Tombstone("hall", epoch.id, 1)])
        assert [webp[:30] in on_card(pair) for webp in places] == [False, True]
        kept = [decode_record(body) for body in box.store.batch(epoch).records[1:]]
        assert kept == [replace(changes[0], thumbnail=b""), changes[1]]


def test_central_takes_no_batch_before_a_greeting_or_while_an_erasure_waits(pair):
    with pair.service(), pair.connection() as connection:
        connection.ask(batch([piece(1, 0, 1)]), Nudge, 30)
        connection.ask(Hello(PROTOCOL), Standing, 30)
        erasures.erase_on_boxes(pair.catalogue, [("hall", "one", 1)])
        connection.ask(batch([piece(1, 0, 1)]), Nudge, 30)
    assert stored_tracks(pair.central) == []


def test_box_reminds_a_restored_central_of_its_erasures(pair, monkeypatch):
    monkeypatch.setattr("camtrail_edge.uplink.MAX_TOMBSTONES", 2)
    pair.close()
    shutil.copytree(pair.central, pair.folder / "backup")
    with pair.box() as box:
        with pair.service(), closing(open_catalogue(pair.central)) as catalogue:
            epoch = commit_tracks(box, 6)
            box.drain(30)
            names = [("hall", epoch.id, track) for track in range(5)]
            erasures.erase_on_boxes(catalogue, names)
            eventually(lambda: not erasures.unconfirmed(catalogue))
            assert erasures.take_recalled(catalogue) == []
        shutil.rmtree(pair.central)
        shutil.copytree(pair.folder / "backup", pair.central)
        with pair.service(), closing(open_catalogue(pair.central)) as catalogue:
            commit_tracks(box, 1)
            box.drain(30)
            assert sorted(erasures.take_recalled(catalogue)) == names
            assert erasures.take_recalled(catalogue) == []
    assert len(stored_tracks(pair.central)) == 2


def test_box_cannot_erase_for_another_camera(pair):
    with pair.service(), pair.connection() as connection:
        connection.ask(Hello(PROTOCOL, erased=[Tombstone("vault", "one", 1)]), Standing, 30)
    assert erasures.take_recalled(pair.catalogue) == []


def test_replaced_box_that_held_the_track_stays_unconfirmed(pair):
    with pair.service():
        with pair.box() as box:
            epoch = commit_tracks(box, 1)
            box.drain(30)
        token = enrolment.invite(pair.catalogue, "north", ["hall"])
        join(pair.contact, token, pair.keys("new"), 30)
    erasures.erase_on_boxes(pair.catalogue, [("hall", epoch.id, 0), ("hall", "later", 0)])
    waiting = erasures.unconfirmed(pair.catalogue)
    assert sorted((each.retired, each.tracks) for each in waiting) == [(False, 2), (True, 1)]


def test_box_that_stopped_with_nothing_is_not_waited_for(pair):
    with pair.service(), pair.box(keep_s=0) as box:
        epoch = commit_tracks(box, 1)
        box.drain(30)
    erasures.erase_on_boxes(pair.catalogue, [("hall", epoch.id, 0)])
    assert erasures.unconfirmed(pair.catalogue) == []


def test_box_keeps_nothing_longer_than_central_does(pair, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(clerk, "box_keep_s", lambda catalogue: 0)
        with pair.service(), pair.box(keep_s=10**9) as box:
            commit_tracks(box, 3)
            box.drain(30)
    with pair.box() as box:
        assert box.store.epochs() == {}


def test_box_remembers_how_long_the_site_keeps_video_while_central_is_away(pair):
    RETENTION.set(pair.catalogue, Retention(days=1))
    with pair.service(), pair.box() as box:
        commit_tracks(box, 1)
        box.drain(30)
    with pair.box() as box:
        assert box.store.video_s == 86_400
