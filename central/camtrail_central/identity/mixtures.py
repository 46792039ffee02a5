"""Gaussian mixtures in the plane. scikit-learn's take longer to import than a clip's to fit."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from camtrail_models.arrays import Floats

MOST_TURNS, SETTLED = 100, 0.01  # a change in mean log likelihood
_DRAWS = np.random.RandomState(0).uniform(size=100)


@dataclass(frozen=True, slots=True)
class Mixture:
    weights: Floats
    centres: Floats
    covariances: Floats
    """Rows of xx, xy and yy."""

    @classmethod
    def fitted(cls, points: Floats, count: int, least_spread: float) -> Self:
        """By expectation maximisation, from k-means++ seeds. `count` of the points must differ."""
        least = least_spread**2 * np.array([1.0, 0, 1])
        weights = np.full(count, 1 / len(points))
        mixture, before = cls(weights, _seeds(points, count), np.tile(least, (count, 1))), -np.inf
        for _ in range(MOST_TURNS):
            logs = mixture.log_densities(points)
            totals = np.logaddexp.reduce(logs, axis=1)
            shares = np.exp(logs - totals[:, None])
            sizes = shares.sum(axis=0) + 1e-15
            centres = shares.T @ points / sizes[:, None]
            x, y = points[:, :1] - centres[:, 0], points[:, 1:] - centres[:, 1]
            moments = (shares * np.array([x * x, x * y, y * y])).sum(axis=1) / sizes
            mixture = cls(sizes / sizes.sum(), centres, moments.T + least)
            if abs(totals.mean() - before) < SETTLED:
                break
            before = totals.mean()
        return mixture

    def log_densities(self, points: Floats) -> Floats:
        """A column for each Gaussian, with its weight. Each point may have a mixture of its own."""
        x, y = (points[:, axis, None] - self.centres[..., axis] for axis in (0, 1))
        xx, xy, yy = (self.covariances[..., part] for part in range(3))
        volume = xx * yy - xy**2
        distance = (yy * x**2 - 2 * xy * x * y + xx * y**2) / volume
        logs: Floats = np.log(self.weights / (2 * np.pi * np.sqrt(volume))) - distance / 2
        return logs

    def criterion(self, points: Floats) -> float:
        """The Bayesian information criterion, of which less is better."""
        fit = np.logaddexp.reduce(self.log_densities(points), axis=1).sum()
        return float((6 * len(self.weights) - 1) * np.log(len(points)) - 2 * fit)


def _seeds(points: Floats, count: int) -> Floats:
    """Each is the best of a few points, which are drawn by their distance from the seeds so far."""
    draws = iter(_DRAWS.tolist())
    chosen = [int(next(draws) * len(points))]
    nearest = ((points - points[chosen[0]]) ** 2).sum(axis=1)
    for _ in range(1, count):
        places = [next(draws) * nearest.sum() for _ in range(2 + int(np.log(count)))]
        tried = nearest.cumsum()[:-1].searchsorted(places)
        outcomes = np.minimum(nearest, ((points - points[tried, None]) ** 2).sum(axis=2))
        best = outcomes.sum(axis=1).argmin()
        chosen.append(tried[best])
        nearest = outcomes[best]
    return points[chosen]
