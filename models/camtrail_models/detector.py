"""Finding people, bags, bikes and vehicles in a picture."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Integers, Mask, Picture
from camtrail_models.grid import STRIDES, cells
from camtrail_models.manifest import BUNDLED_DETECTOR, DetectorManifest, Device
from camtrail_models.session import Session
from camtrail_wire.kinds import KINDS
from camtrail_wire.toml_files import read_toml

SAME_OBJECT_OVERLAP = 0.55
PADDING = (114, 114, 114)


@dataclass(frozen=True, slots=True)
class Detections:
    boxes: Floats
    """Left, top, right and bottom, in pixels."""
    scores: Floats
    kinds: Integers
    """Indexes into `KINDS`."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Mask | Integers) -> Self:
        return type(self)(self.boxes[rows], self.scores[rows], self.kinds[rows])

    def one_for_each_object(self) -> Self:
        if len(self) < 2:
            return self
        corner_and_size = np.hstack([self.boxes[:, :2], self.boxes[:, 2:] - self.boxes[:, :2]])
        lists = corner_and_size.tolist(), self.scores.tolist(), self.kinds.tolist()
        return self[np.array(cv2.dnn.NMSBoxesBatched(*lists, 0, SAME_OBJECT_OVERLAP), int)]

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(
            np.concatenate([np.zeros((0, 4)), *(part.boxes for part in parts)]),
            np.concatenate([np.zeros(0), *(part.scores for part in parts)]),
            np.concatenate([np.zeros(0, int), *(part.kinds for part in parts)]),
        )


class Detector:
    def __init__(self, manifest_path: Path = BUNDLED_DETECTOR, device: Device = "cpu") -> None:
        self.manifest = read_toml(manifest_path, DetectorManifest)
        self._session = Session(self.manifest, manifest_path, device)
        self.file = self._session.file
        setup = self._session.digest + self.manifest.model_dump_json(exclude={"file", "sha256"})
        self.name = hashlib.sha256(setup.encode()).hexdigest()[:16]
        size = self.manifest.input_size
        self.fixed_size = None if size == "any" else size
        for width, height in [self.fixed_size] if self.fixed_size else [(96, 64), (32, 128)]:
            self._check(self._session.try_size(width, height), width, height)

    def detect(self, picture: Picture, zoom: float, floor: float | None = None) -> Detections:
        """What is in `picture`, enlarged by `zoom`. A model of fixed size chooses its own zoom."""
        canvas, stretch = self.canvas(picture, zoom)
        rows = self._rows(self._session.run(canvas))
        by_kind = self._scores(rows)
        found = np.flatnonzero(by_kind.max(axis=1) >= (floor or self.manifest.weak_score))
        centres, sizes = rows[found, :2], rows[found, 2:4]
        if self.manifest.layout in ("camtrail", "yolox"):
            grid = cells(*canvas.shape[1::-1])[found]
            middle = 0.5 if self.manifest.layout == "camtrail" else 0
            centres = grid[:, :2] + (centres + middle) * grid[:, 2:]
            sizes = np.exp(np.minimum(sizes, 8)) * grid[:, 2:]
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]) / (*stretch, *stretch)
        boxes = np.minimum(np.maximum(boxes, 0), picture.shape[1::-1] * 2)
        every = Detections(boxes, by_kind[found].max(axis=1), by_kind[found].argmax(axis=1))
        return every[(boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= 1].one_for_each_object()

    def canvas(self, picture: Picture, zoom: float) -> tuple[Picture, Floats]:
        """The picture as the model sees it, and how far it was enlarged along x and y."""
        extent = np.array(picture.shape[1::-1])
        if self.fixed_size:
            zoom = (self.fixed_size / extent).min()
        size = np.maximum(np.rint(extent * zoom), 1).astype(int)
        right, below = self.fixed_size - size if self.fixed_size else -size % STRIDES[-1]
        zoomed = resized(picture, size.tolist())
        canvas = cv2.copyMakeBorder(zoomed, 0, below, 0, right, cv2.BORDER_CONSTANT, value=PADDING)
        return np.asarray(canvas, np.uint8), size / extent

    def _rows(self, output: Floats) -> Floats:
        return output.T if self.manifest.layout == "yolov8" else output

    @property
    def _first_class_column(self) -> int:
        return 5 if self.manifest.layout in ("yolox", "yolov5") else 4

    def _scores(self, rows: Floats) -> Floats:
        scores = np.zeros((len(KINDS), len(rows)), np.float32)
        for kind, classes in self.manifest.classes.items():
            scores[KINDS.index(kind)] = rows.T[np.add(classes, self._first_class_column)].max(0)
        return (scores * rows[:, 4] if self._first_class_column == 5 else scores).T

    def _check(self, output: Floats, width: int, height: int) -> None:
        layout = self.manifest.layout
        rows = self._rows(output)
        expected = len(cells(width, height)) * (3 if layout == "yolov5" else 1)
        if rows.ndim != 2 or len(rows) != expected:
            raise self._session.misfit(
                f'layout "{layout}" has {expected} candidates at {width} x {height}, but its '
                f"output is {' x '.join(map(str, output.shape))}"
            )
        classes = rows.shape[1] - self._first_class_column
        highest = max(map(max, self.manifest.classes.values()))
        if highest >= classes:
            raise self._session.misfit(f"`classes` names {highest}, but it has only {classes}")
        if not (rows[:, 4:].min() >= -0.01 and rows[:, 4:].max() <= 1.01):
            raise self._session.misfit(f'under layout "{layout}" its scores are not within 0 to 1')
        in_pixels = rows[:, 0].max() > 0.7 * width
        if in_pixels != (layout in ("yolov5", "yolov8")):
            raise self._session.misfit(f'its boxes are not in the units of layout "{layout}"')


def resized(picture: Picture, size: Sequence[int]) -> Picture:
    """Halving averages every pixel, and is quicker than INTER_AREA."""
    while picture.shape[1] > 2 * size[0] and picture.shape[0] > 2 * size[1]:
        half = picture.shape[1] // 2, picture.shape[0] // 2
        picture = np.asarray(cv2.resize(picture, half), np.uint8)
    return np.asarray(cv2.resize(picture, size), np.uint8)
