"""Reading the footage, its labelled boxes, and the times that the product gives for it."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import av
import numpy as np

from camtrail_models.arrays import Floats, Picture
from camtrail_tools.bench.bench import START

PETS_FPS = 7


def pictures(video: Path) -> Iterator[Picture]:
    with av.open(video) as reading:
        for frame in reading.decode(video=0):
            yield np.asarray(frame.to_ndarray(format="bgr24"), np.uint8)


def boxes_in(file: Path) -> Floats:
    """A MOT file's frame, id, left, top, right and bottom."""
    rows = np.loadtxt(file, delimiter=",", usecols=range(6))
    rows[:, 4:] += rows[:, 2:4]
    return rows


def seconds_in(time: str) -> float:
    return (datetime.fromisoformat(time) - START).total_seconds()
