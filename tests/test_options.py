"""One declaration gives a setting's check, JSON, flag, form field and estimator parameter."""

import argparse
import json

import numpy as np
import pytest
from django.core.exceptions import ValidationError
from sklearn.base import BaseEstimator, clone

from mlpie.cli.flags import add_flags, read_flags
from mlpie.errors import InputError
from mlpie.options import (
    NAME,
    ByName,
    Choice,
    Flag,
    Nested,
    OrNone,
    Part,
    Several,
    Whole,
    option,
    parameters_of,
)
from mlpie.runs.fields import option_field
from mlpie.stored import Format


class Walk(Part):
    steps: int = option(10, "How many steps to take.", Whole(1, 99))
    rest: int | None = option(None, "When to rest.", OrNone(Whole(1, 99)))
    pace: str = option("brisk", "How fast.", Choice(["slow", "brisk"]), before="slow")
    stops: tuple = option((), "Where to stop.", Several(NAME), flag="--stop PLACE")
    loads: tuple = option((), "Who carries what.", ByName(NAME), flag="--load")
    dog: bool = option(False, "Take the dog.", Flag())


class Day(Part):
    walk: Walk = option(Walk(), "The walk.", Nested(Walk))


def from_flags(*words):
    parser = argparse.ArgumentParser()
    add_flags(parser, Walk)
    return read_flags(parser.parse_args(words), Walk)


def test_flags_json_and_parameters_give_the_same_part():
    class Walker(parameters_of(Walk), BaseEstimator):
        pass

    walk = from_flags("--steps", "3", "--stop", "a, b", "--stop", "c", "--load", "x=1=kg", "--dog")
    walker = Walker(steps=np.int64(3), stops=np.array(["a, b", "c"]), loads={"x=1": "kg"}, dog=True)
    assert Walk.from_attributes(clone(walker)) == walk
    assert Day.from_json(json.loads(json.dumps(Day(walk=walk).to_json()))).walk == walk


def test_each_route_names_the_setting_in_its_own_words():
    with pytest.raises(InputError, match=r"^--steps must be a whole number from 1 to 99, not 'x'"):
        from_flags("--steps", "x")
    with pytest.raises(InputError, match=r"^walk\.steps: must be a whole number from 1 to 99\.$"):
        Day.from_json({"walk": {"steps": None}})
    with pytest.raises(ValidationError, match="99"):
        option_field(Walk, "steps").clean("100")
    assert option_field(Walk, "rest").clean("") is None


def test_stored_data_without_an_option_means_what_it_did_before_the_option():
    assert Day.from_json({"walk": {}}).walk.pace == "brisk"
    assert Day.from_json({"walk": {}}, stored=True).walk.pace == "slow"
    assert Day.from_json(Day().to_json(), stored=True) == Day()


def test_a_format_reads_its_earlier_versions_and_nothing_else():
    first, second = Format("map", 1, "a-map"), Format("map", 2, "a-map")
    assert second.check(first.stamp({"x": 1})) == {"format": "a-map", "version": 1, "x": 1}
    with pytest.raises(InputError, match="newer version"):
        first.check(second.stamp({}))
    for other in (Format("map").stamp({}), [], {"format": "a-map", "version": "1"}):
        with pytest.raises(InputError, match="not a map"):
            first.check(other)
