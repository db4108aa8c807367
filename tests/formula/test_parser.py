import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlpie import Formula
from mlpie.errors import InputError
from mlpie.formula.parser import MAX_DEPTH


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("max(x0, 2.5) - log(cube(x1))", ["sub", ["max", "x0", 2.5], ["log", ["cube", "x1"]]]),
        ("a - b - c", ["sub", ["sub", "a", "b"], "c"]),
        ("a + b * c", ["add", "a", ["mul", "b", "c"]]),
        ("a - a + 0", ["add", ["sub", "a", "a"], 0]),
        ("-a**2", ["mul", -1, ["square", "a"]]),
        ("-2.5e-3 × a ÷ b − 1", ["sub", ["div", ["mul", -0.0025, "a"], "b"], 1]),
        ("a^-2", ["div", 1, ["square", "a"]]),
        ("a^1.7", ["pow", "a", 1.7]),
        ("abs(a)^(-3/2)", ["pow", "a", -1.5]),
        ("abs(a)^5", ["pow", ["abs", "a"], 5]),
        ("ln(abs(a))", ["log", "a"]),
        ("log * [fuel = diesel]", ["mul", "log", "[fuel = diesel]"]),
        ("`a ``b`` (kg)`", "a `b` (kg)"),
    ],
)
def test_keeps_the_tree_as_typed(text, tree):
    assert Formula.parse(text).to_json() == tree


def test_known_names_need_no_quotes_and_win_over_pi():
    parsed = Formula.parse("pi * wall area / wall", ["wall", "wall area"])
    assert parsed.to_json() == ["div", ["mul", math.pi, "wall area"], "wall"]
    assert Formula.parse("pi", ["pi"]).variables == ("pi",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "ends where a number"),
        ("a +", "ends where a number"),
        ("(a", "“\\)” should follow"),
        ("2 a", "at character 3"),
        ("tan(a)", "no function 'tan'"),
        ("max(a)", "two arguments"),
        ("a^a", "exp\\(y"),
        ("a^(1/0)", "must be a number"),
        ("a{x: 1}", "no column"),
        ("1e999", "too large"),
        ("y = 2 * a", "right of “=”"),
        ("Wieght", "Did you mean weight"),
        ("(" * 5000 + "a" + ")" * 5000, "levels deep"),
        ("-" * 5000 + "a", "levels deep"),
        ("a" + "+a" * 5000, "levels deep"),
        ("a" + " " * 30000, "characters"),
    ],
    ids=lambda value: value[:20],
)
def test_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        Formula.parse(text, ["a", "weight"])


def test_the_deepest_formula_prints_and_reads_back():
    formula = Formula.parse("log(" * MAX_DEPTH + "-2" + ")" * MAX_DEPTH)
    assert Formula.parse(str(formula)) == formula
    assert formula.mathml().count("ln") == MAX_DEPTH


@settings(derandomize=True, max_examples=400, database=None, deadline=None)
@given(st.lists(st.sampled_from([*"ab12.e+-*/^(),`[]={}: ", "log", "max", "**"])).map("".join))
def test_any_text_is_read_faithfully_or_refused(text):
    try:
        formula = Formula.parse(text)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert Formula.parse(str(formula)) == formula


@pytest.mark.parametrize("name", ["dose (mg)", "a-b", "50% off", "price/m²", "2nd"])
def test_a_name_with_signs_that_is_typed_bare_gets_its_backticks_in_the_message(name):
    with pytest.raises(InputError, match=re.escape(f"backticks: `{name}`")):
        Formula.parse(f"2 * log({name})", ["x", name])
    with pytest.raises(InputError, match="ends where"):
        Formula.parse(f"`{name}` +", ["x", name])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a² + (a + 1)³ / m²", "a^2 + (a + 1)^3 / `m²`"),
        ("[city=zürich]", "[city = Zürich]"),
        ("[city = Zu\u0308rich]", "[city = Zürich]"),
    ],
)
def test_a_formula_can_be_typed_as_people_write_it(typed, meant):
    assert Formula.parse(typed, ["a", "m", "m²", "[city = Zürich]"]) == Formula.parse(meant)


def test_a_category_is_never_guessed():
    names = ["[gene = AA]", "[gene = Aa]"]
    for typed in ("[gene=aa]", "gene"):
        with pytest.raises(InputError, match=r"Did you mean \[gene = "):
            Formula.parse(typed, names)
