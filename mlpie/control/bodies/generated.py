"""Bodies that a small MLP generates."""

import numpy as np

from mlpie.control.bodies.base import Phenotype
from mlpie.control.bodies.painted import MATERIALS, NONE, Painted
from mlpie.options import Choice, Several, Whole, option
from mlpie.search.genomes.base import Genes
from mlpie.search.genomes.reals import Reals, decode


class Generated(Reals, Painted):
    """The network reads a cell's place. The half of the cells where its first output is highest
    are filled, and each further output scores a material against the first material's 0.
    """

    label = "Evolved, drawn by an MLP"

    materials: tuple[str, ...] = option(
        ("horizontal", "vertical"), "What voxels are made of.", Several(Choice(MATERIALS), least=1)
    )
    neurons: int = option(2, "The hidden neurons of the network.", Whole(1, 64))

    @property
    def length(self) -> int:
        return 3 * self.neurons + (self.neurons + 1) * len(self.materials)

    def build(self, genes: Genes) -> Phenotype:
        first, second = np.split(decode(genes), [3 * self.neurons])
        rows, columns = np.indices(self.shape).reshape(2, -1)
        ones = np.ones(len(rows))
        hidden = np.tanh(first.reshape(-1, 3) @ [columns / self.width, rows / self.height, ones])
        # A last tanh would change neither the order of the cells nor that of the materials.
        presence, *scores = second.reshape(-1, self.neurons + 1) @ np.vstack([hidden, ones])
        paint = np.argmax([0 * ones, *scores], axis=0)
        return self.cut(np.where(presence >= np.median(presence), paint, NONE))  # 5.1
