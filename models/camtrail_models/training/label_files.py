"""The three usual ways to store boxes: YOLO text, Pascal VOC XML and COCO JSON."""

import json
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from camtrail_models.arrays import Floats

Shapes = list[tuple[str, Floats]]
"""Each object's class, and two corners or an outline in fractions of the picture."""

UNREADABLE = (OSError, ValueError, LookupError, TypeError, ElementTree.ParseError)


def labels_beside(picture: Path) -> Path:
    """VOC keeps `Annotations` beside `JPEGImages`. YOLO keeps `labels` beside `images`."""
    if picture.parent.name == "JPEGImages":
        return picture.parent.with_name("Annotations") / f"{picture.stem}.xml"
    folders = list(picture.parent.parts)
    last = max((at for at, name in enumerate(folders) if name == "images"), default=None)
    if last is not None:
        folders[last] = "labels"
    return Path(*folders, f"{picture.stem}.txt")


def read_labels(file: Path) -> Shapes:
    return _voc(file) if file.suffix == ".xml" else _yolo(file)


def _yolo(file: Path) -> Shapes:
    shapes = []
    for words in filter(None, map(str.split, file.read_text("utf-8-sig").splitlines())):
        points = np.array(words[1:], float).reshape(-1, 2)
        if len(points) < 2 or not (np.abs(points - 0.5) < 1).all():
            raise ValueError("a line must be a class, then fractions of the picture")
        if len(points) == 2:
            points = points[0] + np.outer([-0.5, 0.5], points[1])
        shapes.append((words[0], points))
    return shapes


def _voc(file: Path) -> Shapes:
    def numbers(within: ElementTree.Element, *names: str) -> Floats:
        return np.array([within.findtext(name, "") for name in names], float)

    root = ElementTree.parse(file).getroot()
    size = numbers(root, "size/width", "size/height")
    corners = [f"bndbox/{name}" for name in ("xmin", "ymin", "xmax", "ymax")]
    return [
        (each.findtext("name", ""), numbers(each, *corners).reshape(2, 2) / size)
        for each in root.iterfind("object")
    ]


def read_coco(file: Path) -> dict[str, Shapes]:
    """By picture's file name. Crowd regions are left out."""
    coco = json.loads(file.read_bytes())
    names = {each["id"]: each["name"] for each in coco["categories"]}
    pictures = {each["id"]: each for each in coco["images"]}
    shapes = defaultdict(list)
    for each in coco["annotations"]:
        if not each.get("iscrowd"):
            picture = pictures[each["image_id"]]
            corners = np.reshape(each["bbox"], (2, 2)).cumsum(axis=0)
            shapes[Path(picture["file_name"]).name].append(
                (names[each["category_id"]], corners / (picture["width"], picture["height"]))
            )
    return shapes
