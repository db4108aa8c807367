"""The walker preset's search: rhythms, bodies of any size, and rewards that are not luck."""

import math
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import simulator
from mlpie.control import evaluation
from mlpie.control.analyses.gaits import Gaits
from mlpie.control.engine import ControlEngine
from mlpie.control.imitation.distillation import Distillation, DistilSettings
from mlpie.control.presets import read_spec
from mlpie.control.solution import Solution, read_formulas
from mlpie.control.tasks.voxels.starts import drawn_starts
from mlpie.formula import Formula
from mlpie.formula.tree import shown_to_json
from mlpie.search.genomes.base import Clock
from mlpie.search.genomes.formulas import tidied
from mlpie.search.genomes.rhythms import frequency, strays
from tests.control.test_genomes import lineage
from tests.control.tools import drawn, small, typed

CLOCK = Clock(("time", "time_up"), 0.02, (0.1, 0.6))
PULSE = "8 * sin(30 * time - 3 * area_left)"


def walker(**options):
    return read_spec({"preset": "walker", **options})


@pytest.mark.parametrize(
    ("text", "radians", "stray"),
    [
        ("sin(46 * time)", 46, 0),
        ("sin(2 * area - 46 * time + 1)", 46, 0),
        ("max(area, 9 * sin(46 * time))", 0, 0),
        ("cos(time * 30)", 30, 0),
        ("sin(261 * time)", 261, 3),
        ("sin(sin(53 * time))", 0, 1),
        ("sin(46 * time_up)", 0, 2),
        ("sin(46 * time + time)", 0, 3),
        ("time * area", 0, 1),
        ("1200 * sin(39 * time)", 0, 1),
    ],
)
def test_a_rhythm_is_the_sine_of_a_frequency_that_the_steps_can_follow(text, radians, stray):
    formula = Formula.parse(text)
    assert (frequency(formula, CLOCK), strays(formula, CLOCK, False)) == (radians, stray)


@pytest.mark.parametrize(
    "task",
    [
        {},
        {"period": 8},
        {"architecture": "directional"},
        {"body": "biped", "architecture": "centralised"},
    ],
)
def test_the_time_is_read_only_in_rhythms_that_the_decisions_can_follow(task):
    spec, sines = walker(task=task), 0
    for seed in range(12):
        for genes in lineage(spec.brain, seed):
            formulas = spec.brain.formulas(genes)
            nodes = [node for formula in formulas for node in formula.walk()]
            rates = [frequency(node, spec.brain.clock) for node in nodes if node.op == "sin"]
            assert all(0 < rate * spec.task.period / 50 < math.pi for rate in rates), formulas
            assert sum(node.name.startswith("time") for node in nodes) == len(rates)
            assert len(nodes) <= 25
            sines += bool(rates)
    assert sines > 50


@pytest.mark.parametrize(
    "options",
    [{"task": {"sensors": ["area"]}}, {"brain": {"max_size": 5}}, {"brain": {"constants": [1]}}],
)
def test_without_a_clock_or_room_for_them_there_are_no_rhythms(options):
    brain = walker(**options).brain
    trees = [tree for genes in lineage(brain, 0) for tree in brain.formulas(genes)]
    assert not any("sin" in str(tree) or "time" in str(tree) for tree in trees)


def test_the_time_may_be_the_only_sensor():
    engine = ControlEngine(walker(task={"sensors": ["time"]}), 0)
    assert "sin" in engine.operators
    assert any("sin" in repr(lineage(engine.spec.brain, seed)) for seed in range(3))


def test_a_persons_own_use_of_the_time_is_still_bred():
    spec, rng = walker(), np.random.default_rng(0)
    own = shown_to_json(read_formulas(spec, "time - 2"))
    assert len({repr(spec.brain.vary(rng, own, own)) for _ in range(30)}) > 10


@pytest.mark.parametrize("text", ["5 * sin(time * 30)", "5 * sin(6.283 * 4 * time)"])
def test_a_typed_rhythm_stays_one_in_its_children(text):
    spec, rng = walker(), np.random.default_rng(0)
    own = spec.brain.adopt(read_formulas(spec, text))
    trees = [spec.brain.formulas(spec.brain.vary(rng, own, own))[0] for _ in range(100)]
    assert not any(strays(tree, spec.brain.clock, False) for tree in trees)
    assert sum("sin" in str(tree) for tree in trees) > 80


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("9 * sin(44 * time)", "44 * time: a beat of 7 times a second"),
        ("cos(2 * pi * 4 * time)", "25.1 * time: a beat of 4 times a second"),
        (
            "sin(261 * time)",
            "261 * time: too fast for 50 decisions a second, so it acts as a beat of 8.5 times a "
            "second",
        ),
        (
            "sin(12 * time + 3 * velocity_y)",
            "12 * time: a beat of 1.9 times a second, which the readings beside it shift, and can "
            "speed up or slow down",
        ),
    ],
)
def test_the_download_says_how_fast_a_rhythm_is(text, note):
    solution = drawn(preset="walker")
    solution = solution.with_formulas(read_formulas(solution.spec, text))
    assert solution.files()["formulas.txt"].decode().splitlines()[-1] == note


def test_no_bred_formula_has_a_sign_after_another_and_none_changes_its_value():
    spec, rng = walker(), np.random.default_rng(0)
    columns = {name: rng.normal(size=5) for name in spec.task.ports.inputs}
    for genes in (each for seed in range(10) for each in lineage(spec.genome, seed)):
        [shown], [bred] = Solution(spec, genes).formulas, spec.brain.formulas(genes["brain"])
        assert not re.search(r"[-+] \(-[\d.]+(\)| \* \w+\))", str(shown))
        assert shown.evaluate(columns).tolist() == tidied(bred).evaluate(columns).tolist()


def test_the_map_of_gaits_finds_a_fast_beat(taichi):
    engine = ControlEngine(walker(task={"steps": 300, "body": "biped"}), 0)
    engine.add(read_formulas(engine.spec, "sin(46 * time)"))
    assert Gaits().measure(engine)["upward"] == pytest.approx(46 / math.tau, abs=0.25)


def test_distilling_short_formulas_ends_no_worse_than_they_are(taichi):
    teacher = typed(
        "9 * sin(22 * time + 1.5 * area_left)", sensors=["area", "time"], steps=100, period=1
    )
    *_, last = Distillation(teacher, DistilSettings(rounds=1, evaluations=32)).results()
    task = last.solution.spec.task
    assert last.reward >= task.evaluate([teacher.agent], 0, task.confirmation)[0].reward > 0.1


def test_a_free_body_changes_in_a_few_cells_and_a_stated_size_holds():
    free, fixed = walker().task.body, walker(task={"body": {"voxels": 12}}).task.body
    bodies = [free.build(genes).voxels for genes in lineage(free, 0, 200)[1:]]
    changes = [np.count_nonzero(before != after) for before, after in pairwise(bodies)]
    assert min(changes) == 1 and np.median(changes) <= 2
    assert np.ptp([np.count_nonzero(each) for each in bodies]) >= 6
    assert all(simulator.as_robot(each).actuators.any() for each in bodies)
    assert {fixed.build(genes).filled.sum() for genes in lineage(fixed, 0)} == {12}


def test_a_confirmation_is_the_mean_of_trials_that_each_count_their_worst_start(taichi):
    solution = typed(PULSE, sensors=["area", "time"], steps=100, starts=2)
    task, agent = solution.spec.task, solution.agent
    brain = agent.controller.simulated(task.wiring, task.period)
    shifts = [start.shift for start in drawn_starts(5, [task.course] * 15, (3, 4))]
    assert sorted((np.array(shifts) - 0.05) // 0.06) == list(range(15))
    robots, offsets = ([agent.body] * 16, [brain] * 16), [(x, 0) for x in (0, *shifts)]
    episodes = simulator.run("Walker-v0", *robots, steps=100, offsets=offsets)
    own, *others = (episode.reward for episode in episodes)
    [trial] = task.evaluate([agent], 5, task.confirmation)
    assert trial.reward == pytest.approx(np.minimum(own, others).mean())
    assert trial.episode.reward == own and len(set(others)) > 1
    assert replace(task, starts=1).confirmation == 1


def test_a_climber_never_starts_inside_the_pipes_wall(taichi):
    body = {"kind": "drawn", "voxels": [[3] * 5] * 2}
    solution = typed("-0.2", world="Climber-v0", body=body, steps=30)
    [own] = solution.spec.task.evaluate([solution.agent], 0)
    assert solution.fresh.rewards == pytest.approx([own.reward] * 5, abs=0.002)


def test_no_finalist_repeats_a_parent_and_the_whole_front_is_confirmed(taichi):
    spec = walker(task={"steps": 20}, finalists=0.5, algorithm=small("nsga2"))
    confirmed = set()

    def watched(batch):
        outcomes = evaluation.evaluate(batch)
        keys = {each["key"] for each in outcomes}
        if batch["share"] > 1:
            confirmed.update(keys)
        elif batch["share"] == 1:
            assert not keys & {member.key for member in engine.population.members}
        return outcomes

    engine = ControlEngine(spec, 0, watched)
    engine.advance(300)
    assert {member.key for member in engine.front_members()} <= confirmed
