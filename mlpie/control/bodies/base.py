"""What every kind of body provides."""

from abc import ABC, abstractmethod

from mlpie.search.genomes.base import Genes
from mlpie.search.options import Part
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
