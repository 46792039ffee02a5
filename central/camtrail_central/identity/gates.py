"""Each camera's gates, from a Gaussian mixture over where its tracks begin and end."""

import numpy as np

from camtrail_central.identity.layout import Gate, GateTable
from camtrail_central.identity.mixtures import Mixture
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
    tried = []
    for count in range(1, min(most, len(set(map(tuple, points.tolist())))) + 1):
        mixture = Mixture.fitted(points, count, SMALLEST_SPREAD)
        tried.append((mixture.criterion(points), count, mixture))
        if count - min(tried)[1] >= 2:
            break
    best = min(tried)[2]
    parts = best.centres.tolist(), best.covariances.tolist(), best.weights.tolist()
    return [
        Gate(camera, tuple(centre), tuple(covariance), weight)
        for centre, covariance, weight in zip(*parts, strict=True)
    ]


def locate(table: GateTable, visits: Visits, feet: Floats) -> tuple[Integers, Floats]:
    """The likeliest gate for each track's foot, and how dense gates are there (1 is even).

    The cameras that have no gates are given one each, numbered on from the rest.
    """
    whole_view = len(table.weights) - 1
    own = [table.of_camera.get(name, [whole_view]) for name in visits.cameras]
    counts = np.array([len(each) for each in own], int)
    numbers = np.array([number for each in own for number in each], int)
    named = numbers + (numbers == whole_view) * (np.cumsum(numbers == whole_view) - 1)
    gate, density, firsts = (
        np.zeros(len(visits), int),
        np.ones(len(visits)),
        counts.cumsum() - counts,
    )
    for count, rows in runs(counts[visits.camera]):
        places = firsts[visits.camera[rows], None] + np.arange(count)
        columns = table.weights, table.centres, table.covariances
        mixtures = Mixture(*(column.take(numbers[places], axis=0) for column in columns))
        logs = mixtures.log_densities(feet[rows])
        gate[rows] = named[places[:, 0] + logs.argmax(axis=1)]
        density[rows] = 0.3 + 0.7 * np.exp(logs).sum(axis=1)
    return gate, density
