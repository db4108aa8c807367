"""Messages and legends speak of operators, sensors and categories in a reader's words."""

import pytest

from mlpie.control.presets import read_spec
from mlpie.control.solution import read_formulas
from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import SearchSettings
from survey.comparison.dialogue import describe_pair


def test_an_operator_that_a_search_lacks_is_named_in_words():
    with pytest.raises(InputError, match="uses cubes, but this search has only addition, multipl"):
        SearchSpace(SearchSettings(operators=["add", "mul"]), {"a": "a"}).check_formula(
            Formula.parse("a^3")
        )


def test_bars_may_stand_for_the_root_of_a_square():
    assert SearchSpace(SearchSettings(operators=["square", "sqrt"]), {"a": "a"}).allows(
        Formula.parse("abs(a)")
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [("speed", "no sensor 'speed'"), ("2^1.7 * pole_angle^1.7", "its powers are 0.5, 1, 2")],
)
def test_a_typed_controller_is_told_of_sensors_and_its_own_powers(text, cause):
    with pytest.raises(InputError, match=cause):
        read_formulas(read_spec({"preset": "cart-pole"}), text)


def test_a_pair_shows_a_categorys_table_and_explains_its_one_name():
    sides = ([Formula.parse(text).to_json()] for text in ("fuel{lpg: 2, `<b>`: 3} * a", "a"))
    pair = describe_pair(1, *sides, {"fuel": "what it burns"})
    assert pair["legend"] == [["a", ""], ["fuel", "what it burns"]]
    assert "<dt>&lt;b&gt;</dt>" in pair["left"] and "<dl>" not in pair["right"]
