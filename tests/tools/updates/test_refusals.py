"""What central will not sign, and what a box will not take."""

import shutil
import threading
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from camtrail_models.manifest import BUNDLED_EMBEDDER
from camtrail_tools.site import Site
from camtrail_tools.updates import pushing, taking
from camtrail_tools.updates.journal import Choice, Journal, PushedSite
from camtrail_wire.errors import CamtrailError
from camtrail_wire.keys import own_keys, own_seed
from camtrail_wire.pushes import File, Load, Push
from camtrail_wire.signing import sign, signer_of
from support.stand_ins import bundle

TARGET = "edge with Python 3.13 on aarch64"
SETTINGS = Load("settings", "slow", settings={"analysis": {"rate_hz": 2}})
SOFTWARE = Load("software", "2", {"a.whl": File("0" * 64, 10)}, target=TARGET)
STRANGER = bytes(range(32))


@pytest.fixture
def central(tmp_path):
    seed, key = own_seed(tmp_path / "central.key"), own_keys(tmp_path / "central.key").public

    def offer(load=SETTINGS, seed=seed, key=key):
        return sign(Push(7, key, load), seed)

    def take(offer, target=TARGET, **journal):
        return taking.accepted(offer, key, Journal(**journal), target).load

    return SimpleNamespace(offer=offer, take=take)


def test_box_that_knows_only_centrals_link_key_can_check_its_signature(central):
    assert central.take(central.offer()) == SETTINGS
    with pytest.raises(CamtrailError, match="not signed with the key"):
        central.take(central.offer(seed=STRANGER))


def test_box_that_trusts_another_key_no_longer_trusts_central(central):
    assert central.take(central.offer(seed=STRANGER), signer=signer_of(STRANGER)) == SETTINGS
    with pytest.raises(CamtrailError, match="not signed with the key"):
        central.take(central.offer(), signer=signer_of(STRANGER))


def test_push_that_is_unsigned_or_has_any_byte_changed_is_refused(central):
    offer = central.offer()
    changed = [replace(offer, signature=b""), replace(offer, signer=b""), replace(offer, serial=8)]
    for at, byte in enumerate(offer.push):
        body = offer.push[:at] + bytes([byte ^ 1]) + offer.push[at + 1 :]
        changed.append(replace(offer, push=body))
    for each in changed:
        with pytest.raises(CamtrailError, match="sign"):
            central.take(each)


def test_push_that_is_replayed_or_for_another_site_is_refused(central):
    assert central.take(central.offer(), newest={"settings": 6, "software": 9})
    with pytest.raises(CamtrailError, match="no newer"):
        central.take(central.offer(), newest={"settings": 7})
    with pytest.raises(CamtrailError, match="another site"):
        central.take(central.offer(key=STRANGER))


@pytest.mark.parametrize(
    ("load", "why"),
    [
        (replace(SOFTWARE, target="edge with Python 3.13 on x86_64"), "and the box is"),
        (replace(SOFTWARE, files={"a.whl": File("0" * 64, 2**31)}), "too large"),
        (replace(SOFTWARE, unpacked_bytes=2**33), "too large"),
        (replace(SOFTWARE, files={"../a.whl": File("0" * 64, 1)}), "malformed"),
        (replace(SOFTWARE, files={"a.whl": File("../box.key", 1)}), "malformed"),
        (replace(SETTINGS, settings={"edge": {"keep_days": 0}}), "cannot be pushed"),
        (replace(SETTINGS, settings={"analysis": {"rate_hz": 0}}), "rate_hz"),
    ],
)
def test_signed_push_that_does_not_fit_is_refused(central, load, why):
    with pytest.raises(CamtrailError, match=why):
        central.take(central.offer(load))


def test_plain_box_says_that_it_cannot_take_software(central):
    with pytest.raises(CamtrailError, match="cannot take software"):
        central.take(central.offer(SOFTWARE), target="")


def test_push_needs_room_for_its_files_and_for_unpacking_them(tmp_path):
    push = Push(1, b"", SOFTWARE)
    taking.require_room(push, tmp_path, None)
    large = replace(SOFTWARE, unpacked_bytes=shutil.disk_usage(tmp_path).total)
    with pytest.raises(CamtrailError, match="MB of disk"):
        taking.require_room(replace(push, load=large), tmp_path, None)


def test_paths_that_lead_out_of_a_wheel_or_a_model_are_refused(tmp_path):
    folder = bundle(tmp_path / "bundle", "2", extra={"../outside.py": ""})
    files = {wheel.name: File("0" * 64, 1) for wheel in folder.glob("*.whl")}
    (folder / "embedder.toml").write_text(BUNDLED_EMBEDDER.read_text().replace('"emb', '"../emb'))
    loads = {"leads out": replace(SOFTWARE, files=files), "not part of it": Load("embedder", "e")}
    for why, load in loads.items():
        with pytest.raises(CamtrailError, match=why):
            taking.made_ready(Push(1, b"", load), folder, tmp_path / "software", threading.Event())
    assert not (tmp_path / "software").exists()


@pytest.mark.parametrize(
    "text",
    [
        "[edge]\ncentral = 'tcp://127.0.0.1:1'",
        "[cameras.gate]\nsource = 'rtsp://a'\npassword = 'hunter2'",
        "[video]\nfolder = 'elsewhere'",
        "[models]\nembedder = 'mine.toml'",
    ],
)
def test_settings_that_could_cut_a_box_off_or_hold_a_secret_are_not_pushed(tmp_path, text):
    (file := tmp_path / "pushed.toml").write_text(text)
    with pytest.raises(CamtrailError, match="cannot be pushed") as refusal:
        pushing.push_settings(Site(tmp_path), file, None)
    assert "hunter2" not in str(refusal.value)


def test_empty_file_does_not_undo_a_fleets_settings(tmp_path):
    (tmp_path / "pushed.toml").touch()
    with pytest.raises(CamtrailError, match="is empty"):
        pushing.push_settings(Site(tmp_path), tmp_path / "pushed.toml", None)


def test_pushed_settings_lie_over_a_boxs_own(tmp_path):
    (tmp_path / "settings.toml").write_text("[analysis]\nrate_hz = 9\ndetector_side = 256")
    site = PushedSite(tmp_path, {"settings": Choice(1, {"analysis": {"detector_side": 640.0}})})
    assert (site.settings.analysis.rate_hz, site.settings.analysis.detector_side) == (9, 640)
