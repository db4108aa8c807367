"""What every estimator promises."""

import json
import os
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
import torch

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula
from mlpie.formula.operators import THESIS_OPERATORS
from mlpie.preference import thesis
from mlpie.preference.people import Person
from mlpie.preference.registry import make_estimator
from mlpie.preference.settings import EstimatorSettings
from tests.preference.helpers import VARIABLES, answers_of, formulas, parse, told

SETTINGS = {
    "bayes": EstimatorSettings(),
    "bayes-uncertainty": EstimatorSettings(pair_choice="uncertainty"),
    "thesis": EstimatorSettings("thesis"),
    "thesis-levels": EstimatorSettings("thesis", "levels", "feynman", "uncertainty"),
    "thesis-onehot": EstimatorSettings("thesis", "onehot", "none", "informative"),
    "size": EstimatorSettings("size"),
    "phi": EstimatorSettings("phi", pair_choice="informative"),
}


@pytest.fixture(params=SETTINGS.values(), ids=SETTINGS)
def new(request):
    return lambda: make_estimator(request.param, VARIABLES, THESIS_OPERATORS, 3)


@pytest.fixture
def log():
    return [*answers_of(Person("W"), 5), (*formulas(2), "tie")]


def results(estimator):
    pool = formulas(30)
    return (
        estimator.score(pool).tobytes(),
        estimator.probability(*pool[:2]),
        estimator.ask(pool),
        estimator.taste(),
        estimator.insights(),
    )


def test_results_depend_on_the_answers_alone(new, log):
    busy = new()
    for answer in log:
        results(busy)
        busy.tell_outcome(*answer)
    expected = results(busy)
    thesis._trained.clear()
    assert results(told(new(), log)) == expected


def test_results_do_not_depend_on_threads(new):
    log, before, seen = answers_of(Person("LW"), 70), torch.get_num_threads(), []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            thesis._trained.clear()
            seen.append(results(told(new(), log)))
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    assert seen[0] == seen[1]


def test_undo_is_exact(new, log):
    estimator = told(new(), log)
    while estimator.answers:
        results(estimator)
        estimator.undo()
        assert results(estimator) == results(told(new(), log[: len(estimator.answers)]))
    with pytest.raises(InputError, match="no answer"):
        estimator.undo()


def test_a_score_does_not_depend_on_the_batch(new, log):
    estimator, pool = told(new(), log), formulas(70)
    together = estimator.score(pool)
    assert together.dtype == np.float64
    assert [estimator.score([formula])[0] for formula in pool] == together.tolist()
    assert estimator.score(pool[::-1]).tolist() == together[::-1].tolist()
    assert estimator.score([(formula,) for formula in pool]).tolist() == together.tolist()
    assert estimator.score([]).shape == (0,)


def test_any_model_can_be_told_and_scored(new):
    deep = Formula.parse("sin(" * 60 + "`odd name`" + ")" * 60)
    wide = formulas(12, 5, tuple(OPERATORS), 7)
    models = [deep, *wide, wide[:3], list(wide[3:9]), *parse("2", "y")]
    estimator = new()
    for a, b in zip(models, models[1:] + models[:1], strict=True):
        estimator.tell(a, b)
    estimator.tell(deep, deep)
    assert np.isfinite(estimator.score(models)).all()
    assert all(any(side is model for model in models) for side in estimator.ask(models))


def test_probabilities_of_both_sides_make_one(new, log):
    estimator = told(new(), log)
    for a, b in combinations(formulas(4), 2):
        assert 0 <= estimator.probability(a, b) <= 1
        assert estimator.probability(a, b) + estimator.probability(b, a) == pytest.approx(1)
    assert estimator.probability(a, a) == 0.5


def test_every_pair_is_asked_before_any_repeats(new):
    estimator, pool, asked = new(), formulas(4) * 2, set()
    for _ in range(6):
        pair = estimator.ask(pool)
        asked.add(frozenset(pair))
        estimator.tell(*pair)
    assert asked == set(map(frozenset, combinations(formulas(4), 2)))
    assert len(set(estimator.ask(pool))) == 2


def test_misuse_is_refused(new):
    with pytest.raises(InputError, match="two different"):
        new().ask(parse("x0", "x0"))
    with pytest.raises(InputError, match="left, right or tie"):
        new().tell_outcome(*formulas(2), "up")


def test_insights_go_through_json(new, log):
    insights = told(new(), log).insights()
    assert insights.answers == len(log)
    assert json.loads(json.dumps(insights.to_json(), allow_nan=False)) == insights.to_json()


def run(code):
    environment = os.environ | {"PYTHONHASHSEED": "random"}
    return subprocess.check_output([sys.executable, "-c", code], text=True, env=environment)


def test_another_process_gets_the_same_bits(capsys):
    code = """
from mlpie.preference.people import Person
from mlpie.preference.registry import *
from tests.preference.helpers import *
for name in ("bayes", "thesis"):
    estimator = make_estimator(EstimatorSettings(name), VARIABLES, THESIS_OPERATORS, 3)
    told(estimator, answers_of(Person("NW", slips=0.1), 45))
    print(estimator.score(formulas(20)).tolist(), estimator.ask(formulas(20)))
    print(estimator.taste() and estimator.taste().to_json())
"""
    exec(code, {})
    assert run(code) == capsys.readouterr().out


def test_the_light_modules_need_numpy_alone():
    code = """
import sys
from mlpie.preference import insights, pairs, people, phi, registry, settings, taste
registry.make_estimator(settings.EstimatorSettings("phi"), [], [], 0)
print({"torch", "scipy", "numba", "pandas"} & set(sys.modules))
"""
    assert run(code) == "set()\n"
