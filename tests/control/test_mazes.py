"""The point maze and the robot maze."""

import math
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from mlpie.control.policy import point_maze, robot_maze
from tests.control.tools import drawn, typed

MAZES = ("point-maze", "robot-maze")
# Up the left of the lower shelf, up the right of the upper one, and then to the goal.
ROUTE = (
    "9 * (-0.8 + 1.6 * (y > -0.45) - 1.3 * (y > 0.3) - x)",
    "9 * (0.8 - y)",
)


def side(start, end, spot):
    (ax, ay), (bx, by) = np.subtract(end, start), np.subtract(spot, start)
    return ax * by - ay * bx


def crosses(before, after, wall):
    ends = wall[:2], wall[2:]
    apart = side(*ends, before) * side(*ends, after) < 0
    return apart and side(before, after, ends[0]) * side(before, after, ends[1]) <= 0


def gap(spot, wall):
    """From the nearest of many points along the wall."""
    return np.hypot(*(np.linspace(wall[:2], wall[2:], 400) - spot).T).min()


def wander(world, pose, inputs, seed):
    """The places along a random walk, in which each action is held for a while."""
    rng, pose, places = np.random.default_rng(seed), np.array(pose), [pose[:2]]
    for _ in range(40):
        action = np.clip(rng.normal(size=2) * 2 + rng.normal() * 2, -1, 1)
        for _ in range(rng.integers(1, 20)):
            world.move(pose, action, np.zeros(inputs))
            places.append(pose[:2].tolist())
    return places


@pytest.mark.parametrize("seed", range(3))
def test_the_point_never_crosses_a_shelf_or_the_border(seed):
    places = wander(point_maze, [0.0, -0.2, 0.0], 2, seed)
    for before, after in pairwise(places):
        depth = (
            1e-9 if after[1] > before[1] else point_maze.THICKNESS - 1e-9
        )  # Just inside the face.
        faces = np.add(point_maze.SHELVES, [0, depth, 0, depth])
        assert not any(crosses(before, after, face) for face in faces), (before, after)
    assert np.abs(places).max() <= 1
    assert {y for _, y in places} & {-0.5, -0.49, 0.2, 0.2 + point_maze.THICKNESS}, (
        "It met no shelf."
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_robot_never_crosses_or_overlaps_a_wall(seed):
    places = wander(robot_maze, [0.15, 0.15, 1.5], 5, seed)
    for before, after in pairwise(places):
        assert not any(crosses(before, after, wall) for wall in robot_maze.WALLS), (before, after)
    nearest = min(gap(spot, wall) for spot in set(map(tuple, places)) for wall in robot_maze.WALLS)
    assert robot_maze.RADIUS <= nearest < 2 * robot_maze.RADIUS


@pytest.mark.parametrize(
    ("pose", "lasers"),
    [
        ((0.1, 0.05, math.pi), (0.05 * 2**0.5, 0.1, 0.1 * 2**0.5)),  # Into the corner.
        ((0.2, 0.35, 0.0), (0.05 * 2**0.5, 0.05, 0.05 * 2**0.5)),  # At the upright wall.
        ((0.2, 0.27, 0.0), (0.05 * 2**0.5, 0.05, 0.2)),  # One passes below its end.
        ((0.8, 0.6, math.pi / 2), (0.2, 0.2, 0.2)),  # Nothing is in range.
    ],
)
def test_lasers_measure_what_plain_geometry_gives(pose, lasers):
    observation = np.zeros(5)
    robot_maze.move(np.array(pose), np.zeros(2), observation)
    assert observation == pytest.approx([*lasers, -1, -1])


@pytest.mark.parametrize(("heading", "bumpers"), [(-0.3, [1, -1]), (0.3, [-1, 1])])
def test_a_step_into_a_wall_is_not_made_and_the_bumper_on_that_side_feels_it(heading, bumpers):
    pose, observation = np.array([0.23, 0.35, heading]), np.zeros(5)
    robot_maze.move(pose, np.ones(2), observation)
    assert (pose.tolist(), observation[3:].tolist()) == ([0.23, 0.35, heading], bumpers)


def test_a_written_route_reaches_the_goal_and_the_direct_way_is_a_trap():
    route = typed(*ROUTE, kind="point-maze")
    direct = typed("9 * (-0.5 - x)", "9 * (0.8 - y)", kind="point-maze")
    around, stuck = (each.fresh for each in (route, direct))
    assert (around.arrivals, stuck.arrivals) == (1, 0)
    assert around.mean > stuck.mean
    assert route.record()["frames"][-1][0][:2] == pytest.approx(point_maze.GOAL, abs=0.05)


@pytest.mark.parametrize("brain", ["cgp", "mlp", "rnn"])
@pytest.mark.parametrize("maze", MAZES)
def test_a_trial_depends_neither_on_its_batch_nor_on_being_watched(maze, brain):
    options = {"task": {"kind": maze, "steps": 60, "starts": 2}, "brain": brain}
    solutions = [drawn(seed, **options) for seed in range(6)]
    task, agents = solutions[0].spec.task, [each.agent for each in solutions]
    together = task.evaluate(agents, seed=0)
    assert together == [task.evaluate([agent], seed=1)[0] for agent in agents]
    rewards = [trial.reward for trial in together]
    assert [each.record()["reward"] for each in solutions] == pytest.approx(rewards)
    assert len(set(rewards)) > 1


@pytest.mark.parametrize(
    "make",
    [
        lambda: typed(*ROUTE, kind="point-maze", starts=3),
        lambda: typed("1", "9 * laser_ahead - 1 + bump_left", kind="robot-maze", steps=80),
        lambda: drawn(
            task={"kind": "robot-maze", "disabled": ["bump_left"], "steps": 80}, brain="mlp"
        ),
    ],
)
def test_the_downloaded_policy_prints_the_stated_reward(make, tmp_path):
    solution = make()
    (tmp_path / "policy.py").write_bytes(solution.files()["policy.py"])
    printed = subprocess.check_output([sys.executable, "-I", "policy.py"], cwd=tmp_path)
    assert float(printed) == pytest.approx(solution.fresh.mean)
