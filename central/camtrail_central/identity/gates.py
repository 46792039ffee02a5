"""Each camera's gates, from a Gaussian mixture over where its tracks begin and end."""

import numpy as np

from camtrail_central.identity.layout import Gate
from camtrail_central.identity.visits import Visits, runs
from camtrail_models.arrays import Floats, Integers

POINTS_PER_GATE = 8
MOST_GATES = 8
MOST_POINTS = 1000
SMALLEST_SPREAD = 0.05


def learn_gates(visits: Visits) -> list[Gate]:
    gates = []
    for camera, rows in runs(visits.camera):
        latest = rows[-MOST_POINTS // 2 :]
        points = np.vstack([visits.entry.foot[latest], visits.exit.foot[latest]])
        gates += _fit(visits.cameras[camera], points)
    return gates


def _fit(camera: str, points: Floats) -> list[Gate]:
    """EM for more and more gates, until two in a row fail to improve the information criterion."""
    most = min(MOST_GATES, len(points) // POINTS_PER_GATE)
    if most < 2:
        return [Gate(camera)]
    from sklearn.mixture import GaussianMixture  # slow to import, and seldom needed

    tried = []
    for count in range(1, min(most, len(np.unique(points, axis=0))) + 1):
        mixture = GaussianMixture(
            count, reg_covar=SMALLEST_SPREAD**2, tol=0.01, init_params="k-means++", random_state=0
        ).fit(points)
        tried.append((mixture.bic(points), count, mixture))
        if count - min(tried)[1] >= 2:
            break
    best = min(tried)[2]
    return [
        Gate(camera, tuple(mean.tolist()), tuple(spread.ravel()[[0, 1, 3]].tolist()), float(weight))
        for mean, spread, weight in zip(best.means_, best.covariances_, best.weights_, strict=True)
    ]


def locate(gates: list[Gate], visits: Visits, feet: Floats) -> tuple[Integers, Floats]:
    """The likeliest gate for each track's foot, and how dense gates are there (1 is even)."""
    gate, density = np.zeros(len(visits), int), np.ones(len(visits))
    of_camera: dict[str, list[int]] = {}
    for number, each in enumerate(gates):
        of_camera.setdefault(each.camera, []).append(number)
    for camera, rows in runs(visits.camera):
        numbers = of_camera[visits.cameras[camera]]
        x, y = np.moveaxis(feet[rows, None] - [gates[n].centre for n in numbers], -1, 0)
        xx, xy, yy = np.transpose([gates[n].covariance for n in numbers])
        volume = xx * yy - xy**2
        distance = (yy * x**2 - 2 * xy * x * y + xx * y**2) / volume
        scale = [gates[n].weight for n in numbers] / (2 * np.pi * np.sqrt(volume))
        logs = np.log(scale) - distance / 2
        gate[rows] = np.take(numbers, logs.argmax(axis=1))
        density[rows] = 0.3 + 0.7 * np.exp(logs).sum(axis=1)
    return gate, density
