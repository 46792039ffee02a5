"""From a picture to the vectors that are searched for."""

from collections.abc import Callable

import cv2
import numpy as np

from camtrail_central.index.rows import ShelfName
from camtrail_central.search.by_example import Portrait
from camtrail_models.arrays import Floats, Picture
from camtrail_models.boxes import areas, crop
from camtrail_models.detector import Detector
from camtrail_models.embedder import Embedder
from camtrail_wire.errors import CamtrailError
from camtrail_wire.kinds import KINDS

TALL = 1.7  # height over width, from which a picture is taken to be a crop already
PHOTO_SIDES = (320, 640)


def subject(picture: Picture, load_detector: Callable[[], Detector]) -> Picture:
    """The most prominent person in `picture`, or all of it if it is a crop or shows nobody."""
    if np.shape(picture)[2:] != (3,) or not picture.size or picture.dtype != np.uint8:
        raise CamtrailError("A picture must be an array of height x width x 3 bytes, in BGR.")
    height, width = picture.shape[:2]
    if height >= TALL * width:
        return picture
    best, prominence, detector = picture, 0.0, load_detector()
    for side in PHOTO_SIDES:
        found = detector.detect(picture, min(2.0, side / max(height, width)))
        sure = found.scores >= detector.manifest.sure_score
        people = found[sure & (found.kinds == KINDS.index("person"))]
        for box, value in zip(
            people.boxes, people.scores * np.sqrt(areas(people.boxes)), strict=True
        ):
            if value > prominence:
                best, prominence = crop(picture, box), value
    return best


def portrait(crop: Picture, embedder_named: Callable[[str], Embedder | None]) -> Portrait:
    """Each shelf is searched with its own embedder, and in grey if its tracks had no colour."""
    grey = np.asarray(
        cv2.cvtColor(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR), np.uint8
    )

    def vector(shelf: ShelfName) -> Floats | None:
        embedder = embedder_named(shelf.model)
        return (
            embedder.describe_still(grey if shelf.colourless else crop).vector if embedder else None
        )

    return vector
