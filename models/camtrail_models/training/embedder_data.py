"""Batches of a few crops for each of a few people."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from camtrail_models.arrays import Picture
from camtrail_models.pictures import read_picture
from camtrail_models.training.camera_effects import degrade
from camtrail_models.training.embedder_network import CROP_HEIGHT, CROP_WIDTH
from camtrail_models.training.labelled_crops import Outfit, named_by, read_outfits
from camtrail_models.training.recipe import CropSource
from camtrail_wire.errors import CamtrailError

CROPS_PER_PERSON = 4
PALETTES = {(0, 1, 2): 0.7, (2, 1, 0): 0.15, (1, 0, 2): 0.15}
"""Orders of the colour channels, and how often a batch has each.

In another order the same people are new ones, in colours that the sources are short of.
"""


@dataclass(frozen=True, slots=True)
class Batch:
    crops: list[Picture]
    people: list[int]
    palette: int


class People:
    """Every person of the recipe's sources."""

    def __init__(self, data: Path, sources: list[CropSource]) -> None:
        self.crops: list[list[Path]] = []
        self.outfits: list[Outfit] = []
        self._sources: list[range] = []
        for source in sources:
            by_person = defaultdict(list)
            for path in source.paths(data):
                by_person[named_by(source.person, path)].append(path)
            if len(by_person) < 2:
                raise CamtrailError(f"{data / source.pictures} shows fewer than two people.")
            self._sources.append(range(len(self.crops), len(self.crops) + len(by_person)))
            self.crops += by_person.values()
            outfits = read_outfits(data / source.attributes) if source.attributes else {}
            self.outfits += [outfits.get(Path(name).name, Outfit()) for name in by_person]
        self._shares = np.array([s.share for s in sources]) / sum(s.share for s in sources)
        self._read = cache(read_picture)

    def batch(self, people: int, random: np.random.Generator) -> Batch:
        """People come in two groups, each from one source, so that rivals share a setting."""
        chosen: list[int] = []
        for number in random.choice(len(self._sources), 2, p=self._shares):
            chosen += random.permutation(self._sources[number])[: people // 2].tolist()
        palette = int(random.choice(len(PALETTES), p=list(PALETTES.values())))
        channels = list(PALETTES)[palette]
        crops = [
            self._read(path).take(channels, axis=2)
            for person in chosen
            for path in a_few_of(self.crops[person], random)
        ]
        return Batch(vary(crops, random), np.repeat(chosen, CROPS_PER_PERSON).tolist(), palette)


def a_few_of(paths: list[Path], random: np.random.Generator) -> list[Path]:
    return [paths[at] for at in np.resize(random.permutation(len(paths)), CROPS_PER_PERSON)]


def vary(crops: list[Picture], random: np.random.Generator) -> list[Picture]:
    """As another detection, crowd and camera might have shown each."""
    framed = [_reframe(crop, random) for crop in crops]
    for index in np.flatnonzero(random.random(len(framed)) < 0.2):
        _hide_behind(framed[index], framed[random.integers(len(framed))], random)
    return [degrade(crop, random, cast=0.045, grey=0.05) for crop in framed]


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
