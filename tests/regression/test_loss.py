"""Each loss beside its textbook form."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import log_loss, mean_gamma_deviance, mean_poisson_deviance

from mlpie.regression.data import Data
from mlpie.regression.loss import TAILS, Loss

RNG = np.random.default_rng(0)
F = RNG.uniform(0.5, 3, 50)
TARGETS = {
    "absolute": F + RNG.normal(size=50),
    "relative": F * RNG.lognormal(0, 0.4, 50),
    "robust": F + RNG.standard_t(2, 50),
    "bernoulli": 1.0 * (RNG.random(50) < expit(F - 2)),
    "poisson": 1.0 * RNG.poisson(np.exp(F)),
}
TEXTBOOK = {
    "absolute": lambda y: np.mean((y - F) ** 2),
    "relative": lambda y: mean_gamma_deviance(y, F),
    "robust": lambda y: (
        2 * TAILS / (TAILS + 1) * np.mean(stats.t.logpdf(0, TAILS) - stats.t.logpdf(y - F, TAILS))
    ),
    "bernoulli": lambda y: 2 * log_loss(y, expit(F)),
    "poisson": lambda y: mean_poisson_deviance(y, np.exp(F)),
}


@pytest.mark.parametrize("name", TARGETS)
def test_the_deviance_is_the_textbooks_and_the_weights_give_its_slope(name):
    y, loss = TARGETS[name], Loss(name, 1e-12 if name in ("bernoulli", "poisson") else 1.0)
    assert loss.deviance(Data.from_arrays(F[:, None], y), F) == pytest.approx(TEXTBOOK[name](y))
    _, roots, residuals = loss.terms(y, F)
    slopes = (loss.terms(y, F + 1e-6)[0] - loss.terms(y, F - 1e-6)[0]) / 2e-6
    assert slopes == pytest.approx(-2 * roots * residuals, rel=1e-4, abs=1e-6)


def test_a_relative_error_of_the_wrong_sign_is_large_and_points_back():
    deviances, roots, residuals = Loss("relative").terms(np.array([2.0, -2]), np.array([-1.0, 0]))
    assert (deviances > 100).all()
    assert np.sign(roots * residuals).tolist() == [1, -1]
