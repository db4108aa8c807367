"""Run whole episodes of many robots at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator.backend import for_batch
from simulator.batch import Batch, Log
from simulator.body import Body, as_robot
from simulator.brains import Brain, Recorded
from simulator.brains.base import finite_array
from simulator.catalogue import get_task
from simulator.constants import ACTION_AMPLITUDE, NEUTRAL_ACTION
from simulator.errors import InputError
from simulator.quantities import States
from simulator.rewards import Ending
from simulator.scene import MAX_SHIFT, ROBOT_OWNER, Shifts, scene_of
from simulator.seating import seating_order
from simulator.tasks import Task

MAX_STEPS = 1_000_000

Bodies = Sequence[Body | ArrayLike] | NDArray[np.generic]


@dataclass(frozen=True)
class Trajectory:
    """All that happened in an episode. The robot's points and voxels come before the scenery's."""

    points: NDArray[np.float32]  # (steps + 1, points, 2), in voxels
    corners: NDArray[np.int64]  # (voxels, 4) points, clockwise from the top left
    kinds: NDArray[np.int64]  # (voxels,) codes
    robot_voxels: int
    ground: NDArray[np.int64]  # (n, 2) column and row of the fixed voxels that are not among those
    # One row for each step done in full, holding the brain's latest values:
    inputs: NDArray[np.float32]  # (steps, units, inputs)
    outputs: NDArray[np.float32]  # (steps, units, outputs)
    actions: NDArray[np.float64]  # (steps, actuators), as EvoGym takes them
    memory: NDArray[np.float32]  # the brain's at the end, flat


@dataclass(frozen=True)
class Episode:
    """One robot's result. As in EvoGym, an unstable step counts and repeats the state before it."""

    states: States  # (steps + 1,) each of `simulator.quantities`, by its name
    rewards: NDArray[np.float64]  # (steps,) in EvoGym's units, in which 1 is ten voxels
    ending: Ending
    trajectory: Trajectory | None = None

    @property
    def com(self) -> NDArray[np.float64]:
        """The robot's centre of mass in voxels, shape (steps + 1, 2)."""
        return np.stack([self.states["x"], self.states["y"]], axis=1, dtype=float)

    @property
    def touching(self) -> NDArray[np.bool_]:
        """For each state, whether any voxel's touch sensor would read 1."""
        return self.states["touching"] > 0

    @property
    def reward(self) -> float:
        return float(self.rewards.sum())

    @property
    def steps(self) -> int:
        return len(self.rewards)

    @property
    def distance(self) -> float:
        """Voxels travelled to the right."""
        return float(self.states["x"][-1]) - float(self.states["x"][0])


def run(
    task: str | Task,
    bodies: Bodies,
    brains: Sequence[Brain],
    *,
    steps: int | Sequence[int] | None = None,
    shifts: Shifts | None = None,
    offsets: ArrayLike | None = None,
    seed: int = 0,
    record: bool = False,
    between: Callable[[], object] | None = None,
) -> list[Episode]:
    """Run one episode of each body with its brain. No robot affects another's result.

    `steps` is one limit or one for each robot, and by default the task's. `shifts` moves objects,
    the robot among them, from their places, in voxels, and `offsets`, shape (robots, 2), moves
    each robot on from there. `seed` draws a random task, alike for all robots. `record` keeps
    trajectories. In a long run, `between` is called about twice a second, and may raise to end it.
    Raises InputError, and UnavailableError without Taichi.
    """
    scene = scene_of(get_task(task), shifts)
    if len(bodies) != len(brains):
        raise InputError(f"there are {len(bodies)} bodies, but {len(brains)} brains")
    if len(bodies) == 0:
        return []
    limits = _limits(scene.task.steps if steps is None else steps, len(bodies))
    robots = _robots(bodies)

    where = for_batch(len(robots))
    order = seating_order(robots, where.layout.lanes)
    batch = Batch(
        scene,
        [robots[i] for i in order],
        [brains[i] for i in order],
        [limits[i] for i in order],
        where,
    )
    if offsets is not None:
        moves = finite_array(offsets, "offsets")
        if moves.shape != (len(robots), 2) or (np.abs(moves) > MAX_SHIFT).any():
            raise InputError(f"each robot's offset must be two numbers within ±{MAX_SHIFT}")
        for seat, index in enumerate(order):
            batch.move(seat, moves[index])
    draw = scene.task.draw(Random(int(seed)))
    for seat in range(len(robots)):
        batch.assign(seat, draw)
    log = batch.advance(max(limits), frames=record, between=between)
    return [_episode(batch, log, seat, record) for seat in np.argsort(order).tolist()]


def replay(
    task: str | Task,
    bodies: Bodies,
    actions: Sequence[ArrayLike] | NDArray[np.generic],
    *,
    shifts: Shifts | None = None,
    seed: int = 0,
    record: bool = False,
) -> list[Episode]:
    """Run each body with its actions, shape (steps, actuators), until they or the episode end."""
    if len(bodies) != len(actions):
        raise InputError(f"there are {len(bodies)} bodies, but {len(actions)} arrays of actions")
    arrays = [np.atleast_1d(finite_array(each, "actions")) for each in actions]
    brains, steps = [Recorded(array) for array in arrays], [len(array) for array in arrays]
    return run(task, bodies, brains, steps=steps, shifts=shifts, seed=seed, record=record)


def _limits(steps: int | Sequence[int], count: int) -> list[int]:
    limits = np.asarray(steps)
    whole = limits.dtype.kind in "iu" and limits.shape in ((), (count,))
    if not whole or not ((limits >= 1) & (limits <= MAX_STEPS)).all():
        raise InputError(f"each episode needs a whole number of steps from 1 to {MAX_STEPS:,}")
    return np.broadcast_to(limits, count).tolist()


def _robots(bodies: Bodies) -> list[Body]:
    """Check the bodies; one that is given many times is checked once."""
    given = list(bodies)
    checked: dict[int, Body] = {}
    for index, body in enumerate(given):
        if id(body) not in checked:
            try:
                checked[id(body)] = as_robot(body)
            except InputError as error:
                raise InputError(f"robot {index}: {error}") from error
    return [checked[id(body)] for body in given]


def _episode(batch: Batch, log: Log, robot: int, record: bool) -> Episode:
    ending, done = batch.ending(robot), batch.steps(robot)
    rows = np.minimum(np.arange(done + 1 + ending.voids_step), done)
    states = log.rows[robot, rows]
    rewards = batch.scene.task.gains(states)
    rewards[-1] += batch.ending_reward(robot)
    return Episode(
        states=states,
        rewards=rewards,
        ending=ending,
        trajectory=_trajectory(batch, log, robot, rows) if record else None,
    )


def _trajectory(batch: Batch, log: Log, robot: int, rows: NDArray[np.int64]) -> Trajectory:
    mesh, wiring = batch.seats[robot].mesh, batch.wirings[robot]
    points, signals = batch.split_frames(robot, log.frames[robot, : rows[-1] + 1])
    first_output = 1 + len(wiring.readings)
    outputs = signals[1:, first_output:]
    # Messages that a brain read are the outputs from before it last thought.
    period = batch.period(robot)
    messages = signals[np.arange(len(outputs)) // period * period, first_output:]
    read = np.c_[signals[1:, :first_output], messages]
    return Trajectory(
        points=points[rows],
        corners=mesh.corners.copy(),
        kinds=mesh.kinds.copy(),
        robot_voxels=int(np.count_nonzero(mesh.owner == ROBOT_OWNER)),
        ground=np.argwhere(batch.scene.ground),
        inputs=read[:, wiring.sources],
        outputs=outputs.reshape(len(outputs), wiring.units, wiring.outputs).copy(),
        actions=NEUTRAL_ACTION + ACTION_AMPLITUDE * outputs[:, wiring.actions].astype(float),
        memory=batch.memory(robot),
    )
