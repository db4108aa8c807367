import json

import numpy as np
import pytest

from mlpie import Estimator, Taste
from mlpie.errors import InputError
from mlpie.preference.people import Person
from mlpie.preference.pooling import leave_one_out, pool_tastes, trait_weights
from tests.preference.helpers import Minding, agreement, answers_of, count, formulas, taught


def fond_of_logs(fondness):
    return Minding(lambda f: f.size - fondness * count(f, "plog") + 0.3 * count(f, "max"))


@pytest.fixture(scope="module")
def group():
    return [answers_of(fond_of_logs(3 + seed / 2), 25, seed) for seed in range(8)]


def test_a_pooled_taste_suits_a_newcomer_and_yields_to_a_stranger(group):
    pooled = Taste.from_json(json.dumps(pool_tastes(group).to_json()))
    assert (pooled.people, pooled.answers) == (8, 200)
    assert agreement(Estimator(prior=pooled), fond_of_logs(4)) > 0.85
    stranger = taught(Estimator(prior=pooled), Person("phi"), 20)
    assert agreement(stranger, Person("phi")) > 0.9
    assert (stranger.taste().people, stranger.taste().answers) == (1, 20)


def test_leaving_one_out_is_pooling_the_others(group):
    result = leave_one_out(group)
    assert result["pooled"] > max(result[key] for key in ("default", "size", "phi")) + 0.05
    for i in (0, 5):
        others = pool_tastes(group[:i] + group[i + 1 :])
        right = [
            (np.diff(others.score([a, b]))[0] < 0) == (outcome == "left")
            for a, b, outcome in group[i]
            if outcome != "tie"
        ]
        assert result["each"][i]["pooled"] == pytest.approx(np.mean(right))


def test_fixed_predictors_are_right_about_their_own_people():
    for kind in ("size", "phi"):
        assert leave_one_out([answers_of(Person(kind), 15, seed) for seed in (0, 1)])[kind] == 1


def test_trait_weights_show_what_the_group_likes(group):
    logs, symbols = sorted(trait_weights(group)[:2], key=lambda trait: trait["key"])
    assert (logs["words"], symbols["words"]) == ("logarithms", "more symbols")
    assert logs["low"] < logs["mean"] < logs["high"] < 0 < symbols["low"]
    assert len(logs["people"]) == 8


def test_small_and_empty_groups(group):
    with pytest.raises(InputError, match="no answers"):
        pool_tastes([[]])
    assert trait_weights([]) == []
    assert leave_one_out([])["pooled"] is leave_one_out(group[:1])["pooled"] is None
    people = [[], group[0], [(*formulas(2), "tie")], group[1]]
    result = leave_one_out(people)
    assert [each is None for each in result["each"]] == [True, False, True, False]
    assert json.dumps([result, trait_weights(people), trait_weights(group[:1])], allow_nan=False)
