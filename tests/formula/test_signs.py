import numpy as np

from mlpie import Formula
from mlpie.formula.rewrite.signs import plain_signs, sign_spellings

TEXT = "1 + -2 * x / y - -3 + exp(x - 4 * y) - x"


def test_no_term_begins_with_a_minus():
    assert str(plain_signs(Formula.parse(TEXT))) == "1 - 2 * x / y + 3 + exp(x - 4 * y) - x"


def test_every_spelling_is_listed_and_computes_the_same_digits():
    formula = Formula.parse(TEXT)
    columns = dict(zip("xy", np.random.default_rng(0).normal(size=(2, 50)), strict=True))
    spellings = set(sign_spellings(formula))
    assert len(spellings) == 2**3
    for each in spellings:
        assert np.array_equal(each.evaluate(columns), formula.evaluate(columns))
