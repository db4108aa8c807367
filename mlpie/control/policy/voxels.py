"""Senses and drives a robot in EvoGym. Lengths are in voxels."""

import json
import random
from typing import Any

import numpy as np


class Policy:
    """Call it with the environment before each step. Make a new one for each episode."""

    def __init__(self, robot: dict) -> None:
        self.robot, self.step = robot, 0
        self.memory: dict = {"package": robot["package"] or "robot", "goal": robot["goal"]}
        self.outputs = np.zeros((robot["outputs"], robot["units"]), np.float32)

    def __call__(self, env: Any) -> Any:
        if self.step % self.robot["period"] == 0:
            self.decide(env.unwrapped)
        self.step += 1
        return 1.1 + 0.5 * self.outputs.T.ravel()[self.robot["actions"]].astype(float)

    @np.errstate(all="ignore")
    def decide(self, env: Any) -> None:
        self.memory["time"] = self.step / 50
        corners = np.array(self.robot["corners"])
        signals: dict = dict(enumerate(self.outputs))
        for name, degrees in self.robot["sensors"].items():
            sensor = SENSORS.get(name) or proximity(degrees)
            signals[name] = sensor(env, corners, self.memory)
        inputs = np.zeros((self.robot["inputs"], self.robot["units"]), np.float32)
        for row, (signal, sources) in self.robot["sources"].items():
            inputs[row] = np.append(signals.get(signal, []), 0)[sources]
        for row, values in enumerate(self.robot["act"](inputs, self.memory)):
            self.outputs[row] = values


def play(env: Any, robot: dict, seed: int = 0) -> float:
    """One episode's reward: the robot's own formula if it has one, and else the world's."""
    policy, ended = Policy(robot), False
    rewards: list = []
    random.seed(seed)  # EvoGym's two random tasks draw from it.
    env.reset()
    states = [state_of(env.unwrapped, policy)] if robot["reward"] else []
    actions = []
    while len(rewards) < robot["steps"] and not ended:
        actions.append(policy(env))
        _, earned, ended, _, _ = env.step(actions[-1])
        rewards.append(earned)
        if states:
            states.append(state_of(env.unwrapped, policy))
    if not states:
        return sum(rewards)
    log: dict = {name: np.array([each[name] for each in states]) for name in states[0]}
    # A side is told the mean of its actuators' actions. An unstable step does not take place.
    lengths = np.vstack([np.ones_like(actions[0]), actions])[:, robot["sides"]].mean(axis=2)
    effort = np.abs(np.diff(lengths, axis=0)).sum(axis=1) * np.diff(log["step"])
    finished = bool(ended and rewards[-1] > 0.5)  # Every task pays at least 1 for it.
    log.update(effort=np.r_[0, effort.cumsum()], rewards=np.array(rewards))
    return float(robot["reward"](dict(log, finished=finished, failed=ended and not finished)))


def state_of(env: Any, policy: Policy) -> dict:
    corners, memory = np.array(policy.robot["corners"]), policy.memory
    state: dict = {}
    state["x"], state["y"] = centre(env)
    state["package_x"], state["package_y"] = centre(env, memory["package"])
    state["tilt"] = tilt(env, corners, memory)[0]
    return dict(state, touching=touch(env, corners, memory).any(), step=env.sim.get_time())


def environment(body: Any, links: Any, name: str, start: tuple, finish: Any, world: str) -> Any:
    """A function that makes EvoGym's task of that name, or a walk in the JSON of a ``world``."""

    def make_env(**options: Any) -> Any:
        import gymnasium
        from evogym import EvoWorld, WorldObject
        from evogym.envs import BenchmarkBase, WalkingFlat
        from evogym.utils import Pair

        if not world:
            return gymnasium.make(f"evogym.envs:{name}", body=body, connections=links, **options)

        class Walk(WalkingFlat):
            def step(self, action: Any) -> tuple:
                before = centre(self)[0]
                unstable = BenchmarkBase.step(self, {"robot": action})
                after = centre(self)[0]
                finished = bool(after > finish)
                reward = 0.1 * (after - before) + finished - 3 * unstable
                seen = [self.get_vel_com_obs("robot"), self.get_relative_pos_obs("robot")]
                return np.concatenate(seen), reward, unstable or finished, False, {}

        env, drawn = Walk(body, links), json.loads(world)
        env.world, size = EvoWorld(), Pair(drawn["grid_width"], drawn["grid_height"])
        for label, entry in drawn["objects"].items():
            thing = WorldObject()
            thing.load_from_parsed_json(label, entry, size)
            env.world.add_object(thing)
            env.world.grid[:] = 0  # Else EvoGym refuses an object whose rectangle holds this one.
        env.world.add_from_array("robot", body, *start, connections=links)
        BenchmarkBase.__init__(env, world=env.world, **options)
        return env

    return make_env


def points(env: Any, name: str = "robot") -> Any:
    return env.sim.object_pos_at_time(env.sim.get_time(), name).T


def centre(env: Any, name: str = "robot") -> Any:
    return points(env, name).mean(axis=0)


def tilt(env: Any, corners: Any, memory: Any) -> Any:
    angle = env.sim.object_orientation_at_time(env.sim.get_time(), "robot")
    return np.full(len(corners), (angle + np.pi) % (2 * np.pi) - np.pi)


def package_x(env: Any, corners: Any, memory: Any) -> Any:
    return np.full(len(corners), (centre(env, memory["package"]) - centre(env))[0])


def package_y(env: Any, corners: Any, memory: Any) -> Any:
    return np.full(len(corners), (centre(env, memory["package"]) - centre(env))[1])


def goal_x(env: Any, corners: Any, memory: Any) -> Any:
    goal = env.goals[env.current_goal].x_goal if hasattr(env, "goals") else memory["goal"]
    return np.full(len(corners), 0 if goal is None else goal - centre(env)[0])


def area(env: Any, corners: Any, memory: Any) -> Any:
    a, b, c, d = points(env)[corners.T]
    return 0.5 * cross(c - a, b - d)


def velocity_x(env: Any, corners: Any, memory: Any) -> Any:
    return 0.1 * env.sim.object_vel_at_time(env.sim.get_time(), "robot")[0, corners].mean(axis=1)


def velocity_y(env: Any, corners: Any, memory: Any) -> Any:
    return 0.1 * env.sim.object_vel_at_time(env.sim.get_time(), "robot")[1, corners].mean(axis=1)


def time(env: Any, corners: Any, memory: Any) -> Any:
    return np.full(len(corners), memory["time"])


def touch(env: Any, corners: Any, memory: Any) -> Any:
    """Whether something is within 0.05 of the bounding box of a voxel on the surface."""
    own, others = points(env)[corners], scenery(env, memory)
    low, high = own.min(axis=1)[:, None] - 0.05, own.max(axis=1)[:, None] + 0.05
    near = ((low <= others.max(axis=1)) & (high >= others.min(axis=1))).all(axis=2).any(axis=1)
    sides = np.sort(np.stack([corners, np.roll(corners, 1, axis=1)], axis=2), axis=2)
    shared = (sides[:, :, None] == sides.reshape(-1, 2)).all(axis=3).sum(axis=2) > 1
    return (near | (low[:, 0, 1] <= 0)) & ~shared.all(axis=1)


def proximity(degrees: float) -> Any:
    """The distance along a ray that turns with the voxel, to the nearest thing but the robot."""

    def sensor(env: Any, corners: Any, memory: Any) -> Any:
        a, b, c, d = points(env)[corners.T]
        ahead = (b + c) - (a + d)
        angle = np.arctan2(ahead[:, 1], ahead[:, 0]) + np.radians(degrees)
        ray = np.stack([np.cos(angle), np.sin(angle)], axis=1)[:, None]
        centre, others = (a + b + c + d)[:, None] / 4, scenery(env, memory)
        start = others.reshape(-1, 2)
        side = np.roll(others, -1, axis=1).reshape(-1, 2) - start
        with np.errstate(all="ignore"):
            far = cross(start - centre, side) / cross(ray, side)
            along = cross(start - centre, ray) / cross(ray, side)
            plane = np.where(ray[..., 1] < 0, -centre[..., 1] / ray[..., 1], np.inf)
        hits = np.where((far >= 0) & (along >= 0) & (along <= 1), far, np.inf)
        return np.hstack([hits, plane]).min(axis=1).clip(0, 10 / 3)

    return sensor


def scenery(env: Any, memory: Any) -> Any:
    """The corners of every voxel but the robot's. At the start they are at whole numbers."""
    if "scenery" not in memory:
        memory["scenery"] = {}
        for name, thing in env.world.objects.items():
            if name != "robot":
                start = np.rint(points(env, name) - [thing.pos.x, thing.pos.y]).astype(int)
                number = {tuple(point): index for index, point in enumerate(start)}
                memory["scenery"][name] = [
                    [number[x, y + 1], number[x + 1, y + 1], number[x + 1, y], number[x, y]]
                    for y, x in np.argwhere(thing.get_structure()[::-1])
                ]
    return np.vstack([points(env, name)[np.array(at)] for name, at in memory["scenery"].items()])


def cross(u: Any, v: Any) -> Any:
    return u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0]


SENSORS = {
    each.__name__: each
    for each in (area, velocity_x, velocity_y, time, touch, tilt, package_x, package_y, goal_x)
}
