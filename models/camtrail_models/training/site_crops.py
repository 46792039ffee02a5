"""A site's crops, with what time and place say of who is who, and the test that they make."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from camtrail_models.arrays import Floats
from camtrail_models.training.embedder_scores import average_precision

HELD_OUT_SHARE = 0.25
APART_MS = 3000  # two crops of a track that are closer than this are too alike to test anything


@dataclass(frozen=True, slots=True)
class Crop:
    file: Path
    person: int
    track: int
    time_ms: int


@dataclass(frozen=True, slots=True)
class SiteCrops:
    crops: list[Crop]
    strangers: dict[int, set[int]]
    """For each person, those who are certainly others."""

    @property
    def people_with_rivals(self) -> int:
        present = {crop.person for crop in self.crops}
        return sum(bool(self.strangers.get(person, set()) & present) for person in present)

    def split(self) -> tuple[Self, Self]:
        """The earlier crops, to learn from, and the latest, to be tested on."""
        cut_ms = np.quantile([crop.time_ms for crop in self.crops] or [0], 1 - HELD_OUT_SHARE)
        return (
            replace(self, crops=[crop for crop in self.crops if crop.time_ms < cut_ms - APART_MS]),
            replace(self, crops=[crop for crop in self.crops if crop.time_ms >= cut_ms]),
        )

    def precisions(self, vectors: Mapping[Path, Floats]) -> Floats:
        """For each track that can be tested, how well it finds its person among strangers."""
        rows_of, by_track = defaultdict(list), defaultdict(list)
        for row, crop in enumerate(self.crops):
            rows_of[crop.person].append(row)
        every = np.array([vectors[crop.file] for crop in self.crops])
        for row, crop in enumerate(self.crops):
            own = [at for at in rows_of[crop.person] if _tests(crop, self.crops[at])]
            rivals = [at for p in self.strangers.get(crop.person, ()) for at in rows_of.get(p, ())]
            if own and rivals:
                order = np.argsort(-(every[rivals + own] @ every[row]), kind="stable")
                right = np.arange(len(order)) >= len(rivals)
                by_track[crop.track].append(average_precision(right, order))
        return np.array([np.mean(each) for each in by_track.values()])


def _tests(crop: Crop, other: Crop) -> bool:
    return crop.track != other.track or abs(crop.time_ms - other.time_ms) >= APART_MS


def wins(new: Floats, old: Floats) -> bool:
    """By more than the standard error of the gain, track for track."""
    gains = new - old
    return bool(gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains)))
