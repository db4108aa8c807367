import numpy as np
import pytest

from mlpie.errors import InputError
from mlpie.formula import OPERATORS
from mlpie.preference.people import KINDS, Person
from tests.preference.helpers import answers_of, formulas, parse


@pytest.mark.parametrize("kind", KINDS)
def test_a_person_is_consistent_on_any_formula(kind):
    pool = formulas(20, 0, tuple(OPERATORS), 7)
    scores = Person(kind, 1).score(pool)
    assert Person(kind, 1).score(pool[::-1]).tolist() == scores[::-1].tolist()
    best, worst = pool[scores.argmax()], pool[scores.argmin()]
    answers = [
        Person(kind, 1).answer(*pair) for pair in [(best, worst), (worst, best), (best, best)]
    ]
    assert answers == ["left", "right", "tie"]
    assert Person(kind, 1).answer([best], [best, worst]) == "left"


def test_weights_depend_on_symbol_level_or_position():
    plain, mirrored, regrouped = parse("log(x) + y * z", "y * z + log(x)", "log(x + y) * z")
    ties = [
        [Person(kind).answer(plain, other) == "tie" for other in (mirrored, regrouped)]
        for kind in ("W", "LW", "NW")
    ]
    assert ties == [[True, True], [True, False], [False, False]]


def test_weights_are_half_normal_with_the_published_deviations():
    models = parse("x", "log(x)", "max(x, x)")
    x, log, both = -np.array([Person("W", seed).score(models) for seed in range(1500)]).T
    for weights, sigma in [(x, 0.8), (log - x, 30), (both - 2 * x, 15)]:
        assert weights.min() >= 0
        assert np.sqrt(np.mean(weights**2)) == pytest.approx(sigma, rel=0.06)


def test_slips_come_at_their_rate():
    sure, shaky = (answers_of(Person("W", slips=slips), 600) for slips in (0, 0.2))
    assert np.mean([a != b for a, b in zip(sure, shaky, strict=True)]) == pytest.approx(
        0.2, abs=0.05
    )


def test_unknown_people_are_refused():
    with pytest.raises(InputError, match="Choose from"):
        Person("tall")
    with pytest.raises(InputError, match="slips"):
        Person("W", slips=2)
