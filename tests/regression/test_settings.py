import json

import pytest

from mlpie.errors import InputError
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import SearchSettings

SOURCES = {"a": "a", "b": "b", "[fuel = diesel]": "fuel", "[fuel = petrol]": "fuel"}


def test_json_gives_the_same_settings():
    settings = SearchSettings(
        "thesis", ["div", "add"], nested=[["log", "log", 0]], required="a", start=["a + b"]
    )
    assert (settings.operators, settings.max_depth) == (("add", "pdiv"), 4)
    assert SearchSettings.from_json(json.loads(json.dumps(settings.to_json()))) == settings


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"preset": "fast"}, "preset: must be one of default, thesis, not 'fast'"),
        ({"operators": ["tan"]}, "no operator 'tan'"),
        ({"operators": ["pdiv"]}, "Only the thesis"),
        ({"operators": 3}, "operators: must be a list"),
        ({"max_size": 0}, "max_size: must be a whole number from 1 to 60"),
        ({"max_size": 2.5}, "whole number"),
        ({"population": 10**6}, "population"),
        ({"nested": [["exp", "exp"]]}, "like exp:exp:0"),
        ({"required": ["a"], "forbidden": ["a"]}, "both required and forbidden"),
        ({"required": ["a", "b"], "max_size": 2}, "at least 5"),
        ({"required": ["a", "b"], "operators": ["log"]}, "joins two"),
        ({"colour": 1}, "colour: no such option"),
    ],
)
def test_names_what_is_wrong(values, cause):
    with pytest.raises(InputError, match=cause):
        SearchSettings.from_json(values)


def test_a_text_column_stands_for_its_indicators():
    assert SearchSpace(SearchSettings(forbidden=["fuel"]), SOURCES).usable() == ("a", "b")
    assert (
        SearchSpace(SearchSettings(required=["fuel"]), SOURCES).read("a + [fuel = petrol]").size
        == 3
    )
    with pytest.raises(InputError, match="not among the inputs"):
        SearchSpace(SearchSettings(required=["z"]), SOURCES).usable()
    with pytest.raises(InputError, match="Every column"):
        SearchSpace(SearchSettings(forbidden=["a", "b", "fuel"]), SOURCES).usable()


@pytest.mark.parametrize(
    ("values", "allowed", "refused", "cause"),
    [
        ({}, "a", "2 + 3", "no column"),
        ({}, "log(a)", "tanh(a)", "uses hyperbolic"),
        ({"forbidden": ["fuel"]}, "a", "[fuel = diesel]", "may use"),
        ({"required": ["b"]}, "a * b", "a", "lacks"),
        ({"max_size": 3}, "a + b", "a + b^2", "4 nodes"),
        ({"max_depth": 1}, "a + b", "a + b^2", "2 deep"),
        ({"max_nesting": 1}, "log(a + b) * exp(a)", "log(a + b^2)", "at most 1"),
        ({"nested": [("exp", "log", 0)]}, "log(exp(a))", "exp(2 * log(a))", "Inside exp"),
    ],
)
def test_a_typed_formula_obeys_the_limits(values, allowed, refused, cause):
    settings = SearchSettings(**values)
    assert SearchSpace(settings, SOURCES).allows(SearchSpace(settings, SOURCES).read(allowed))
    with pytest.raises(InputError, match=cause):
        SearchSpace(settings, SOURCES).read(refused)
