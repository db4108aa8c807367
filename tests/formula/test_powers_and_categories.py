import json
import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import sympy

from mlpie.errors import InputError
from mlpie.formula import Formula, Level, category, power, var
from mlpie.formula.printing.code import SPREADSHEET, to_code
from mlpie.formula.rewrite.neaten import tidy
from mlpie.formula.rewrite.simplify import simplify

FUELS = ["diesel", "lpg", "petrol <E10>"]
ROWS = {f"[fuel = {fuel}]": row for fuel, row in zip(FUELS, np.eye(3), strict=True)}
ROWS["x"] = np.array([2.0, 3.0, 5.0])
FUEL = "fuel{diesel: 1.25, lpg: -2, `petrol <E10>`: 1.25}"


def test_a_whole_power_keeps_its_sign_and_any_other_takes_the_magnitude():
    values = [Formula.parse(f"x^{p}").evaluate({"x": -8}) for p in ("5", "8", "(1/3)", "-5")]
    assert values == pytest.approx([-32768, 8**8, 2, -1 / 32768])


def test_an_exponent_prints_as_a_fraction_in_every_form():
    formula = Formula.parse("2.123456 * a^(2/3)").marked({"a": [1]}).rounded(3)
    assert str(formula) == "2.12 * a^(2/3)"
    assert formula.python() == "2.12 * a**(2/3)"
    assert formula.latex() == r"2.12 \cdot {a}^{2/3}"
    assert formula.sympy() == 2.12 * sympy.Symbol("a", real=True) ** sympy.Rational(2, 3)
    assert [str(power(var("a"), p).marked({"a": [1]})) for p in (1.4, -0.75, 2, 0.5, 1)] == [
        *("a^1.4", "a^(-3/4)", "a^2", "sqrt(a)", "a")
    ]


def test_a_category_is_one_symbol_over_its_indicators():
    formula = Formula.parse(f"{FUEL} * x", ROWS)
    assert (formula.size, formula.names, formula.variables) == (3, ("fuel", "x"), tuple(ROWS))
    assert formula.evaluate(ROWS).tolist() == [2.5, -6, 6.25]
    assert str(formula) == f"{FUEL} * x"
    assert formula != Formula.parse(f"{FUEL} * x".replace("-2", "2"))
    assert Formula.from_json(json.loads(json.dumps(formula.to_json()))) == formula
    assert pickle.loads(pickle.dumps(formula)) == formula


def test_code_spells_a_category_out():
    formula, symbols = Formula.parse(f"x / {FUEL}"), dict(zip(ROWS, "abcx", strict=True))
    code = "x / (1.25 * a + (-2 * b) + 1.25 * c)"
    assert formula.python(symbols) == to_code(formula, SPREADSHEET, symbols) == code
    assert formula.renamed(symbols).python() == code
    assert {symbol.name for symbol in formula.sympy().free_symbols} == set(ROWS)


def test_mathematics_shows_a_table_with_alike_levels_pooled():
    other = category("fuel", [Level("diesel", 3, "[fuel = diesel]")])
    formula = Formula("div", (Formula.parse(FUEL), other))
    rows = ElementTree.fromstring(formula.mathml()).iter("mtr")
    assert ["".join(row.itertext()) for row in rows] == [
        *("1.25diesel, petrol <E10>", "−2lpg", "3diesel")
    ]
    assert formula.latex().startswith(
        r"\frac{\mathrm{fuel}}{\text{fuel'}}, \quad \mathrm{fuel} = \begin{cases} 1.25 & \text{die"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fuel{diesel: 1, lpg: 2}", "[fuel = petrol <E10>] has none"),
        ("fuel{disel: 1}", "Did you mean [fuel = diesel]"),
        ("fuel{diesel: x}", "one number"),
        ("fuel{diesel: 1, Diesel: 2}", "one number"),
    ],
)
def test_a_typed_table_names_each_level_once(text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        Formula.parse(text, ROWS)


def test_arithmetic_on_a_category_alone_goes_into_its_table():
    assert str(simplify(Formula.parse("x * (c{a: 1, b: 2}^2 + 1)"))) == "x * c{a: 2, b: 5}"
    assert simplify(Formula.parse("x * c{a: 1, b: 2} / c{a: 1, b: 3}")).size > 1


@pytest.mark.parametrize(
    ("text", "neat"),
    [
        ("1 + 2 * (x + 3 * y)", "2 * x + 6 * y + 1"),
        ("2 * (x + y)", "2 * (x + y)"),
        ("-3 * x + 2", "2 - 3 * x"),
        ("-2 - x * 3", "-3 * x - 2"),
        ("0 + 1 * x + 0 * y", "x"),
        ("2 * sqrt(x^3)", "2 * x^(3/2)"),
        ("x * sqrt(x) * 2", "2 * x^(3/2)"),
        ("u * sqrt(u)", "u * sqrt(abs(u))"),
        ("3 * (4 * x)^0.5 * y^-1.3", "6 * sqrt(x) / y^1.3"),
        ("sqrt(4 * x / y)", "2 * sqrt(x / y)"),
        ("exp(0.75 * log(x))", "x^(3/4)"),
        ("5 * x^4", "5 * x^4"),
        ("sqrt(u)^2", "abs(u)"),
        ("exp(x * -3)", "exp(-3 * x)"),
        ("4 + 2 * c{a: 0, b: 1} + x", "c{a: 4, b: 6} + x"),
        ("x * 3 * c{a: 1, b: 2}", "c{a: 3, b: 6} * x"),
    ],
)
def test_a_formula_is_spelt_as_a_person_would(text, neat):
    formula = tidy(Formula.parse(text), positive="xy")
    assert str(formula.marked({"x": 1, "y": 1, "u": -1})) == neat
