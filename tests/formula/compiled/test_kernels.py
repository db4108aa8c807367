import numpy as np
import pytest

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.intervals import poles
from tests.formula.compiled.trees import (
    NAMES,
    X,
    as_formula,
    as_tree,
    formulas,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def test_the_operators_are_all_there_and_a_tree_reads_back():
    seen = set()
    for formula in formulas(100):
        assert as_formula(as_tree(formula)) == formula
        seen |= {node.op for node in formula.walk()}
    assert seen == set(nodes.NAMES)


def test_bounds_hold_everywhere_in_the_box():
    box, bounds = np.column_stack([X.min(axis=1), X.max(axis=1)]), np.empty((63, 2))
    inside = np.random.default_rng(2).uniform(box[:, :1], box[:, 1:], (3, 500))
    tight = 0
    for formula in formulas(200):
        try:
            poles(as_tree(formula), box, bounds)
        except (OverflowError, ValueError):  # Python raises where compiled code gives infinity.
            continue
        values = formula.evaluate(dict(zip(NAMES, inside, strict=True)))
        assert bounds[0, 0] - 1e-6 <= values.min() <= values.max() <= bounds[0, 1] + 1e-6, formula
        tight += np.isfinite(bounds[0]).all()
    assert tight > 100


@pytest.mark.parametrize(
    ("text", "risky"),
    [("1 / a", False), ("a / b", True), ("log(c - a)", True), ("a / (b^2 + 0.1)", False)],
)
def test_finds_possible_poles(text, risky):
    box = np.array([[0.5, 3], [-2, 2], [1, 9]])
    assert bool(poles(as_tree(text), box, np.empty((63, 2)))) == risky
