"""The real command against mock cameras, always in namespaces that have no route out."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from camtrail_tools.appliance.discovery import best
from camtrail_tools.appliance.onvif import Stream
from camtrail_tools.appliance.plans import plan
from camtrail_tools.appliance.sheet import read_sheet
from support import onvif_camera
from support.command import ENVIRONMENT
from support.namespaces import namespace
from support.onvif_camera import PASSWORD, USER

FIRST = "192.0.2.2"


@contextmanager
def network(*cameras):
    """The installer's namespace, with a cable to each camera. Yields a way to run `discover`."""
    with ExitStack() as stack:
        laptop, processes = stack.enter_context(namespace()), []
        for number, camera in enumerate(cameras):
            own, host = stack.enter_context(namespace()), f"192.0.2.{4 * number + 2}"
            laptop.join(own, f"192.0.2.{4 * number + 1}/30", f"{host}/30")
            words = sys.executable, onvif_camera.__file__, json.dumps(camera | {"host": host})
            processes.append(stack.enter_context(own.running(*words, stdout=subprocess.PIPE)))
            assert processes[-1].stdout.readline() == b"ready\n"
        assert not laptop.ip("route show default")

        def discover(*words, password=PASSWORD):
            environment = ENVIRONMENT | {"CAMTRAIL_CAMERA_PASSWORD": password}
            command = sys.executable, "-m", "camtrail_tools", "discover", *words
            done = laptop.run(*command, env=environment, timeout=120)
            assert "Traceback" not in done.stderr, done.stderr
            assert password not in done.stdout + done.stderr
            return done

        def complaints():
            processes[0].kill()
            return processes[0].stdout.read().decode().splitlines()

        discover.complaints = complaints
        yield discover


def test_cameras_on_every_interface_are_found_and_their_sheet_can_be_provisioned(tmp_path):
    recorder = [["a", "v1", "H265", 1920, 1080, 12.5], ["b", "v2", "H265", 352, 288, 3]]
    with network(
        {"behind_s": 86_400 * 400},
        {"login": "MD5", "has_services": False, "port": 8000},
        {"login": "SHA-256", "media": 2, "profiles": recorder},
    ) as discover:
        done = discover("--user", USER, "--json", "--csv", tmp_path / "cameras.csv")
    found = json.loads(done.stdout)
    assert [(each["source"], each["stream"]) for each in found] == [
        ("rtsp://viewer@192.0.2.2:554/sub", "H264 1280x720 at 15 fps"),
        ("rtsp://viewer@192.0.2.6:554/sub", "H264 1280x720 at 15 fps"),
        ("rtsp://viewer@192.0.2.10:554/a", "H265 1920x1080 at 12.5 fps"),
        ("rtsp://viewer@192.0.2.10:554/b", "H265 352x288 at 3 fps"),
    ]
    assert found[0]["model"] == "Mock One"
    assert found[3]["remark"] == "Raise its resolution. Raise its rate to 3.5 fps."
    boxes = plan(read_sheet(tmp_path / "cameras.csv").rows)
    assert [box.name for box in boxes] == [each["camera"] for each in found]


@pytest.mark.parametrize("login", ["token", "MD5"])
def test_wrong_password_is_tried_once_so_that_the_camera_does_not_lock(login):
    with network({"login": login}) as discover:
        done = discover(FIRST, "--user", USER, password="not-this-one")
        assert done.returncode == 1
        assert "refused the user or password" in done.stdout
        assert discover.complaints() == ["wrong login"]


def test_password_is_never_sent_in_the_clear():
    with network({"login": "basic"}) as discover:
        assert discover(FIRST, "--user", USER).returncode == 1
        assert discover.complaints() == []


def test_password_inside_a_streams_path_is_not_shown():
    path = "/user=admin&password=s3cret&channel=1&stream={token}.sdp"
    with network({"path": path, "login": "none"}) as discover:
        shown = discover(FIRST).stdout
    assert "/user=admin&password=...&channel=1&stream=sub.sdp" in shown


@pytest.mark.parametrize(
    "answer", ["<html><p>Sign in", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'], ids=["html", "dtd"]
)
def test_device_that_is_not_onvif_leads_to_manual_entry(answer):
    with network({"answer": answer}) as discover:
        done = discover(FIRST)
    assert "not ONVIF" in done.stdout
    assert "RTSP address" in done.stderr


def test_silent_network_says_what_to_try():
    with network() as discover:
        done = discover("--wait", 0.3)
        assert (done.returncode, done.stdout) == (1, "")
        assert "camtrail discover ADDRESS" in done.stderr
        assert "no user or password in it" in discover(f"admin:hunter@{FIRST}").stderr


@pytest.mark.parametrize(
    ("offered", "chosen"),
    [
        ([("H264", 1920, 25), ("H264", 640, 25)], 0),
        ([("H264", 3840, 25), ("H264", 640, 25)], 1),
        ([("H264", 3840, 25), ("H264", 352, 25)], 0),
        ([("H264", 1280, 2), ("H264", 704, 12)], 1),
        ([("JPEG", 1280, 10), ("H264", 1280, 10)], 1),
    ],
)
def test_stream_with_enough_detail_and_least_decoding_is_chosen(offered, chosen):
    streams = [Stream("", "", codec, w, w * 9 // 16, fps, False) for codec, w, fps in offered]
    assert best(streams) is streams[chosen]
