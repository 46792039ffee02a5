"""Views of the same ground: finding them, and the evidence of two tracks standing on one spot."""

import cv2
import numpy as np

from camtrail_central.identity.layout import Overlap
from camtrail_central.identity.looks import Looks
from camtrail_central.identity.visits import Visits, feet
from camtrail_central.tracks import Track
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
    """Where two tracks stood at the same moments, leaving out those when feet were out of frame."""

    def __init__(self, first: Track, second: Track) -> None:
        start_ms, end_ms = max(first.start_ms, second.start_ms), min(first.end_ms, second.end_ms)
        step_ms = max(SAMPLE_MS, (end_ms - start_ms) / MOST_SAMPLES)
        times_ms = np.arange(start_ms, end_ms, step_ms)
        boxes = [track.path.at_times(times_ms) for track in (first, second)]
        grounded = (boxes[0][:, 3] < 0.985) & (boxes[1][:, 3] < 0.985)
        self.seconds = grounded.sum() * step_ms / 1000
        self.feet = [feet(each[grounded]) for each in boxes]
        self._per_height = [
            np.array([track.width / track.height, 1])
            / np.maximum(np.diff(each[grounded, 1::2]), 0.01)
            for track, each in zip((first, second), boxes, strict=True)
        ]

    def errors(self, mapping: Floats) -> Floats:
        """In body heights, in the kinder view: a far foot's pixel is a stride in the near one."""
        ways = (_project(np.linalg.inv(mapping), self.feet[1]), _project(mapping, self.feet[0]))
        misses = zip(ways, self.feet, self._per_height, strict=True)
        both = [np.linalg.norm((way - foot) * scale, axis=1) for way, foot, scale in misses]
        least: Floats = np.minimum(both[0], both[1])
        return least

    def evidence(self, mapping: Floats, spread: float) -> float:
        """Log likelihood ratio of one person to two. Moments close in time say much the same."""
        if not self.seconds:
            return 0.0
        density = (1 + (self.errors(mapping) / spread) ** 2 / 6) ** -4 / (2 * np.pi * spread**2)
        each = np.log((1 - WRONG_BOX_SHARE) * CROWD_AREA * density + WRONG_BOX_SHARE)
        return float(each.mean() * min(self.seconds / 1.5, 5))


def _project(mapping: Floats, points: Floats) -> Floats:
    mapped = np.column_stack([points, np.ones(len(points))]) @ mapping.T
    projected: Floats = mapped[:, :2] / np.where(np.abs(mapped[:, 2:]) < 1e-9, 1e-9, mapped[:, 2:])
    return projected


def ground_evidence(visits: Visits, overlaps: list[Overlap], a: Integers, b: Integers) -> Floats:
    """For each pair of concurrent tracks; minus infinity unless their views overlap."""
    evidence = np.full(len(a), -np.inf)
    grounds = {(each.first, each.second): (each.mapping, each.spread) for each in overlaps}
    for cameras, chosen, first, second in visits.by_camera_pair(a, b) if overlaps else ():
        if cameras in grounds:
            evidence[chosen] = [
                Together(visits.tracks[i], visits.tracks[j]).evidence(*grounds[cameras])
                for i, j in zip(first, second, strict=True)
            ]
    return evidence


def learn_overlaps(visits: Visits, looks: Looks, a: Integers, b: Integers) -> list[Overlap]:
    """`a` and `b` list the pairs of tracks that are in view at the same time."""
    alike, overlaps = looks.evidence(a, b), []
    for cameras, chosen, first, second in visits.by_camera_pair(a, b):
        latest = slice(-MOST_PAIRS, None)
        evidence = alike[chosen][latest]
        # People in uniform are alike everywhere, so looks only choose which pairs to try.
        seeds = _best_for_both(first[latest], second[latest], evidence) & (evidence > 0)
        if seeds.sum() >= FEWEST_PAIRS:
            both = zip(first[latest], second[latest], strict=True)
            pairs = [Together(visits.tracks[i], visits.tracks[j]) for i, j in both]
            if found := _fit_ground(pairs, seeds, evidence):
                overlaps.append(Overlap(cameras[0], cameras[1], *found))
    return overlaps


def _best_for_both(first: Integers, second: Integers, evidence: Floats) -> Mask:
    best = np.full(max(first.max(), second.max()) + 1, -np.inf)
    np.maximum.at(best, np.concatenate([first, second]), np.tile(evidence, 2))
    chosen: Mask = (evidence >= best[first] - 2) & (evidence >= best[second] - 2)
    return chosen


def _fit_ground(
    pairs: list[Together], seeds: Mask, alike: Floats
) -> tuple[Floats, float, int] | None:
    """A homography by RANSAC from the seeds' feet, refitted to all the pairs that then agree."""
    agreeing = seeds
    for _ in range(3):
        chosen = [pairs[index] for index in np.flatnonzero(agreeing)]
        if len(chosen) < FEWEST_PAIRS or sum(len(p.feet[0]) for p in chosen) < FEWEST_SAMPLES:
            return None
        first, second = (np.vstack([pair.feet[side] for pair in chosen]) for side in (0, 1))
        fitted, _ = cv2.findHomography(first, second, cv2.RANSAC, 0.04)
        if fitted is None or np.linalg.cond(fitted) > 1e4:
            return None
        mapping = np.asarray(fitted, float)
        errors = np.concatenate([pair.errors(mapping) for pair in chosen])
        spread = float(np.clip(np.median(errors), LEAST_SPREAD, MOST_SPREAD))
        agreeing = np.array([pair.evidence(mapping, spread) > AGREEING for pair in pairs])
    # Eight numbers can bend a few straight walks onto each other by luck. So most pairs that look
    # alike must agree, and those that agree must look more alike than the rest.
    seconds = np.array([pair.seconds for pair in pairs]) + 1e-9
    if (agreeing & seeds).sum() < FEWEST_PAIRS or seconds @ (
        agreeing & seeds
    ) < seconds @ seeds / 2:
        return None
    rest = np.average(alike, weights=seconds * ~agreeing) if not agreeing.all() else -np.inf
    convincing = np.average(alike, weights=seconds * agreeing) > min(rest + LOOK_MARGIN, 0)
    return (mapping, spread, int(agreeing.sum())) if convincing else None
