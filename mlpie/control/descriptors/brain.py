"""How a brain is built. Each kind of brain has its own two measures."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from mlpie.control.descriptors.base import Descriptor
from mlpie.control.tasks.base import Agent, AgentTrial, ControlTask
from mlpie.search.genomes.base import FunctionGenome


class Structure(Descriptor):
    simplex = True

    def axes(self, task: ControlTask, brain: FunctionGenome) -> tuple[str, ...]:
        return brain.structure_axes

    def measure(self, agents: Sequence[Agent], trials: Sequence[AgentTrial]) -> ArrayLike:
        return [agent.structure() for agent in agents]
