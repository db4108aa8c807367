"""Matched pairs, tasks and files of formulas, apart from any study."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.formula.sampling import random_formula
from mlpie.search.engine import Candidate
from survey.stimuli.comprehension import KINDS, make_task
from survey.stimuli.inputs import grid, grid_of
from survey.stimuli.likeness import shape
from survey.stimuli.listing import read_listing
from survey.stimuli.matching import Matcher
from survey.stimuli.orders import task_order

OPERATORS = ("add", "sub", "mul", "div", "square", "sqrt", "log", "max", "sin")
GRIDS = {"a": grid(1, 10), "b": grid(0.2, 0.9), "c": grid(70, 82, whole=True)}


def model(text):
    return (Formula.parse(text),)


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("46.2 - 0.00765 * w", "-0.0077 * w + 46.3", True),
        ("2 * x * y + 3 / z", "3.1 / z + y * 2.2 * x", True),
        ("max(x, 2) + (y + z)", "(z + max(3, x)) + y", True),
        ("x / 2.5", "0.4 * x", True),
        ("3 * x^0.37", "2 * x^0.41", True),
        ("6e-15 * x^9 / y", "x^8 * (5e-13 / y)", True),
        ("x^1.5", "x^0.37", False),
        ("x - y", "x + y", False),
        ("x / y", "y / x", False),
        ("2 * (x + y)", "2 * x + y", False),
        ("2 * x", "2 * x + 1", False),
    ],
)
def test_models_that_differ_only_in_numbers_or_order_are_identical(first, second, alike):
    assert (shape(model(first)) == shape(model(second))) == alike


def random_front(rng):
    qualities = np.sort(rng.uniform(0.5, 0.9, rng.integers(1, 12)))
    return [
        Candidate((random_formula(rng, list(GRIDS), OPERATORS),), quality, -rank)
        for rank, quality in enumerate(qualities)
    ]


def test_exchanging_the_fronts_exchanges_the_models():
    rng = np.random.default_rng(0)
    for _ in range(100):
        first, second, tau = random_front(rng), random_front(rng), rng.choice([5, 25, 50])
        seen = [each.formulas for each in first + second if rng.random() < 0.3]
        one, other = (
            Matcher(seen).match(first, second, tau),
            Matcher(seen).match(second, first, tau),
        )
        assert (one.own, one.other) == (other.other, other.own)


def test_tasks_pass_over_a_rival_who_has_only_the_same_model():
    own, same, other = ([Candidate(model(text), 0.5, 0)] for text in ("2 / a", "3 / a", "a + b"))
    assert Matcher([]).contrast(own, {"size": same, "phi": other}, 0)[0] == "phi"
    assert Matcher([]).contrast(own, {"size": same, "phi": same}, 1)[0] == "phi"


def test_a_model_that_was_seen_meets_only_one_that_was_seen_as_often():
    own, other = (
        [Candidate(model(f"{name}{k}"), 1 - k / 10 + offset, k) for k in range(6)]
        for name, offset in (("a", 0), ("b", 0.01))
    )
    matcher = Matcher([model("b0"), model("a1"), model("b1"), model("b1")])
    asked = [matcher.match(own, other, 5) for _ in range(2)]
    assert [(str(m.own.formulas[0]), m.own_seen, m.other_seen) for m in asked] == [
        ("a2", 0, 0),
        ("a3", 0, 0),
    ]


@pytest.mark.parametrize("kinds", [1, 2, 3, 4])
def test_neither_side_nor_kind_comes_earlier(kinds):
    turns = range(2 * len(range(kinds)) * (1 + kinds % 2))
    orders = [task_order(kinds, turn) for turn in turns]
    assert all(sorted(order) == [(k, s) for k in range(kinds) for s in (0, 1)] for order in orders)
    places = Counter((place, each) for order in orders for place, each in enumerate(order))
    assert len(set(places.values())) == 1


def number(text):
    return float(text.replace("−", "-"))


def by_python(formula, values):
    """Not the evaluator that the tasks use."""
    names = {name: repr(float(value)).join("()") for name, value in values.items()}
    return eval(formula.python(names), {**vars(math), "math": math, "np": np, "log": np.log})


def test_the_marked_option_is_right_by_what_the_page_states():
    rng, draw, made, places = random.Random(0), np.random.default_rng(0), Counter(), Counter()
    for _ in range(120):
        formula = random_formula(draw, list(GRIDS), OPERATORS, max_depth=3)
        for kind in KINDS:
            if not (task := make_task(kind, formula, GRIDS, rng)):
                continue
            content, right = task
            made[kind] += 1
            places[right] += kind != "direction"
            given = dict.fromkeys(GRIDS, 1) | {name: number(value) for name, value in content.given}

            def at(name, value, given=given, formula=formula):
                return by_python(formula, given | {name: value})

            if kind == "value":
                errors = [abs(number(each) - by_python(formula, given)) for each in content.options]
                assert errors[right] < 0.06 * sorted(errors)[1]
            elif kind == "importance":
                spans = [
                    abs(at(n, number(high)) - at(n, number(low)))
                    for n, low, high in content.options
                ]
                spans = [
                    span if each[0] in formula.names else 0
                    for span, each in zip(spans, content.options, strict=True)
                ]
                assert spans[right] > 1.29 * sorted(spans)[-2]
            else:
                name, low, high = content.varied
                curve = np.array([at(name, x) for x in np.linspace(number(low), number(high), 41)])
                if kind == "direction":
                    sign = np.sign(round(curve[-1] - curve[0], 11))
                    assert content.options[right] == {1: "rises", -1: "falls", 0: "stays"}[sign]
                else:
                    heights = (curve - content.axis[0]) / (content.axis[1] - content.axis[0])
                    errors = np.abs(np.array(content.options) - heights).max(axis=1)
                    assert errors[right] < 0.001 < 0.19 < sorted(errors)[1]
    assert min(made.values()) > 90
    assert min(places[k] for k in range(3)) > 60


def test_a_category_is_one_input_and_a_constant_has_only_a_value():
    formula = Formula.parse("fuel{diesel: 100, petrol: 0} + a")
    content, right = make_task("importance", formula, GRIDS, random.Random(0))
    assert content.options[right] == ["fuel", "petrol", "diesel"]
    assert [
        kind for kind in KINDS if make_task(kind, Formula.parse("3"), GRIDS, random.Random(0))
    ] == ["value"]
    assert not make_task("value", Formula.parse("1 / (a - a)"), GRIDS, random.Random(0))


def test_inputs_are_round_and_within_the_columns():
    assert grid_of(np.arange(1600, 5100, 7)) == list(range(2000, 4501, 500))
    assert grid_of([0] * 99 + [1]) == [0, 1]
    assert grid(0.1, 0.4) == [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4]


@pytest.mark.parametrize(
    "text",
    [
        "max(x, 2); x^2\n2.5 * y; x / y",
        "# Mine\r\n\r\ny = max(x, 2)\tf(x) = x²\r\n2.5·y\t'=x/y\t\r\n",
        'left,right\n"max(x, 2)",x^2\n2.5*y,x/y\n,\n',
        "My pairs\n\nLeft,Right,Note\nmax(x, 2),x**2,easy\n2.5*y,x/y",
        "sep=;\nid; right ;LEFT\n1;x^2;max(x, 2)\n2;x/y;2.5*y",
        '"max(x, 2)","x^2"\n"2.5 * y","x / y"',
    ],
)
def test_a_file_of_pairs_as_people_save_it(text):
    listing = read_listing(text)
    pairs = [[str(listing.formulas[index].formula) for index in pair] for pair in listing.pairs]
    assert pairs == [["max(x, 2)", "x^2"], ["2.5 * y", "x / y"]]


def test_formulas_are_paired_across_their_groups():
    assert read_listing("formula\nx\nmax(x, y)\ny").pairs == ((0, 1), (0, 2), (1, 2))
    assert read_listing("formula,group\nx,short\ny,Short\nx – y,long").pairs == ((0, 2), (1, 2))
    assert read_listing("Equation;Condition\nx;a\ny;a\nx * y;b").pairs == ((0, 2), (1, 2))
    assert read_listing("formula,label,group\nx,1,a\ny,2,a\nx * y,3,b").pairs == ((0, 2), (1, 2))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x\n\nx +* 2", "Line 3: "),
        ("x; y\nx", "Line 2: Give one formula"),
        ("x; x", "Line 1: The two formulas"),
        ("2,5 * x", "Line 1: "),
        ("left,right\n2,5*x,y", "Line 2: It has more cells"),
        ("formula\n2,5*x", "Line 2: It has more cells"),
        ("left,right\nx,", "Line 2: A formula is missing"),
        ("__import__('os')", "Line 1: "),
        ("\n".join(f"x + {n}" for n in range(201)), "Line 201: A part may have at most 200"),
        ("Model\nx + 1\n2 * x", "Line 1: “Model” looks like a heading"),
        ("A;B\nx + 1;2 * x", "Line 1: “A” looks"),
        ("first,second\nx + 1,2 * x", "Line 1: “first,second” looks"),
        ("x + 1\tplain\nx * y\tknotty", "Line 1: “plain” looks"),
        ("formula\n", "There is no formula"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(text, cause):
    with pytest.raises(InputError, match=f"^{cause}"):
        read_listing(text)
