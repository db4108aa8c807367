"""Whether a Hebbian robot has learnt, and whether its voxels are alike, as it moves."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np
from numpy.typing import NDArray

import simulator
from mlpie.control.analyses.base import SearchAnalysis, Values, champion
from mlpie.control.brains.hebbian import HebbianBrain
from mlpie.control.engine import ControlEngine
from mlpie.control.spec import Spec
from mlpie.control.tasks.voxels.task import Voxels


def learns(spec: Spec) -> bool:
    """A body that grows starts each stage with a blank brain, so it has no one life to study."""
    task = spec.task
    whole = isinstance(task, Voxels) and not task.body.durations(task.ports.steps)
    return whole and isinstance(spec.brain, HebbianBrain)


class Learner:
    """The best robot of a search with a Hebbian brain."""

    def __init__(self, engine: ControlEngine) -> None:
        self.task, agent = champion(engine)
        brain = agent.controller.simulated(self.task.wiring, self.task.period)
        assert isinstance(brain, simulator.Hebbian)
        self.body, self.brain, self.wiring = agent.body, brain, brain.architecture.wire(agent.body)

    def lives(self, shares: Sequence[float]) -> list[simulator.Trajectory]:
        """Its episode, cut short at each share; the shortest has one decision."""
        steps = [max(1, round(share * self.task.ports.steps)) for share in shares]
        bodies, brains = [self.body] * len(steps), [self.brain] * len(steps)
        episodes = simulator.run(self.task.course, bodies, brains, steps=steps, record=True)
        return [each.trajectory for each in episodes if each.trajectory]

    def weights(self, life: simulator.Trajectory) -> NDArray[np.float32]:
        return self.brain.learnt(self.wiring, life.memory)

    def rewards(self, brains: Sequence[simulator.Brain]) -> list[float]:
        bodies, steps = [self.body] * len(brains), self.task.ports.steps
        episodes = simulator.run(self.task.course, bodies, brains, steps=steps)
        return [episode.reward for episode in episodes]


class LearntWeights(SearchAnalysis):
    title = "What the voxels learnt"
    note = (
        "Rewards of the best robot in a second life, which starts with the weights that it learnt "
        "in its first. In a homogeneous robot, every voxel has the frozen weights of one of them; "
        "a low reward means that this voxel had specialised."
    )
    columns = {
        "first": ("First life", ".2f"),
        "learning": ("Still learning", ".2f"),
        "frozen": ("Frozen", ".2f"),
        "least": ("Homogeneous: worst", ".2f"),
        "median": ("Their median", ".2f"),
        "most": ("Their best", ".2f"),
    }

    def fits(self, spec: Spec) -> bool:
        return learns(spec)

    def measure(self, engine: ControlEngine) -> Values:
        robot = Learner(engine)
        learnt = robot.weights(robot.lives([1])[0])
        start = learnt[0]
        if cells := robot.wiring.cells:
            start = np.zeros((*robot.body.voxels.shape, learnt.shape[1]), np.float32)
            start[*np.transpose(cells)] = learnt
        frozen = [replace(robot.brain, start=each, rate=0) for each in (start, *learnt)]
        first, learning, still, *alike = robot.rewards(
            [robot.brain, replace(robot.brain, start=start), *frozen]
        )
        return {
            "first": first,
            "learning": learning,
            "frozen": still,
            "least": min(alike),
            "median": median(alike),
            "most": max(alike),
            "homogeneous": alike,
        }
