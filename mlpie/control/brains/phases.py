"""A sine wave in each voxel, with a phase of its own."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

import simulator
from mlpie.control.brains.base import Act, Cells, OpaqueBrain, OpaqueController
from mlpie.control.policy.waves import waves
from mlpie.options import Flag, OptionError, Real, option
from mlpie.search.genomes.base import Genes, Ports
from mlpie.search.genomes.reals import Reals, decode

MOST_OCTAVES = 3


class PhasesBrain(Reals, OpaqueBrain):
    """Genes are the phases in half turns, and then the frequency's change in octaves, if free."""

    label = "Sine waves, without sensors"
    structure_axes = ("phases in the first third of a turn", "phases in the second third")

    frequency: float = option(2.0, "Waves a second, at 50 steps a second.", Real(0.01, 25))
    free_frequency: bool = option(True, "Evolve the frequency too, starting near that.", Flag())

    def on(self, ports: Ports) -> Self:
        if not ports.grid:
            raise OptionError("kind", "phases need a body of voxels.")
        return super().on(ports)

    @property
    def length(self) -> int:
        return math.prod(self.ports.grid) + self.free_frequency

    def controller(self, genes: Genes) -> "Waves":
        turns, octaves = np.split(decode(genes), [math.prod(self.ports.grid)])
        frequency = self.frequency * 2 ** float(octaves.sum().clip(-MOST_OCTAVES, MOST_OCTAVES))
        phases = math.pi * turns.reshape(self.ports.grid) % math.tau
        return Waves(phases, frequency, self.length)

    def structure(self, genes: Genes) -> tuple[float, float]:
        thirds = self.controller(genes).phases // (math.tau / 3)
        return float(np.mean(thirds == 0)), float(np.mean(thirds == 1))


@dataclass(frozen=True, eq=False)
class Waves(OpaqueController):
    phases: NDArray[np.float64]  # Of the body's shape.
    frequency: float
    parameters: int

    @property
    def size(self) -> int:
        return self.parameters

    def simulated(self, architecture: simulator.Architecture, period: int) -> simulator.Brain:
        return simulator.Phases(self.phases, self.frequency, period=period)

    def policy(self, cells: Cells) -> partial[Act]:
        phases = self.phases[cells].astype(np.float32)
        return partial(waves, phases=phases, frequency=self.frequency)
