"""All 32 tasks against EvoGym's own episodes, and tasks of one's own."""

import math
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import simulator
from simulator import Approach, Ending, Gain, InputError, Limit, Phases, Range, Turn, get_task
from simulator.envs import VoxelEnv, VoxelVectorEnv
from simulator.quantities import STATE
from tests.simulator import task_references
from tests.simulator.references import BIPED, actions_of
from tests.simulator.task_references import OBSERVED_STEP, world_digest

pytestmark = pytest.mark.usefixtures("taichi")

FACTS, CASES = (task_references.load()[part] for part in ("tasks", "cases"))
ENDINGS = {"finish": "FINISHED", "topple": "TOPPLED", "fall": "FELL", "strayed": "STRAYED"}
WALKER = get_task("Walker-v0")


def test_the_tasks_have_evogyms_names_lengths_and_worlds():
    ours = {}
    for name in simulator.TASKS:
        objects = get_task(name).world.objects.values()
        cells = [np.c_[each.cells, each.body.voxels[each.body.filled]].tolist() for each in objects]
        ours[name] = {"steps": get_task(name).steps, "world": world_digest(cells)}
    assert ours == FACTS and len(ours) == 32


@pytest.mark.parametrize("name", CASES)
def test_rewards_endings_and_observations_are_evogyms(name):
    case = CASES[name]
    task, body, actions, shifts = case["task"], case["body"], actions_of(case), case["shifts"]
    [episode] = simulator.replay(task, [body], [actions], shifts=shifts, seed=case["seed"])
    so_far = np.cumsum(case["rewards"])
    assert np.cumsum(episode.rewards) == pytest.approx(so_far, rel=0.02, abs=0.002)
    assert bool(episode.ending) == case["ended"]
    assert episode.ending.name == ENDINGS.get(name.split()[-1])

    env = VoxelEnv(task, body, shifts=shifts)
    env.reset(seed=case["seed"])
    results = [env.step(action) for action in actions[: min(OBSERVED_STEP, episode.steps)]]
    observations, rewards, *_ = zip(*results, strict=True)
    assert rewards == pytest.approx(episode.rewards[: len(rewards)], abs=1e-5)
    # Rounding decides whether an object that has not turned reads 0 or 2π.
    errors = (observations[-1] - case["observation"] + math.pi) % math.tau - math.pi
    assert np.abs(errors).max() < 2e-3


def test_the_quantities_are_those_of_the_points_and_actions():
    task = replace(get_task("Pusher-v0"), reward=(Gain("hull", 1),))
    bodies = [BIPED, [[0, 3, 4], [1, 0, 3], [2, 4, 3]], [[4]]]
    brains = [Phases(np.arange(np.size(body)).reshape(np.shape(body))) for body in bodies]
    episodes = simulator.run(task, bodies, brains, steps=40, record=True)
    for episode in episodes:
        seen, states = episode.trajectory, episode.states
        robot = seen.points[:, np.unique(seen.corners[: seen.robot_voxels])]
        package = seen.points[:, np.unique(seen.corners[seen.robot_voxels :])].mean(axis=1)
        expected = {
            "span_x": np.ptp(robot[..., 0], axis=1),
            "span_y": np.ptp(robot[..., 1], axis=1),
            "hull": [ConvexHull(points).volume for points in robot],
            "package_x": package[:, 0],
            "package_y": package[:, 1],
        }
        for name, values in expected.items():
            np.testing.assert_allclose(states[name], values, atol=1e-4, err_msg=name)
    changes = np.diff(seen.actions[:, 0], prepend=1)  # the lone actuator drives two sides
    np.testing.assert_allclose(states["effort"][1:], 2 * np.abs(changes).cumsum(), atol=1e-4)


@pytest.mark.parametrize("name", ["BeamToppler-v0", "BidirectionalWalker-v0", "Walker-v0"])
def test_the_whole_robots_readings(name):
    sensing = simulator.Distributed(sensors=("tilt", "package_x", "package_y", "goal_x"))
    brain = Phases(range(10), architecture=sensing)
    [episode] = simulator.run(name, [BIPED], [brain], steps=20, record=True)
    states, readings = episode.states[:-1], episode.trajectory.inputs[:, 3, :4]
    gaps = [states["package_x"], states["package_y"], states["goal"]] - episode.com[
        :-1, [0, 1, 0]
    ].T
    np.testing.assert_allclose(readings.T, [states["tilt"], *gaps], atol=1e-5)
    present = [True, *[name == "BeamToppler-v0"] * 2, name == "BidirectionalWalker-v0"]
    assert readings.any(axis=0).tolist() == present


def test_goals_within_reach_are_passed_and_the_last_one_finishes():
    task = replace(get_task("BidirectionalWalker-v0"), goals=(35, 34, 36))
    onward = replace(task, goals=(35, 34, 20))
    [done], [going] = (
        simulator.run(each, [BIPED], [Phases(0)], steps=3) for each in (task, onward)
    )
    assert (done.ending, done.steps, round(done.reward, 2)) == (Ending.FINISHED, 1, 1)
    assert going.states[["goal", "goals_left"]].tolist() == [(35, 3), *[(20, 1)] * 3]


@pytest.mark.parametrize("name", ["Catcher-v0", "BidirectionalWalker-v0"])
def test_a_random_task_is_drawn_anew_for_each_episode_of_each_environment(name):
    task = replace(get_task(name), steps=1)
    envs, single = VoxelVectorEnv(3, task), VoxelEnv(task)
    first, _ = envs.reset(seed=4)
    assert len({row.tobytes() for row in first}) == 3
    assert np.array_equal(first[2], single.reset(seed=6)[0])
    for _ in range(2):
        second, *_ = envs.step(np.ones((3, 10)))
    assert np.array_equal(second[2], single.reset()[0]) and not np.array_equal(first, second)
    assert task.is_random and task.draw(Random(1)) != task.draw(Random(2))


def test_a_somersault_counts_in_full():
    states = np.zeros(40, STATE)
    states["tilt"] = (np.linspace(-0.5, 14, 40) + math.pi) % math.tau - math.pi
    assert Turn("tilt", 1).rewards(states[:-1], states[1:]) == pytest.approx(14.5 / 39, abs=1e-5)


def test_gravity_scales_a_fall():
    def drop(gravity):
        task, actions = replace(WALKER, gravity=gravity), np.ones((10, 1))
        [episode] = simulator.replay(task, [[[3]]], [actions], shifts={"robot": (9, 9)})
        return episode.com[0, 1] - episode.com[-1, 1]

    assert [drop(0), drop(0.5), drop(10)] == pytest.approx(np.r_[0, 0.5, 10] * drop(1), abs=1e-4)


@pytest.mark.parametrize("place", [(40.137, 0.02), (-20, -0.98)], ids=["ground", "plane"])
def test_a_robot_cannot_walk_without_friction(place):
    def distance(friction):
        task, shifts = replace(WALKER, friction=friction), {"robot": place}
        [episode] = simulator.run(task, [BIPED], [Phases(range(10))], steps=100, shifts=shifts)
        assert not episode.ending
        return abs(episode.distance)

    assert distance(0) < 0.2 * min(distance(1), distance(5))


def test_a_task_of_ones_own_has_its_terms_and_limits():
    landing = Limit(Range("y", low=9), Ending.FINISHED, 7)
    reward = Gain("y", 2, when=(Range("y", high=10),)), Approach("y", 1, 0)
    task = replace(WALKER, reward=reward, limits=(landing,), lowest=9)
    [episode] = simulator.replay(task, [[[3]]], [np.ones((99, 1))], shifts={"robot": (9, 9)})
    heights = episode.com[:, 1]
    expected = np.diff(heights) * (2 * (heights[1:] < 10) - 1)
    expected[-1] += 7 - 3
    assert episode.ending == Ending.FINISHED | Ending.FELL
    assert heights[-1] < 9 < heights[-2] and episode.rewards == pytest.approx(expected)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: replace(WALKER, gravity=-1), "gravity must be 0 to 10"),
        (lambda: replace(WALKER, friction=math.nan), "friction must be 0 to 5"),
        (lambda: replace(WALKER, goals=(math.inf,)), "finite numbers"),
        (lambda: replace(WALKER, package="box"), "no object named 'box'"),
        (lambda: Gain("speed", 1), "unknown quantity 'speed'; the quantities are x, y"),
        (lambda: Approach("x", 1, "home"), "unknown quantity 'home'"),
        (lambda: Range("x", 2, 1), "no x lies between 2 and 1"),
        (lambda: Limit(Range("x", 2), Ending.UNSTABLE), "must be FINISHED"),
    ],
)
def test_a_bad_task_is_refused_with_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
