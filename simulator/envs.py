"""The tasks as Gymnasium environments. Importing this module registers "voxel/Walker-v0" and so on.

gymnasium.make("simulator.envs:voxel/Walker-v0", body=grid)
gymnasium.make_vec("voxel/Walker-v0", num_envs=64, body=grid)
"""

from __future__ import annotations

from random import Random
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from simulator.batch import Batch
from simulator.body import Body, as_robot
from simulator.brains import Recorded
from simulator.brains.recorded import as_outputs
from simulator.catalogue import TASKS, get_task
from simulator.constants import LONGEST_ACTION, SHORTEST_ACTION, STEPS_PER_SECOND
from simulator.errors import InputError
from simulator.observations import Snapshot
from simulator.render import draw
from simulator.rewards import VOIDING
from simulator.scene import Shifts, scene_of
from simulator.tasks import Task

BIPED = ((3, 3, 3, 3), (3, 3, 3, 3), (4, 0, 0, 4))
OBSERVATION_BOUND = 1000.0  # above any speed short of a blow-up, and any distance in a world
METADATA = {"render_modes": ["rgb_array"], "render_fps": STEPS_PER_SECOND}

Reals = NDArray[np.float64]


class _Episodes:
    """Copies of one robot that take their actions step by step, and restart one by one."""

    def __init__(
        self,
        task: str | Task,
        body: Body | ArrayLike,
        connections: ArrayLike | None,
        shifts: Shifts | None,
        count: int,
    ) -> None:
        self._scene = scene_of(get_task(task), shifts)
        if connections is not None:
            body = Body.of(as_robot(body).voxels, connections)
        self._robot = robot = as_robot(body)
        self._shape = (count, int(robot.actuators.sum()))
        brain = Recorded(np.ones((1, self._shape[1])))
        arguments = self._scene, [robot] * count, [brain] * count, [self._scene.task.steps] * count
        self._batch, self._start = Batch(*arguments), Batch(*arguments)
        self._all = np.arange(count)
        mesh, goals = self._batch.seats[0].mesh, np.zeros((2, count))
        self._state = Snapshot(self._scene, mesh, *self._batch.motion(self._all), *goals)
        self._randoms = [Random() for _ in range(count)]
        self.over = np.zeros(count, bool)
        self.restart(~self.over)
        self.action_space = Box(SHORTEST_ACTION, LONGEST_ACTION, self._shape[1:], np.float64)
        shape = self.observe().shape[1:]
        self.observation_space = Box(-OBSERVATION_BOUND, OBSERVATION_BOUND, shape, np.float64)

    def restart(self, chosen: NDArray[np.bool_], seed: int | None = None) -> None:
        """With a seed, copy k draws its next episodes from that seed plus k."""
        for index in np.flatnonzero(chosen).tolist():
            if seed is not None:
                self._randoms[index].seed(int(seed) + index)
            draw = self._scene.task.draw(self._randoms[index])
            self._batch.copy_robot(index, self._start)
            self._batch.assign(index, draw)
            self._state.goal_numbers[index] = 0
            self._state.goals[index] = draw.goals[0] if draw.goals else 0
        self._look_at(chosen)
        self.over = self.over & ~chosen

    def step(self, actions: ArrayLike) -> tuple[Reals, NDArray[np.bool_], NDArray[np.bool_]]:
        """Step the episodes that are not over. Return rewards, and which terminate or run out."""
        outputs = as_outputs(actions)
        if outputs.shape != self._shape:
            raise InputError(
                f"the actions have shape {outputs.shape[self._shape[0] == 1 :]}; each robot "
                f"has {self._shape[1]} actuators"
            )
        self._batch.set_parameters(self._all, outputs)
        self._state.goal_numbers[:] = self._batch.progress("goal")
        states = self._batch.advance(1).rows
        self._state.goals[~self.over] = states["goal"][~self.over, 0]
        gains = self._scene.task.gains(states)[:, 0]

        running, endings = ~self.over, self._batch.progress("ending")
        terminated, moved = running & (endings != 0), running & (endings & VOIDING == 0)
        truncated = running & (self._batch.progress("steps") >= self._scene.task.steps)
        rewards = np.where(moved, gains, 0.0)
        for index in np.flatnonzero(terminated).tolist():
            rewards[index] += self._batch.ending_reward(index)
        self._look_at(moved)
        self.over = self.over | terminated | truncated
        return rewards, terminated, truncated

    def observe(self) -> Reals:
        return self._state.observe()

    def pictures(self) -> tuple[NDArray[np.uint8], ...]:
        ground, voxels = np.argwhere(self._scene.ground), int(self._robot.filled.sum())
        mesh = self._state.mesh
        return tuple(
            draw(points[mesh.corners], mesh.kinds, voxels, ground)
            for points in self._state.positions
        )

    def _look_at(self, chosen: NDArray[np.bool_]) -> None:
        """Update the state that is observed; the others' keeps its last meaningful value."""
        if chosen.any():
            motion = self._batch.motion(self._all[chosen])
            self._state.positions[chosen], self._state.velocities[chosen] = motion


def _checked(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise InputError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}")
    return render_mode


class VoxelEnv(gymnasium.Env):
    """One robot on one task, with EvoGym's arguments, actions, observations and rewards."""

    metadata = METADATA

    def __init__(
        self,
        task: str | Task = "Walker-v0",
        body: Body | ArrayLike = BIPED,
        connections: ArrayLike | None = None,
        *,
        shifts: Shifts | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = _checked(render_mode)
        self._episodes = _Episodes(task, body, connections, shifts, 1)
        self.action_space = self._episodes.action_space
        self.observation_space = self._episodes.observation_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Reals, dict[str, Any]]:
        super().reset(seed=seed)
        self._episodes.restart(np.ones(1, bool), seed)
        return self._episodes.observe()[0], {}

    def step(self, action: Any) -> tuple[Reals, float, bool, bool, dict[str, Any]]:
        if self._episodes.over[0]:
            raise gymnasium.error.ResetNeeded("the episode has ended; call reset()")
        [reward], [terminated], [truncated] = self._episodes.step([action])
        return self._episodes.observe()[0], float(reward), bool(terminated), bool(truncated), {}

    def render(self) -> Any:
        return self._episodes.pictures()[0] if self.render_mode else None


class VoxelVectorEnv(VectorEnv):
    """Copies of a VoxelEnv that share one launch. One that has ended restarts at the next step."""

    metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int,
        task: str | Task = "Walker-v0",
        body: Body | ArrayLike = BIPED,
        connections: ArrayLike | None = None,
        *,
        shifts: Shifts | None = None,
        render_mode: str | None = None,
    ) -> None:
        if num_envs < 1:
            raise InputError(f"num_envs must be at least 1, not {num_envs}")
        self.num_envs, self.render_mode = num_envs, _checked(render_mode)
        self._episodes = _Episodes(task, body, connections, shifts, num_envs)
        self.single_action_space = self._episodes.action_space
        self.single_observation_space = self._episodes.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Reals, dict[str, Any]]:
        super().reset(seed=seed)
        chosen = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        self._episodes.restart(np.asarray(chosen, bool), seed)
        return self._episodes.observe(), {}

    def step(self, actions: Any) -> tuple[Reals, Any, Any, Any, dict[str, Any]]:
        ended = self._episodes.over
        rewards, terminated, truncated = self._episodes.step(actions)
        self._episodes.restart(ended)
        return self._episodes.observe(), rewards, terminated, truncated, {}

    def render(self) -> Any:
        return self._episodes.pictures() if self.render_mode else None


for _name in TASKS:
    gymnasium.register(
        f"voxel/{_name}",
        entry_point="simulator.envs:VoxelEnv",
        vector_entry_point="simulator.envs:VoxelVectorEnv",
        kwargs={"task": _name},
    )
