from itertools import combinations

import numpy as np
import pytest

from mlpie import Estimator, Formula
from mlpie.preference.pairs import CHECK_EVERY, choose_pair, has_dead_part
from mlpie.preference.people import Person
from mlpie.preference.registry import make_estimator
from mlpie.preference.settings import ESTIMATORS, PAIR_CHOICES, EstimatorSettings
from tests.preference.helpers import THESIS_OPERATORS, VARIABLES, formulas, parse, taught


def choose(estimator, models, asked=(), pending=(), seed=0):
    rng = np.random.default_rng(seed)
    chosen = choose_pair(estimator, models, range(len(models)), asked, pending, rng)
    return chosen and (models[chosen[0]], models[chosen[1]])


@pytest.mark.parametrize("rule", PAIR_CHOICES)
@pytest.mark.parametrize("name", ESTIMATORS)
def test_each_new_pair_comes_once_and_then_none(name, rule):
    settings = EstimatorSettings(name, pair_choice=rule)
    estimator = make_estimator(settings, VARIABLES, THESIS_OPERATORS, 0)
    models = parse("x0 + 2", "x0 - x0", "x1", "log(x2)", "x0 + 3", "x1 * x2")
    asked = [parse("x0 + 7", "x1")]
    while pair := choose(estimator, models, asked, asked[-1:]):
        asked.append(pair)
    expected = set(map(frozenset, combinations(models[2:], 2))) - {frozenset(models[2:5:2])}
    assert len(asked[1:]) == 5
    assert set(map(frozenset, asked[1:])) == expected


@pytest.mark.parametrize("texts", [[], ["x"], ["x + 1", "x + 2"], ["x", "1 * y"]])
def test_no_pair(texts):
    assert choose(Estimator(), parse(*texts)) is None


@pytest.mark.parametrize(
    "part",
    [
        "x - x",
        "(x + y) / (x + y)",
        "max(x, x)",
        "1 * x",
        "x * 0",
        "x + 0",
        "x / 1",
        "2 + 3",
        "log(2)",
    ],
)
def test_dead_parts(part):
    assert has_dead_part(Formula.parse(f"z * sin({part})"))


@pytest.mark.parametrize("text", ["2", "x * x", "1 / x", "0 - x", "max(x, 0)", "x + 1", "x - y"])
def test_live_parts(text):
    assert not has_dead_part(Formula.parse(text))


def test_a_pending_pair_turns_the_next_to_another_matter():
    models = parse("x + y", "log(x) + y", "x * y", "log(x) * y", "x / y", "sin(x) / y", "x + 2")
    first = choose(Estimator(), models)
    twin = [model.renamed({"x": "y", "y": "x"}) for model in first]
    assert set(choose(Estimator(), models, asked=[twin])) == set(first)
    assert set(choose(Estimator(), models, asked=[twin], pending=[twin])) != set(first)


def test_pairs_can_be_judged_at_a_glance():
    pool = formulas(300, 0, depth=6)
    models = sorted((f for f in pool if not has_dead_part(f)), key=lambda f: f.size)
    models = models[:30] + models[-10:]
    estimator, person, asked = Estimator(), Person("W"), []
    for _ in range(12):
        asked.append(choose(estimator, models, asked))
        estimator.tell_outcome(*asked[-1], person.answer(*asked[-1]))
    assert models[-10].size > 30 >= max(model.size for pair in asked for model in pair)


def test_a_settled_taste_is_checked_now_and_then():
    estimator = taught(Estimator(), Person("W"), 30)
    past = [parse("a", "b")] * CHECK_EVERY
    usual, check = (choose(estimator, formulas(40), asked) for asked in (past, past[1:]))
    assert (
        abs(estimator.probability(*usual) - 0.5) < 0.25 < abs(estimator.probability(*check) - 0.5)
    )
