"""The feed in a real catalogue, and the settings of outlets."""

import json
import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.archive.reader import Archive
from camtrail_central.identity.layout import Layout
from camtrail_central.notices import feed, outlets
from camtrail_central.notices.settings import NoticeSettings
from camtrail_central.people import handoff, site_layout
from camtrail_central.people.views import HandoffView
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError
from camtrail_wire.toml_files import checked
from support.receivers import SECRET
from support.records import NOON_MS, Scene

HOOK = {"url": "http://127.0.0.1:1", "secret": SECRET}


def numbers(catalogue, after=0):
    return [json.loads(notice.data)["n"] for notice in feed.after(catalogue, after)]


def test_handoff_and_its_notice_are_stored_together_and_once(tmp_path):
    with closing(Scene(tmp_path)) as scene:
        archive, catalogue = scene.archive, scene.archive.catalogue
        (person,) = scene.who(scene.see(1, "hall", 0))
        handoff.follow(archive, person)
        assert scene.who(scene.see(1, "yard", 30)) == [person]
        followed = handoff.whereabouts(archive, Layout(), NOON_MS)
        catalogue.execute("ALTER TABLE notices RENAME TO away")
        with pytest.raises(sqlite3.OperationalError):
            handoff.announce(archive, followed, NOON_MS)
        assert not handoff.handoffs(archive, 0)
        catalogue.execute("ALTER TABLE away RENAME TO notices")
        for _ in range(2):
            handoff.announce(archive, followed, NOON_MS)
        (notice,), (news,) = feed.after(catalogue, 0), handoff.handoffs(archive, 0)
    assert (notice.type, notice.camera) == ("handoff.arrived", "yard")
    assert json.loads(notice.data) == asdict(HandoffView.of(news)) | {"person": person}


def test_after_a_restore_ids_are_new_and_a_reader_misses_nothing(
    catalogue, publish, tmp_path, monkeypatch
):
    monkeypatch.setattr(feed, "utc_ms", iter(range(99)).__next__)
    publish(1)
    with closing(open_catalogue(tmp_path / "backup")) as backup:
        catalogue.backup(backup)
        publish(2, 3)
        known = [notice.id for notice in feed.after(catalogue, 0)]
        backup.backup(catalogue)
    assert feed.place_of(catalogue, known[-1]) == 1
    monkeypatch.setattr(feed, "utc_ms", lambda: 50)
    publish(4, 5, 6)
    assert not {notice.id for notice in feed.after(catalogue, 1)} & set(known)
    assert numbers(catalogue, feed.place_of(catalogue, known[-1])) == [4, 5, 6]


def test_forgetting_tracks_removes_only_the_notices_that_name_them(catalogue):
    named = [{"track": 7}, {"event": {"tracks": [1, 8]}}, {"owner_track": 7}, {"x_tracks": [8]}]
    others = [{"track": 77, "id": 7}, {"tracks": [1], "box": [7, 8]}, {"track": None}]
    for data in named + others:
        feed.publish(catalogue, "alert.raised", "hall", data)
    second = feed.after(catalogue, 0)[1]
    assert feed.forget(catalogue, [7, 8]) == len(named)
    left = feed.after(catalogue, feed.place_of(catalogue, second.id))
    assert [json.loads(notice.data) for notice in left] == others


def test_pruning_spares_what_is_owed_and_counts_what_is_lost(catalogue, publish, status, caplog):
    publish(1)
    outlets.configure(catalogue, NoticeSettings(webhooks={"office": HOOK | {"cameras": ["hall"]}}))
    publish(2)
    catalogue.execute("UPDATE outlets SET cursor = 2")
    catalogue.execute("INSERT INTO set_aside VALUES ('office', 2, 9, 1, 0, 'It answered 400.')")
    publish(3, camera="yard")
    publish(4)
    for days, left, lost in [(6, [1, 2, 3, 4], 0), (8, [2, 4], 0), (31, [], 2), (32, [], 2)]:
        outlets.prune(catalogue, utc_ms() + days * outlets.DAY_MS)
        assert (numbers(catalogue), status().lost) == (left, lost)
    assert "office loses 2 notices" in caplog.text
    publish(5)
    assert status().waiting == 1


def test_removed_outlet_is_owed_nothing(catalogue, publish, caplog):
    outlets.configure(catalogue, NoticeSettings(webhooks={"office": HOOK}))
    publish(1)
    outlets.configure(catalogue, NoticeSettings())
    outlets.prune(catalogue, utc_ms() + 8 * outlets.DAY_MS)
    assert (numbers(catalogue), outlets.status(catalogue)) == ([], [])
    assert "office is removed, with 1 notices unsent" in caplog.text


@pytest.mark.parametrize(
    ("table", "values", "cause"),
    [
        ("webhooks", HOOK | {"secret": "hush"}, "whsec_"),
        ("webhooks", HOOK | {"old_secret": "whsec_hush"}, "24 to 64"),
        ("webhooks", HOOK | {"url": "ftp://127.0.0.1/hush"}, "https://host"),
        ("webhooks", HOOK | {"url": "http://a:hush/x@127.0.0.1"}, "percent-encoded"),
        ("webhooks", HOOK | {"url": "http://127.0.0.1/hush\r\nX: 1"}, "no space"),
        ("webhooks", HOOK | {"types": ["alert.rased"]}, "alert.raised"),
        ("webhooks", HOOK | {"cameras": []}, "at least 1"),
        ("mqtt", {"url": "127.0.0.1:1883"}, "mqtt://host"),
        ("mqtt", {"url": "mqtt://127.0.0.1/hush"}, "end after the port"),
        ("mqtt", {"url": "mqtt://127.0.0.1", "topic": "a/#"}, "cannot hold"),
        ("mqtt", {"url": "mqtt://127.0.0.1", "password": "hush"}, "user is not"),
        ("mqtt", {"url": "mqtt://127.0.0.1", "ca_file": "a.pem"}, "no encryption"),
    ],
)
def test_bad_settings_are_explained_without_their_secrets(table, values, cause):
    with pytest.raises(CamtrailError, match=cause) as raised:
        checked(NoticeSettings, {table: {"office": values}}, "In settings.toml")
    assert "hush" not in str(raised.value)


def test_two_outlets_cannot_share_a_name():
    both = {"mqtt": {"a": {"url": "mqtt://127.0.0.1"}}, "webhooks": {"a": HOOK}}
    with pytest.raises(CamtrailError, match="both named a"):
        checked(NoticeSettings, both, "In settings.toml")


def test_follow_predicts_no_camera_beyond_the_callers_limit(tmp_path):
    with closing(Scene(tmp_path)) as scene:
        for n in range(12):
            scene.see(n + 1, "hall", 100 * n)
            scene.see(n + 1, "yard", 100 * n + 33 + n % 7)
        handoff.follow(scene.archive, *scene.who(scene.see(50, "hall", 1300)))
        layout = site_layout.current(scene.archive.catalogue)
        for limit, expected in [(None, ["yard"]), (frozenset(["hall"]), [])]:
            with closing(Archive(scene.archive.folder, limit=limit)) as archive:
                (now,) = handoff.whereabouts(archive, layout, NOON_MS + 1_307_000)
            assert [coming.camera for coming in now.next] == expected
