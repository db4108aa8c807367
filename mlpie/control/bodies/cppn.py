"""Bodies of several materials, drawn by a pattern-producing network (Cheney et al., 2013)."""

import numpy as np

from mlpie.control.bodies.base import Phenotype
from mlpie.control.bodies.painted import NONE, Painted
from mlpie.search.genomes.base import Genes
from mlpie.search.genomes.topologies import Topologies


class CppnBody(Topologies, Painted):
    """From a cell's x, y, distance to the middle and a 1, the network says whether it is filled,
    and scores each material.
    """

    label = "Evolved, drawn by a CPPN"

    @property
    def ends(self) -> tuple[int, int]:
        return 4, 1 + len(self.materials)

    def build(self, genes: Genes) -> Phenotype:
        rows, columns = np.indices(self.shape).reshape(2, -1)
        x, y = (2 * columns + 1) / self.width - 1, 1 - (2 * rows + 1) / self.height
        presence, *scores = self.outputs(genes, [x, y, np.hypot(x, y), np.ones_like(x)])
        return self.cut(np.where(presence > 0, np.argmax(scores, axis=0), NONE))
