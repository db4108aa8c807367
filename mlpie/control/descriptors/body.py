"""How active and how elongated a body is."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlpie.control.descriptors.base import Descriptor
from mlpie.control.tasks.base import Agent, AgentTrial, ControlTask
from mlpie.control.tasks.voxels.task import Voxels
from mlpie.search.genomes.base import FunctionGenome

ITERATIONS = 100


class Build(Descriptor):
    task = Voxels

    def axes(self, task: ControlTask, brain: FunctionGenome) -> tuple[str, ...]:
        return "share of actuators", "elongation"

    def measure(self, agents: Sequence[Agent], trials: Sequence[AgentTrial]) -> ArrayLike:
        active = [agent.body.actuators.sum() / agent.body.filled.sum() for agent in agents]
        return np.c_[active, elongation(np.array([agent.body.filled for agent in agents]))]


def elongation(filled: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The eccentricity of the smallest ellipse around each of some grids' filled cells.

    Titterington's iteration moves weight to the corners that the ellipse touches. Their weighted
    covariance is then the ellipse's shape.
    """
    count, height, width = filled.shape
    corners = np.zeros((count, height + 1, width + 1), bool)
    for down, across in np.ndindex(2, 2):
        corners[:, down : down + height, across : across + width] |= filled
    lattice = np.argwhere(np.ones(corners.shape[1:])).astype(float)
    lifted = np.c_[lattice, np.ones(len(lattice))]
    outer = (lifted[:, :, None] * lifted[:, None]).reshape(-1, 9)
    weights = corners.reshape(count, 1, -1) / corners.sum(axis=(1, 2))[:, None, None]
    for _ in range(ITERATIONS):
        moments = (weights @ outer).reshape(count, 3, 3)
        weights *= np.linalg.inv(moments).reshape(count, 1, 9) @ outer.T / 3
    covariance = moments[:, :2, :2] - moments[:, :2, 2:] * moments[:, 2:, :2]
    minor, major = np.linalg.eigvalsh(covariance).T
    return np.sqrt(1 - minor / major)
