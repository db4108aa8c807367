"""How much of the time each foot of a walker is on the ground."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from mlpie.control.descriptors.base import Descriptor
from mlpie.control.tasks.base import Agent, AgentTrial, ControlTask
from mlpie.control.tasks.gym.task import Gym
from mlpie.search.genomes.base import FunctionGenome


class Contact(Descriptor):
    """Standing still fills one cell of its archive, and leaves the others to gaits."""

    def fits(self, task: ControlTask) -> bool:
        return isinstance(task, Gym) and bool(task.description.feet)

    def axes(self, task: ControlTask, brain: FunctionGenome) -> tuple[str, ...]:
        assert isinstance(task, Gym)
        feet = ("the",) if len(task.description.feet) == 1 else ("the first", "the second")
        return tuple(f"time on {which} foot" for which in feet)

    def measure(self, agents: Sequence[Agent], trials: Sequence[AgentTrial]) -> ArrayLike:
        return [trial.episode for trial in trials]
