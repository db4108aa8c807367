"""The suggestion is what an expert would have written."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.sense import is_sound
from mlpie.errors import InputError
from mlpie.formula import Formula, Level, category
from mlpie.regression.customary import customary
from mlpie.regression.data import Data
from mlpie.regression.dimensions import constant_units, unsound
from mlpie.regression.engine import RegressionEngine
from mlpie.regression.estimator_rows import rows_of_frame
from mlpie.regression.model import Model
from mlpie.regression.remarks import remarks
from mlpie.regression.settings import SearchSettings
from mlpie.regression.tables.units import with_units
from mlpie.regression.terms import shape_of
from mlpie.search.readability import by_size


def table(law, rows=100, noise=0.0, relative=False, seed=0, **ranges):
    rng = np.random.default_rng(seed)
    columns = {name: rng.uniform(*limits, rows) for name, limits in ranges.items()}
    y = Formula.parse(law).evaluate(columns) + np.zeros(rows)
    y = y + noise * (y if relative else 1) * rng.normal(size=rows)
    return Data.from_arrays(np.transpose([*columns.values()]), y, list(columns))


def front_of(data, evaluations=4000, **settings):
    engine = RegressionEngine(data, SearchSettings(**settings), 0)
    engine.advance(evaluations, by_size)
    engine.finish(by_size)
    front = engine.front(by_size)
    return [*map(Model.of, front)], engine.suggest(front)


def suggested(data, evaluations=4000, **settings):
    models, place = front_of(data, evaluations, **settings)
    return models[place]


def text(model, data, digits=2):
    return str(model.whole.rounded(digits).marked(data.columns))


@pytest.mark.parametrize(
    ("law", "written"),
    [
        ("6.3 * sqrt(a / b)", "6.3 * sqrt(a / b)"),
        ("0.4 * a^1.5 / b^2", "0.4 * a^(3/2) / b^2"),
        ("a + b", "a + b"),
        ("12 * a / (a + 3)", "12 * a / (a + 3)"),
        ("7 * a^0.43 * b", "7 * a^0.43 * b"),
    ],
)
def test_a_law_with_relative_noise_is_written_as_in_a_textbook(law, written):
    data = table(law, 300, 0.005, True, a=(0.5, 20), b=(1, 9), c=(1, 2))
    model = suggested(data, 10_000)
    assert (text(model, data), model.errors) == (written, "relative")


def test_every_model_is_sound_and_other_units_change_only_its_numbers():
    data = table("a + b * log(c) + max(a, 3) / c", 150, 1.0, a=(1, 5), b=(-2, 2), c=(1, 50))
    factors = np.array([[3.7e5], [0.0254], [1.8e-3]])
    other = replace(data, x=data.x * factors, y=data.y * 453.6)
    (models, place), (others, other_place) = front_of(data, 9000), front_of(other, 9000)
    assert place == other_place
    assert len(models) > 3
    for one, rescaled in zip(models, others, strict=True):
        assert is_sound(rescaled.whole, other)
        assert not unsound(rescaled.whole, other)
        assert one.formula.size == rescaled.formula.size
        assert rescaled.predict(other.columns) / 453.6 == pytest.approx(
            one.predict(data.columns), abs=0.05
        )


def test_with_units_off_a_weight_may_be_left_out():
    data = table("5 + 3 * (a + 1.1 * b)", noise=2, a=(1, 5), b=(1, 5))
    assert any(unsound(m.whole, data) for m in front_of(data, units="off", errors="absolute")[0])
    assert not any(unsound(model.whole, data) for model in front_of(data)[0])


def test_celsius_is_not_kelvin():
    data = table("8.314 * n * (T + 273.15) / V", 200, 0.002, True, n=(1, 9), T=(5, 90), V=(1, 9))
    data = with_units(data, {"n": "mol", "T": "°C", "V": "m^3"})
    models, place = front_of(data, 10_000)
    assert "(T + 273.15)" in str(models[place].whole)
    assert not any(unsound(model.whole, data) for model in models)


def test_a_category_is_one_symbol_whose_alike_and_rare_levels_are_pooled():
    rng = np.random.default_rng(0)
    town = np.array(["ash", "elm", "fir", "oak"])[rng.integers(4, size=200)]
    town[0] = "yew"
    frame = pd.DataFrame({"area": rng.uniform(30, 200, 200), "town": town})
    rate = frame["town"].map({"ash": 2, "elm": 2, "fir": 5, "oak": 3.5, "yew": 2})
    noise = rng.normal(0, 10, 200)
    noise -= pd.Series(noise * frame["area"]).groupby(town).transform("mean") / frame["area"]
    data = replace(rows_of_frame(frame), y=(rate * frame["area"] + noise).to_numpy())
    formula = suggested(data).formula
    assert (formula.size, formula.names) == (3, ("town", "area"))
    pooled = formula.categories[0].pooled
    assert len(pooled) == 3
    assert pooled[min(pooled)][:2] == ["ash", "elm"]


@pytest.mark.parametrize("column", [None, 0])
def test_one_mistyped_cell_does_not_bend_the_formula_and_is_named(column):
    data = table("0.002 * d^2 * h", 40, 0.03, True, d=(8, 20), h=(60, 90))
    (data.y if column is None else data.x[column])[11] *= 10
    model = suggested(data, 9000)
    assert (text(model, data, 1), model.errors) == ("0.002 * d^2 * h", "robust")
    assert "row 12 " in remarks(model, data)[0]
    assert not suggested(data, 500, errors="absolute").outliers


def test_the_data_choose_absolute_or_robust_errors():
    data = table("10 + 3 * a", 300, 1.0, a=(0, 9), b=(1, 2))
    assert suggested(data, 1000).errors == "absolute"
    tails = replace(
        data, y=10 + 3 * data.x[0] + 0.3 * np.random.default_rng(1).standard_t(1.5, 300)
    )
    model = suggested(tails, 1000)
    assert (text(model, tails), model.errors) == ("10 + 3 * a", "robust")
    with pytest.raises(InputError, match="one sign"):
        suggested(replace(data, y=data.y - 20), errors="relative")


def test_where_nothing_beats_the_mean_it_is_suggested():
    tables = [table("5", 60, 1.0, seed=seed, a=(1, 9), b=(-1, 1), c=(0, 1)) for seed in range(6)]
    models = [suggested(data, 2000) for data in tables]
    assert sum(not model.whole.variables for model in models) >= 5
    assert any("Nothing beats the mean" in each for each in remarks(models[0], tables[0]))


def test_rows_of_one_group_count_as_one():
    one_each = table("0", 25, 1.0, a=(1, 9), b=(-1, 1), c=(0, 1))
    groups = np.repeat(np.arange(25), 12)
    data = one_each.take(groups)
    data = replace(data, y=data.y + np.random.default_rng(0).normal(0, 0.2, 300))
    assert suggested(data).whole.variables
    assert not suggested(replace(data, groups=groups)).whole.variables


def test_five_rows_can_show_a_law_and_are_called_few():
    a = np.array([0.387, 0.723, 1, 5.203, 9.537])
    data = Data.from_arrays(a[:, None], [87.97, 224.7, 365.26, 4332.6, 10759], ["a"])
    model = suggested(data)
    assert text(model, data, 3) == "365 * a^(3/2)"
    assert "only 5 rows" in remarks(model, data)[-1]


def test_no_max_serves_a_handful_of_rows():
    data = table("a", 100, 0.3, a=(1, 5), b=(1, 5))
    data.y[np.argsort(data.x[1])[-2:]] += [1.5, 3]
    for model in front_of(data, errors="absolute")[0]:
        for node in model.whole.walk():
            if node.op in ("max", "min"):
                first = node.evaluate(data.columns) == node.args[0].evaluate(data.columns)
                assert 5 <= first.sum() <= 95


UNITS = {"m": "kg", "n": "kg", "g": "g", "r": "m", "T": "°C"}
MEASURED = with_units(table("m", 9, **dict.fromkeys([*UNITS, "x"], (1, 2))), UNITS)


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("2 * (m + n) / r^2", ""),
        ("1 + 2 * log(x) + 3 * T + 4 * exp(5 * r)", ""),
        ("2 * m * log(m / n) * (T + 273)", ""),
        ("2 * (sqrt(m) - x)", "different units"),
        ("2 * (m + g)", "different units"),
        ("2 * max(m, r)", "different units"),
        ("2 * exp(r)", "pure number"),
        ("2 * m * log(r)", "pure number"),
        ("2 * m * T", "convention"),
        ("m * r", "lacks a weight"),
    ],
)
def test_a_typed_formula_is_told_where_it_is_unsound(typed, complaint):
    sentences = unsound(Formula.parse(typed), MEASURED)
    assert [complaint in each for each in sentences] == [True] * bool(complaint)


def test_each_number_has_its_unit():
    data = replace(MEASURED, target_unit=with_units(MEASURED, {"x": "N"}).variables[-1].unit)
    formula = Formula.parse("6.7 * m * n / r^2 + 3 * exp(2 * x) * (1 + 4 * m / n) * r^1.5")
    assert constant_units(formula, data) == ["N·m²/kg²", "N/m^(3/2)", "1/[x]", "", "", ""]


def test_a_long_tail_with_wide_scatter_gives_a_power_law():
    rng = np.random.default_rng(0)
    body = rng.lognormal(1, 3, 60)
    data = Data.from_arrays(body[:, None], 8 * body**0.75 * rng.lognormal(0, 0.6, 60), ["body"])
    assert text(suggested(data), data).endswith("* body^(3/4)")


def test_a_close_fit_to_few_rows_beats_the_mean_however_steep():
    n = np.array([-1000.0, *range(7)])
    data = Data.from_arrays(n[:, None], (0.4 + 0.3 * 2**n) * (1 + 0.01 * np.sin(5 * n)), ["n"])
    assert text(suggested(data, 6000, start=["1 + 0.5 * exp(0.6 * n)"]), data, 1).count("exp") == 1


def test_a_weak_but_clear_column_is_kept_as_a_plain_term():
    data = table("50 + 2 * a - 0.6 * b", 40, 2.0, a=(3, 9), b=(2, 9), c=(1, 5))
    assert shape_of(suggested(data).whole) == shape_of(Formula.parse("1 + 2 * a + 3 * b"))


def test_a_logarithm_is_not_written_as_a_small_power():
    data = table("-4 - 2.6 * log(v)", 20, 0.1, v=(100, 550))
    assert shape_of(suggested(data).whole) == shape_of(Formula.parse("1 + 2 * log(v)"))


def test_a_calendar_year_counts_from_the_first_and_a_logistic_curve_shows_its_ceiling():
    rows = rows_of_frame(pd.DataFrame({"year": np.arange(1800, 2000, 4)}))
    noise = 1 + 0.005 * np.random.default_rng(0).normal(size=rows.rows)
    for law in "4 * exp(0.02 * (year - 1800))", "400 / (1 + 50 * exp(-0.03 * (year - 1800)))":
        data = replace(rows, y=Formula.parse(law).evaluate(rows.columns) * noise)
        model = suggested(data)
        assert "(year - 1800)" in str(model.whole)
        assert text(model, data, 1) == str(Formula.parse(law).rounded(1))
        assert not unsound(model.whole, data)


@pytest.mark.parametrize(("join", "neutral"), [("add", 0), ("mul", 1)])
def test_a_second_category_has_a_reference_level(join, neutral):
    rng = np.random.default_rng(0)
    rows = rows_of_frame(pd.DataFrame({n: rng.choice([*"pqr"], 30) for n in ("town", "kind")}))
    tables = tuple(
        category(each.name, map(Level, each.levels, rng.uniform(900, 999, 3), each.indicators))
        for each in rows.categories
    )
    model = Model(Formula(join, tables))
    written = customary(model, {}, ())
    assert written.formula.categories[1].levels[0].value == neutral
    assert written.predict(rows.columns) == pytest.approx(model.predict(rows.columns))


def test_a_run_of_wrong_rows_is_set_aside_but_not_the_bend_at_a_curves_end():
    line = table("3 + 2 * t", 24, 0.5, t=(0, 20))
    wrong = np.argsort(line.x[0])[14:20]
    line.y[wrong] *= 7
    assert set(suggested(line).outliers) == set(wrong)
    x = np.array([0.2, 0.5, 1, 1.5, 2.3, 3, 4, 5, 6, 7, 10, 15, 30, 45])
    y = 3.4 * np.tanh(x / 15) + np.random.default_rng(0).normal(0, 0.02, len(x))
    assert not suggested(Data.from_arrays(x[:, None], y)).outliers


def test_the_few_zeros_of_a_target_that_spans_decades_do_not_rule_out_relative_errors():
    data = table("5 * exp(-3 * t)", 80, 0.02, True, t=(0, 12))
    data.y[np.argsort(data.y)[:2]] = 0
    model = suggested(data)
    assert text(model, data, 1) == "5 * exp(-3 * t)"
    assert "A zero has none" in remarks(model, data)[0]


def test_no_taste_gets_a_spelling_that_nobody_writes():
    def contrary(models):
        cost = {"square": 9, "mul": 3, "add": 3}
        return -np.array([sum(cost.get(n.op, 1) for n in f.walk()) for (f,) in models], float)

    data = table("3 + 2 * a^2 + 4 * b * c", noise=0.5, a=(1, 4), b=(1, 3), c=(1, 3))
    engine = RegressionEngine(data, SearchSettings(), 0)
    engine.advance(4000, contrary)
    engine.finish(contrary)
    for candidate in engine.pool(contrary) + engine.finalists(contrary):
        for node in candidate.formulas[0].walk():
            ops = [arg.op for arg in node.args]
            assert not (node.op == "mul" and node.args[0] == node.args[1])
            assert not (node.op == "div" and ops[1] in ("const", "div"))
            assert not (node.op == "sub" and ops[1] in ("add", "sub"))


def test_no_faint_power_stands_in_for_whether_a_column_is_zero():
    data = table("b", 120, 0.1, a=(1, 9), b=(1, 5))
    data.x[0, :40] = 0
    data.y[:40] -= 3
    for model in front_of(data, errors="absolute")[0]:
        assert all(abs(n.args[1].value) > 0.002 for n in model.whole.walk() if n.op == "pow")
