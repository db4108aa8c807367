"""Messages speak of operators and sensors in a reader's words."""

import pytest

from mlpie.control.presets import read_spec
from mlpie.control.solution import read_formulas
from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.regression.settings import SearchSettings


def test_an_operator_that_a_search_lacks_is_named_in_words():
    with pytest.raises(InputError, match="uses cubes, but this search has only addition, multipl"):
        SearchSettings(operators=["add", "mul"]).check_formula(Formula.parse("a^3"), {"a": "a"})


def test_bars_may_stand_for_the_root_of_a_square():
    assert SearchSettings(operators=["square", "sqrt"]).allows(Formula.parse("abs(a)"), {"a": "a"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [("speed", "no sensor 'speed'"), ("2^1.7 * pole_angle^1.7", "its powers are 0.5, 1, 2")],
)
def test_a_typed_controller_is_told_of_sensors_and_its_own_powers(text, cause):
    with pytest.raises(InputError, match=cause):
        read_formulas(read_spec({"preset": "cart-pole"}), text)
