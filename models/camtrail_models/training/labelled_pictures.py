"""Folders of pictures with YOLO label files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Picture
from camtrail_models.pictures import read_picture
from camtrail_models.training.recipe import BoxSource
from camtrail_wire.errors import CamtrailError
from camtrail_wire.kinds import KINDS

KEPT_SIDE = 512  # pictures stay in memory, no larger than this


@dataclass(frozen=True, eq=False)
class LabelledPicture:
    path: Path
    source: BoxSource
    shapes: list[tuple[int, Floats]]
    """Each object's kind, and two corners or an outline in fractions of the picture."""

    @cached_property
    def pixels(self) -> Picture:
        picture = read_picture(self.path)
        shrink = min(1.0, KEPT_SIDE / max(picture.shape))
        small = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        return np.asarray(small, np.uint8)

    @cached_property
    def objects(self) -> Floats:
        """Rows of kind and corners, in the coordinates of `pixels`."""
        size = self.pixels.shape[1::-1]
        rows = [[kind, *at.min(0) * size, *at.max(0) * size] for kind, at in self.shapes]
        return np.array(rows, np.float32).reshape(-1, 5)


def read_source(data: Path, source: BoxSource) -> list[LabelledPicture]:
    pictures = []
    for path in sorted(data.glob(source.pictures)):
        labels = path.parent.with_name("labels") / f"{path.stem}.txt"
        try:
            rows = [np.array(line.split(), float) for line in labels.read_text().splitlines()]
            shapes = [
                (KINDS.index(source.kinds[int(row[0])]), _points(row[1:]))
                for row in rows
                if len(row) and int(row[0]) in source.kinds
            ]
        except (OSError, ValueError) as error:
            raise CamtrailError(f"Cannot read the labels in {labels}: {error}") from error
        pictures.append(LabelledPicture(path, source, shapes))
    if not pictures:
        raise CamtrailError(f"No picture matches {data / source.pictures}.")
    return pictures


def _points(values: Floats) -> Floats:
    points = values.reshape(-1, 2)
    if len(points) > 2:
        return points
    centre, size = points
    return np.array([centre - size / 2, centre + size / 2])
