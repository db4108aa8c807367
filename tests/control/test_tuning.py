"""The search for weighted sums."""

import json

import numpy as np
import pytest
from cmaes import CMA

from mlpie.control.engine import ControlEngine
from mlpie.control.presets import presets, read_spec
from mlpie.control.solution import read_formulas
from mlpie.control.tuning import cma
from mlpie.control.tuning.race import Race
from mlpie.control.tuning.sums import Basis, formulas_of, size_of, sums_of
from mlpie.formula import Formula
from mlpie.search.genomes.base import Ports
from mlpie.stored import pack, unpack
from tests.control.test_gym import alone, gym, trusted  # noqa: F401
from tests.control.test_odd_environments import odd

PORTS = Ports(("a", "b"), ("out",))
ROWS = np.random.default_rng(0).normal([100, 0], [10, 0.01], (200, 2))


def values(sums):
    return Formula.from_json(formulas_of(sums, 1)[0]).evaluate(dict(zip("ab", ROWS.T, strict=True)))


def test_a_stored_optimiser_goes_on_as_the_librarys_own_does():
    own, state = CMA(np.ones(3), 0.5, population_size=6), cma.started(np.ones(3), 0.5, 6)
    for seed in range(8):
        own.reseed_rng(seed)
        samples = cma.samples(state := unpack(pack(state)), seed)
        assert samples == pytest.approx(np.array([own.ask() for _ in range(6)]))
        own.tell([(each, each @ each) for each in samples])
        state = cma.updated(state, sorted(samples, key=lambda each: each @ each))


def test_a_narrowed_optimiser_keeps_the_distribution_of_what_is_left():
    covariance = np.array([[4, 0, 1.8], [0, 1, 0], [1.8, 0, 1]])
    state = cma.started(np.array([1.0, 2, 3]), 1.0, 1000) | {"covariance": covariance}
    samples = cma.samples(cma.narrowed(state, [0, 2]), 0)
    assert samples.mean(axis=0) == pytest.approx([1, 3], abs=0.2)
    assert np.cov(samples.T) == pytest.approx(covariance[::2, ::2], rel=0.15)


def test_a_term_that_repeats_another_is_folded_into_it():
    rows = np.random.default_rng(0).normal(size=(200, 1)) * [1, 2]
    sums = [[0, ["a"], 0.1], [0, ["b"], 0.2]]
    [(_, factors, weight)] = Basis(sums, PORTS, rows).shrunk(sums, 1, 3)
    assert (factors, weight) == (["b"], pytest.approx(0.25, rel=0.01))


def test_normalisation_is_folded_into_the_printed_weights():
    basis = Basis([[0, ["a"], 0], [0, ["b"], 0], [0, [], 0]], PORTS, ROWS)
    sums = basis.sums(normalised := np.array([2.0, -1.0, 0.5]))
    standard = (ROWS - ROWS.mean(axis=0)) / ROWS.std(axis=0)
    assert values(sums) == pytest.approx(standard @ [2, -1] + 0.5)
    assert basis.normalised(sums) == pytest.approx(normalised)
    assert values(basis.without(sums, [0])).mean() == pytest.approx(0.5)
    assert values(basis.rounded(sums, 3)) == pytest.approx(values(sums), abs=0.06)
    assert size_of(basis.shrunk(sums, 1, 5), 1) <= 5


def test_any_formula_becomes_a_sum_of_the_same_value():
    formula = Formula.parse("3 - a * 2 * b + sin(2 * b) - (a - 4 * a)")
    assert values(sums_of((formula,))) == pytest.approx(
        formula.evaluate(dict(zip("ab", ROWS.T, strict=True)))
    )


def test_a_race_spends_its_later_heats_on_the_better_half_and_drops_one_that_was_lucky():
    race = Race([[], [], [], []], [1, 4])
    race.note([9, 0, 5, 1])
    assert race.runners == [0, 2]
    race.note([0, 5])
    assert race.over and race.ranking == [2, 0, 3, 1]


def test_it_balances_the_pole_with_a_short_sum_of_round_weights_however_it_is_cut():
    spec = read_spec({"task": gym(steps=60, episodes=1)})
    whole, cut = ControlEngine(spec, 0), ControlEngine(spec, 0)
    whole.advance(210)
    for _ in range(7):
        cut.advance(30)
        cut = ControlEngine(spec, 0, state=unpack(pack(cut.state())))
    assert json.dumps(cut.state(), default=np.ndarray.tolist) == json.dumps(
        whole.state(), default=np.ndarray.tolist
    )
    solution = whole.solution(whole.suggested())
    [formula] = solution.formulas
    assert solution.fresh.mean > 57 and formula.size <= 11 and formula.rounded(2) == formula
    weighted = [node.args[1].name for node in formula.walk() if node.op == "mul"]
    assert weighted == list(formula.variables)


@pytest.mark.usefixtures("trusted")
def test_many_terms_are_thinned_to_those_that_matter():
    engine = ControlEngine(read_spec({"task": odd("Needles"), "brain": {"max_size": 6}}), 0)
    engine.advance(2500)
    first, second = engine.suggested().shown
    assert (first.variables, second.variables) == (("x3",), ("x7",))
    assert [first.args[0].value, second.args[0].value] == pytest.approx([0.5, -0.2], abs=0.03)


@pytest.mark.usefixtures("trusted")
def test_a_size_limit_with_no_room_for_a_reading_gives_constants():
    task = odd("Needles", steps=1, episodes=1)
    engine = ControlEngine(read_spec({"task": task, "brain": {"max_size": 2}}), 0)
    engine.advance(2500)
    engine.finish()
    assert [each.op for each in engine.suggested().shown] == ["const", "const"]


def test_it_starts_from_a_typed_formula_and_prunes_it():
    spec = read_spec({"task": gym(steps=60, episodes=1)})
    engine = ControlEngine(spec, 0)
    engine.add(read_formulas(spec, "9 * pole_angle + 2 * pole_spin + 0.001 * cos(cart_position)"))
    engine.advance(150)
    assert "cos" not in str(engine.suggested().shown) and engine.suggested().reward == 60


@pytest.mark.parametrize(
    ("options", "tuned", "size"),
    [
        ({"task": gym("Pendulum-v1")}, True, 19),
        ({"preset": "hopper"}, True, 75),
        ({"preset": "hopper", "brain": {"max_size": 30}}, True, 30),
        ({"preset": "swimmer", "brain": "lgp"}, False, 200),
        ({"preset": "cart-pole", "algorithm": {"population": 8}}, False, 25),
        ({"preset": "biped"}, False, 25),
    ],
)
def test_it_is_the_default_for_gymnasium_unless_the_spec_says_how_to_search(options, tuned, size):
    spec = read_spec(options)
    assert (spec.tuned, spec.brain.max_size) == (tuned, size)
    assert not spec.for_steering().tuned
    assert not any(each.spec.tuned for name, each in presets().items() if name.startswith("ch1"))


def test_an_archive_sorts_walkers_by_how_much_each_foot_is_on_the_ground():
    options = {"task": {"steps": 40}, "algorithm": {"offspring": 6, "cells": 16}}
    engine = ControlEngine(read_spec({"preset": "ch10-walker2d-both", **options}), 0)
    engine.advance(6)
    shares = np.array([member.measures["contact"] for member in engine.front_members()])
    assert shares.shape[1] == len(engine.spec.axes("contact")) == 2
    assert shares.min() >= 0 and 0 < shares.max() < 1
