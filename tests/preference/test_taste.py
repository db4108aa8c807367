import json

import numpy as np
import pytest

from mlpie import Estimator, Taste
from mlpie.errors import InputError
from mlpie.preference.features import TRAITS
from mlpie.preference.people import Person
from mlpie.preference.settings import EstimatorSettings
from mlpie.preference.taste import MAX_BYTES, MAX_NUMBER, MIN_NOISE
from tests.preference.helpers import (
    Minding,
    agreement,
    answers_of,
    count,
    formulas,
    parse,
    taught,
    told,
)


@pytest.fixture(scope="module")
def log():
    return answers_of(Minding(lambda f: f.size + 9 * ("x1" in f.variables)), 60)


@pytest.fixture(scope="module")
def taste(log):
    return told(Estimator(), log).taste()


def test_a_saved_taste_scores_and_teaches_as_before(taste, tmp_path):
    taste.save(tmp_path / "taste.json")
    reordered = json.dumps(taste.to_json(), sort_keys=True).encode()
    more = answers_of(Person("W"), 5, seed=4)
    for loaded in Taste.load(tmp_path / "taste.json"), Taste.from_json(reordered):
        assert loaded == taste
        assert (
            Estimator(prior=loaded).score(formulas(9)).tolist() == taste.score(formulas(9)).tolist()
        )
        assert (
            told(Estimator(prior=loaded), more).taste()
            == told(Estimator(prior=taste), more).taste()
        )


def test_variables_carry_over_by_name_even_past_another_table(taste):
    elsewhere = Estimator(["u", "v"], prior=taste)
    elsewhere.tell(*parse("u", "u * v + 1"))
    disliked, neutral, unknown = elsewhere.taste().score(parse("x1 + 1", "x3 + 1", "w + 1"))
    assert neutral - disliked > 3 * abs(neutral - unknown)


def test_the_same_answers_are_not_learnt_twice(taste, log):
    again = told(Estimator(prior=taste), log)
    assert again.taste() == taste
    assert again.insights().answers == len(log)
    again.tell(*parse("x0 * x0", "x0"))
    assert again.taste().answers == len(log) + 1


def test_a_taste_gives_a_head_start():
    person = Person("contrary", 1)
    saved = taught(Estimator(), person, 30).taste()
    ahead, fresh = (taught(Estimator(seed=1, prior=prior), person, 5) for prior in (saved, None))
    assert 1 - agreement(ahead, person) < (1 - agreement(fresh, person)) / 2


def test_a_firm_taste_can_still_change():
    taste = None
    for run in range(6):
        taste = told(Estimator(prior=taste), answers_of(Person("phi"), 60, run)).taste()
    changed = Minding(lambda formula: formula.size - 4 * count(formula, "plog"))
    assert agreement(taste, changed) < 0.3
    assert agreement(taught(Estimator(prior=taste), changed, 30), changed) > 0.85


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", b"\xff\x00\x80", "[" * 50_000, " " * MAX_BYTES + "1"], ids=range(6)
)
def test_other_files_are_refused(text):
    with pytest.raises(InputError, match="taste"):
        Taste.from_json(text)


def test_a_missing_file_and_a_newer_version_are_named(taste, tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        Taste.load(tmp_path / "none.json")
    with pytest.raises(InputError, match="newer version"):
        Taste.from_json(taste.to_json() | {"version": 99})


def test_any_damaged_entry_is_refused(taste):
    sound = taste.to_json()
    for bad in [None, "1", True, float("nan"), float("inf"), 10**400, [[1]], {"a": []}]:
        for key, entry in sound.items():
            with pytest.raises(InputError):
                Taste.from_json(sound | {key: bad})
            if isinstance(entry, dict):
                with pytest.raises(InputError, match=key):
                    Taste.from_json(sound | {key: entry | {next(iter(entry)): bad}})
    negative = dict(zip(TRAITS, (-np.eye(len(TRAITS))).tolist(), strict=True))
    with pytest.raises(InputError, match="covariance"):
        Taste.from_json(sound | {"covariance": negative})


@pytest.mark.parametrize("variance", [0, MAX_NUMBER])
def test_the_most_extreme_accepted_taste_still_works(taste, log, variance):
    data = taste.to_json() | {
        "traits": dict.fromkeys(TRAITS, -MAX_NUMBER),
        "covariance": dict(zip(TRAITS, (variance * np.eye(len(TRAITS))).tolist(), strict=True)),
        "noise": MIN_NOISE,
        "seen": [],
    }
    estimator = told(Estimator(prior=Taste.from_json(data)), log * 2)
    assert np.isfinite(estimator.score(formulas(9))).all()
    assert Taste.from_json(estimator.taste().to_json()) == estimator.taste()


def test_settings_go_through_json(taste):
    for settings in EstimatorSettings(prior=taste), EstimatorSettings("thesis", "levels", "none"):
        assert EstimatorSettings.from_json(json.loads(json.dumps(settings.to_json()))) == settings
    assert EstimatorSettings.from_json({}).pair_choice == "informative"
    assert EstimatorSettings("thesis").pair_choice == "random"


def test_bad_settings_are_refused(taste):
    wrong = [{field: value} for field in EstimatorSettings.options() for value in ("other", [])]
    for data in [
        *wrong,
        [],
        {"colour": 1},
        {"prior": 3},
        {"name": "phi", "prior": taste.to_json()},
    ]:
        with pytest.raises(InputError):
            EstimatorSettings.from_json(data)
