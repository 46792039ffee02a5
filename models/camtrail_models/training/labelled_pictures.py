"""Pictures with the objects in them."""

import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Picture
from camtrail_models.pictures import read_picture
from camtrail_models.training.label_files import UNREADABLE, labels_beside, read_coco, read_labels
from camtrail_models.training.recipe import BoxSource
from camtrail_wire.errors import CamtrailError
from camtrail_wire.kinds import KINDS

KEPT_SIDE, MOST_KEPT = 640, 5000  # so many pictures stay in memory, no larger than that
HELD_OUT_ONE_IN = 25


@dataclass(frozen=True, eq=False)
class LabelledPicture:
    path: Path
    source: BoxSource
    shapes: list[tuple[int, Floats]]
    """Each object's kind, and two corners or an outline in fractions of the picture."""

    @property
    def is_held_out(self) -> bool:
        """For calibration. Copies whose names differ only after a full stop stay together."""
        return zlib.crc32(self.path.name.split(".")[0].encode()) % HELD_OUT_ONE_IN == 0

    @property
    def pixels(self) -> Picture:
        return _shrunk(self.path)

    @cached_property
    def objects(self) -> Floats:
        """Rows of kind and corners, in the coordinates of `pixels`."""
        return self.objects_at(self.pixels.shape[1::-1])

    def objects_at(self, size: tuple[int, ...]) -> Floats:
        rows = [[kind, *at.min(0) * size, *at.max(0) * size] for kind, at in self.shapes]
        return np.array(rows, np.float32).reshape(-1, 5)


@lru_cache(MOST_KEPT)
def _shrunk(path: Path) -> Picture:
    picture = read_picture(path)
    shrink = min(1.0, KEPT_SIDE / max(picture.shape))
    small = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8)


def read_source(data: Path, source: BoxSource) -> list[LabelledPicture]:
    paths, pictures = source.paths(data), []
    file = data / (source.coco or "")
    try:
        coco = read_coco(file) if source.coco else None
        for path in paths:
            every = (
                coco[path.name] if coco is not None else read_labels(file := labels_beside(path))
            )
            shapes = [
                (KINDS.index(source.kinds[name]), points)
                for name, points in every
                if name in source.kinds
            ]
            pictures.append(LabelledPicture(path, source, shapes))
    except UNREADABLE as error:
        raise CamtrailError(f"Cannot read the labels in {file}: {error}") from error
    return pictures
