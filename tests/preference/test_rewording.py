import numpy as np
import pytest

from mlpie.formula.operators import PLAIN_OPERATORS
from mlpie.preference.people import Person
from mlpie.preference.rewording import reword, spellings
from tests.preference.helpers import VARIABLES, formulas, parse

ARITHMETIC = ("add", "sub", "mul", "div", "square", "max")


@pytest.mark.parametrize("operators", [ARITHMETIC, ("sub", "div"), ("mul", "square", "log")])
def test_every_spelling_has_the_same_values_and_keeps_to_the_operators(operators):
    columns = dict(zip(VARIABLES, np.random.default_rng(0).uniform(1, 2, (6, 5)), strict=True))
    checked = 0
    for formula in formulas(30, 0, operators, 3):
        values = formula.evaluate(columns)
        for spelling in spellings(formula, operators) if np.isfinite(values).all() else ():
            assert np.allclose(spelling.evaluate(columns), values)
            assert {node.op for node in spelling.walk()} <= {*operators, "var", "const"}
            checked += 1
    assert checked > 30


def test_the_spellings_of_small_formulas():
    def spelt(text):
        return set(map(str, spellings(*parse(text), PLAIN_OPERATORS)))

    assert {"a / c * b", "a * (b / c)", "b / (c / a)", "b * a / c"} <= spelt("a * b / c")
    assert spelt("x^2") == {"x * x"}
    assert spelt("x / 4") == {"0.25 * x"}


def test_rewording_gains_and_never_loses():
    person, pool = Person("NW"), formulas(20, 0, ARITHMETIC, 3)
    gains = person.score(reword(pool, person.score, ARITHMETIC)) - person.score(pool)
    assert gains.min() >= 0
    assert (gains > 0).mean() > 0.5


def test_a_formula_stays_as_it_is_when_nothing_is_gained():
    pool = parse("2 * x + y / z", "x - y - z")
    assert reword(pool, Person("size").score, ARITHMETIC) == pool
    assert reword([], Person("size").score, ARITHMETIC) == []
