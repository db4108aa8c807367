import subprocess
import sys

import numpy as np
import pytest

from mlpie.formula import OPERATORS, Formula
from mlpie.formula.rewrite.neaten import neaten, tidy
from mlpie.formula.rewrite.simplify import simplify
from mlpie.formula.sampling import random_formula

COLUMNS = dict(zip("xy", np.random.default_rng(0).uniform(-2, 2, (2, 20)), strict=True))
COLUMNS["x"] = np.abs(COLUMNS["x"])
ARITHMETIC = ("add", "sub", "mul", "div", "square", "cube")


@pytest.mark.parametrize(
    ("text", "simplest"),
    [
        ("x - x", "0"),
        ("x + y + z - x", "y + z"),
        ("x * y / x", "y"),
        ("2 * (3 * x)", "6 * x"),
        ("x * x * x", "x^3"),
        ("x^2 * y^2", "(x * y)^2"),
        ("x * y + z * x", "x * (y + z)"),
        ("x / z - y / z", "(x - y) / z"),
        ("sin(x + y) - sin(y + x) + 1", "1"),
        ("max(max(x, 1), max(2, x))", "max(x, 2)"),
        ("max(x^2, -1)", "x^2"),
        ("log(exp(x)) + sqrt(y^2)", "x + abs(y)"),
        ("pdiv(x, x) * y + cos(0)", "y + 1"),
        ("0 - sqrt((y < x))", "-1 * (y < x)"),
        ("sqrt(abs(x))^2", "abs(x)"),
        ("x / (1 - 1)", "x / 0"),
        ("x + 1e308 * 10", "x + 1e+308 * 10"),
        ("y - 2 * x", "y - 2 * x"),
    ],
)
def test_simplifies(text, simplest):
    assert str(simplify(Formula.parse(text))) == simplest


@pytest.mark.parametrize(
    ("text", "negated", "neat"),
    [
        ("year / weight * year * year", False, "year^3 / weight"),
        ("a * (b + 1) * a", False, "a^2 * (b + 1)"),
        ("-1350 - (weight - m * year)", False, "m * year - weight - 1350"),
        ("-3 - x", True, "x + 3"),
        ("log(-3 - x) + y / -2", False, "log(abs(x + 3)) - 0.5 * y"),
        ("a / (b / c)", False, "a * c / b"),
        ("max(x, -2)", False, "max(x, -2)"),
    ],
)
def test_neatens(text, negated, neat):
    flipped, formula = neaten(Formula.parse(text), ARITHMETIC)
    assert (flipped, str(formula)) == (negated, neat)


def test_neatening_brings_in_only_the_powers_that_are_allowed():
    assert str(neaten(Formula.parse("x * y * x"), ("mul",))[1]) == "y * (x * x)"


@pytest.mark.parametrize(
    "operators", [ARITHMETIC, (*ARITHMETIC, "pow", "sqrt", "exp", "log"), tuple(OPERATORS)]
)
def test_values_stay_and_sizes_never_grow(operators):
    rng, saved = np.random.default_rng(1), 0
    for _ in range(400):
        formula = random_formula(rng, "xy", operators)
        if not all(np.all(abs(node.evaluate(COLUMNS)) < 1e4) for node in formula.walk()):
            continue
        simple, (negated, neat) = simplify(formula), neaten(formula, operators)
        tidied = tidy(formula, operators, positive="x")
        for result, sign in (simple, 1), (tidied, 1), (neat, -1 if negated else 1):
            assert result.size <= formula.size
            difference = sign * result.evaluate(COLUMNS) - formula.evaluate(COLUMNS)
            assert np.abs(difference).max() < 1e-6, (formula, result)
        assert simplify(simple) is simple
        saved += simple.size < formula.size
    assert saved > 50


def test_needs_no_numba():
    imports = "import sys, mlpie.formula.rewrite.simplify, mlpie.cli.fit"
    code = f"{imports}; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
