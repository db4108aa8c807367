"""Many episodes side by side. Each step of all of them is one call of compiled code."""

from collections.abc import Callable, Sequence
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.control import interruption
from mlpie.control.brains.base import Controller
from mlpie.control.brains.mlp import NetworkController, layers_of
from mlpie.control.policy import point_maze, robot_maze
from mlpie.control.policy.mlp import mlp
from mlpie.formula.compiled.jit import compiled, kernel
from mlpie.formula.operators import Array
from mlpie.search.genomes.base import Ports

Rows = NDArray[np.intp]


class Episodes(NamedTuple):
    """Each array has a row for each start of the first controller, then of the next, and so on."""

    poses: Array  # x, y and the heading.
    observations: Array  # As the controller is given them.
    actions: Array
    rewards: Array
    arrived: NDArray[np.bool_]


@cache
def stepper(world: ModuleType) -> Callable[[Array, Array, Array, Rows], None]:
    for function in (
        (point_maze.move,) if world is point_maze else (robot_maze.sight, robot_maze.move)
    ):
        kernel(function)
    return compiled(world.step)


@np.errstate(all="ignore")
def run(
    world: ModuleType,
    ports: Ports,
    controllers: Sequence[Controller],
    starts: Array,
    working: NDArray[np.bool_],
    steps: int,
    watch: Callable[[Episodes], None] | None = None,
) -> Episodes:
    """``working`` says which inputs do not read zero. ``watch`` sees the start and every step."""
    count, step = len(controllers) * len(starts), stepper(world)
    poses, actions = np.tile(starts, (len(controllers), 1)), np.zeros((count, len(ports.outputs)))
    observations = np.zeros((count, len(ports.inputs)))
    now = Episodes(poses, observations, actions, np.zeros(count), np.zeros(count, bool))
    think, live = _thinker(controllers, len(starts)), np.arange(count)
    # One without a state, once at rest, stays there.
    may_rest = not watch and not any(each.remembers for each in controllers)
    step(poses, actions, observations, live)  # Standing still takes the first readings.
    for left in range(steps - 1, -2, -1):
        observations[:, ~working] = 0
        if watch:
            watch(now)
        if not left % 256:
            interruption.check()
        if left < 0 or not len(live):
            break
        before = np.c_[poses[live], observations[live]]
        actions[live] = think(observations, live)
        step(poses, actions, observations, live)
        gaps = poses[live, :2] - world.GOAL
        distances = np.hypot(*gaps.T)
        now.arrived[live] = arrived = np.abs(gaps).max(axis=1) <= world.GOAL_SIDE / 2
        resting = (before == np.c_[poses[live], observations[live] * working]).all(axis=1)
        resting &= may_rest & ~arrived
        now.rewards[live] -= distances * (1 + left * resting)
        live = live[~(arrived | resting)]
    return now


def _thinker(controllers: Sequence[Controller], starts: int) -> Callable[[Array, Rows], Any]:
    """From all observations and the rows whose episodes go on, to those rows' actions."""
    plain = [each for each in controllers if isinstance(each, NetworkController)]
    if plain and len(plain) == len(controllers) and not plain[0].remembers:
        brain, weights = plain[0].brain, np.repeat([each.weights for each in plain], starts, axis=0)
        together = mlp(layers_of(weights, brain.layer_shapes()), brain.activation)
        return lambda observations, live: together(observations.T).T[live]
    acts = [each.act() for each in controllers]
    memories: list[dict[str, Any]] = [{} for _ in range(len(acts) * starts)]
    return lambda observations, live: [
        acts[row // starts](observations[row], memories[row]) for row in live.tolist()
    ]
