import av
import numpy as np
import pytest

from camtrail_models.boxes import crop, overlaps
from camtrail_models.detector import Detector
from camtrail_models.embedder import Embedder
from camtrail_models.manifest import BUNDLED, BUNDLED_DETECTOR, BUNDLED_EMBEDDER
from camtrail_tools.bench.peers import peer_manifest
from camtrail_wire.errors import CamtrailError


@pytest.fixture(scope="module")
def pets(shared):
    """Frames 1 and 8, each with its true boxes in the order of the people's ids."""
    truth = np.loadtxt(shared / "footage/pets/view1.gt.txt", delimiter=",")
    truth = truth[np.argsort(truth[:, 1], kind="stable")]
    truth[:, 4:6] += truth[:, 2:4]
    with av.open(shared / "footage/pets/view1.mp4") as video:
        frames = [
            f.to_ndarray(format="bgr24")
            for _, f in zip(range(8), video.decode(video=0), strict=False)
        ]
    return [(frames[number - 1], truth[truth[:, 0] == number, 2:6]) for number in (1, 8)]


@pytest.mark.parametrize("name", [None, "yolox_nano", "yolov5n_fp16", "yolov8n_int8"])
def test_detector_finds_the_people_in_a_real_frame(name, shared, pets, tmp_path):
    detector = Detector(peer_manifest(name, shared, tmp_path)) if name else Detector()
    picture, truth = pets[0]
    found = detector.detect(picture, 0.7)
    people = found[(found.kinds == 0) & (found.scores >= detector.manifest.sure_score)]
    assert len(people) <= len(truth) + 1  # there is a tripod
    assert (overlaps(truth, people.boxes).max(axis=1) >= 0.5).all()


@pytest.mark.parametrize("name", [None, "osnet_x0_25_msmt17"])
def test_embedder_knows_each_person_a_second_later(name, shared, pets, tmp_path):
    embedder = Embedder(peer_manifest(name, shared, tmp_path)) if name else Embedder()
    before, after = (
        np.array([embedder.describe(crop(p, box)).vector for box in boxes]) for p, boxes in pets
    )
    assert (before @ after.T).argmax(axis=1).tolist() == list(range(len(before)))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("yolox_nano", "416, 416", "640, 640", "1 x 3 x 416 x 416"),
        ("yolox_nano", "[416, 416]", '"any"', "input_size"),
        ("yolox_nano", '"yolox"', '"yolov8"', "candidates"),
        ("yolov8n_int8", '"yolov8"', '"yolov5"', "candidates"),
        ("yolox_nano", "layout", "classes = { person = [80] }\nlayout", "names 80"),
        ("yolox_nano", '"bgr"', '"grb"', "colour_order"),
        ("yolox_nano", "scale", "scael", "scael: there is no such setting"),
        ("yolox_nano", ".onnx", ".gone", "missing"),
    ],
)
def test_detector_that_does_not_fit_its_manifest_is_refused(
    name, old, new, cause, shared, tmp_path
):
    manifest = peer_manifest(name, shared, tmp_path)
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(CamtrailError, match=cause):
        Detector(manifest)


def _manifest(source, folder, old, new):
    text = (
        source.read_text().replace(old, new).replace('file = "', f'file = "{BUNDLED.as_posix()}/')
    )
    (folder / "own.toml").write_text(text)
    return folder / "own.toml"


def test_detector_given_as_an_embedder_is_refused(tmp_path):
    manifest = _manifest(BUNDLED_EMBEDDER, tmp_path, "embedder.onnx", "detector.onnx")
    manifest.write_text(manifest.read_text().replace("[80, 160]", "[64, 128]"))
    with pytest.raises(CamtrailError, match="one vector"):
        Embedder(manifest)


def test_file_that_is_not_onnx_is_refused(tmp_path):
    with pytest.raises(CamtrailError, match="not a usable ONNX model"):
        Detector(_manifest(BUNDLED_DETECTOR, tmp_path, "detector.onnx", "detector.toml"))


def test_embedder_fed_another_way_has_another_name(tmp_path):
    assert Embedder(_manifest(BUNDLED_EMBEDDER, tmp_path, "", "")).name == Embedder().name
    assert Embedder(_manifest(BUNDLED_EMBEDDER, tmp_path, "rgb", "bgr")).name != Embedder().name
