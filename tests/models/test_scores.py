"""Label files, and the measures that models are judged and calibrated by."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit

from camtrail_models.detector import Detections
from camtrail_models.training.detector_scores import Outcome, outcome
from camtrail_models.training.embedder_scores import ranking_scores
from camtrail_models.training.labelled_pictures import read_source
from camtrail_models.training.recipe import BoxSource, CropTest
from camtrail_wire.errors import CamtrailError

VOC = """<annotation><size><width>200</width><height>100</height></size><object><name>man</name>
<part><name>head</name><bndbox><xmin>1</xmin></bndbox></part>
<bndbox><xmin>20</xmin><ymin>20</ymin><xmax>60</xmax><ymax>80</ymax></bndbox></object></annotation>"""
COCO = {
    "categories": [{"id": 9, "name": "man"}],
    "images": [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 100}],
    "annotations": [{"image_id": 1, "category_id": 9, "bbox": [20, 20, 40, 60]}],
}


@pytest.mark.parametrize(
    ("picture", "labels", "text"),
    [
        ("images/val/a.jpg", "labels/val/a.txt", "\ufeff0 0.2 0.5 0.2 0.6\r\n\r\n7 0.5 0.5 1 1"),
        ("JPEGImages/a.jpg", "Annotations/a.xml", VOC),
        ("a.jpg", "all.json", json.dumps(COCO)),
    ],
    ids=["yolo", "voc", "coco"],
)
def test_each_format_gives_the_same_box_and_a_broken_file_is_named(picture, labels, text, tmp_path):
    for name in (picture, labels):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    coco = labels if labels.endswith("json") else None
    source = BoxSource(pictures=picture, coco=coco, kinds={"0": "person", "man": "person"})
    assert read_source(tmp_path, source)[0].objects_at((200, 100)) == pytest.approx(
        np.array([[0, 20, 20, 60, 80]])
    )
    (tmp_path / labels).write_text("0 20 20 40 60")
    with pytest.raises(CamtrailError, match=Path(labels).name):
        read_source(tmp_path, source)


def test_second_detection_of_an_object_is_wrong():
    truth = np.array([[0.0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10]])
    found = Detections(truth[[1, 0, 0]], np.array([0.7, 0.9, 0.8]), np.zeros(3, int))
    assert outcome(found, truth).average_precision == pytest.approx((1 + 2 / 3) / 3)


def test_platt_scaling_makes_timid_scores_honest():
    random = np.random.default_rng(0)
    scores = random.uniform(0.1, 0.8, 5000)
    right = random.random(5000) < expit(2 * logit(scores) + 1)
    slope, offset = Outcome(scores, right, 1).platt_scaling()
    assert Outcome(scores, right, 1).calibration_error > 0.1
    assert Outcome(expit(slope * logit(scores) + offset), right, 1).calibration_error < 0.03


def test_ranking_leaves_out_junk_and_the_querys_own_camera():
    angles = {"1_c1": 0, "-1_c2": 0.1, "2_c2": 0.2, "1_c2": 0.3}
    gallery = {Path(name): np.array([np.cos(a), np.sin(a)]) for name, a in angles.items()}
    test = CropTest(queries="", gallery="", camera=r"_c(\d)")
    scores = ranking_scores(test, {Path("1_c1"): np.array([1.0, 0])}, gallery)
    assert (scores["rank-1"], scores["mAP"], scores["mAP by hash, re-ranked"]) == (0, 0.5, 0.5)
