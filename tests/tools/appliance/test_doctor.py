import json
from contextlib import closing

import cv2
import numpy as np
import pytest

from camtrail_central import enrolment
from camtrail_central.archive.catalogue import open_catalogue
from camtrail_edge.box import box_keys, store_path
from camtrail_edge.store import Store
from camtrail_tools.appliance.aiming import BAD, GOOD, annotated
from camtrail_tools.appliance.camera_checks import Load, judge_speed
from camtrail_tools.appliance.doctor import judge_clock
from camtrail_tools.site import Site
from camtrail_tools.updates.journal import Choice, Journal, write_journal
from camtrail_wire.setups import Setup
from support.command import camtrail, free_port, running
from support.footage import write_video
from support.rtsp import PASSWORD, rtsp_server


def box_with(folder, link, central_key, cameras):
    folder.mkdir(exist_ok=True)
    tables = [f'[edge]\ncentral = "{link}"\ncentral_key = "{central_key}"']
    tables += [f"[cameras.{n}]\nsource = '{s}'\npassword = '{p}'" for n, (s, p) in cameras.items()]
    (folder / "settings.toml").write_text("\n".join(["[analysis]\nrate_hz = 2", *tables]))
    return folder


def doctor(box, ok):
    done = camtrail("doctor", "--site", box, "--snapshots", box / "shots", "--json", ok=ok)
    assert PASSWORD not in done.stdout + done.stderr
    checks = json.loads(done.stdout)
    assert all(bool(each["advice"]) == (each["result"] != "ok") for each in checks)
    return {(each["check"], each["camera"]): each for each in checks}


@pytest.fixture(scope="module")
def central(tmp_path_factory):
    site, link = tmp_path_factory.mktemp("central"), f"tcp://127.0.0.1:{free_port()}"
    (site / "settings.toml").write_text(f'[central]\nlink = "{link}"')
    with running("central", "run", "--port", 0, "--site", site) as process:
        process.link()
        yield site, link, enrolment.central_keys(site / "central").public.hex()


def test_sound_box_passes_every_check_and_its_snapshot_obeys_the_privacy_masks(
    central, walkers, tmp_path
):
    site, link, key = central
    with rtsp_server(tmp_path, walkers[:1]) as host:
        box = box_with(tmp_path / "box", link, key, {"gate": (f"rtsp://viewer@{host}/0", PASSWORD)})
        with closing(open_catalogue(site / "central")) as catalogue:
            enrolment.enrol(catalogue, box_keys(box / "box").public, ["gate"])
        with closing(Store(store_path(box / "box"))) as store:
            store.obey(
                {"gate": Setup(masks=[[(0.7, 0.0), (1.0, 0.0), (1.0, 0.3), (0.7, 0.3)]])}, 60
            )
        checks = doctor(box, ok=True)
    assert [c for c, _ in checks] == ["camera", "decoding", "aim", "speed", "disk", "link", "clock"]
    assert checks["decoding", "gate"]["found"].startswith(("640x360 at 10.", "640x360 at 9."))
    snapshot = cv2.imread(box / "shots/gate.jpg")
    assert snapshot[10:90, 480:].max() < 10 < snapshot[30:90, :400].mean()


def test_each_fault_is_found_beside_the_others_with_its_own_advice(central, tmp_path):
    capped = write_video(tmp_path / "capped.mp4", [np.zeros((90, 160, 3), np.uint8)] * 20)
    with rtsp_server(tmp_path, [capped]) as host:
        cameras = {
            "locked": (f"rtsp://viewer@{host}/0", "wrong"),
            "lost": (f"rtsp://viewer@{host}/7", PASSWORD),
            "off": (f"rtsp://viewer@127.0.0.1:{free_port()}/0", PASSWORD),
            "mistyped": ("viewer@192.0.2.1", PASSWORD),
            "capped": (f"rtsp://viewer@{host}/0", PASSWORD),
        }
        checks = doctor(box_with(tmp_path / "box", *central[1:], cameras), ok=False)
    for key, advice in {
        ("camera", "locked"): "user and password",
        ("camera", "lost"): "Correct the path",
        ("camera", "off"): "Switch RTSP on",
        ("camera", "mistyped"): "settings.toml",
        ("aim", "capped"): "lens cap",
        ("link", None): "camtrail provision",
    }.items():
        assert checks[key]["result"] == "failed"
        assert advice in checks[key]["advice"]


def test_central_that_is_down_is_told_from_one_with_another_key(central, tmp_path):
    _, link, key = central
    down = doctor(box_with(tmp_path, f"tcp://127.0.0.1:{free_port()}", key, {}), ok=False)
    assert "Start central" in down["link", None]["advice"]
    other = doctor(box_with(tmp_path, link, box_keys(tmp_path).public.hex(), {}), ok=False)
    assert "another central's" in other["link", None]["advice"]


def test_doctor_judges_the_models_that_were_pushed(tmp_path):
    write_journal(Site(tmp_path), Journal(running={"detector": Choice(7)}))
    assert "updates/7/detector.toml" in doctor(tmp_path, ok=False)["settings", None]["found"]


def test_unreadable_settings_are_a_line_of_the_report(tmp_path):
    (tmp_path / "settings.toml").write_text("[edge")
    lines = camtrail("doctor", "--site", tmp_path, ok=False).stdout.splitlines()
    assert lines[0].split()[:2] == ["FAILED", "settings"]
    assert lines[2].split()[1] == "disk"


@pytest.mark.parametrize(
    ("loads", "result"),
    [
        ([Load(0.2, 0.1, 5)], "ok"),
        ([Load(0.2, 0.3, 5)], "warning"),  # idle cores do not help one camera
        ([Load(0.2, 0.1, 5)] * 8, "warning"),
        ([Load(0.2, 0.6, 5)], "failed"),
        ([Load(0.95, 0.01, 5)], "failed"),
    ],
)
def test_speed_counts_every_camera_on_the_box(loads, result):
    assert judge_speed(loads, cores=4).result == result


def test_wrong_clock_is_no_failure_since_records_are_corrected():
    assert judge_clock(200, 3).result == "ok"
    wrong = judge_clock(-86_400_000, 3)
    assert (wrong.result, wrong.found[:23]) == ("warning", "It is 86,400.0 s behind")


def test_snapshot_marks_who_is_too_small():
    people = np.array([[300.0, 100, 340, 220], [500, 100, 508, 120]])
    picture = annotated(np.zeros((360, 640, 3), np.uint8), people, 31, "")
    assert (tuple(picture[160, 300]), tuple(picture[115, 500])) == (GOOD, BAD)
