"""One-rule people, corrections, and the final pairs."""

import numpy as np
import pytest

from mlpie import Estimator, Taste
from mlpie.errors import InputError
from mlpie.preference.finalists import MOST_PAIRS, standing
from mlpie.preference.people import Person
from mlpie.preference.registry import make_estimator
from mlpie.preference.settings import EstimatorSettings
from tests.preference.helpers import Minding, agreement, count, formulas, parse, taught
from tests.stored.samples import SAMPLES

RULES = {
    "div": lambda f: count(f, "pdiv"),
    "variables": lambda f: len(f.variables),
    "repeats": lambda f: count(f, "var") - len(f.variables),
    "depth": lambda f: f.depth,
    "cube": lambda f: count(f, "cube"),  # No other power occurs, so "powers" is its twin.
}
FINALISTS = parse(
    "2.1 * a + 3 * b + 1",
    "a * b / c",
    "2 * log(a) + b",
    "1.5 * a^2 * b",
    "max(a, 2) * b",
    "a / c + a * b",
)
QUALITY = [0.9, 0.89, 0.895, 0.885, 0.88, 0.887]


@pytest.mark.parametrize("key", RULES)
def test_the_rule_of_someone_who_cannot_tell_when_it_is_silent_is_named_first(key):
    estimator = taught(Estimator(), Minding(RULES[key]), 20)
    first = estimator.insights().traits[0]
    assert any(answer.tie for answer in estimator.answers)
    assert (first.key, first.direction) == (key, "harder")


def test_many_near_ties_do_not_screen_out_the_kind_that_fits():
    person, pool, estimator = Person("shape", 11), formulas(120), Estimator()
    truth = person.score(pool)
    order = np.argsort(-truth, kind="stable")
    for k in range(0, 100, 2):
        left, right = (pool[i] for i in ((k, k + 1) if k < 30 else order[[k, k + 2]]))
        if (verdict := person.answer(left, right)) != "tie":
            estimator.tell_outcome(left, right, verdict)
    assert np.corrcoef(estimator.score(pool), truth)[0, 1] > 0.8


def test_a_taste_of_release_0_1_learns_a_trait_that_it_lacked_and_keeps_the_rest():
    old = Taste.load(SAMPLES / "taste.json")
    person = Minding(lambda f: 4 * RULES["repeats"](f) - old.score([f])[0])
    assert (
        agreement(taught(Estimator(prior=old), person, 12), person) > 0.98 > agreement(old, person)
    )


def test_a_correction_overrules_the_answers_until_it_is_withdrawn():
    estimator = taught(Estimator(), Minding(lambda f: f.size + 9 * count(f, "plog")), 25)
    logs, plain = parse("log(x0) + x1", "x0^3 + x1")
    learnt = estimator.score(formulas(30)).tolist()
    assert estimator.probability(logs, plain) < 0.2

    estimator.correct("log", "neutral")
    assert "log" not in [trait.key for trait in estimator.insights().traits]
    estimator.correct("log", "easier")
    assert estimator.probability(logs, plain) > 0.5
    assert np.diff(estimator.taste().score([logs, plain])) < 0
    assert estimator.belief([logs, plain]).mean == pytest.approx(estimator.score([logs, plain]))
    assert estimator.insights().to_json()["corrections"] == {"log": "easier"}
    assert Taste.from_json(estimator.taste().to_json()) == estimator.taste()

    estimator.correct("log", None)
    assert estimator.score(formulas(30)).tolist() == learnt


def test_a_variable_can_be_corrected_before_any_answer():
    estimator = Estimator()
    estimator.correct("has:b", "harder")
    assert np.diff(estimator.score(parse("a + 1", "b + 1"))) < -1


@pytest.mark.parametrize(
    ("name", "key", "stance"),
    [("bayes", "colour", "harder"), ("bayes", "log", "nice"), ("size", "log", "harder")],
)
def test_a_correction_that_means_nothing_is_refused(name, key, stance):
    with pytest.raises(InputError):
        make_estimator(EstimatorSettings(name), [], [], 0).correct(key, stance)


def final_round(estimator, person):
    asked = 0
    while (now := standing(estimator, FINALISTS, QUALITY, asked)).next_pair:
        pair = [FINALISTS[index] for index in now.next_pair]
        estimator.tell_outcome(*pair, person.answer(*pair))
        asked += 1
    return now, asked


@pytest.mark.parametrize("favourite", range(1, len(FINALISTS)))
def test_the_final_pairs_find_a_favourite_that_no_trait_explains(favourite):
    person = Minding(lambda f: f.size - 50 * (f == FINALISTS[favourite]))
    now, asked = final_round(Estimator(), person)
    assert (now.favourite, now.chosen, now.shortest) == (favourite, True, 1)
    assert asked < MOST_PAIRS


def test_asking_stops_early_once_the_taste_is_clear():
    person = Minding(lambda f: f.size + 9 * count(f, "const"))
    now, asked = final_round(taught(Estimator(), person, 25), person)
    assert (now.favourite, now.chosen) == (1, True)
    assert asked < len(FINALISTS) - 1


def test_of_equally_easy_finalists_the_more_accurate_stays():
    assert final_round(Estimator(), Minding(lambda f: 0))[0].favourite == 0


def test_one_finalist_needs_no_pair_and_a_circle_ends_with_the_latest_answer():
    estimator, three = Estimator(), FINALISTS[:3]
    assert standing(estimator, three[:1], QUALITY[:1]).next_pair is None
    for winner in range(3):
        estimator.tell(three[winner], three[winner - 1])
    now = standing(estimator, three, QUALITY[:3])
    assert (now.favourite, now.next_pair) == (2, None)


def test_a_rule_that_decided_one_pair_in_twenty_is_named_and_size_is_not():
    estimator = Estimator()
    plain = [formula for formula in formulas(200) if not count(formula, "plog")]
    estimator.tell(*parse("x0 * (x0 - 5)", "log(x0)"))
    for pair in zip(plain[:19], plain[19:], strict=False):
        estimator.tell_tie(*pair)
    assert estimator.insights().traits[0].key == "log"
