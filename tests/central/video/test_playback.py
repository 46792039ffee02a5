"""Through a real central, a real RTSP server and a real browser."""

import shutil
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from urllib.parse import quote

import numpy as np
import pytest

from camtrail_central.archive.reader import Archive
from camtrail_central.cameras.options import CameraOptions, set_options
from camtrail_models.pictures import decode_picture
from support.command import camtrail, eventually, read_rows, running
from support.footage import write_video
from support.reels import number_of, numbered, played
from support.rtsp import PASSWORD, rtsp_server
from support.served import Served, served

START = datetime.fromisoformat("2026-03-01T09:00:00Z")
BOTTOM = [[(0, 0.6), (1, 0.6), (1, 1), (0, 1)]]
SHOW = """async ([url, seconds]) => {
    const video = Object.assign(document.createElement("video"), { src: url, muted: true });
    const event = (name) => new Promise((done, fail) => {
        video.addEventListener(name, done, { once: true });
        video.onerror = () => fail(new Error(video.error.message));
    });
    await event("loadeddata");
    const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight).getContext("2d");
    const rows = [];
    for (const second of seconds) {
        video.currentTime = second;
        await event("seeked");
        for (let tries = 0, near = false; !near; tries++) { // the frame may follow the event
            await new Promise((done) => setTimeout(done, 50));
            try {
                const frame = new VideoFrame(video);
                near = Math.abs(frame.timestamp / 1e6 - second) < 0.5;
                canvas.drawImage(frame, 0, 0);
                frame.close();
            } catch (error) {
                if (error.name !== "InvalidStateError") throw error;
            }
            if (tries > 300) throw new Error(`No frame came at ${second} s.`);
        }
        rows.push([...canvas.getImageData(0, video.videoHeight >> 2, video.videoWidth, 1).data]);
    }
    video.currentTime = video.duration - 0.3;
    await Promise.all([event("ended"), video.play()]);
    return [video.duration, rows];
}"""


def between(first, last, since=START):
    start, end = (since + timedelta(seconds=each) for each in (first, last))
    return {"start": start.isoformat(), "end": end.isoformat()}


@contextmanager
def browser(central, client):
    """Gives the numbers of the frames that Chromium shows at those seconds of a video."""
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(central.link(client.name))

        def show(video, seconds):
            duration_s, rows = page.evaluate(SHOW, [video["url"], seconds])
            assert duration_s == pytest.approx(video["duration_s"], abs=0.15)
            return [number_of(np.reshape(row, (1, -1, 4))) for row in rows]

        yield show


def mask(central, camera, **more):
    archive = Archive(central.site / "central")
    set_options(archive, camera, CameraOptions(masks=BOTTOM, **more))
    archive.close()


@pytest.fixture(scope="module")
def central(indexed, tmp_path_factory):
    site = shutil.copytree(indexed, tmp_path_factory.mktemp("playback") / "site")
    with served(site) as central:
        yield central


def test_boxes_lie_on_the_people_in_the_clip(central, walkers):
    viewer, camera = central.client("viewer"), walkers[0].stem
    clip = viewer.get(f"/api/cameras/{camera}/clip", params=between(2, 4)).json()["video"]
    began = datetime.fromisoformat(clip["start"])
    frames = played(viewer.get(clip["url"]).content)
    truth = read_rows(walkers[0].with_suffix(".gt.txt"))
    tracks = viewer.get(f"/api/cameras/{camera}/tracks", params=between(2, 4)).json()
    at_ms = 1000 * (START.timestamp() + 2.5)
    fps = round(1000 / (frames[1][0] - frames[0][0]))
    left, _, width, _ = truth[(truth[:, 0] == round(2.5 * fps) + 1) & (truth[:, 1] == 1)][0, 2:]
    middles = [
        np.interp(at_ms, t["times_ms"], np.array(t["boxes"])[:, ::2].mean(1)) for t in tracks
    ]
    assert min(abs(np.array(middles) * clip["width"] - left - width / 2)) < width / 4
    assert began <= START + timedelta(seconds=2)
    assert all(track["person"] for track in tracks if track["kind"] == "person")


def test_video_answers_ranges_and_only_for_whoever_asked(central, walkers):
    seen, hidden = (video.stem for video in walkers)
    viewer, other = central.client("viewer", [seen]), central.client("viewer")
    url = viewer.get(f"/api/cameras/{seen}/clip", params=between(5, 7)).json()["video"]["url"]
    part = viewer.get(url, headers={"Range": "bytes=4-11"})
    assert (part.status_code, part.content[:4]) == (206, b"ftyp")
    assert other.get(url).status_code == 404
    for route in ("clip", "snapshot", "spans", "tracks"):
        assert viewer.get(f"/api/cameras/{hidden}/{route}", params=between(0, 2)).status_code == 404
        assert other.get(f"/api/cameras/nowhere/{route}", params=between(0, 2)).status_code == 404
    assert viewer.get(f"/api/cameras/{seen}/snapshot").headers["x-camtrail-picture"] == "recorded"
    too_long = viewer.get(f"/api/cameras/{seen}/clip", params=between(0, 301))
    assert "5 minutes" in too_long.json()["detail"]
    with central.catalogue() as catalogue:
        query = "SELECT action FROM audit WHERE who = ? AND action LIKE 'view.%'"
        assert [row[0] for row in catalogue.execute(query, (viewer.name,))] == ["view.clip"]


def test_large_picture_that_is_polled_is_logged_once(central, walkers):
    viewer, admin = central.client("viewer"), central.client()
    viewer.get("/api/cameras")
    for _ in range(3):
        viewer.get(f"/api/cameras/{walkers[0].stem}/snapshot?size=large").raise_for_status()

    def actions(**query):
        entries = admin.get("/api/audit", params={"who": viewer.name, **query}).json()
        return [entry["action"] for entry in entries if entry["action"] != "sign_in"]

    eventually(lambda: "read" in actions())
    assert actions(without="read") == ["view.snapshot"]


def test_film_shows_a_journey_in_the_cameras_that_the_caller_may_see(central, walkers):
    viewer, cameras = central.client("viewer"), [video.stem for video in walkers]
    person = next(p["person"] for p in viewer.get("/api/people").json() if p["cameras"] == cameras)
    film = viewer.get(f"/api/people/{person}/film").json()
    assert [each["camera"] for each in film["chapters"]] == [cameras[0], None, cameras[1]]
    assert film["chapters"][1]["note"].startswith("Out of sight for")
    frames = played(viewer.get(film["url"]).content)
    for chapter in film["chapters"]:
        picture = next(frame for at, frame in frames if at >= 1000 * chapter["at_s"] + 1200)
        boxed = (np.abs(picture.astype(int) - (0, 215, 255)).max(axis=2) < 70).sum() > 100
        assert boxed == bool(chapter["camera"])
    limited = central.client("viewer", cameras[1:]).get(f"/api/people/{person}/film").json()
    assert [each["camera"] for each in limited["chapters"]] == cameras[1:]


def test_chromium_shows_each_frame_of_a_recording_at_its_time(tmp_path):
    videos = [
        write_video(tmp_path / f"{codec}.mp4", numbered(100), codec=codec)
        for codec in ("libx264", "libx265")
    ]
    site = tmp_path / "site"
    camtrail("index", *videos, "--site", site, "--start", START.isoformat())
    videos[0] = videos[0].rename(tmp_path / "moved.mp4")
    with served(site) as central, browser(central, viewer := central.client("viewer")) as show:

        def clip(camera):
            return viewer.get(f"/api/cameras/{camera}/clip", params=between(3.5, 9)).json()

        gone = clip("libx264")["gone"]
        assert gone["cause"] == "file_moved"
        assert tmp_path.name not in gone["reason"]
        camtrail("index", videos[0], "--site", site)
        for camera in ("libx264", "libx265"):
            video = clip(camera)["video"]
            first_s = (datetime.fromisoformat(video["start"]) - START).total_seconds()
            assert show(video, [each - first_s for each in (8.25, 4.05, 6.75)]) == [82, 40, 67]
        mask(central, "libx265", recorder_url="https://nvr/{camera}")
        assert viewer.get(video["url"]).status_code == 404
        again = clip("libx265")
        assert again["recorder"] == "https://nvr/libx265"
        assert played(viewer.get(again["video"]["url"]).content)[0][1][60:].max() < 30


def test_live_camera_and_played_file_give_snapshots_and_clips_in_step(tmp_path):
    video, site = write_video(tmp_path / "file.mp4", numbered(1000)), tmp_path / "site"
    with rtsp_server(tmp_path, [video]) as host, ExitStack() as stack:
        sources = f"rtsp://viewer:{quote(PASSWORD, safe='')}@{host}/0", video
        names = "--camera", "live", "--camera", "file"
        process = stack.enter_context(running("run", *sources, *names, "--port", 0, "--site", site))
        central = Served(site, process, stack)
        viewer = central.client("viewer")
        show = stack.enter_context(browser(central, viewer))

        def snapshot(camera, **query):
            answer = viewer.get(f"/api/cameras/{camera}/snapshot", params=query)
            if answer.is_success:
                taken = datetime.fromisoformat(answer.headers["x-camtrail-time"])
                kind = answer.headers["x-camtrail-picture"]
                return (query or kind == "live") and (taken, decode_picture(answer.content, ""))
            return None

        def reaches(camera, moment):
            spans = viewer.get(f"/api/cameras/{camera}/spans").json()["video"]
            return spans and datetime.fromisoformat(spans[-1]["end"]) > moment

        for camera in ("live", "file"):
            taken, picture = eventually(lambda camera=camera: snapshot(camera))
            eventually(lambda c=camera, until=taken + timedelta(seconds=5): reaches(c, until))
            taken, picture = snapshot(camera)
            eventually(lambda c=camera, until=taken + timedelta(seconds=1): reaches(c, until))
            clip = viewer.get(f"/api/cameras/{camera}/clip", params=between(-2, 1, taken)).json()
            assert (clip["gone"], clip["video"]["converted"]) == (None, False)
            at_s = (taken - datetime.fromisoformat(clip["video"]["start"])).total_seconds()
            assert show(clip["video"], [at_s + 0.03])[0] == pytest.approx(number_of(picture), abs=1)
            earlier = snapshot(camera, at=taken.isoformat())[1]
            assert number_of(earlier) == pytest.approx(number_of(picture), abs=1)
            mask(central, camera)
            assert picture[70:].min() > 150 > 30 > snapshot(camera)[1][60:].max()


def test_tiles_get_the_tracks_in_view_in_the_caller_s_cameras(walkers, tmp_path):
    site, (first, second) = tmp_path / "site", (video.stem for video in walkers)
    with running("run", *walkers, "--port", 0, "--site", site) as process, ExitStack() as stack:
        central = Served(site, process, stack)
        viewer, limited = central.client("viewer"), central.client("viewer", [second])
        track = eventually(lambda: viewer.get("/api/in-view", params={"camera": first}).json())[0]
        assert first not in {each["camera"] for each in limited.get("/api/in-view").json()}
        assert (track["camera"], len(track["boxes"])) == (first, len(track["times_ms"]))
