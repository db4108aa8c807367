"""How fast a robot bobs, and how much of the time it is on the ground."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlpie.control.descriptors.base import Descriptor
from mlpie.control.tasks.base import Agent, AgentTrial, ControlTask
from mlpie.control.tasks.voxels.task import Voxels
from mlpie.search.genomes.base import FunctionGenome

HIGHEST = 0.25  # Of the highest frequency that the steps can show.


class Gait(Descriptor):
    task = Voxels

    def axes(self, task: ControlTask, brain: FunctionGenome) -> tuple[str, ...]:
        return "frequency of bobbing", "share of time on the ground"

    def measure(self, agents: Sequence[Agent], trials: Sequence[AgentTrial]) -> ArrayLike:
        episodes = [trial.episode for trial in trials]
        return [(bobbing(np.diff(each.com[:, 1])), each.touching[1:].mean()) for each in episodes]


def bobbing(velocity: NDArray[np.float64]) -> float:
    """The frequency below which half of the signal's energy lies, as a share of HIGHEST."""
    energy = np.cumsum(np.abs(np.fft.rfft(velocity)) ** 2)
    median = int(np.searchsorted(energy, energy[-1] / 2))
    return min(2 * median / len(velocity) / HIGHEST, 1.0)
