"""How often a detector is right on labelled pictures, and whether its scores say so."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, logit

from camtrail_models.arrays import Floats, Mask
from camtrail_models.boxes import overlaps
from camtrail_models.detector import Detections, Detector
from camtrail_models.pictures import read_picture
from camtrail_models.training.labelled_pictures import LabelledPicture
from camtrail_wire.kinds import KINDS, Kind

RIGHT_OVERLAP = 0.5
LEAST_SCORE = 0.02
MOST_IN_A_PICTURE = 100
TELLING_SCORE = 0.1  # below this, the many hopeless boxes would hide any error of calibration


@dataclass(frozen=True, slots=True)
class Outcome:
    """Every detection of one kind, best first."""

    scores: Floats
    right: Mask
    objects: int

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        scores = np.concatenate([part.scores for part in parts])
        order = np.argsort(-scores, kind="stable")
        right = np.concatenate([part.right for part in parts])
        return cls(scores[order], right[order], sum(part.objects for part in parts))

    @property
    def average_precision(self) -> float:
        precision = self.right.cumsum() / np.arange(1, len(self.right) + 1)
        best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
        return float(best_from_here[self.right].sum() / max(self.objects, 1))

    @property
    def calibration_error(self) -> float:
        """The mean gap between a score and how often the scores in its tenth are right."""
        scores, right = self._telling()
        gaps = np.bincount(np.minimum(10 * scores, 9).astype(int), scores - right)
        return float(np.abs(gaps).sum() / max(len(scores), 1))

    def platt_scaling(self) -> tuple[float, float]:
        """The slope and offset that turn a score's log odds into those of being right."""
        scores, right = self._telling()
        odds = logit(np.minimum(scores, 0.999))

        def cost(line: Floats) -> float:
            unchanged = (line[0] - 1) ** 2 + line[1] ** 2  # a prior, for kinds with few examples
            return float(unchanged - log_expit((2 * right - 1) * (line[0] * odds + line[1])).sum())

        slope, offset = minimize(cost, [1, 0], bounds=[(0.2, None), (None, None)]).x
        return float(slope), float(offset)

    def _telling(self) -> tuple[Floats, Mask]:
        chosen = self.scores >= TELLING_SCORE
        return self.scores[chosen], self.right[chosen]


def judge(
    detector: Detector, pictures: Iterable[LabelledPicture], side: int
) -> dict[Kind, Outcome]:
    """Each kind is judged on the pictures whose source labels it."""
    parts: dict[Kind, list[Outcome]] = {kind: [] for kind in KINDS}
    for picture in pictures:
        stored = read_picture(picture.path)
        pixels = np.asarray(cv2.resize(stored, None, fx=picture.source.squeezed, fy=1), np.uint8)
        found = detector.detect(pixels, side / max(pixels.shape), floor=LEAST_SCORE)
        objects = picture.objects_at(pixels.shape[1::-1])
        for kind in set(picture.source.kinds.values()):
            number = KINDS.index(kind)
            truth = objects[objects[:, 0] == number, 1:]
            parts[kind].append(outcome(found[found.kinds == number], truth))
    return {kind: Outcome.join(each) for kind, each in parts.items() if each}


def outcome(found: Detections, truth: Floats) -> Outcome:
    """As in Pascal VOC: the best detection of an object is right, and any other is wrong."""
    found = found[np.argsort(-found.scores, kind="stable")[:MOST_IN_A_PICTURE]]
    fits, right = overlaps(found.boxes, truth), np.zeros(len(found), bool)
    for row, fit in enumerate(fits):
        if fit.max(initial=0) >= RIGHT_OVERLAP:
            right[row] = True
            fits[:, fit.argmax()] = 0
    return Outcome(found.scores, right, len(truth))
