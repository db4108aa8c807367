"""Promises and what may be given up."""

import re

import numpy as np
import pytest

from mlpie.errors import InputError
from mlpie.regression.measures import r2
from mlpie.regression.remarks import contradictions
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import SearchSettings, sources_of
from tests.regression.test_sense import front_of, suggested, table

RANGES = {"a": (0, 6), "b": (1, 5), "c": (1, 5)}
DATA = table("3 * a - 0.35 * a^2 + 6 / b + 0.5 * c - 4", 200, 0.3, **RANGES)
ANYWHERE = table(
    "a", 3000, seed=1, **{n: (min(x), max(x)) for n, x in DATA.columns.items()}
).columns


def test_promises_hold_for_every_model_between_the_rows_too():
    models, place = front_of(DATA, 8000, increasing=["a"], decreasing=["b"], lowest=0)
    assert r2(DATA.y, models[place].predict(DATA.columns)) > 0.8
    for model in models:
        here = model.predict(ANYWHERE)
        assert here.min() >= -1e-9
        for name, sign in (("a", 1), ("b", -1)):
            further = np.minimum(ANYWHERE[name] + 0.05, DATA.columns[name].max())
            assert (sign * (model.predict(ANYWHERE | {name: further}) - here)).min() >= -1e-9


def test_a_grammar_and_a_typed_formula_keep_promises_too():
    options = {"grammar": "<f> ::= <const> + <const> * <var>", "start": ["1 + 2 * b"]}
    models = front_of(DATA, 200, decreasing=["a"], increasing=["b"], **options)[0]
    assert [model.formula.variables for model in models] == [("c",)]


def test_promises_that_contradict_each_other_or_the_data_are_named():
    for wrong in ({"increasing": ["a"], "decreasing": ["a"]}, {"lowest": 2, "highest": 1}):
        with pytest.raises(InputError, match=r"both rise and fall|below the highest"):
            SearchSettings(**wrong)
    with pytest.raises(InputError, match="not an input"):
        SearchSpace(SearchSettings(increasing=["z"]), sources_of(DATA.variables)).usable()
    sentences = contradictions(SearchSettings(increasing=["c", "b"], highest=3), DATA)
    assert [("“b”" in s, "above 3" in s) for s in sentences] == [(True, False), (False, True)]


def test_a_direction_that_only_a_part_of_the_range_contradicts_is_named():
    peaked = table("b - (a - 4)^2", 200, 0.3, **RANGES)
    [sentence] = contradictions(SearchSettings(increasing=["a", "b", "c"]), peaked)
    low, high = map(float, re.search(r"“a”.* falls between (\S+) and (\S+),", sentence).groups())
    assert 3.5 < low < 4.5 < high


def test_what_may_be_given_up_decides_the_suggestion():
    best = suggested(DATA)
    for given_up, least in (({"within": 0.15}, 0.8), ({"least_quality": 0.5}, 0.5)):
        model = suggested(DATA, **given_up)
        assert model.formula.size < best.formula.size
        assert r2(DATA.y, model.predict(DATA.columns)) >= least
