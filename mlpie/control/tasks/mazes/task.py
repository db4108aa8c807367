"""Reach the goal of a maze. The reward is minus the distance to it, summed over the steps."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.control.download import main, printed, script
from mlpie.control.policy import maze, point_maze, robot_maze
from mlpie.control.tasks.base import Agent, AgentTrial, ControlTask, FreshRewards, Port
from mlpie.formula.operators import Array
from mlpie.options import Choice, Several, Whole, option
from mlpie.search.genomes.base import Ports

if TYPE_CHECKING:
    from mlpie.control.tasks.mazes.episodes import Episodes

FRESH_STARTS = 25
FRESH_SEED = 2**32
AGENT_SECONDS = 6e-4

_HEAD = '''"""Evolved with ML-PIE. `python policy.py` prints its mean reward from the fresh starts.

    act(observation, memory)

takes an array of {inputs}, and a dict that is empty at the start of an episode.
It returns {outputs}, each from -1 to 1.
"""'''
_STARTS = "Episodes, always from the same places in the starting area. The reward is their mean."
_DISABLED = "Sensors that read zero."
_POINT_INPUTS = {
    "x": "where the point is, from −1 at the left to 1 at the right",
    "y": "where the point is, from −1 at the bottom to 1 at the top",
}
_ROBOT_INPUTS = {
    "laser_left": "how far the nearest wall is 45° to the left, up to 0.2 of the maze's side",
    "laser_ahead": "how far the nearest wall is straight ahead, up to 0.2 of the maze's side",
    "laser_right": "how far the nearest wall is 45° to the right, up to 0.2 of the maze's side",
    "bump_left": "1 if a wall at the front left stopped the last step, else −1",
    "bump_right": "1 if a wall at the front right stopped the last step, else −1",
}


class Journey(NamedTuple):
    """What became of an agent's episodes."""

    end: tuple[float, float]  # Where the first ended, in shares of the maze's side.
    arrivals: float  # The share that reached the goal.


class Maze(ControlTask):
    retests = ("sensors",)

    world: ClassVar[ModuleType]
    inputs: ClassVar[dict[str, str]]
    outputs: ClassVar[dict[str, str]]
    area: ClassVar[tuple[tuple[float, ...], ...]]  # The least and the greatest pose to start in.
    step_seconds: ClassVar[float]

    steps: int
    starts: int
    disabled: tuple[str, ...]

    @abstractmethod
    def scenery(self) -> dict[str, Any]:
        """The part of a recording that is this maze's own."""

    @cached_property
    def ports(self) -> Ports:
        return Ports(tuple(self.inputs), tuple(self.outputs), steps=self.steps)

    @cached_property
    def places(self) -> Array:
        """The middle of the starting area, and then poses spread evenly over it (Roberts)."""
        steps = np.arange(self.starts)[:, None] * 1.2207440846 ** -np.arange(1, 4)
        return self._poses((0.5 + steps) % 1)

    def legend(self) -> dict[str, Port]:
        return {name: Port(meaning) for name, meaning in (self.inputs | self.outputs).items()}

    def seconds(self, share: float = 1.0) -> float:
        return AGENT_SECONDS + self.step_seconds * self.decisions(share)

    def decisions(self, share: float = 1.0) -> float:
        return self.steps * (self.starts if share == 1 else share)

    def warm_up(self, threads: int | None) -> None:
        self._run([], self.places)

    def evaluate(self, agents: Sequence[Agent], seed: int, share: float = 1.0) -> list[AgentTrial]:
        """The seed has no effect, as an archive would fill with those that started well."""
        return self.trials(agents, self.places if share == 1 else self.places[:1], share)

    def trials(
        self, agents: Sequence[Agent], starts: Array, share: float = 1.0
    ) -> list[AgentTrial]:
        ended, world = self._run(agents, starts, share), self.world
        ends = (ended.poses[:: len(starts), :2] - world.LOW) / (world.HIGH - world.LOW)
        rewards, arrivals = (
            each.reshape(-1, len(starts)).mean(axis=1).tolist()
            for each in (ended.rewards, ended.arrived)
        )
        rows = zip(rewards, ends.tolist(), arrivals, strict=True)
        return [AgentTrial(reward, Journey((x, y), arrived)) for reward, (x, y), arrived in rows]

    def fresh(self, agent: Agent) -> FreshRewards:
        """From random places in the starting area."""
        ended = self._run([agent], self._drawn(FRESH_SEED, FRESH_STARTS))
        return FreshRewards(tuple(ended.rewards.tolist()), float(ended.arrived.mean()))

    def practise(self, agents: Sequence[Agent], seed: int, episodes: int) -> list[float]:
        return [trial.reward for trial in self.trials(agents, self._drawn(seed, episodes))]

    def record(self, agent: Agent) -> dict[str, Any]:
        """All its episodes at once. Lengths are the maze's own, and y points up.

        "frames" has x, y and the heading of each episode's walker, for the start and each step.
        "bounds" are the least and the greatest x and y. "start" and "goal" are rectangles and
        "walls" are lines, each as two corners.
        """
        history, world = self._history(agent, self.places), self.world
        half = world.GOAL_SIDE / 2
        return {
            "kind": "maze",
            "reward": float(history.rewards[-1].mean()),
            "rewards": history.rewards.mean(axis=1).round(3).tolist(),
            "frames": history.poses.round(4).tolist(),
            "bounds": [world.LOW, world.HIGH],
            "start": [*self.area[0][:2], *self.area[1][:2]],
            "goal": [centre + side for side in (-half, half) for centre in world.GOAL],
            "readings": history.observations[:, 0].round(4).tolist(),
            **self.scenery(),
        }

    def demonstrate(
        self, agent: Agent, seed: int = 0
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        history = self._history(agent, self._drawn(seed, 1) if seed else self.places[:1])
        inputs, outputs = history.observations[:-1, 0], history.actions[1:, 0]
        return inputs.astype(np.float32), outputs.astype(np.float32)

    def files(self, agent: Agent) -> dict[str, bytes]:
        inputs, outputs = ", ".join(self.inputs), " and ".join(self.outputs)
        working = [int(name not in self.disabled) for name in self.inputs]
        starts = self._drawn(FRESH_SEED, FRESH_STARTS).tolist()
        play = partial(maze.play, starts=starts, working=working, steps=self.steps)
        names = "act", "move", "GOAL", "GOAL_SIDE"
        parts = agent.controller.source(), self.world, maze, main(printed(play, *names))
        return {"policy.py": script(_HEAD.format(inputs=inputs, outputs=outputs), *parts).encode()}

    def variants(self, test: str) -> Mapping[str, ControlTask]:
        working = [name for name in self.inputs if name not in self.disabled]
        return {name: replace(self, disabled=(*self.disabled, name)) for name in working}

    def _poses(self, shares: Array) -> Array:
        low, high = np.array(self.area)
        return (low + shares * (high - low)).round(6)

    def _drawn(self, seed: int, count: int) -> Array:
        return self._poses(np.random.default_rng(seed).random((count, 3)))

    def _history(self, agent: Agent, starts: Array) -> "Episodes":
        """Each array has a further first axis: the start, and each step."""
        frames: list[list[Array]] = []
        ended = self._run([agent], starts, watch=lambda now: frames.append([*map(np.copy, now)]))
        return type(ended)(*map(np.array, zip(*frames, strict=True)))

    def _run(
        self, agents: Sequence[Agent], starts: Array, share: float = 1.0, watch: Any = None
    ) -> "Episodes":
        from mlpie.control.tasks.mazes.episodes import run

        controllers = [agent.controller for agent in agents]
        working = np.array([name not in self.disabled for name in self.inputs])
        steps = max(1, round(share * self.steps))
        return run(self.world, self.ports, controllers, starts, working, steps, watch)


class PointMaze(Maze):
    label = "Point maze"
    world: ClassVar[ModuleType] = point_maze
    inputs = _POINT_INPUTS
    outputs = {
        "move_x": "each step goes 0.1 tanh(move_x) to the right",
        "move_y": "each step goes 0.1 tanh(move_y) upwards",
    }
    area = ((-0.1, -1.0, 0.0), (0.1, -0.7, 0.0))
    step_seconds = 2e-6

    steps: int = option(100, "The longest that an episode lasts.", Whole(1, 10_000))
    starts: int = option(1, _STARTS, Whole(1, 16))
    disabled: tuple[str, ...] = option((), _DISABLED, Several(Choice(_POINT_INPUTS)))

    def scenery(self) -> dict[str, Any]:
        return {"rate": 20, "walls": point_maze.SHELVES, "radius": 0.025, "lasers": []}


class RobotMaze(Maze):
    label = "Robot maze"
    world: ClassVar[ModuleType] = robot_maze
    inputs = _ROBOT_INPUTS
    outputs = {
        "left_wheel": "each step, the left wheel rolls forward by 0.025 tanh(left_wheel)",
        "right_wheel": "each step, the right wheel rolls forward by 0.025 tanh(right_wheel)",
    }
    area = ((0.13, 0.13, math.pi / 2 - 0.1), (0.17, 0.17, math.pi / 2 + 0.1))
    step_seconds = 2e-6

    steps: int = option(1000, "The longest that an episode lasts.", Whole(1, 10_000))
    starts: int = option(1, _STARTS, Whole(1, 16))
    disabled: tuple[str, ...] = option((), _DISABLED, Several(Choice(_ROBOT_INPUTS)))

    def scenery(self) -> dict[str, Any]:
        return {
            "rate": 30,
            "walls": robot_maze.WALLS,
            "radius": robot_maze.RADIUS,
            "lasers": robot_maze.LASERS,
        }
