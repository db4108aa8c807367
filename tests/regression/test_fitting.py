"""The compiled fitter, beside NumPy, SciPy and statsmodels."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import curve_fit

from mlpie.formula import Formula
from mlpie.regression.data import Data
from mlpie.regression.fitting.fitter import Fitter
from mlpie.regression.fitting.sample import Errors, Sample
from mlpie.regression.loss import Loss
from mlpie.regression.measures import r2
from mlpie.regression.methods.memetic.breeder import Breeder
from mlpie.regression.model import Model, numbers_of
from mlpie.regression.outcome import COUNT, NUMBER, YES_NO
from mlpie.regression.settings import MAX_SIZE, SearchSettings
from tests.formula.compiled.trees import NAMES, formulas

RNG = np.random.default_rng(0)
A, B, C = X = RNG.uniform([[0.5], [-2], [1]], [[3], [2], [9]], (3, 200))
PLAIN = ("add", "sub", "mul", "div", "square", "cube", "pow", "sqrt", "exp", "log", "sin", "cos")


def sample_of(y, loss=None, outcome=NUMBER):
    data = replace(Data.from_arrays(X.T, y, NAMES), outcome=outcome)
    ranges = {name: (values.min(), values.max()) for name, values in data.columns.items()}
    return Sample(data, np.arange(data.rows), ranges, Errors(loss or Loss.plain(data)))


def fitted(text, sample):
    return Fitter(sample).refit([Model(Formula.parse(text))])[0]


def test_any_formula_has_numpys_values():
    sample, some = sample_of(A + B), list(formulas(150, (*PLAIN, "max", "min", "abs", "tanh")))
    for formula, fit in zip(some, Fitter(sample).refit([*map(Model, some)], 0), strict=True):
        expected = r2(A + B, formula.evaluate(sample.rows.columns))
        assert fit.found.quality == pytest.approx(expected, rel=1e-8), formula


def test_a_tree_is_written_with_the_values_of_its_genes():
    sample = sample_of(5 + A * C + np.sin(B) + 0.1 * RNG.normal(size=200))
    breeder = Breeder(sample, SearchSettings(max_size=MAX_SIZE), 1)
    members = breeder.members_of([*map(Model, formulas(300, (*PLAIN, "max", "min")))])
    models = breeder.found(breeder.refit(members, 5).usable)
    assert len(models) > 100
    for found in models:
        predicted = found.model.predict(sample.rows.columns)
        assert found.quality == pytest.approx(r2(sample.rows.y, predicted), abs=1e-5), found.model


def test_nonlinear_numbers_and_their_errors_are_scipys():
    def law(_, a, b, c, d, e):
        return a + b * np.exp(c * A) / (C + d) * C**e

    y = law(None, 3, 2, -0.7, 2, 1.4) + 0.01 * RNG.normal(size=200)
    best, covariance = curve_fit(law, A, y, [3, 2, -1, 2, 1])
    fit = fitted("2.5 + 1.8 * exp(-0.6 * a) / (c + 1.5) * c^1.3", sample_of(y))
    assert numbers_of(fit.found.model.formula) == pytest.approx(best, rel=1e-4)
    assert fit.errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-2)


@pytest.mark.parametrize(
    ("y", "loss", "outcome", "family"),
    [
        (RNG.poisson(np.exp(A - B / 2)), None, COUNT, sm.families.Poisson()),
        (RNG.random(200) < 1 / (1 + np.exp(2 - A - B)), None, YES_NO, sm.families.Binomial()),
        (
            (4 + A + B) * RNG.gamma(20, 1 / 20, 200),
            Loss("relative"),
            NUMBER,
            sm.families.Gamma(sm.families.links.Identity()),
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:The Identity link")
def test_a_likelihoods_numbers_are_those_of_statsmodels(y, loss, outcome, family):
    best = sm.GLM(1.0 * y, sm.add_constant(X[:2].T), family).fit()
    fit = fitted("3 + 0.1 * a + 0.1 * b", sample_of(1.0 * y, loss, outcome))
    assert numbers_of(fit.found.model.formula) == pytest.approx(best.params, abs=3e-3)


def test_separated_classes_get_finite_log_odds():
    fit = fitted("0.1 + 0.1 * b", sample_of(1.0 * (B > 0), outcome=YES_NO))
    assert 10 < numbers_of(fit.found.model.formula)[1] < 1000
