"""What every descriptor provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from numpy.typing import ArrayLike

from mlpie.control.tasks.base import Agent, AgentTrial, ControlTask
from mlpie.search.genomes.base import FunctionGenome


class Descriptor(ABC):
    task: type = ControlTask  # The kind of task whose agents it can measure.
    simplex = False  # Whether its measures never add up to more than 1.

    def fits(self, task: ControlTask) -> bool:
        return isinstance(task, self.task)

    @abstractmethod
    def axes(self, task: ControlTask, brain: FunctionGenome) -> tuple[str, ...]:
        """A label for each measure."""

    @abstractmethod
    def measure(self, agents: Sequence[Agent], trials: Sequence[AgentTrial]) -> ArrayLike:
        """Shape (agents, axes), within [0, 1]. No row depends on the other agents."""
