"""What every kind of body provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mlpie.options import Part
from mlpie.search.genomes.base import Genes
from simulator import Body


class BodyPlan(Part, ABC):
    """A plan that is also a ``Genome`` evolves with the brain."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The rows and columns of every body that it gives."""

    @property
    @abstractmethod
    def voxel_count(self) -> int:
        """How many voxels its bodies have, or about how many."""

    @abstractmethod
    def build(self, genes: Genes) -> Body:
        """A connected body with an actuator, from any genes. A fixed plan is given None."""

    def durations(self, steps: int) -> tuple[int, ...]:
        """The steps of each stage of a life, if its bodies are phenotypes that grow."""
        return ()


@dataclass(frozen=True, eq=False)
class Phenotype(Body):
    """A body with what else its genes decide. To the simulator it is that body and no more."""

    phases: NDArray[np.float64] | None = None  # Of its shape, for the brain body-phases.
    stages: tuple[Body, ...] = ()  # If it grows: from birth to this body.

    @classmethod
    def made(
        cls, codes: NDArray, phases: NDArray[np.float64] | None, stages: tuple[Body, ...] = ()
    ) -> "Phenotype":
        body = body_of(tuple(codes.ravel().tolist()), codes.shape)
        return cls(body.voxels, body.right, body.below, phases, stages)


@lru_cache(maxsize=2048)
def body_of(codes: tuple[int, ...], shape: tuple[int, int]) -> Body:
    """``Body.of`` for flat codes, remembered: children often have their parents' bodies."""
    return Body.of(np.reshape(codes, shape))
