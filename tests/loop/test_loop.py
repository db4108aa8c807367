import numpy as np
import pytest

from mlpie import Formula
from mlpie.errors import InputError
from mlpie.loop.loop import Loop
from mlpie.loop.pacing import Event, Pacing
from mlpie.preference.people import Person
from mlpie.preference.settings import EstimatorSettings
from mlpie.regression.data import Data
from mlpie.regression.engine import RegressionEngine
from mlpie.regression.settings import SearchSettings
from mlpie.stored import pack, unpack
from tests.loop.playing import play

PACING = Pacing(budget=2000, head_start=800, per_answer=200, reserve=500, per_slice=300)
X = np.random.default_rng(0).uniform(1, 3, (80, 4))
DATA = Data.from_arrays(X, X[:, 0] * np.exp(X[:, 1]) + np.sin(3 * X[:, 2]) / X[:, 3])


def new_loop(estimator="bayes", state=None, asking=True):
    engine = RegressionEngine(DATA, SearchSettings(), 0, 1, state and state["engine"])
    return Loop(engine, EstimatorSettings(estimator), PACING, 0, asking, state)


def test_answers_release_the_budget_down_to_the_reserve():
    loop = new_loop()
    loop.step()
    seen = [(loop.engine.evaluations, len(loop.pairs))]
    for number in range(1, 6):
        loop.step(Event("answer", number, "left"))
        seen.append((loop.engine.evaluations, len(loop.pairs)))
    assert seen == [(800, 2), (1000, 3), (1200, 4), (1400, 5), (1500, 6), (1500, 7)]


@pytest.mark.parametrize("answers", [0, 6])
def test_the_whole_budget_is_spent_however_few_the_answers(answers):
    loop = new_loop()
    assert play(loop, Person("size", 0).answer, answers)
    assert loop.engine.evaluations == PACING.budget


def test_undo_restores_the_taste_and_answering_again_releases_nothing():
    loop = new_loop()
    loop.step()
    models = list(loop.pairs[0])
    before = loop.estimator.score(models)
    loop.step(Event("answer", 1, "left"))
    assert not np.array_equal(loop.estimator.score(models), before)
    loop.step(Event("undo", 1))
    assert np.array_equal(loop.estimator.score(models), before)
    loop.step(Event("answer", 1, "right"))
    assert (loop.engine.evaluations, len(loop.pairs)) == (1000, 3)


@pytest.mark.parametrize("estimator", ["bayes", "thesis", "phi"])
def test_a_checkpoint_after_every_slice_changes_nothing(estimator):
    events = [
        None,
        Event("answer", 1, "left"),
        Event("answer", 2, "tie"),
        Event("undo", 2),
        Event("answer", 2, "right"),
        Event("add", formulas=(Formula.parse("x0 * exp(2 * x1)"),)),
        Event("finish"),
        Event("reopen", evaluations=700),
        Event("answer", 3, "left"),
        Event("finish"),
        None,
        None,
        None,
    ]
    straight, restored = new_loop(estimator), new_loop(estimator)
    for event in events:
        straight.step(event)
        restored.step(event)
        restored = new_loop(estimator, unpack(pack(restored.state())))
    assert straight.idle
    assert (restored.front(), restored.pairs) == (straight.front(), straight.pairs)
    assert restored.engine.evaluations == 2700


def test_the_easier_formula_lands_on_both_sides():
    loop = new_loop()
    play(loop, Person("size", 0).answer, 16)
    assert {left[0].size < right[0].size for left, right in loop.pairs} == {True, False}


def test_a_budget_must_cover_its_parts():
    with pytest.raises(InputError, match="cover"):
        Pacing(budget=10, head_start=8, per_answer=1, reserve=8, per_slice=1)
