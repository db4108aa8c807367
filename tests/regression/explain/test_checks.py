from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

from mlpie.regression.data import Data
from mlpie.regression.explain.assessment import Assessment, Trial
from mlpie.regression.explain.evidence import RESAMPLES, Comparison, Stability, resampled
from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.explain.leaks import leaks, stand_ins
from mlpie.regression.explain.performance import BOOSTING, MEAN, Performance, Result
from mlpie.regression.outcome import YES_NO
from mlpie.regression.unit import Unit
from tests.regression.explain.fits import model_of, rows_for

RNG = np.random.default_rng(0)
AREA, QUALITY, AGE = RNG.uniform([[40], [1], [0]], [[200], [10], [90]], (3, 300))
PRICE = AREA * (900 + 150 * QUALITY - 4 * AGE) * RNG.lognormal(0, 0.15, 300)


def houses(y=PRICE, **more):
    columns = {"area": AREA, "quality": QUALITY, "age": AGE} | more
    return Data.from_arrays(np.transpose(list(columns.values())), y, list(columns), target="price")


@pytest.mark.parametrize(
    ("more", "named"),
    [
        ({}, None),
        ({"tax": np.sqrt(PRICE) + RNG.normal(0, 5, 300)}, ("tax",)),
        ({"price_per_m2": np.round(PRICE / AREA)}, ("price_per_m2", "area")),
        ({"rest": PRICE - 5000 * AREA}, ("area", "rest")),
    ],
)
def test_a_column_that_gives_the_target_away(more, named):
    assert [leak.columns for leak in leaks(houses(**more))] == [named] * bool(named)


def test_a_law_of_all_its_columns_is_no_leak_but_a_copy_of_a_yes_no_target_is():
    assert leaks(Data.from_arrays(np.c_[AREA, AGE + 1], AREA / (AGE + 1))) == []
    sold = 1.0 * (np.median(PRICE) < PRICE)
    data = replace(houses(sold, fee=sold * RNG.uniform(5, 9, 300)), outcome=YES_NO)
    assert [leak.columns for leak in leaks(data)] == [("fee",)]


def test_columns_that_could_stand_in_for_one_another():
    found = stand_ins(houses(rooms=np.round(AREA / 25 + RNG.normal(0, 0.4, 300))))
    assert found == {"area": ["rooms"], "rooms": ["area"]}


def test_a_dominating_row_is_named_as_cooks_distance_names_it():
    data = rows_for(model_of("3 + 0.2 * a"), rows=60)
    assert Explanation(model_of("3 + 0.2 * a"), data).findings == []
    data.x[0, 17], data.y[17] = 90, 5
    peer = sm.OLS(data.y, sm.add_constant(data.x[0])).fit()
    assert np.flatnonzero(peer.get_influence().cooks_distance[0] > 0.7) == [17]
    (finding,) = Explanation(model_of("{} + {} * a".format(*peer.params)), data).findings
    assert finding.text.startswith("1 row dominates the fit (line 19)")


def test_held_out_rows_beyond_the_fitted_range_are_pointed_out():
    model = model_of("3 + 0.2 * a + 0.9 * b")
    data = rows_for(model)
    train, test = (data.take(np.flatnonzero(rows)) for rows in (data.x[0] < 35, data.x[0] >= 35))
    explanation = Explanation(model, train)
    (finding,) = Assessment(explanation, Trial.held_out(explanation, test, "")).findings
    assert "All of the held-out rows lie outside the fitted range of “a”," in finding.text


def test_the_interval_of_a_score_holds_the_true_score_and_widens_for_groups():
    model, held, true = model_of("0.1 * a"), [], 1 / (1 + 12 / 4.9**2)
    for seed in range(100):
        data = rows_for(model, rows=150, seed=seed, noise=1)
        performance = Performance("", data, 0.1 * data.x[0], ())
        low, high = performance.interval(performance.own)
        held.append(low < true < high)
    assert 0.88 <= np.mean(held) < 1
    copies = data.take(groups := np.repeat(np.arange(150), 8))
    grouped = Performance("", replace(copies, groups=groups), 0.1 * copies.x[0], ())
    assert grouped.interval(grouped.own) == pytest.approx((low, high))


@pytest.mark.parametrize(
    ("own", "rival", "sentence"),
    [
        ("0.1 * a + c", "0.1 * a", "Readability cost nothing: "),
        ("0.1 * a + 0.98 * c", "0.1 * a + c", "Readability cost nothing that these rows can show"),
        ("0.1 * a", "0.1 * a + c", "Readability cost 0.619 in R² (95% interval"),
    ],
)
def test_what_readability_cost(own, rival, sentence):
    data = rows_for(model_of("0.1 * a + c"), noise=1, seed=1)
    own, rival = (model_of(text).predict(data.columns) for text in (own, rival))
    assert Performance("", data, own, [Result.of(BOOSTING, data, rival)]).cost.startswith(sentence)


def test_a_formula_that_does_not_beat_the_mean_is_flagged():
    train, test = rows_for(model_of("5"), noise=1).split(0)
    mean = Comparison([Result.of(MEAN, test, np.full(test.rows, train.y.mean()))])
    explanation = Explanation(model_of("5 + 0.03 * c"), train)
    (finding,) = Assessment(explanation, Trial.held_out(explanation, test, ""), mean).findings
    assert finding.serious and "does not clearly beat" in finding.text


def test_resampling_keeps_groups_whole_and_goes_on_where_it_stopped():
    data = replace(rows_for(model_of("a")), groups=np.arange(400) // 10)
    assert set(np.bincount(resampled(data, 0).groups)) == {0, 10}

    def search(rows, seed):
        return model_of("a + b" if seed % 4 else "a + fuel", gas=1).whole.variables

    *_, whole = steps = list(Stability().further(data, search))
    assert whole == Stability(RESAMPLES, {"a": 20, "b": 15, "fuel": 5})
    assert list(steps[6].further(data, search))[-1] == whole
    assessment = Assessment(Explanation(model_of("2 * a + fuel", gas=1), data), stability=whole)
    assert "do without “fuel”" in assessment.findings[-1].text


def test_terms_add_up_to_the_prediction_and_share_its_spread():
    model = model_of("7 + 2 * a - 3 * c")
    explanation = Explanation(model, data := rows_for(model))
    a, c = explanation.effects.inputs
    (step,) = (calculation := explanation.calculate({a: 60.0, c: 1.5})).steps
    assert [(t.sign, value) for t, value in step.terms] == [("+", "7"), ("+", "120"), ("−", "4.5")]
    assert calculation.results[0].startswith("The predicted y is 122.5, with a 90% prediction")
    assert "“a” is outside the fitted range" in calculation.warnings[0]
    spreads = [np.abs(v - v.mean()).mean() for v in (2 * data.x[0], 3 * data.x[2])]
    assert [t.share for t, _ in step.terms] == pytest.approx([0, *spreads / np.sum(spreads)])


def test_a_curve_is_the_model_and_its_dots_keep_their_errors():
    model = model_of("a * b")
    explanation = Explanation(model, data := rows_for(model))
    _, dots, line = explanation.curves[0].series
    b = explanation.effects.typical[explanation.effects.inputs[1]]
    assert line.y == pytest.approx(np.multiply(line.x, b))
    errors = np.subtract(dots.y, np.multiply(dots.x, b))
    assert np.sort(errors) == pytest.approx(np.sort(data.y - model.predict(data.columns)))


def test_units_errors_and_the_mean_are_stated():
    data = replace(rows_for(model_of("3 + 0.2 * a")), target_unit=Unit("N", (("force", 1),)))
    fitted = Assessment(Explanation(model_of("3 + 0.2 * a"), data))
    assert [each.unit for each in fitted.explanation.equations[0].estimates] == ["N", "N/kg"]
    assert fitted.remarks[0].startswith("Errors are absolute")
    mixed = Explanation(model_of("2 * (a + b)"), data)
    assert "not sound in its units" in Assessment(mixed, own_form=True).findings[0].text
    assert Assessment(mixed).findings == []
    flat = Explanation(model_of("8"), data)
    assert "Nothing beats the mean" in Assessment(flat).remarks[-1]
    assert "Nothing beats" not in Assessment(flat, suggested=False).remarks[-1]


def test_a_category_of_zeros_has_a_value_for_each_row():
    assert model_of("fuel").whole.evaluate(rows_for(model_of("a")).columns).shape == (400,)


def test_no_draw_lets_a_constant_beat_the_mean():
    data = rows_for(model_of("5 * fuel + 3 * new", gas=1, petrol=3))
    data = replace(data, groups=(data.y // 4).astype(int))
    performance = Performance("", data, np.full(data.rows, data.y.mean()), ())
    low, high = performance.interval(performance.own)
    assert low < high <= 0
