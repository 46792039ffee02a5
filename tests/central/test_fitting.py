"""The small solvers that stand in for libraries which are slow to import."""

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from camtrail_central.identity.descent import minimised
from camtrail_central.identity.mixtures import Mixture


@pytest.mark.parametrize("count", [1, 3, 8])
def test_a_mixture_is_the_one_that_scikit_learn_fits(count):
    random = np.random.default_rng(count)
    points = random.random((4, 2))[random.integers(4, size=200)] + random.normal(0, 0.04, (200, 2))
    theirs = GaussianMixture(
        count, reg_covar=0.05**2, tol=0.01, init_params="k-means++", random_state=0
    ).fit(points)
    ours = Mixture.fitted(points, count, 0.05)
    assert ours.centres == pytest.approx(theirs.means_)
    assert ours.criterion(points) == pytest.approx(theirs.bic(points))


def test_descent_finds_the_bottom_of_a_narrow_valley():
    scales, bottom = np.geomspace(1, 100, 30), np.arange(30.0)

    def loss(values):
        return scales @ (values - bottom) ** 2 / 2, scales * (values - bottom)

    assert minimised(loss, np.zeros(30), 60) == pytest.approx(bottom, abs=0.01)
