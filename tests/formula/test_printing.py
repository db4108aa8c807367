"""What is printed is what is computed."""

import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from mlpie import Formula
from mlpie.formula import const, var
from mlpie.formula.operators import PLAIN_OPERATORS, THESIS_OPERATORS
from mlpie.formula.printing.code import NUMPY, to_code
from mlpie.formula.printing.names import identifiers
from mlpie.formula.printing.page import to_html
from mlpie.formula.sampling import random_formula
from tests.formula.readers import read_latex, read_mathml, read_page
from tests.strategies import floats

NAMES = ["x0", "x1", "x2"]
COLUMNS = dict(zip(NAMES, np.random.default_rng(0).uniform(-2, 3, (3, 40)), strict=True))
COLUMNS["x2"] = np.abs(COLUMNS["x2"])
FUNCTIONS = {
    name: getattr(np, name) for name in ("log", "abs", "sqrt", "exp", "sin", "cos", "tanh")
}
FUNCTIONS |= {"ln": np.log, "max": np.maximum, "min": np.minimum, "np": np}
TRICKY = [
    "x0 - (x1 + x2)",
    "x0 - (x1 - x2)",
    "x0 / (x1 * x2)",
    "x0 / (x1 / x2)",
    "(x0 / x1) / x2",
    "x0 * (x1 + x2)",
    "(x0 / x1)^2",
    "(x0^2)^3",
    "(-2)^2 * x0",
    "-x0^2",
    "x0 - -2 * x1",
    "x0 + (-2 * x1 - x2)",
    "(3e-7)^2 * x0 + 2.5e20 / 120000000",
    "x0^5 - x1^(-5) + abs(x0)^7 + (-1 * x1)^(1/3) + x2^(-1.37) * (x0 / x1)^(3/2)",
    "x1 * -x0 - -x2 * x1 + (-x0)^2",
    "log(x0)^2 + sqrt(x2) - log(abs(abs(x1)))",
]


def samples(operators, count):
    rng = np.random.default_rng(1)
    formulas = [Formula.parse(text) for text in TRICKY]
    formulas += [random_formula(rng, NAMES, operators) for _ in range(count)]
    return [f.marked(COLUMNS) for f in formulas if np.isfinite(f.evaluate(COLUMNS)).all()]


def run(code):
    with np.errstate(all="ignore"):
        return eval(code, FUNCTIONS | COLUMNS)


def through_sympy(formula):
    return sympy.lambdify(NAMES, formula.sympy(), "numpy")(*COLUMNS.values())


FORMS = {
    "text": lambda f: Formula.parse(str(f)).evaluate(COLUMNS),
    "python": lambda f: run(f.python()),
    "numpy": lambda f: run(to_code(f, NUMPY)),
    "sympy": through_sympy,
    "mathml": lambda f: run(read_mathml(f.mathml())),
    "page": lambda f: run(read_page(to_html(f))),
    "latex": lambda f: run(read_latex(f.latex())),
}


def agrees(formula, form):
    # Rounding differs with the order of operations, and sin(exp(exp(x))) magnifies it at will.
    exact = formula.evaluate(COLUMNS)
    nudged = formula.evaluate({name: values * (1 + 1e-13) for name, values in COLUMNS.items()})
    stable = np.isclose(exact, nudged, rtol=1e-8, atol=1e-10)
    return np.all(np.isclose(FORMS[form](formula), exact, rtol=1e-6, atol=1e-8) | ~stable)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_computes_the_tree(form):
    formulas = samples(PLAIN_OPERATORS, 120 if form == "sympy" else 400)
    assert len(formulas) > 100
    assert [f for f in formulas if not agrees(f, form)] == []


@pytest.mark.parametrize("form", ["text", "python", "numpy", "sympy"])
def test_code_spells_out_protection(form):
    singular = [Formula.parse("pdiv(x0, x1 - x1) + plog(x2 - x2)"), Formula.parse("pdiv(1, x0)")]
    assert [f for f in samples(THESIS_OPERATORS, 40) + singular if not agrees(f, form)] == []


@pytest.mark.parametrize("form", ["text", "python", "numpy", "sympy"])
def test_a_comparison_is_one_or_zero(form):
    formula = Formula.parse("(x0 < x1 - x2) - 2 * (x0 > 1)")
    x0, x1, x2 = COLUMNS.values()
    assert FORMS[form](formula).tolist() == (1 * (x0 < x1 - x2) - 2 * (x0 > 1)).tolist()
    assert str(formula) == "(x0 < x1 - x2) - 2 * (1 < x0)"
    assert "(x0<x1−x2)" in "".join(ElementTree.fromstring(formula.mathml()).itertext())


def test_protected_division_keeps_the_sign_and_takes_zero_as_positive():
    values = Formula.parse("pdiv(2, b)").evaluate({"b": [-4, 0, -1e-12]})
    assert values == pytest.approx([-0.5, 2e9, -2e9])


def test_text_json_and_pickle_give_the_same_tree():
    for formula in samples(PLAIN_OPERATORS, 300):
        if not any(n.op == "pow" and n.args[1].value * 2 % 1 == 0 for n in formula.walk()):
            assert Formula.parse(str(formula)) == formula
        for copy in (
            Formula.from_json(json.loads(json.dumps(formula.to_json()))),
            pickle.loads(pickle.dumps(formula)),
        ):
            assert (copy, str(copy), hash(copy)) == (formula, str(formula), hash(formula))


def test_bars_go_only_where_no_row_is_negative():
    formula = Formula.parse("log(a) + sqrt(b)")
    assert str(formula.marked({"a": [1, 2], "b": [0, 2]})) == "log(a) + sqrt(b)"
    assert str(formula.marked({"a": [1, 2], "b": [1, -2]})) == "log(a) + sqrt(abs(b))"
    assert str(formula.marked({"a": [1], "b": [1]}, {"a": [-1], "b": [2]})) == (
        "log(abs(a)) + sqrt(b)"
    )


@settings(derandomize=True, max_examples=150, database=None, deadline=None)
@given(
    st.lists(
        st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"]), min_size=1)
        | st.sampled_from(
            ["E", "exec", "lambda", "log", "np", "a b", "a_b", "[x = y]", "<b>", "µ"]
        ),
        min_size=2,
        max_size=2,
        unique=True,
    ),
    floats(allow_nan=False, allow_infinity=False),
)
def test_any_name_and_any_number_stay_themselves(names, value):
    first, second = map(var, names)
    formula = Formula("max", (Formula("sub", (first, second)), const(value)))
    assert Formula.parse(str(formula)) == Formula.parse(str(formula), names) == formula
    arguments = dict(zip(identifiers(names).values(), (5.0, 3.0), strict=True))
    assert eval(formula.python(), FUNCTIONS | arguments) == max(2.0, value)
    assert {symbol.name for symbol in formula.sympy().free_symbols} == set(names)
    assert all(symbol.is_real for symbol in formula.sympy().free_symbols)
    for markup in (formula.mathml(), to_html(formula).replace("<wbr>", "")):
        shown = ElementTree.fromstring(markup).findall(".//*[@class='var']")
        assert ["".join(element.itertext()) for element in shown] == names


def test_latex_escapes_names():
    assert var("a_b & 5% {c}").latex() == r"\text{a\_b \& 5\% \{c\}}"
