import json
import shutil
from contextlib import closing

import pytest

from camtrail_central import enrolment
from camtrail_central.access import accounts, audit, credentials, review
from camtrail_central.access.rights import Rights
from camtrail_central.archive.days import begin_day
from camtrail_central.archive.indexer import catch_up
from camtrail_central.archive.reader import Archive
from camtrail_central.archive.writer import ArchiveWriter
from camtrail_central.cameras.options import CameraOptions, options_of, set_options
from camtrail_central.index.keeper import Keeper
from camtrail_central.people.upkeep import settle
from camtrail_central.privacy import erasure, reports, standing, upkeep
from camtrail_central.privacy.backup import make_backup
from camtrail_central.privacy.clock import day_of
from camtrail_central.privacy.restore import restore
from camtrail_central.service import Service
from camtrail_central.video.rings import nobody
from camtrail_edge.store import new_epoch
from camtrail_edge.video.clocks import monotonic_ms
from camtrail_wire.clock import DAY_MS
from camtrail_wire.errors import CamtrailError
from camtrail_wire.messages import Epoch
from support.ageing import files_with_look, job, look_of
from support.command import eventually
from support.link import Pair
from support.records import piece

ADMIN = audit.Actor("admin", "test")
LOOKS = [look_of(person, number) for person, number in ((1, 0), (2, 1), (3, 0), (4, 1))]


def deliver(box, looks):
    epoch, zero_ms = new_epoch("hall"), monotonic_ms()
    for look in looks:
        box.commit(epoch, [piece(look.track, 0, 5, zero_ms=zero_ms), look])
    box.drain(30)


def pictures(folder):
    with closing(Archive(folder)) as archive:
        settle(archive)
        return {archive.thumbnail(each.track): each.track for each in archive.sightings("1")}


@pytest.mark.parametrize("remembers", ["backups", "old site", "box"])
def test_box_refills_the_gap_and_erasures_since_the_backup_hold(tmp_path, monkeypatch, remembers):
    site, place = tmp_path / "site", tmp_path / "backups"
    with closing(Pair(site, monkeypatch)) as pair, pair.service():
        with pair.box() as box:
            deliver(box, LOOKS[:2])
            backup = make_backup(pair.central, {}, place)
            deliver(box, LOOKS[2:])
        before = pictures(pair.central)
        number = erasure.begin(pair.archive, [before[k.thumbnail] for k in LOOKS[::2]], "admin")
        upkeep.finish_erasures(pair.archive, Keeper(pair.central))
        told = reports.report(pair.archive, number, nobody)
        assert ([box.tracks for box in told.boxes], told.backups) == ([2], [str(backup)])
        if remembers == "box":
            with pair.box():
                eventually(lambda: not reports.report(pair.archive, number, nobody).boxes)
    box_folder = (site / "box").rename(tmp_path / "box")
    if remembers != "backups":
        next(place.glob("erasures-*")).unlink()
    if remembers != "old site":
        shutil.rmtree(site)
    restore(place, pair.central, ADMIN, replace=True)
    with pair.service(), pair.box(box_folder) as box, closing(Archive(pair.central)) as archive:
        eventually(lambda: LOOKS[3].thumbnail in pictures(pair.central))
        eventually(lambda: len(box.store.tombstones) == 2)
        upkeep.finish_erasures(archive, Keeper(pair.central))
        after = pictures(pair.central)
    assert set(after) == {LOOKS[1].thumbnail, LOOKS[3].thumbnail}
    assert after[LOOKS[1].thumbnail] == before[LOOKS[1].thumbnail]
    assert after[LOOKS[3].thumbnail] not in before.values()
    for look in LOOKS[::2]:
        assert files_with_look(site, look) + files_with_look(box_folder, look) == []


@pytest.fixture
def backup(site, tmp_path):
    site.see(1, 0)
    site.settle()
    audit.record(site.folder, ADMIN, "case.create", {})
    return make_backup(site.folder, {}, tmp_path / "backups")


def test_backup_is_its_owners_alone_and_gives_a_whole_site(site, backup, tmp_path):
    assert {path.stat().st_mode & 0o77 for path in (backup, *backup.rglob("*"))} == {0}
    restore(backup, folder := tmp_path / "new" / "central", ADMIN, replace=False)
    assert (folder / "central.key").read_text() == (site.folder / "central.key").read_text()
    assert (review.verify(folder, None).entries, review.verify(folder, None).faults) == (2, [])
    with closing(Archive(folder)) as archive:
        assert Keeper(folder).current(archive).tracks == 1


@pytest.mark.parametrize("remembers", ["backups", "old site", "nothing"])
def test_what_was_revoked_or_masked_since_the_backup_stays_so(site, tmp_path, remembers):
    catalogue, viewer, place = site.catalogue, Rights("viewer", None), tmp_path / "backups"
    for name in ("stays", "leaves"):
        accounts.add(catalogue, name, viewer)
    tokens = [credentials.issue_token(catalogue, "stays", name, viewer, 9) for name in "ab"]
    keys = [bytes([number]) * 32 for number in range(3)]
    for key in keys[:2]:
        enrolment.enrol(catalogue, key, ["hall"])
    make_backup(site.folder, {}, place)
    accounts.remove(catalogue, "leaves")
    accounts.change(catalogue, "stays", limited := Rights("viewer", frozenset(["hall"])), False)
    credentials.revoke(catalogue, tokens[0][1].id, None)
    enrolment.revoke(catalogue, keys[0].hex())
    enrolment.enrol(catalogue, keys[2], ["hall"])
    masked = CameraOptions(masks=[[(0, 0), (1, 0), (1, 1)]], reidentify=False)
    set_options(site.archive, "hall", masked)
    if remembers == "backups":
        standing.write(site.folder, catalogue)
    if remembers == "nothing":
        next(place.glob("access-*")).unlink()
    site.close()
    if remembers != "old site":
        shutil.rmtree(site.folder)
        Archive(site.folder).close()  # a central that was begun afresh knows nothing
    done = restore(place, site.folder, ADMIN, replace=True)
    with closing(Archive(site.folder)) as archive:
        catalogue, known = archive.catalogue, remembers != "nothing"
        working = [bool(credentials.find(catalogue, secret, "token")) for secret, _ in tokens]
        assert (working, bool(done.standing_ms)) == ([False, known], known)
        if known:
            assert [(a.name, a.rights) for a in accounts.every(catalogue)] == [("stays", limited)]
            assert sorted(enrolment.keys_for(catalogue, "hall")) == [k.hex() for k in keys[1:]]
            assert options_of(catalogue, "hall") == masked


def with_manifest(**changes):
    def spoil(backup):
        file = backup / "manifest.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | changes))

    return spoil


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (with_manifest(format=2, files=[]), "newer Camtrail"),
        (with_manifest(files={"../catalogue.sqlite": ""}), "does not list a site"),
        (lambda backup: (backup / "manifest.json").write_text("{"), "cannot be read"),
        (lambda backup: (backup / "central/central.key").unlink(), "central.key is missing"),
        (lambda backup: (backup / "central/catalogue.sqlite").write_text(""), "not as it was"),
    ],
)
def test_bad_backup_is_refused_and_leaves_the_site_alone(site, backup, spoil, message):
    spoil(backup)
    track = site.see(2, 50)
    with pytest.raises(CamtrailError, match=message):
        restore(backup, site.folder, ADMIN, replace=True)
    assert track in pictures(site.folder).values()


def test_site_is_replaced_only_when_asked_and_stopped_and_is_then_set_aside(site, backup):
    with pytest.raises(CamtrailError, match="--replace"):
        restore(backup, site.folder, ADMIN, replace=False)
    with Service(site.folder), pytest.raises(CamtrailError, match="Stop"):
        restore(backup, site.folder, ADMIN, replace=True)
    site.see(2, 50)
    site.close()
    aside = restore(backup, site.folder, ADMIN, replace=True).set_aside
    assert [len(pictures(folder)) for folder in (site.folder, aside / "central")] == [1, 2]


def test_no_record_is_lost_or_doubled_by_backups_and_new_days_during_ingest(site, tmp_path):
    def ingest(stop):
        while not stop.is_set():
            site.see(1, len(site.looks), ended=len(site.looks) % 2 == 0)

    def begin_days(stop):
        for day in range(1, 20):
            begin_day(site.folder, day_of(site.now_ms + day * DAY_MS))
            stop.wait(0.01)

    def stored(folder):
        """Each batch has three records, one of them a new track."""
        with closing(Archive(folder)) as archive, closing(ArchiveWriter(folder)) as writer:
            catch_up(archive)
            tracks = archive.tracks([each.track for each in archive.sightings("1")])
            return len(tracks), writer.cursor(Epoch("hall", "one")) // 3

    site.see(1, 0)
    with job(ingest), job(begin_days):
        backups = [make_backup(site.folder, {}, tmp_path / f"backups {n}") for n in range(3)]
    assert stored(site.folder) == (len(site.looks),) * 2
    for backup in backups:
        tracks, batches = stored(backup / "central")
        assert tracks == batches
