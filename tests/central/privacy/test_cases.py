import csv
import hashlib
import io
import shutil
import subprocess
import zipfile
from contextlib import closing
from datetime import datetime, timedelta

import av
import numpy as np
import pytest

from support.command import camtrail, eventually
from support.served import served

AWKWARD = "=cmd()<img src=x onerror=alert(1)>'); DROP TABLE cases;-- ../../x"


@pytest.fixture(scope="module")
def central(indexed, tmp_path_factory):
    with served(shutil.copytree(indexed, tmp_path_factory.mktemp("cases") / "site")) as running:
        yield running


@pytest.fixture(scope="module")
def investigator(central):
    return central.client("investigator")


@pytest.fixture
def person(investigator):
    return next(each for each in investigator.get("/api/people").json() if each["count"] == 2)


def new_case(client, name="theft", **wanted):
    url = f"/api/cases/{client.post('/api/cases', json={'name': name}).json()['id']}"
    if wanted:
        assert client.post(f"{url}/items", json=wanted).status_code == 201
    return url


def exported(client, url, **asked):
    export = f"{url}/exports/{client.post(f'{url}/exports', json=asked).json()['id']}"
    eventually(lambda: client.get(export).json()["state"] in ("ready", "failed"))
    ready = client.get(export).json()
    body = client.get(ready["url"]).content
    assert hashlib.sha256(body).hexdigest() == ready["sha256"]
    return zipfile.ZipFile(io.BytesIO(body))


def test_journey_becomes_an_item_for_each_sighting_and_only_once(investigator, person):
    url = new_case(investigator, person=person["person"], note="Came in first.")
    case = investigator.post(f"{url}/items", json={"person": person["person"]}).json()
    assert [item["tracks"] for item in case["items"]] == [[s["track"]] for s in person["sightings"]]
    assert [note["text"] for note in case["notes"]] == ["Came in first."]
    assert investigator.get(case["items"][0]["thumbnail"]).content[8:12] == b"WEBP"
    assert investigator.get(f"{url}/items/{case['items'][0]['id']}/overlays").json()[0]["boxes"]


def test_export_is_withdrawn_when_the_masks_of_its_camera_change(central, investigator, person):
    seen, admin = person["sightings"][0], central.client()
    url = new_case(investigator, tracks=[seen["track"]])
    exported(investigator, url, clips=False)
    download = investigator.get(f"{url}/exports").json()[0]["url"]
    masks = [[[0, 0], [1, 0], [1, 1]]]
    for options, status in (({"rate_hz": 5}, 200), ({"masks": masks}, 404), ({}, 404)):
        admin.put(f"/api/cameras/{seen['camera']}/options", json=options).raise_for_status()
        assert (answer := investigator.get(download)).status_code == status
    assert "masks" in answer.text


def test_export_that_cannot_be_written_says_why_and_shows_no_path(central, investigator, person):
    url = f"{new_case(investigator, person=person['person'])}/exports"
    shutil.rmtree(folder := central.site / "central/exports", ignore_errors=True)
    folder.touch()
    try:
        investigator.post(url, json={"clips": False}).raise_for_status()
        eventually(lambda: investigator.get(url).json()[0]["state"] == "failed")
    finally:
        folder.unlink()
    assert investigator.get(url).json()[0]["error"] == "The export failed: File exists"


def test_case_exists_only_for_those_who_see_all_its_cameras(central, investigator, person):
    ours, theirs = person["sightings"]
    limited = central.client("investigator", [ours["camera"]])
    url, own = new_case(investigator, person=person["person"]), new_case(limited, "mine")
    item = investigator.get(url).json()["items"][0]
    for path in (url, f"{url}/exports", item["thumbnail"]):
        assert limited.get(path).status_code == 404
    assert limited.put(f"{url}/hold").status_code == 404
    assert url not in [f"/api/cases/{case['id']}" for case in limited.get("/api/cases").json()]
    assert limited.post(f"{own}/items", json={"tracks": [theirs["track"]]}).status_code == 404
    span = {key: theirs[key] for key in ("camera", "start", "end")}
    assert limited.post(f"{own}/items", json=span).status_code == 400
    added = limited.post(f"{own}/items", json={"person": person["person"]}).json()
    assert [item["camera"] for item in added["items"]] == [ours["camera"]]


def test_closed_case_takes_nothing_and_held_case_loses_nothing(investigator, person):
    url = new_case(investigator, person=person["person"], note="Came in first.")
    case = investigator.put(f"{url}/hold").json()
    for part in ("items", "notes"):
        refused = investigator.delete(f"{url}/{part}/{case[part][0]['id']}")
        assert "on hold" in refused.json()["detail"]
    assert investigator.get(url).json()["notes"] == case["notes"]
    assert "on hold" in investigator.delete(url).json()["detail"]
    assert investigator.patch(url, json={"closed": True, "name": "done"}).json()["held"]
    assert "closed" in investigator.post(f"{url}/notes", json={"text": "x"}).json()["detail"]
    investigator.delete(f"{url}/hold")
    assert investigator.delete(url).status_code == 204
    assert investigator.get(url).status_code == 404


@pytest.mark.parametrize(("from_s", "video"), [(0, "kept"), (-5, "lacking")])
def test_item_lacks_video_only_if_more_than_its_margin_is_missing(
    investigator, person, from_s, video
):
    seen = person["sightings"][0]
    watched = investigator.get(f"/api/cameras/{seen['camera']}/spans").json()["watched"][0]
    start, end = (
        (datetime.fromisoformat(watched["start"]) + timedelta(seconds=at_s)).isoformat()
        for at_s in (from_s, 2)
    )
    url = new_case(
        investigator, camera=seen["camera"], start=start, end=end, tracks=[seen["track"]]
    )
    investigator.put(f"{url}/hold")
    eventually(lambda: investigator.get(url).json()["items"][0]["video"] != "copying")
    assert investigator.get(url).json()["items"][0]["video"] == video
    report = exported(investigator, url, blur=False).read("report.html").decode()
    assert ("is missing" in report) == (video == "lacking")
    investigator.delete(f"{url}/hold")


@pytest.mark.parametrize(
    "body",
    [b"{}", b'{"person": 1, "event": 1}', b'{"person": 1, "note": "\\ud800"}', b'{"camera": "x"}'],
)
def test_unclear_item_is_refused(investigator, body):
    headers = {"content-type": "application/json"}
    url = f"{new_case(investigator)}/items"
    assert investigator.post(url, content=body, headers=headers).status_code == 422


def test_export_has_clips_sums_and_a_report_in_which_text_stays_text(
    central, investigator, person, tmp_path
):
    url = new_case(investigator, AWKWARD, tracks=[person["sightings"][0]["track"]], note=AWKWARD)
    unseen = {
        "camera": person["cameras"][0],
        "start": "2020-01-01T10:00Z",
        "end": "2020-01-01T10:01Z",
    }
    investigator.post(f"{url}/items", json=unseen)
    exported(investigator, url).extractall(tmp_path)
    checked = subprocess.run(
        ["sha256sum", "-c", "--strict", "SHA256SUMS"], cwd=tmp_path, check=True, capture_output=True
    )
    assert checked.stdout.count(b": OK") == 4
    report = (tmp_path / "report.html").read_text()
    assert "<img src=x" not in report
    assert "&lt;img src=x" in report
    assert "was not being watched at that time" in report
    (note,) = csv.DictReader((tmp_path / "notes.csv").read_text("utf-8-sig").splitlines())
    assert note["text"].startswith("'=cmd()")
    entries = central.client().get("/api/audit", params={"case": AWKWARD}).json()
    assert {"case.create", "case.add", "export.case", "case.zip", "export.download"} <= {
        entry["action"] for entry in entries
    }


def test_bystanders_are_blurred_unless_somebody_is_logged_as_choosing_otherwise(
    central, investigator, person
):
    span = {
        "camera": person["cameras"][0],
        "start": "2026-03-01T09:00:02Z",
        "end": "2026-03-01T09:00:03Z",
    }
    url, frames = new_case(investigator, "span", **span), []
    for asked in ({}, {"blur": False}):
        zipped = exported(investigator, url, **asked)
        with closing(av.open(io.BytesIO(zipped.read(zipped.namelist()[0])))) as clip:
            frames.append([f.to_ndarray(format="gray") for f in clip.decode(video=0)][-1])
    assert (np.abs(frames[0].astype(int) - frames[1]) > 30).sum() > 200
    entries = central.client().get("/api/audit", params={"case": "span"}).json()
    assert [entry["action"] for entry in entries].count("export.case.unblurred") == 1


def test_command_has_the_running_central_prepare_its_export(
    central, investigator, person, tmp_path
):
    url, out = new_case(investigator, tracks=[person["sightings"][0]["track"]]), tmp_path / "a.zip"
    case = url.split("/")[-1]
    said = camtrail("cases", "export", case, "--unblurred", "--out", out, "--site", central.site)
    assert said.stdout.split()[0] == investigator.get(f"{url}/exports").json()[0]["sha256"]


def test_admin_sees_what_a_policy_would_delete_and_sets_it(central):
    admin = central.client()
    assert admin.get("/api/retention").json()["days"] == 30
    assert admin.put("/api/retention", json={"days": 5, "embedding_days": 9}).status_code == 422
    assert admin.post("/api/retention/preview", json={"days": 1}).json()["due_days"] == 0
    assert admin.put("/api/retention", json={"days": 9}).json()["shards"][0]["embeddings"]
    assert admin.get("/api/retention").json()["days"] == 9


def test_erasing_is_refused_under_a_hold_and_reports_the_video_afterward(central, investigator):
    admin, person = central.client(), investigator.get("/api/people").json()[-1]["person"]
    url = new_case(investigator, "kept", person=person)
    investigator.put(f"{url}/hold")
    shown = admin.post("/api/erasures/preview", json={"person": person}).json()
    assert "kept" in [case["name"] for case in shown["cases"] if case["held"]]
    asked = {"tracks": shown["tracks"]}
    assert "'kept'" in admin.post("/api/erasures", json=asked).json()["detail"]
    investigator.delete(f"{url}/hold")
    number = admin.post("/api/erasures", json=asked).json()["id"]
    assert {each["kind"] for each in admin.get(f"/api/erasures/{number}").json()["video"]} >= {
        "original"
    }
    assert admin.get(f"/api/people/{person}").status_code == 404
    assert investigator.get(url).json()["items"] == []
