"""Sine waves whose phases come with the body: from its materials, or from its tree's nodes."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from mlpie.control.bodies.base import Phenotype
from mlpie.control.brains.phases import MOST_OCTAVES, PhasesBrain, Waves
from mlpie.search.genomes.base import Genes
from mlpie.search.genomes.reals import decode
from simulator import Voxel


class BodyPhases(PhasesBrain):
    """The only gene is the frequency's change in octaves, if that is free.

    In a body that carries no phases, vertical actuators lead horizontal ones by a quarter turn.
    """

    label = "Sine waves, with the body's phases"
    structure_axes = ("octaves above the first frequency", "octaves below it")

    @property
    def length(self) -> int:
        return int(self.free_frequency)

    def controller(self, genes: Genes) -> Waves:
        return Waves(np.zeros(self.ports.grid), self.frequency * 2 ** _octaves(genes), self.length)

    def controller_in(self, genes: Genes, body: Any) -> Waves:
        phases = body.phases if isinstance(body, Phenotype) else None
        if phases is None:
            phases = math.pi / 2 * (body.voxels == Voxel.VERTICAL)
        parameters = self.length + int(body.actuators.sum())
        return replace(self.controller(genes), phases=phases, parameters=parameters)

    def structure(self, genes: Genes) -> tuple[float, float]:
        share = _octaves(genes) / MOST_OCTAVES
        return max(share, 0.0), max(-share, 0.0)


def _octaves(genes: Genes) -> float:
    return float(decode(genes).sum().clip(-MOST_OCTAVES, MOST_OCTAVES))
