"""Views of the same ground: finding them, and the evidence of two tracks standing on one spot."""

import cv2
import numpy as np

from camtrail_central.identity.layout import Overlap
from camtrail_central.identity.looks import Looks
from camtrail_central.identity.visits import Visits, feet, runs
from camtrail_central.index.segment import ranges
from camtrail_models.arrays import Floats, Integers, Mask

TOGETHER_S = 1.0
SAMPLE_MS, MOST_SAMPLES = 400, 60
LEAST_SPREAD, MOST_SPREAD = 0.05, 0.14  # of a foot's place, in body heights
CROWD_AREA = 2.5  # over which a stranger's foot might be, in square body heights
WRONG_BOX_SHARE = 0.12
FEWEST_PAIRS, FEWEST_SAMPLES = 3, 50
MOST_PAIRS = 1500
AGREEING, LOOK_MARGIN = 2.5, 2.0  # evidence


class Together:
    """Where pairs of tracks stood at the same moments, unless feet were out of frame."""

    def __init__(self, visits: Visits, first: Integers, second: Integers) -> None:
        start_ms = np.rint(1000 * np.maximum(visits.start_s[first], visits.start_s[second]))
        span_ms = np.rint(1000 * np.minimum(visits.end_s[first], visits.end_s[second])) - start_ms
        step_ms = np.maximum(SAMPLE_MS, span_ms / MOST_SAMPLES)
        pair, steps = ranges(0 * first, np.ceil(span_ms / step_ms).astype(int))
        times_ms, boxes = start_ms[pair] + steps * step_ms[pair], np.empty((2, len(pair), 4))
        for side, rows in enumerate((first, second)):
            for row, own in runs(rows[pair]):
                boxes[side, own] = visits.tracks[row].path.at_times(times_ms[own])
        grounded = (boxes[:, :, 3] < 0.985).all(axis=0)
        self.pair, boxes = pair[grounded], boxes[:, grounded]
        """Whose each moment is."""
        self._counts = np.bincount(self.pair, minlength=len(first))
        self.seconds = self._counts * step_ms / 1000
        self.feet = [feet(each) for each in boxes]
        self._per_height = [
            np.column_stack([visits.aspect[rows[self.pair]], np.ones(len(each))])
            / np.maximum(np.diff(each[:, 1::2]), 0.01)
            for rows, each in zip((first, second), boxes, strict=True)
        ]

    def errors(self, mapping: Floats) -> Floats:
        """In body heights, in the kinder view: a far foot's pixel is a stride in the near one."""
        ways = (_project(np.linalg.inv(mapping), self.feet[1]), _project(mapping, self.feet[0]))
        misses = zip(ways, self.feet, self._per_height, strict=True)
        both = [np.linalg.norm((way - foot) * scale, axis=1) for way, foot, scale in misses]
        least: Floats = np.minimum(both[0], both[1])
        return least

    def evidence(self, mapping: Floats, spread: float) -> Floats:
        """Log likelihood ratio of one person to two. Moments close in time say much the same."""
        density = (1 + (self.errors(mapping) / spread) ** 2 / 6) ** -4 / (2 * np.pi * spread**2)
        each = np.log((1 - WRONG_BOX_SHARE) * CROWD_AREA * density + WRONG_BOX_SHARE)
        means = np.bincount(self.pair, each, len(self._counts)) / np.maximum(self._counts, 1)
        return np.asarray(means * np.minimum(self.seconds / 1.5, 5))


def _project(mapping: Floats, points: Floats) -> Floats:
    mapped = np.column_stack([points, np.ones(len(points))]) @ mapping.T
    projected: Floats = mapped[:, :2] / np.where(np.abs(mapped[:, 2:]) < 1e-9, 1e-9, mapped[:, 2:])
    return projected


def ground_evidence(visits: Visits, overlaps: list[Overlap], a: Integers, b: Integers) -> Floats:
    """For each pair of concurrent tracks; minus infinity unless their views overlap."""
    evidence = np.full(len(a), -np.inf)
    grounds = {(each.first, each.second): (each.mapping, each.spread) for each in overlaps}
    for cameras, chosen, first, second in visits.by_camera_pair(a, b, among=list(grounds)):
        evidence[chosen] = Together(visits, first, second).evidence(*grounds[cameras])
    return evidence


def learn_overlaps(visits: Visits, looks: Looks, a: Integers, b: Integers) -> list[Overlap]:
    """`a` and `b` list the pairs of tracks that are in view at the same time."""
    alike, overlaps = looks.evidence(a, b), []
    for cameras, chosen, first, second in visits.by_camera_pair(a, b, FEWEST_PAIRS):
        latest = slice(-MOST_PAIRS, None)
        evidence = alike[chosen][latest]
        # People in uniform are alike everywhere, so looks only choose which pairs to try.
        seeds = _best_for_both(first[latest], second[latest], evidence) & (evidence > 0)
        if seeds.sum() >= FEWEST_PAIRS:
            pairs = Together(visits, first[latest], second[latest])
            if found := _fit_ground(pairs, seeds, evidence):
                overlaps.append(Overlap(cameras[0], cameras[1], *found))
    return overlaps


def _best_for_both(first: Integers, second: Integers, evidence: Floats) -> Mask:
    _, tracks = np.unique(np.concatenate([first, second]), return_inverse=True)
    best = np.full(len(tracks), -np.inf)
    np.maximum.at(best, tracks, np.tile(evidence, 2))
    return np.asarray((evidence >= best[tracks].reshape(2, -1) - 2).all(axis=0))


def _fit_ground(pairs: Together, seeds: Mask, alike: Floats) -> tuple[Floats, float, int] | None:
    """A homography by RANSAC from the seeds' feet, refitted to all the pairs that then agree."""
    agreeing = seeds
    for _ in range(3):
        chosen = agreeing[pairs.pair]
        if agreeing.sum() < FEWEST_PAIRS or chosen.sum() < FEWEST_SAMPLES:
            return None
        first, second = (own[chosen] for own in pairs.feet)
        fitted, _ = cv2.findHomography(first, second, cv2.RANSAC, 0.04)
        if fitted is None or np.linalg.cond(fitted) > 1e4:
            return None
        mapping = np.asarray(fitted, float)
        errors = pairs.errors(mapping)[chosen]
        spread = float(np.clip(np.median(errors), LEAST_SPREAD, MOST_SPREAD))
        agreeing = pairs.evidence(mapping, spread) > AGREEING
    # Eight numbers can bend a few straight walks onto each other by luck. So most pairs that look
    # alike must agree, and those that agree must look more alike than the rest.
    seconds = pairs.seconds + 1e-9
    if (agreeing & seeds).sum() < FEWEST_PAIRS or seconds @ (
        agreeing & seeds
    ) < seconds @ seeds / 2:
        return None
    rest = np.average(alike, weights=seconds * ~agreeing) if not agreeing.all() else -np.inf
    convincing = np.average(alike, weights=seconds * agreeing) > min(rest + LOOK_MARGIN, 0)
    return (mapping, spread, int(agreeing.sum())) if convincing else None
