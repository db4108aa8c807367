import numpy as np
import pytest

from mlpie.formula import Formula
from mlpie.formula.compiled.proofs import stays_within
from tests.formula.compiled.trees import NAMES, formulas

RANGES = {"a": (0.01, 30.0), "b": (-2.0, 2.0), "c": (0.0, 9.0)}


@pytest.mark.parametrize(
    ("text", "name", "rises"),
    [
        ("212 * a / (a + 0.06)", "a", True),
        ("a * c / (a + c + 1)", "a", True),
        ("c - 0.055 * c^2", "c", True),
        ("c - 0.056 * c^2", "c", False),
        ("a * exp(-0.03 * a)", "a", True),
        ("a * exp(-0.04 * a)", "a", False),
        ("sqrt(c) + c^2 + c^1.3 + abs(c) + max(c, 3) + min(b, c)", "c", True),
        ("b^5 + tanh(b)", "b", True),
        ("abs(b)", "b", False),
        ("-1 / b", "b", False),
        ("a / (b^2 - 2 * b + 2)", "a", True),
        ("b + sin(b) * 0.9", "b", True),
        ("a * b", "a", False),
        ("a * k{p: 1, q: 3} + k{p: -5, q: 0}", "a", True),
        ("a * k{p: -1, q: 3}", "a", False),
        ("b", "a", True),
    ],
)
def test_proves_a_direction_exactly_where_it_holds(text, name, rises):
    assert stays_within(Formula.parse(text), RANGES, low=0, slope_by=name) == rises


def test_proves_bounds_that_one_box_cannot():
    formula = Formula.parse("b^2 - 2 * b + 1.01")
    assert stays_within(formula, RANGES, 0, 9.02)
    assert not stays_within(formula, RANGES, low=0.02)


def test_nothing_is_proved_that_a_point_refutes_and_most_of_the_rest_is():
    box = {"a": (0.5, 3.0), "b": (-2.0, 2.0), "c": (1.0, 9.0)}
    rng = np.random.default_rng(2)
    points = {name: rng.uniform(*box[name], 2000) for name in NAMES}
    holding = proved = 0
    for formula in formulas(300):
        name = formula.variables[0]
        values = formula.evaluate(points)
        slopes = (formula.evaluate(points | {name: points[name] + 1e-7}) - values) / 1e-7
        for seen, by in ((values, None), (slopes, name)):
            low, high, margin = seen.min(), seen.max(), 1e-3 + 1e-3 * np.abs(seen).max()
            assert not stays_within(formula, box, low=low + margin, slope_by=by), formula
            assert not stays_within(formula, box, high=high - margin, slope_by=by), formula
        if slopes.min() > 0.01 and slopes.max() < 100:
            holding += 1
            proved += stays_within(formula, box, low=0, slope_by=name)
    assert proved > 0.9 * holding > 30
