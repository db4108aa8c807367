"""A user's own world, reward and physics, and all of EvoGym's tasks, in a spec."""

import json
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

import mlpie
import simulator
from mlpie.control import evaluation
from mlpie.control.engine import ControlEngine
from mlpie.control.folder import FolderSearch
from mlpie.control.presets import parse_spec, read_spec
from mlpie.control.retests import conditions
from mlpie.control.solution import spec_of
from mlpie.control.tasks.voxels.doubts import doubt_about, doubt_about_endings
from mlpie.control.tasks.voxels.own_world import load_body, packed, unpacked
from mlpie.control.tasks.voxels.rewards import QUANTITIES, Reward
from mlpie.errors import InputError
from mlpie.search.algorithms.base import Space
from mlpie.search.algorithms.nsga2 import ranked
from mlpie.search.algorithms.population import Member
from simulator.quantities import STATE
from tests.control.test_voxels import WALK
from tests.control.tools import small, typed, yard


def own(world=None, **task):
    return {"world": "own", "objects": packed(world or yard()), **task}


@pytest.mark.parametrize("name", simulator.TASKS)
def test_the_walker_preset_takes_every_task_and_reads_what_it_observes(name):
    task = read_spec({"preset": "walker", "task": {"world": name}}).task
    inputs, seen = task.ports.inputs, " ".join(task.course.observation)
    assert task.legend().keys() == {*inputs, "action"} and "package_x_up" not in inputs
    assert ("package" in seen) == ("package_x" in inputs) == ("package_y" in inputs)
    assert ("floor" in seen) == ("proximity_down45" in inputs)
    assert "goal" not in seen or "goal_x" in inputs


def test_a_stored_spec_without_readings_keeps_its_inputs_and_so_does_a_transferred_brain():
    assert len(spec_of({"task": {"world": "Carrier-v0"}}).task.ports.inputs) == 27
    for task in ({"world": "Carrier-v0"}, own(reward="package_gap"), {}):
        spec = read_spec({"task": task})
        tests = [*conditions(spec, "transfer").values(), *conditions(spec, "robustness").values()]
        assert len(tests) >= 29
        assert {each.task.ports.inputs for each in tests} == {spec.task.ports.inputs}


def test_a_spec_holds_the_world_that_its_file_had(tmp_path):
    ring = simulator.Body.of([[2, 1], [3, 2]], [[0, 0, 1], [1, 2, 3]])
    world = yard(ring=simulator.Placed(ring, 20, 3))
    world.save(tmp_path / "yard.json")
    spec = parse_spec('[task]\nworld = "yard.json"', tmp_path)
    (tmp_path / "yard.json").unlink()
    course = spec_of(json.loads(json.dumps(spec.to_json()))).task.course
    assert course.world.to_json() == world.to_json() == unpacked(packed(world)).to_json()
    assert (course.start, course.finish_line, course.package) == ((1, 3), 29, "package")


def test_only_a_person_may_name_a_file(tmp_path):
    yard().save(path := tmp_path / "yard.json")
    with pytest.raises(InputError, match=r"task\.world: must be"):
        spec_of({"task": {"world": str(path)}})


@pytest.mark.parametrize("name", ["BridgeWalker-v0", "Carrier-v0", "CaveCrawler-v0", "Lifter-v0"])
def test_a_robot_is_stood_where_evogym_stands_it(name):
    course = simulator.get_task(name)
    task = own(course.world, start_column=course.start[0], body="grid", finish_line=50)
    row = read_spec({"task": task}).task.course.start[1]
    assert row == course.start[1] - (name == "CaveCrawler-v0")  # There it is dropped.


@pytest.mark.parametrize("name", ["robot", "new_object_3"])
def test_a_robot_that_was_drawn_in_the_world_marks_the_start_and_can_be_the_body(name, tmp_path):
    body = simulator.Body.of([[3, 1], [4, 2]], [[0, 0, 1], [1, 2, 3]])
    world = yard(**{name: simulator.Placed(body, 14, 5)})
    course = read_spec({"task": own(world)}).task.course
    assert (course.start, list(course.world.objects)) == ((14, 5), ["ground", "package"])
    world.save(path := tmp_path / "YARD.JSON")
    assert load_body(path) == body
    assert parse_spec('task.world = "YARD.JSON"', tmp_path).task.course.start == (14, 5)


def test_a_package_or_a_fixed_or_named_thing_with_actuators_is_no_robot(tmp_path):
    crate, flap = simulator.Body.of([[3]]), simulator.Body.of([[3], [5]])
    things = {"new_object_1": crate, "new_object_2": flap, "boulder": crate}
    world = yard(**{k: simulator.Placed(things[k], 14 + 2 * n, 3) for n, k in enumerate(things)})
    course = read_spec({"task": own(world, package="new_object_1")}).task.course
    assert (course.start, len(course.world.objects)) == ((1, 3), 5)
    yard().save(path := tmp_path / "yard.json")
    with pytest.raises(simulator.InputError, match=r"yard\.json .* one free object with actuators"):
        load_body(path)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"world": "own"}, "task.world: needs a world file"),
        ({"start_column": 3}, "task.start_column: is only for a world of your own"),
        (own(start_row=1), "task.start_row: .* covers the voxel in column 1, row 2"),
        (own(finish_line=3), "task.finish_line: must lie right of the robot"),
        (own(package="box"), "task.package: must be among the objects: ground, package"),
        ({"world": "own", "objects": '{"a":[0,0,["57"],null]}'}, "task.objects: is not a world"),
        ({"world": "own", "objects": '{"a":[0,1e9,["5"],null]}'}, "task.objects: is not a world"),
        ({"world": "own", "objects": "[" * 9000}, "task.objects: is not a world"),
        ({"gravity": -1}, "task.gravity: must be a number from 0 to 10"),
        ({"friction": float("nan")}, "task.friction: must be a number"),
        ({"reward": "distnce"}, "task.reward: There is no quantity 'distnce'.* mean distance"),
        ({"reward": "height\n\n20%: tilt + * 2"}, "Line 3: Expected .* at character 13"),
        ({"reward": "__import__('os')"}, "task.reward: There is no function '__import__'"),
        ({"reward": "distance / energy"}, "no usable value .* energy = 0"),
        ({"reward": "distance / (1 - finished)"}, "no usable value for a robot that finishes"),
        ({"reward": "sqrt(distance)"}, "distance is below 0 for a robot that goes left"),
        ({"reward": "log(1 + distance)"}, r"1 \+ distance is below 0"),
        ({"reward": "height^1.5"}, "height is below 0"),
        ({"reward": "distance\n  - 10 * tilt"}, "Line 2: Each line is a stage of its own"),
        ({"reward": "speed"}, "no quantity 'speed' to use. There are: distance, height"),
        ({"reward": "package_gap"}, "has no package"),
        ({"reward": "3"}, "must use some of: distance"),
        ({"reward": ["100%: height", "distance"]}, "Each stage needs some"),
        ({"reward": ["20%: height", "20%: distance"]}, "all take 100%"),
        ({"reward": ["height"] * 9}, "at most 8 stages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_world_reward_or_setting_is_refused_with_its_place(task, message):
    with pytest.raises(InputError, match=message):
        read_spec({"task": task})


@pytest.mark.parametrize(
    "text",
    ["sqrt(abs(distance))", "abs(height)^1.5", "log(1 + max(distance, 0))", "distance^5", "-tilt"],
)
def test_a_reward_that_says_what_it_means_is_kept_as_typed(text):
    plan = Reward.parse(f"25%: height\n{text}", False).plan
    assert plan == [("Until 25% of the search", "height"), ("Reward", text)]


def test_each_quantity_has_the_value_that_its_words_give():
    states = np.zeros(3, STATE)
    path = {"x": [5, 4, 8], "y": [2, 5, 1], "tilt": [0, -1, 0.5], "effort": [0, 2, 7]}
    path |= {"touching": [1, 0, 1], "package_x": [8, 4, 12], "package_y": [6, 6, 4]}
    for name, values in path.items():
        states[name] = values
    episode = simulator.Episode(states, np.array([0.5, -3]), simulator.Ending.TOPPLED)
    expected = {"distance": 3, "height": -1, "peak_height": 3, "mean_height": 2 / 3, "energy": 7}
    expected |= {"tilt": 0.5, "peak_tilt": 1, "airtime": 0.02, "time": 0.04, "task_reward": -2.5}
    expected |= {"package_distance": 4, "package_height": -2, "package_gap": 11 / 3}
    expected |= {"finished": 0, "failed": 1}
    found = {name: Reward.parse(name, True).of(episode) for name in QUANTITIES}
    assert found == pytest.approx(expected)
    assert Reward.parse("distance / time", True).so_far(episode).tolist() == [0, -50, 75]
    with pytest.raises(InputError, match="no usable value for a robot with energy = 7"):
        Reward.parse("1 / (energy - 7)", True).of(episode)


def test_a_flight_that_no_muscle_could_make_is_doubted_and_a_climb_is_not():
    states = np.zeros(4, STATE)
    states["y"], doubts = [2, 50, 90, 3], []
    for touching, gravity in (([1, 1, 0, 1], 1), ([1, 1, 1, 1], 1), ([1, 1, 0, 1], 0.1)):
        states["touching"] = touching
        episode = simulator.Episode(states, np.zeros(3), simulator.Ending(0))
        doubts.append(doubt_about([episode], gravity)[:26])
    assert doubts == ["This robot rises 40 voxels", "", ""]


def test_a_robot_that_brakes_in_the_air_is_doubted_and_one_that_falls_is_not(taichi):
    """It was evolved to stay up: its actuators press two of its parts together."""
    voxels = [[0, 2, 0, 0, 0], [3, 4, 1, 3, 2], [4, 4, 1, 0, 4], [4, 4, 0, 1, 3], [1, 1, 1, 0, 3]]
    task = own(start_row=200, steps=100, period=1, body={"kind": "drawn", "voxels": voxels})
    assert (
        "pushes itself through the air" in typed("velocity_y_down_left + 3.81", **task).fresh.doubt
    )
    assert typed("-1", **task).fresh.doubt == ""


def test_breaking_off_is_doubted_where_the_reward_cannot_tell():
    states = np.zeros(2, STATE)
    broken, whole = (simulator.Episode(states, np.zeros(1), simulator.Ending(k)) for k in (8, 0))
    assert doubt_about_endings([broken, broken, whole]).startswith("In 2 of 3 episodes")
    assert doubt_about_endings([broken, whole]) == ""
    minds = [Reward.parse(text, False).minds_failure for text in ("", "-energy", "height - failed")]
    assert minds == [True, False, True]


def test_stages_share_what_the_others_leave():
    assert Reward.parse("20% height\ntilt\ndistance", False).ends == pytest.approx((0.2, 0.6))


def test_a_robust_reward_is_the_worst_under_changed_physics(taichi, monkeypatch):
    solution = typed(WALK, steps=60, gravity=2, robustness=0.5, reward="distance - tilt")
    seen, run = {}, simulator.run

    def noted(course, *arguments, **options):
        episode, *_ = episodes = run(course, *arguments, **options)
        reward = episode.distance - np.abs(episode.states["tilt"]).mean(dtype=float)
        seen[course.gravity, course.friction] = reward
        return episodes

    monkeypatch.setattr(simulator, "run", noted)
    [trial] = solution.spec.task.evaluate([solution.agent], 0)
    assert set(seen) == {(2, 1), (1, 0.5), (1, 1.5), (3, 0.5), (3, 1.5)}
    assert trial.reward == pytest.approx(min(seen.values())) and len(set(seen.values())) == 5
    assert trial.usual == pytest.approx([seen[2, 1]])
    figures = solution.figures()
    del seen[2, 1]
    assert figures["changed_physics"]["reward"] == pytest.approx(np.mean(list(seen.values())))


def test_a_fast_and_frail_controller_survives_beside_a_robust_one():
    rewards = {"robust": (3, 4), "beaten": (2, 3), "frail": (1, 9)}
    members = [Member({}, worst, 5, key, usual=[usual]) for key, (worst, usual) in rewards.items()]
    space = Space(None, lambda rivals: np.ones(len(rivals)))
    assert {each.key for each in ranked(space, members, 2)} == {"robust", "frail"}


def test_a_time_limit_moves_the_stages_on_and_the_trade_off_is_a_front(taichi, tmp_path):
    task = {"steps": 10, "reward": ["50%: energy", "distance"], "robustness": 0.5}
    spec = read_spec({"evaluations": 10**6, "task": task, "algorithm": small("nsga2")})
    search, stages = FolderSearch(tmp_path, spec, 0), []
    rate_for = search.engine.population.rate_for
    search.engine.population.rate_for = lambda stage: (stages.append(stage), rate_for(stage))
    search.run(4, clock=count().__next__)
    assert (search.engine.evaluations, stages.count(0)) == (48, 4)  # Twice in two generations.
    rows = [(row["worst"], row["usual"]) for row in search.report()["trade_off"]]
    everyone = {(each.reward, each.usual[-1]) for each in search.engine.population.members}
    assert rows[0][0] == search.engine.best().reward and rows == sorted(rows, reverse=True)
    assert all(any(a <= worst and b <= usual for worst, usual in rows) for a, b in everyone)


def test_an_early_stage_steers_the_search_and_the_last_one_judges_it(taichi):
    task = {"steps": 10, "reward": ["90%: energy", "-energy"]}
    spec = read_spec({"evaluations": 96, "task": task, "algorithm": small("ga")})
    staged, plain = (
        ControlEngine(each, 0)
        for each in (spec, replace(spec, task=replace(spec.task, reward="energy")))
    )
    staged.advance(32)
    staged = ControlEngine(spec, 0, state=staged.state())
    staged.advance(30)
    plain.advance(62)
    assert [(each.genes, -each.reward) for each in staged.population.members] == [
        (each.genes, each.reward) for each in plain.population.members
    ]
    before = staged.history()[-1]["median"]
    staged.advance(60)
    assert before < staged.history()[-1]["median"] <= staged.best().reward <= 0


def test_rays_that_are_left_uncast_change_no_reward(taichi):
    for text in (WALK, "proximity_down45_up - 3 * area"):
        solution = typed(text, steps=20, world="UpStepper-v0")
        [tried] = evaluation.tried(evaluation.evaluate, solution.spec, [solution.genes], 0)
        assert tried.reward == solution.record()["reward"]


def test_a_world_of_ones_own_is_evolved_in_and_played_from_python(taichi):
    task = {"world": yard(), "steps": 10, "reward": "distance - package_gap"}
    found = mlpie.evolve(
        task=task, evaluations=12, algorithm=small("ga"), threads=1, progress=False
    )
    replay, files = found.solution.record(), found.solution.files()
    assert replay["rewards"][-1] == pytest.approx(replay["reward"], abs=1e-3) and found.reward < -3
    assert (replay["package"], replay["packages"][0], replay["finish"]) == ([10, 11], [9, 3.5], 29)
    assert json.loads(files["world.json"]) == yard().to_json()
    assert b"a reward of your own" in files["policy.py"]


def test_a_screened_search_goes_through_its_restarts_and_loses_nothing(mimic, monkeypatch):
    monkeypatch.setattr("mlpie.search.algorithms.nsga2.STALL_GENERATIONS", 1)
    monkeypatch.setattr("mlpie.search.algorithms.nsga2.STALL_GAIN", 1e9)
    spec = read_spec({"task": "mimic", "screening": 0.5, "algorithm": small("nsga2", restarts=2)})
    whole, cut = ControlEngine(spec, 0), ControlEngine(spec, 0)
    whole.advance(140)
    for _ in range(20):
        cut.advance(7)
        cut = ControlEngine(spec, 0, state=cut.state())
    bests = [row["best"] for row in whole.history()]
    assert cut.history() == whole.history() and bests == sorted(bests)
    assert len(whole.population.memory["stalled"]) == 3 and whole.population.members
