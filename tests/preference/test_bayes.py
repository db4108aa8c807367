import numpy as np
import pytest

from mlpie import Estimator
from mlpie.preference import bayes
from mlpie.preference.people import KINDS, Person
from tests.preference.helpers import (
    VARIABLES,
    Minding,
    agreement,
    answers_of,
    count,
    formulas,
    parse,
    taught,
    told,
)


def test_it_starts_from_shorter_and_plainer_is_better():
    ranked = parse("x", "x + y", "log(x) + y", "log(max(x, y)) + y", "log(max(x, exp(y / x))) + y")
    assert (np.diff(Estimator(variables=["x", "y"], seed=0).score(ranked)) < 0).all()


@pytest.mark.parametrize("kind", KINDS)
def test_it_learns_each_kind(kind):
    person = Person(kind, 5)
    before = agreement(Estimator(), person)
    after = agreement(taught(Estimator(VARIABLES), person, 30), person)
    assert 1 - after < (0.8 if kind == "NW" else 0.5) * (1 - before)


def test_its_own_pairs_teach_more_than_random_ones():
    people = [Person("W", seed) for seed in range(3)]
    own, chance = (
        sum(1 - agreement(taught(Estimator(pair_choice=rule), p, 15), p) for p in people)
        for rule in ("informative", "random")
    )
    assert own < chance / 1.5


def test_scores_are_the_mean_of_the_belief():
    first = told(Estimator(), answers_of(Person("familiar"), 20))
    second = told(Estimator(prior=first.taste()), answers_of(Person("NW"), 20, seed=1))
    for estimator in first, second:
        belief = estimator.belief(formulas(40))
        assert belief.mean == pytest.approx(estimator.score(formulas(40)))
        assert np.linalg.eigvalsh(belief.covariance)[0] > -1e-8


def test_one_gross_slip_changes_little():
    person = Person("phi")
    estimator = taught(Estimator(), person, 15)
    by_score = sorted(formulas(80, 1), key=lambda formula: person.score([formula])[0])
    estimator.tell(by_score[0], by_score[-1])
    assert agreement(estimator, person) > 0.99


def test_cannot_tell_draws_two_scores_together_whichever_side_is_first():
    a, b = parse("x + y", "log(x) + y")
    estimator, mirrored = (told(Estimator(), answers_of(Person("size"), 3)) for _ in range(2))
    before = -np.diff(estimator.score([a, b]))[0]
    for _ in range(3):
        estimator.tell_tie(a, b)
        mirrored.tell_tie(b, a)
    assert abs(np.diff(estimator.score([a, b]))[0]) < before / 3
    assert estimator.score(formulas(9)) == pytest.approx(mirrored.score(formulas(9)))


def test_probabilities_are_calibrated():
    said, right = [], []
    for seed, kind in enumerate(KINDS):
        person = Person(kind, seed, slips=0.05)
        estimator = told(Estimator(), answers_of(person, 12, seed))
        for a, b, outcome in answers_of(person, 50, seed + 100):
            if outcome != "tie":
                chance = estimator.probability(a, b)
                said.append(max(chance, 1 - chance))
                right.append((chance > 0.5) == (outcome == "left"))
    said, right = np.array(said), np.array(right)
    for group in said < 0.85, said >= 0.85:
        assert said[group].mean() == pytest.approx(right[group].mean(), abs=0.08)


def test_contradictions_leave_it_undecided():
    a, b = parse("x + y", "log(x) + y")
    estimator = told(Estimator(), [(a, b, "left"), (a, b, "right")] * 60)
    assert estimator.probability(a, b) == pytest.approx(0.5, abs=0.05)


def test_a_long_log_keeps_what_its_oldest_answers_taught():
    person = Minding(lambda formula: formula.size - 5 * count(formula, "plog"))
    estimator = told(Estimator(), answers_of(person, bayes.FOLD))
    for _ in range(bayes.FOLD + 1):
        estimator.tell(*parse("x", "x + y"))
    assert estimator.taste().answers == 2 * bayes.FOLD + 1
    assert agreement(estimator, person) > 0.95


def test_insights_name_a_liked_operator_and_settle():
    person = Minding(lambda formula: formula.size - 5 * count(formula, "plog"))
    estimator = Estimator()
    assert estimator.insights().traits == ()
    assert not taught(estimator, person, 4).insights().settled
    insights = taught(estimator, person, 31).insights()
    assert insights.settled
    assert {trait.sentence for trait in insights.traits[:2]} == {
        "You find formulas with logarithms easier to understand.",
        "You find formulas with more symbols harder to understand.",
    }
    assert all(trait.low < trait.strength < trait.high for trait in insights.traits)


def test_insights_name_a_disliked_variable():
    person = Minding(lambda f: f.size + 8 * sum(node.name == "x2" for node in f.walk()))
    traits = taught(Estimator(), person, 30).insights().traits
    assert ("more uses of x2", "harder", True) in [(t.words, t.direction, t.sure) for t in traits]
