import json
from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import curve_fit

from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.explain.uncertainty import Uncertainty
from mlpie.regression.loss import Loss
from mlpie.regression.outcome import COUNT, NUMBER, YES_NO
from tests.regression.explain.fits import model_of, rows_for


def design(data):
    return sm.add_constant(data.x[:2].T)


def explained(peer, data):
    text = "{} + {} * a + {} * b".format(*peer.params)
    return Explanation(model_of(text, data.outcome), data)


def assert_agrees(peer, data):
    (equation,) = explained(peer, data).equations
    assert [each.error for each in equation.estimates] == pytest.approx(peer.bse, rel=1e-5)
    reaches = np.diff(peer.conf_int(), axis=1).ravel() / 2
    assert [each.reach for each in equation.estimates] == pytest.approx(reaches, rel=1e-5)


def test_least_squares_agrees_with_statsmodels():
    data = rows_for(model_of("3 + 0.2 * a - b"), rows=30)
    peer = sm.OLS(data.y, design(data)).fit()
    assert_agrees(peer, data)
    expected, uncertainty = peer.get_prediction(), explained(peer, data).uncertainty
    assert np.transpose(uncertainty.interval(data.columns)) == pytest.approx(
        expected.conf_int(True, 0.1)
    )
    assert np.transpose(uncertainty.confidence(data.columns, 0.95)) == pytest.approx(
        expected.conf_int()
    )


def test_weights_and_groups_agree_with_statsmodels():
    data, rng = rows_for(model_of("3 + 0.2 * a - b")), np.random.default_rng(1)
    weights, groups = rng.uniform(1, 9, data.rows), rng.integers(25, size=data.rows)
    assert_agrees(sm.WLS(data.y, design(data), weights).fit(), replace(data, weights=weights))
    clustered = sm.OLS(data.y, design(data)).fit(
        cov_type="cluster", cov_kwds={"groups": groups}, use_t=True
    )
    assert_agrees(clustered, replace(data, groups=groups))
    repeated = data.take(np.repeat(np.arange(data.rows), weights.astype(int)))
    assert_agrees(sm.OLS(repeated.y, design(repeated)).fit(), replace(data, weights=weights // 1))


def test_probabilities_and_counts_agree_with_statsmodels():
    data = rows_for(model_of("1 + 0.04 * a - 0.3 * b"), YES_NO)
    assert_agrees(sm.Logit(data.y, design(data)).fit(disp=0), data)
    data = rows_for(model_of("1 + 0.04 * a - 0.3 * b"), COUNT)
    assert_agrees(sm.Poisson(data.y, design(data)).fit(disp=0), data)
    wider = replace(data, y=data.y * np.random.default_rng(0).integers(4, size=data.rows))
    family = sm.families.Poisson()
    assert_agrees(
        sm.GLM(wider.y, design(data), family).fit(scale="X2", use_t=True, tol=1e-12), wider
    )


def test_relative_and_robust_errors_agree_with_statsmodels():
    def errors(peer, data, loss):
        model = replace(explained(peer, data).fit.model, loss=loss)
        return Explanation(model, data).uncertainty.standard_errors

    data, rng = rows_for(model_of("30 + 2 * a - b"), noise=0), np.random.default_rng(0)
    relative = replace(data, y=data.y * rng.gamma(100, 0.01, data.rows))
    with pytest.warns(match="Identity"):
        family = sm.families.Gamma(sm.families.links.Identity())
        peer = sm.GLM(relative.y, design(data), family).fit()
    assert errors(peer, relative, Loss("relative")) == pytest.approx(peer.bse, rel=1e-4)
    wild = replace(data, y=data.y + rng.standard_t(2, data.rows))
    peer = sm.RLM(wild.y, design(data), sm.robust.norms.StudentT(c=1, df=3)).fit()
    assert errors(peer, wild, Loss("robust", peer.scale)) == pytest.approx(peer.bse, rel=0.02)


def test_a_row_that_was_set_aside_widens_no_interval():
    data = rows_for(model := model_of("3 + 0.2 * a"))
    clean = Explanation(model, data.take(np.arange(1, data.rows))).uncertainty
    data.y[0] *= 1000
    aside = Explanation(replace(model, outliers=[0]), data).uncertainty
    assert aside.to_json() == clean.to_json()


def test_a_nonlinear_form_with_a_category_agrees_with_scipy():
    text = "{} * a^{} / ({} + b) + fuel"
    data = rows_for(model_of(text.format(9, 0.7, 2), gas=3, petrol=3))
    a, b, diesel = data.x[0], data.x[1], data.columns["[fuel = diesel]"]
    found, covariance = curve_fit(
        lambda _, c, p, k, d: c * a**p / (k + b) + d * (1 - diesel), None, data.y, [9, 0.7, 2, 3]
    )
    model = model_of(text.format(*found[:3]), gas=found[3], petrol=found[3])
    (equation,) = Explanation(model, data).equations
    assert [each.name for each in equation.estimates] == ["c1", "c2", "c3", "fuel: gas and petrol"]
    assert str(equation.named) == "c1 * a^c2 / (c3 + b) + fuel"
    errors = [each.error for each in equation.estimates]
    assert errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)


def test_constants_that_the_rows_cannot_tell_apart_get_no_interval():
    model = model_of("2 * (3 * a) + 5")
    explanation = Explanation(model, data := rows_for(model))
    assert [each.error is None for each in explanation.equations[0].estimates] == [
        True,
        True,
        False,
    ]
    assert np.isfinite(explanation.uncertainty.interval(data.columns)).all()
    assert Explanation(model, data.take(np.arange(2))).uncertainty is None


NOISES = {
    "even": (NUMBER, lambda m, rng: m + rng.normal(0, 3, len(m))),
    "growing": (NUMBER, lambda m, rng: m * (1 + rng.normal(0, 0.15, len(m)))),
    "skewed": (NUMBER, lambda m, rng: m + np.sqrt(m) * (rng.exponential(1, len(m)) - 1)),
    "heavy": (NUMBER, lambda m, rng: m + rng.standard_t(2.5, len(m))),
    "poisson": (COUNT, lambda m, rng: rng.poisson(m)),
    "overdispersed": (COUNT, lambda m, rng: rng.poisson(m * rng.gamma(2, 0.5, len(m)))),
}


@pytest.mark.parametrize("noise", NOISES)
def test_intervals_hold_nine_in_ten_of_small_and_of_large_targets(noise):
    outcome, draw = NOISES[noise]
    model = model_of("1.5 + 0.06 * a" if outcome is COUNT else "2 + 0.4 * a * b", outcome)
    data = rows_for(model, outcome, rows=12_000, noise=0)
    expected = outcome.predict(model.whole.evaluate(data.columns))
    data = replace(data, y=1.0 * draw(expected, np.random.default_rng(0)))
    train, test = data.take(np.arange(4000)), data.take(np.arange(4000, 12_000))
    stored = json.dumps(Explanation(model, train).uncertainty.to_json(), allow_nan=False)
    low, high = Uncertainty.from_json(json.loads(stored), model, outcome).interval(test.columns)
    held, small = (low <= test.y) & (test.y <= high), expected[4000:] < np.median(expected)
    assert [held[small].mean(), held[~small].mean()] == pytest.approx([0.9, 0.9], abs=0.03)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_intervals_follow_the_target_into_any_unit(scale):
    data = rows_for(model_of("3 + 0.2 * a"))
    plain = Explanation(model_of("3 + 0.2 * a"), data).uncertainty.interval(data.columns)
    scaled = Explanation(
        model_of(f"{3 * scale} + {0.2 * scale} * a"), replace(data, y=data.y * scale)
    )
    assert np.divide(scaled.uncertainty.interval(data.columns), scale) == pytest.approx(
        np.array(plain)
    )
