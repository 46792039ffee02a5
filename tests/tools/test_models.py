"""Adding a model to a site, scoring one, and a site that improves its own."""

import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from camtrail_models.manifest import BUNDLED, BUNDLED_EMBEDDER
from camtrail_tools.bench.peers import MANIFESTS
from camtrail_tools.simulating import write_videos
from camtrail_tools.simulator.figures import line_up
from camtrail_tools.simulator.world import World
from camtrail_tools.site import Site
from support import command
from support.command import camtrail, refusal, rows
from support.footage import crossing, pictures_of

WEIGHTS = (BUNDLED / "embedder.onnx").read_bytes()
DIGEST = hashlib.sha256(WEIGHTS).hexdigest()


@pytest.fixture
def own(tmp_path):
    """The bundled embedder fed another way, which makes it another model."""
    (folder := tmp_path / "own").mkdir()
    (folder / "embedder.onnx").write_bytes(WEIGHTS)
    (folder / "model.toml").write_text(BUNDLED_EMBEDDER.read_text().replace("rgb", "bgr"))
    return folder


def test_added_embedder_is_used_and_tracks_of_the_last_are_still_found(
    own, indexed, walkers, tmp_path
):
    site = shutil.copytree(indexed, tmp_path / "site")
    (site / "settings.toml").write_text("# mine\n[analysis]\nrate_hz = 6\n")
    before = Site(site).embedder.name
    camtrail("models", "add", own, "--site", site)
    shutil.rmtree(own)
    assert Site(site).embedder.name != before
    assert (site / "settings.toml").read_text().startswith("# mine\n[analysis]\nrate_hz = 6\n")
    cv2.imwrite(str(tmp_path / "who.png"), pictures_of(walkers[0])[25])
    assert rows("search", "--like", tmp_path / "who.png", "--site", site)[0]["person"] == 1
    with Site(site).embedder.file.open("ab") as file:
        file.write(b"\0")
    assert "`sha256` pins" in refusal("index", walkers[0], "--site", site)


@pytest.mark.parametrize("name", ["yolox_nano", "yolov8n_int8"])
def test_detector_is_checked_on_a_picture(name, shared, tmp_path):
    manifest = tmp_path / "m.toml"
    words = "models", "add", shared / "peers", "--manifest", manifest, "--site", tmp_path / "site"
    manifest.write_text(f'file = "{name}.onnx"\n{MANIFESTS[name]}classes = {{ person = [5] }}')
    assert "finds nobody" in refusal(*words)
    assert not (tmp_path / "site").exists()
    manifest.write_text(f'file = "{name}.onnx"\n{MANIFESTS[name]}')
    assert "It finds" in camtrail(*words).stderr


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200 if self.path == "/maker/net/resolve/v2/embedder.onnx" else 404)
        for header in (
            ("X-Repo-Commit", "1" * 40),
            ("ETag", DIGEST),
            ("Content-Length", len(WEIGHTS)),
        ):
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(WEIGHTS)


def test_download_must_be_pinned_and_match_its_pin(own, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever).start()
        try:
            monkeypatch.setitem(
                command.ENVIRONMENT, "HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}"
            )
            words = "--manifest", own / "model.toml", "--site", tmp_path / "site"
            assert "must be pinned" in refusal("models", "add", "hf:maker/net@v2", *words)
            assert "Cannot fetch" in refusal(
                "models", "add", "hf:maker/net", *words, "--sha256", DIGEST
            )
            assert f"and not {'0' * 64}" in refusal(
                "models", "add", "hf:maker/net@v2", *words, "--sha256", "0" * 64
            )
            assert not (tmp_path / "site").exists()
            camtrail("models", "add", "hf:maker/net@v2", *words, "--sha256", DIGEST.upper())
        finally:
            hub.shutdown()
    assert Site(tmp_path / "site").embedder.manifest.sha256 == DIGEST


def test_evaluate_scores_the_tests_of_a_recipe(tmp_path):
    picture, boxes = line_up(0)
    cv2.imwrite(str(tmp_path / "all.png"), picture)
    sizes = (boxes[:, 2:] - boxes[:, :2]) / (640, 360)
    labelled = np.hstack([boxes[:, :2] / (640, 360) + sizes / 2, sizes])
    np.savetxt(tmp_path / "all.txt", [*labelled, (0.9, 0.1, 0.1, 0.1)], "0 %f %f %f %f")
    source = 'pictures = "*.png"\nkinds = { 0 = "person" }\n'
    (tmp_path / "r.toml").write_text(
        f"steps = 1\nlearning_rate = 1\n[[sources]]\n{source}[tests.drawn]\n{source}"
    )
    figures = rows(
        "models", "evaluate", "detector", "--recipe", tmp_path / "r.toml", "--data", tmp_path
    )
    assert figures[0] == {"test": "drawn", "measure": "person AP50", "percent": 80}


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="needs the `train` extra")


def test_site_with_too_little_to_learn_from_is_told_so(torch, indexed, tmp_path):
    site = shutil.copytree(indexed, tmp_path / "site")
    assert (
        "too little to learn from" in camtrail("models", "adapt", "--site", site, ok=False).stderr
    )
    assert not list(site.glob(".crops*"))


def test_adapted_embedder_is_adopted_only_where_it_wins(torch, own, tmp_path):
    visits = [crossing(person, 0, 2.2 * person, 7) for person in range(1, 26)]
    site = tmp_path / "site"
    camtrail("index", *write_videos(World(1, seed=1), visits, 63, tmp_path), "--site", site)
    assert "no clear win" in camtrail("models", "adapt", "--steps", 2, "--site", site).stderr
    assert not (site / "settings.toml").exists()
    blinded = (own / "model.toml").read_text().replace("scale = 1.0", "scale = 0.001")
    (own / "model.toml").write_text(blinded)
    (site / "settings.toml").write_text('[models]\nembedder = "../own/model.toml"')
    assert "Adopted" in camtrail("models", "adapt", "--steps", 2, "--site", site).stderr
    assert Site(site).embedder.manifest.scale == 1
    assert not [*site.glob(".crops*"), *site.glob("models/adapting*")]
