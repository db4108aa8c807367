"""Where an episode in a maze ends."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from mlpie.control.descriptors.base import Descriptor
from mlpie.control.tasks.base import Agent, AgentTrial, ControlTask
from mlpie.control.tasks.mazes.task import Maze
from mlpie.search.genomes.base import FunctionGenome


class Position(Descriptor):
    task = Maze

    def axes(self, task: ControlTask, brain: FunctionGenome) -> tuple[str, ...]:
        return "where it ends, left to right", "where it ends, bottom to top"

    def measure(self, agents: Sequence[Agent], trials: Sequence[AgentTrial]) -> ArrayLike:
        return [trial.episode.end for trial in trials]
