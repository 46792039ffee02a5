"""Batches of a few crops for each of a few people."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from camtrail_models.arrays import Picture
from camtrail_models.pictures import read_picture
from camtrail_models.training.camera_effects import degrade
from camtrail_models.training.embedder_network import CROP_HEIGHT, CROP_WIDTH
from camtrail_wire.errors import CamtrailError

CROPS_PER_PERSON = 4


class People:
    """Every person of the recipe's sources. A number means one person within one folder."""

    def __init__(self, data: Path, patterns: list[str]) -> None:
        self.crops: list[list[Path]] = []
        self._sources: list[range] = []
        for pattern in patterns:
            by_person = defaultdict(list)
            for path in sorted(data.glob(pattern)):
                by_person[path.parent, path.name.split("_")[0]].append(path)
            if len(by_person) < 2:
                raise CamtrailError(f"{data / pattern} matches crops of fewer than two people.")
            self._sources.append(range(len(self.crops), len(self.crops) + len(by_person)))
            self.crops += by_person.values()
        sizes = np.array([sum(len(self.crops[i]) for i in source) for source in self._sources])
        self._shares = sizes / sizes.sum()

    def batch(self, people: int, random: np.random.Generator) -> tuple[list[Picture], list[int]]:
        """People come in two groups, each from one source, so that rivals share a setting."""
        chosen: list[int] = []
        for number in random.choice(len(self._sources), 2, p=self._shares):
            source = self._sources[number]
            chosen += random.permutation(source)[: people // 2].tolist()
        crops, labels = [], []
        for person in chosen:
            paths = self.crops[person]
            for index in np.resize(random.permutation(len(paths)), CROPS_PER_PERSON):
                crops.append(_reframe(read_picture(paths[index]), random))
                labels.append(person)
        for index in np.flatnonzero(random.random(len(crops)) < 0.2):
            _hide_behind(crops[index], crops[random.integers(len(crops))], random)
        return [degrade(crop, random, cast=0.045, grey=0.04) for crop in crops], labels


def _reframe(crop: Picture, random: np.random.Generator) -> Picture:
    """Shift, zoom and mirror, as a loose or tight detection would."""
    height, width = crop.shape[:2]
    zoom_x = CROP_WIDTH / width * random.uniform(0.92, 1.3) * random.choice([-1, 1])
    zoom_y = CROP_HEIGHT / height * random.uniform(0.92, 1.15)
    left = CROP_WIDTH * random.normal(0.5, 0.05) - zoom_x * width / 2
    top = CROP_HEIGHT * random.normal(0.5, 0.03) - zoom_y * height / 2
    transform = np.array([[zoom_x, 0, left], [0, zoom_y, top]])
    size = (CROP_WIDTH, CROP_HEIGHT)
    warped = cv2.warpAffine(crop, transform, size, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.uint8)


def _hide_behind(crop: Picture, other: Picture, random: np.random.Generator) -> None:
    """Cover one lower corner with part of somebody else."""
    width = int(CROP_WIDTH * random.uniform(0.2, 0.5))
    height = int(CROP_HEIGHT * random.uniform(0.3, 0.9))
    columns = slice(0, width) if random.random() < 0.5 else slice(-width, None)
    crop[-height:, columns] = other[:height, CROP_WIDTH // 4 : CROP_WIDTH // 4 + width]
