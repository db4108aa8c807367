"""Voxel robots on the real simulator: evaluation, descriptors, replays and further tests."""

import json
from dataclasses import replace

import numpy as np
import pytest

import simulator
from mlpie.control import evaluation
from mlpie.control.descriptors import DESCRIPTORS
from mlpie.control.descriptors.body import elongation
from mlpie.control.descriptors.gait import bobbing
from mlpie.control.engine import ControlEngine
from mlpie.control.presets import read_spec
from mlpie.control.retests import conditions, entrants, retest
from mlpie.control.solution import Solution, read_formulas
from mlpie.errors import InputError
from tests.control.tools import small, typed

WALK = "pdiv(velocity_y, area_up - abs(velocity_y_up_right))"


@pytest.fixture(scope="module")
def engine(taichi):
    """A short 3B-QD search."""
    options = {"task": {"steps": 25}, "algorithm": small("map-elites", offspring=16, cells=200)}
    engine = ControlEngine(read_spec({"preset": "ch12-graph-3b", **options}), 0)
    engine.advance(48)
    return engine


def test_an_outcome_does_not_depend_on_its_batch(taichi):
    fitting = [name for name, each in DESCRIPTORS.items() if each.fits(read_spec({}).task)]
    algorithm = {"kind": "map-elites", "archives": fitting}
    spec = read_spec({"task": {"body": "grid", "steps": 30, "starts": 2}, "algorithm": algorithm})
    rng = np.random.default_rng(0)
    genes = [spec.genome.create(rng) for _ in range(33)]
    batch = {"spec": spec.to_json(), "seed": 3, "share": 1.0, "genes": genes}
    parts, whole = evaluation.split(batch, 4), evaluation.evaluate(batch)
    assert [len(part["genes"]) for part in parts] == [16, 16, 1]
    assert [each for part in parts for each in evaluation.evaluate(part)] == whole
    for name in fitting:
        measures = np.array([each["measures"][name] for each in whole])
        assert measures.shape == (33, len(spec.axes(name)))
        assert 0 <= measures.min() < measures.max() <= 1


def test_the_reward_is_the_simulators_and_the_worst_of_the_starts(taichi):
    solution = typed(WALK, steps=150)
    task, agent = solution.spec.task, solution.agent
    brain = simulator.Formulas(simulator.Program.parse([WALK], task.ports.inputs), period=5)
    [episode] = simulator.run("Walker-v0", [agent.body], [brain], steps=150)
    assert task.evaluate([agent], 0)[0].reward == episode.reward > 0.1
    assert task.evaluate([agent], 0, share=0.2)[0].episode.steps == 30
    assert replace(task, starts=8).evaluate([agent], 0)[0].reward < episode.reward
    assert episode.reward != solution.fresh.mean


def test_a_replay_starts_with_the_body_and_ends_with_the_reward(taichi):
    replay = json.loads(json.dumps(typed(WALK, steps=20, world="Carrier-v0").record()))
    frames = np.reshape(replay["frames"], (21, -1, 2)) / replay["scale"]
    assert frames[0, replay["corners"][0]].tolist() == [[1, 4], [2, 4], [2, 3], [1, 3]]
    assert (replay["robot_voxels"], len(replay["kinds"]), len(replay["ground"])) == (10, 16, 100)
    assert replay["rewards"][-1] == pytest.approx(replay["reward"], abs=1e-3)


def test_elongation_is_the_eccentricity_of_the_smallest_ellipse():
    grids = np.zeros((4, 5, 5), bool)
    grids[0, :3, :3] = grids[1, 2] = grids[2, 1:5, :2] = True
    grids[3, 2] = grids[3, :, 2] = True
    expected = [0, np.sqrt(1 - 1 / 25), np.sqrt(1 - 1 / 4), 0]
    assert elongation(grids) == pytest.approx(expected, abs=0.01)


def test_bobbing_is_the_median_frequency_as_a_share_of_a_quarter_of_the_highest():
    waves = [np.sin(2 * np.pi * np.arange(500) / period) for period in (25, 4)]
    assert [*map(bobbing, waves), bobbing(np.zeros(1))] == pytest.approx([0.32, 1, 0])


def test_a_search_remembers_where_it_ran(engine, taichi):
    resumed = ControlEngine(engine.spec, 0, state=engine.state())
    assert resumed.back_ends == [taichi.label] and taichi.label.startswith("CPU")


def test_three_archives_fill(engine):
    coverage = engine.history()[-1]["coverage"]
    assert list(coverage) == ["brain", "body", "behaviour"] and min(coverage.values()) > 1 / 200


def test_transfer_finds_each_archives_best_on_four_tasks_and_sixteen_terrains(engine):
    specs = conditions(engine.spec, "transfer")
    assert len(specs) == 20 and specs["CaveCrawler-v0"].task.seconds() > engine.spec.task.seconds()
    condition, groups = specs["cracked 1/10"], entrants(engine, most=4)
    results = retest(condition, groups)
    assert list(results) == ["best", "brain", "body", "behaviour"]
    again = evaluation.tried(evaluation.evaluate, condition, [m.genes for m in groups["body"]], 0)
    assert results["body"]["reward"] == max(member.reward for member in again)
    assert (
        Solution.from_detail(results["body"]["detail"]).record()["reward"]
        == results["body"]["reward"]
    )


def test_a_body_is_not_sent_where_it_cannot_fit():
    tall = read_spec({"task": {"body": {"kind": "grid", "height": 7}}})
    assert "Carrier-v0" not in conditions(tall, "transfer")


def test_a_disabled_sensor_reads_zero_and_matters_only_if_it_is_read(taichi):
    solution = typed(WALK, steps=40)
    rewards = {
        name: Solution(spec, solution.genes).record()["reward"]
        for name, spec in conditions(solution.spec, "sensors").items()
    }
    assert rewards["velocity_x"] == solution.record()["reward"] != rewards["area"]
    assert rewards["velocity_y"] == typed("0", steps=40).record()["reward"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "one formula for each"),
        ("area; area", "one formula for each"),
        ("aera", "Did you mean"),
    ],
)
def test_a_wrong_typed_controller_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_formulas(read_spec({}), text)
