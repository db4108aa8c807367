import numpy as np
import pytest
from scipy.optimize import least_squares

from mlpie.formula import Formula
from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.balance import absorb, arrange, shed_constants
from mlpie.formula.compiled.evaluator import backward, forward
from mlpie.formula.compiled.fitting import fit, leverages, linearise, project
from mlpie.formula.compiled.intervals import poles
from mlpie.search.trees import replaced, subtree
from tests.formula.compiled.trees import (
    COLUMNS,
    NAMES,
    X,
    as_formula,
    as_tree,
    formulas,
    workspace_for,
)

A, B, C = X
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def same_model(one, other):
    """Whether each is an affine function of the other."""
    values = [formula.evaluate(COLUMNS) for formula in (one, other)]
    return abs(np.corrcoef(values)[0, 1]) == pytest.approx(1, abs=1e-9)


def test_the_operators_are_all_there_and_a_tree_reads_back():
    seen = set()
    for formula in formulas(100):
        assert as_formula(as_tree(formula)) == formula
        seen |= {node.op for node in formula.walk()}
    assert seen == set(nodes.NAMES)


def test_values_are_numpys_and_slopes_are_finite_differences():
    work = workspace_for(A)
    for formula in formulas(100):
        tree = as_tree(formula)
        work.values[: nodes.MOST_NODES] = work.slopes[:] = np.inf
        outputs = work.values[forward(tree, work.values)]
        np.testing.assert_allclose(outputs, formula.evaluate(COLUMNS), 1e-10, 1e-12)
        backward(tree, work.values, work.slopes, 1.0, -1)
        for place, node in enumerate(formula.walk()):
            if node.op == "const":
                up, down = (
                    replaced(formula, place, Formula("const", value=node.value + step))
                    for step in (1e-7, -1e-7)
                )
                slope = (up.evaluate(COLUMNS) - down.evaluate(COLUMNS)) / 2e-7
                np.testing.assert_allclose(work.slopes[place], slope, 1e-3, 1e-4, err_msg=formula)


def test_linear_constants_take_one_step():
    tree = as_tree("a + 100 * b - 0.001 * c^2")
    assert fit(tree, workspace_for(7 - 2 * A + 6 * B + C**2), np.inf, 1, 0.0) < 1e-14
    assert str(as_formula(tree).rounded(6)) == "a + (-3 * b) - 0.5 * c^2"


def test_nonlinear_constants_reach_scipys_optimum():
    y = 3 + 2 * np.exp(-0.7 * A) / (C + 2) + 0.01 * np.sin(40 * B)
    best = least_squares(lambda p: p[0] + p[1] * np.exp(p[2] * A) / (C + p[3]) - y, [3, 2, -1, 2])
    loss = fit(as_tree("exp(-0.2 * a) / (c + 9)"), workspace_for(y), np.inf, 50, 1e-12)
    assert loss == pytest.approx(2 * best.cost / (len(y) * y.var()), rel=1e-6)


def test_a_constant_formula_has_no_loss():
    assert np.isnan(fit(as_tree("a - a + 2"), workspace_for(A), np.inf, 5, 0.0))


def test_leverages_are_the_diagonal_of_the_hat_matrix():
    tree, work, found = as_tree("a + 2 * b + 3 * c + 4"), workspace_for(A * B), np.empty(len(A))
    leverages(found, work, linearise(tree, work, project(tree, work)[2], -1))
    design = np.column_stack([np.ones(len(A)), A, B, C])
    np.testing.assert_allclose(found, np.diag(design @ np.linalg.pinv(design)))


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


def test_absorbing_a_change_keeps_the_model():
    rng, plan, absorbed = np.random.default_rng(3), np.empty((63, 3)), 0
    for formula in formulas(400, depth=4):
        tree, place = as_tree(formula), int(rng.integers(formula.size))
        factor, offset = rng.choice([1, 1.7, -0.6]), rng.choice([0, 0.4])
        if absorb(tree, place, factor, offset, plan):
            changed = Formula.parse(f"{factor} * ({subtree(formula, place)}) + {offset}")
            assert same_model(replaced(as_formula(tree), place, changed), formula), formula
            absorbed += as_formula(tree) != formula
        else:
            assert as_formula(tree) == formula
    assert absorbed > 20


def test_shedding_and_arranging_keep_the_model():
    for formula in formulas(200, depth=4):
        tree, spare = as_tree(formula), as_tree("a")
        shed_constants(tree, spare, np.empty((63, 3)))
        arrange(tree, spare, True)
        assert same_model(as_formula(tree), formula), formula


@pytest.mark.parametrize(
    ("text", "shed"),
    [
        ("2 * a + 6 * b + 1", "a + 3 * b"),
        ("5 - 3 / a", "1 / a"),
        ("log(4 * a) + b", "log(abs(a)) + b"),
        ("max(2 * a + 2, 8)", "max(a, 3)"),
        ("(2 * a)^2 + b * -8", "a^2 - 2 * b"),
        ("a * (b + 2)", "a * (b + 2)"),
    ],
)
def test_sheds_the_constants_that_others_can_absorb(text, shed):
    tree, spare = as_tree(text), as_tree("a")
    shed_constants(tree, spare, np.empty((63, 3)))
    arrange(tree, spare, True)
    assert str(as_formula(tree)) == shed
