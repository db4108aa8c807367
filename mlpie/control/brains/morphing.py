"""Evo-devo (Kriegman, Cheney and Bongard, 2018): rest sizes and phases that change through life."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

import simulator
from mlpie.control.brains.base import Act, Cells, OpaqueBrain, OpaqueController
from mlpie.control.policy.waves import drifting_waves
from mlpie.options import Flag, OptionError, Real, option
from mlpie.search.genomes.base import Genes, Ports
from mlpie.search.genomes.reals import Reals, decode
from simulator.constants import STEPS_PER_SECOND


class MorphingBrain(Reals, OpaqueBrain):
    """Genes are a grid of rest sizes and one of phases in half turns: at birth, and at the end."""

    label = "Sine waves that change through life (evo-devo)"
    structure_axes = ("rest sizes that grow", "rest sizes that shrink")

    develops: bool = option(True, "Evolve other values for the end of life than for birth.", Flag())
    frequency: float = option(2.0, "Waves a second, at 50 steps a second.", Real(0.01, 25))
    amplitude: float = option(
        0.7,
        "The share of an actuator's range that the wave takes; rest sizes get the rest.",
        Real(),
    )

    def on(self, ports: Ports) -> Self:
        if not ports.grid:
            raise OptionError("kind", "rest sizes and phases need a body of voxels.")
        return super().on(ports)

    @property
    def length(self) -> int:
        return 2 * (1 + self.develops) * math.prod(self.ports.grid)

    def controller(self, genes: Genes) -> "Drift":
        rests, turns = decode(genes).reshape(2, -1, *self.ports.grid)[:, [0, -1]]
        return Drift(self, (1 - self.amplitude) * np.tanh(rests), math.pi * turns)

    def structure(self, genes: Genes) -> tuple[float, float]:
        birth, end = self.controller(genes).rests
        return float(np.mean(end > birth)), float(np.mean(end < birth))


@dataclass(frozen=True, eq=False)
class Drift(OpaqueController):
    brain: MorphingBrain
    rests: NDArray[np.float64]  # (2, rows, columns)
    phases: NDArray[np.float64]

    @property
    def size(self) -> int:
        return self.brain.length

    def simulated(self, architecture: simulator.Architecture, period: int) -> simulator.Brain:
        brain = self.brain
        wave = brain.ports.steps, brain.frequency, brain.amplitude
        return simulator.Morphing(self.rests, self.phases, *wave, period=period)

    def policy(self, cells: Cells) -> partial[Act]:
        rests, phases = np.array([self.rests, self.phases], np.float32)[:, :, *cells]
        wave = {"frequency": self.brain.frequency, "amplitude": self.brain.amplitude}
        life = self.brain.ports.steps / STEPS_PER_SECOND
        return partial(drifting_waves, rests=rests, phases=phases, life=life, **wave)
