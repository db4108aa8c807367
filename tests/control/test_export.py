"""An exported policy acts as the simulated controller does.

It runs against EvoGym's interface over our simulator, and in EvoGym itself if the variable
EVOGYM_PYTHON names an interpreter that has it.
"""

import ast
import io
import json
import os
import runpy
import subprocess
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest

import simulator
from mlpie.control.solution import Solution
from mlpie.control.tasks.voxels.own_world import packed
from mlpie.control.tasks.voxels.rewards import QUANTITIES, Reward
from simulator.batch import Batch
from simulator.brains.recorded import as_outputs
from simulator.mesh import mesh_of
from simulator.scene import ROBOT_OWNER, scene_of
from tests.control.tools import drawn, typed, yard

STEPS = 12
SHIFT = (0.137, 0.023)  # Off the grid, where rounding does not decide the first contact.
PACKAGE_SHIFT = (0.061, 0.011)
TASK = {"period": 2, "steps": STEPS}
RING = {"kind": "drawn", "voxels": [[3, 4, 0], [3, 0, 4], [4, 2, 3]]}  # Two corners are twins.
SEEING = {"sensors": list(simulator.SENSORS), **TASK}
CASES = {
    "formula": lambda: typed("area_left - pdiv(velocity_y, 2 + area_down) + velocity_x_up", **TASK),
    "twins": lambda: typed("area_up_right - area + (velocity_y_down < 0.1)", body=RING, **TASK),
    "constant": lambda: typed("0.3", **TASK),
    "touch": lambda: typed("touch - touch_down + sin(9 * time)", **SEEING),
    "rays": lambda: typed("proximity_below - proximity_down45 / 3", world="uphill", **SEEING),
    "package": lambda: typed("package_y / 3 - package_x", world="Carrier-v0", **TASK),
    "goal": lambda: typed("goal_x / 3", world="Balancer-v1", **TASK),
    "disabled": lambda: typed("area + velocity_y", disabled=["area"], **TASK),
    "messages": lambda: drawn(brain="mlp", task={"architecture": "directional", **TASK}),
    "own networks": lambda: drawn(
        brain={"kind": "mlp", "shared": False}, task={"body": "grid", **TASK}
    ),
    "central": lambda: drawn(brain="mlp", task={"architecture": "centralised", **TASK}),
    "phases": lambda: drawn(brain="phases", task={"body": "grid", **TASK}),
}
IN_EVOGYM = f"""
import json, policy
env, act, actions = policy.make_env().unwrapped, policy.Policy(policy.ROBOT), []
shifts = {{policy.ROBOT["package"] or "robot": {PACKAGE_SHIFT}, "robot": {SHIFT}}}
for name, (x, y) in shifts.items():
    env.sim.translate_object(x / 10, y / 10, name)
policy.random.seed(0)
env.reset()
for _ in range({STEPS}):
    actions.append(act(env).tolist())
    env.step(policy.np.array(actions[-1]))
print(json.dumps(actions))
"""
PLAYED = "print(policy.play(env, policy.ROBOT))"


def shifted(course):
    return {course.package or "robot": PACKAGE_SHIFT, "robot": SHIFT}


class LikeEvoGym:
    """A robot and its package on fixed ground, with what a policy uses of EvoGym's interface."""

    def __init__(self, course, body):
        self.unwrapped = self.sim = self
        brain = simulator.Recorded(np.ones((1, body.actuators.sum())))
        self.batch = Batch(scene_of(course, shifted(course)), [body], [brain], [STEPS])
        placed = next(iter(course.world.objects.values()))
        self.ground = mesh_of(placed.body).points
        ground = SimpleNamespace(
            pos=SimpleNamespace(x=0, y=0), get_structure=lambda: placed.body.voxels
        )
        self.world = SimpleNamespace(objects={"ground": ground, "robot": None})

    def get_time(self):
        return self.batch.steps(0)

    def object_pos_at_time(self, time, name):
        return self.ground.T if name == "ground" else self.moving(name, 0)

    def object_vel_at_time(self, time, name):
        return self.moving(name, 1)

    def moving(self, name, what):
        owner = ROBOT_OWNER if name == "robot" else self.batch.scene.package_owner
        return self.batch.motion(0)[what][self.batch.seats[0].mesh.points_of(owner)].T

    def step(self, action):
        self.batch.set_parameters(0, as_outputs(action))
        self.batch.advance(1)
        return action


@pytest.fixture(params=CASES)
def exported(request, tmp_path, taichi):
    """A solution, unpacked into tmp_path, and the actions that it takes in the simulator."""
    solution = CASES[request.param]()
    zipfile.ZipFile(io.BytesIO(solution.zipped())).extractall(tmp_path)
    task, agent = solution.spec.task, solution.agent
    brain = agent.controller.simulated(task.wiring, task.period)
    [episode] = simulator.run(
        task.course, [agent.body], [brain], steps=STEPS, shifts=shifted(task.course), record=True
    )
    return solution, episode.trajectory.actions


def test_the_policy_takes_the_simulated_actions(exported, tmp_path):
    solution, expected = exported
    module = runpy.run_path(tmp_path / "policy.py")
    body = simulator.load_robot(tmp_path / "body.npz")
    assert body == solution.agent.body == simulator.Body.of(module["BODY"], module["LINKS"])
    env, policy = LikeEvoGym(solution.spec.task.course, body), module["Policy"](module["ROBOT"])
    assert np.abs([env.step(policy(env)) for _ in range(STEPS)] - expected).max() < 0.01


@pytest.mark.skipif("EVOGYM_PYTHON" not in os.environ, reason="EVOGYM_PYTHON is not set")
def test_the_policy_takes_the_simulated_actions_in_evogym(exported, tmp_path):
    command = [os.environ["EVOGYM_PYTHON"], "-W", "ignore", "-c", IN_EVOGYM]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert np.abs(json.loads(output.splitlines()[-1]) - exported[1]).max() < 0.01


@pytest.mark.skipif("EVOGYM_PYTHON" not in os.environ, reason="EVOGYM_PYTHON is not set")
@pytest.mark.parametrize("world", [*simulator.TASKS, "own"])
def test_a_download_that_reads_the_world_earns_the_same_in_evogym(world, tmp_path, taichi):
    formula = "sin(package_x) + sin(package_y + goal_x) + abs(tilt) + proximity_down45 / 4 - area"
    own = {"objects": packed(yard()), "finish_line": 5} if world == "own" else {}
    reward = "" if world in ("own", "Walker-v0") else "task_reward - energy / 100 + failed"
    solution = typed(formula, world=world, reward=reward, **own, **SEEING)
    (tmp_path / "policy.py").write_bytes(solution.files()["policy.py"])
    task, agent = solution.spec.task, solution.agent
    brain = agent.controller.simulated(task.wiring, task.period)
    shifts = {} if world == "Catcher-v0" else shifted(task.course)  # Its reset undoes them.
    [here] = simulator.run(
        task.course, [agent.body], [brain], steps=STEPS, shifts=shifts, record=True
    )
    command = [os.environ["EVOGYM_PYTHON"], "-W", "ignore", "-c", IN_EVOGYM + PLAYED]
    *_, actions, reward = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert np.abs(json.loads(actions) - here.trajectory.actions).max() < 0.03
    assert float(reward) == pytest.approx(task.formula.of(here), abs=0.02)


EVERY_QUANTITY = f"""
import json, policy
env, logs = policy.make_env(), []
env.sim.translate_object({SHIFT[0] / 10}, {SHIFT[1] / 10}, "robot")
env.sim.translate_object({PACKAGE_SHIFT[0] / 10}, {PACKAGE_SHIFT[1] / 10}, "package")
policy.play(env, dict(policy.ROBOT, reward=lambda log: logs.append(log) or 0))
found = {{name: float(series(logs[0])[-1]) for name, series in policy.SERIES.items()}}
print(json.dumps([policy.play(env, policy.ROBOT), found]))
"""


@pytest.mark.skipif("EVOGYM_PYTHON" not in os.environ, reason="EVOGYM_PYTHON is not set")
def test_a_download_gives_ones_own_reward_and_each_quantity_in_evogym(tmp_path, taichi):
    """EvoGym would refuse this world: the rectangle around the ground holds an earlier object."""
    ground = simulator.Body.of([[0] * 29 + [5]] * 4 + [[5] * 30] * 3)
    objects = {"package": yard().objects["package"], "ground": simulator.Placed(ground, 0, 0)}
    task = {"world": "own", "objects": packed(simulator.World(objects))}
    task |= {"reward": "height\nmax(distance, tilt) - energy / 9 + (failed < 1)", "start_row": 4}
    solution = typed("sin(20 * time) - area_left", **task, **SEEING | {"steps": 24})
    (tmp_path / "policy.py").write_bytes(solution.files()["policy.py"])
    task, agent = solution.spec.task, solution.agent
    brain = agent.controller.simulated(task.wiring, task.period)
    [here] = simulator.run(
        task.course, [agent.body], [brain], steps=24, shifts=shifted(task.course)
    )
    command = [os.environ["EVOGYM_PYTHON"], "-W", "ignore", "-c", EVERY_QUANTITY]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    reward, found = json.loads(output.splitlines()[-1])
    expected = {name: Reward.parse(name, True).of(here) for name in QUANTITIES}
    assert found == pytest.approx(expected, abs=0.021, rel=0.01)
    assert reward == pytest.approx(task.formula.of(here), abs=0.02, rel=0.01)


def test_a_download_computes_ones_own_reward(tmp_path, taichi):
    text = "distance - energy / 9 + (airtime < 9) + sqrt(time + package_gap) + task_reward"
    solution = typed("area_left - velocity_y", world="Carrier-v0", reward=text, **TASK)
    (tmp_path / "policy.py").write_bytes(solution.files()["policy.py"])
    module, course = runpy.run_path(tmp_path / "policy.py"), solution.spec.task.course
    brain = solution.agent.controller.simulated(solution.spec.task.wiring, TASK["period"])
    body = solution.agent.body
    [here] = simulator.run(course, [body], [brain], steps=STEPS, shifts=shifted(course))
    env, rewards = LikeEvoGym(course, body), iter(here.rewards)
    env.reset, env.object_orientation_at_time, step = dict, lambda *_: 0.0, env.step
    env.step = lambda action: (step(action), next(rewards), False, False, {})
    expected = solution.spec.task.formula.of(here)
    assert module["play"](env, module["ROBOT"]) == pytest.approx(expected, abs=0.01)


def test_a_download_holds_the_formulas_their_legend_and_the_controller():
    solution = typed("action = velocity_x_left - 2")
    files = solution.files()
    lines = files["formulas.txt"].decode().splitlines()
    assert lines[0] == "action = velocity_x_left - 2"
    assert lines[-1].startswith("velocity_x_left: how fast the voxel to the left moves")
    assert "    action = velocity_x_left - 2" in files["policy.py"].decode().splitlines()[:17]
    assert Solution.from_detail(json.loads(files["controller.json"])).files() == files


def test_a_lone_policy_holds_its_generated_terrain_and_says_which_python_evogym_needs():
    files = typed("area", world="hilly").files()
    [call] = [
        node
        for node in ast.walk(ast.parse(files["policy.py"]))
        if getattr(node, "arg", "") == "world"
        and isinstance(node, ast.keyword)
        and isinstance(node.value, ast.Constant)
    ]
    assert json.loads(call.value.value) == json.loads(files["world.json"])
    assert b"EvoGym needs Python 3.10" in files["policy.py"]
