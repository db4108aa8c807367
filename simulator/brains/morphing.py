"""Waves whose rest lengths and phases drift through life (Kriegman, Cheney and Bongard, 2018)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from simulator.architectures import Wiring
from simulator.brains.base import Blind, Encoding, Think, finite_array
from simulator.constants import STEPS_PER_SECOND
from simulator.errors import InputError

if TYPE_CHECKING:
    from simulator.kernels.control import Mind


@dataclass(frozen=True, eq=False)
class Morphing(Blind):
    """Each actuator puts out rest + amplitude · sin(2π · frequency · time + phase).

    `rests` and `phases` have shape (2, rows, columns): at birth, and `life` steps later and from
    then on. In between they change linearly.
    """

    rests: ArrayLike
    phases: ArrayLike
    life: int = 500
    frequency: float = 2.0
    amplitude: float = 0.7

    def encode(self, wiring: Wiring) -> Encoding:
        shape = (2, *wiring.body.voxels.shape)
        ends = [finite_array(self.rests, "rests"), finite_array(self.phases, "phases")]
        if any(each.shape != shape for each in ends) or not self.life > 0:
            raise InputError(f"rests and phases need the shape {shape}, and life must be above 0")
        wave = finite_array([self.life, self.frequency / STEPS_PER_SECOND, self.amplitude], "waves")
        voxels = np.concatenate(ends)[:, wiring.body.actuators].T
        return Encoding(parameters=np.r_[wave, voxels.ravel()])

    @staticmethod
    def kernel(ti: Any) -> Think:
        def think(mind: Mind) -> None:
            age = ti.min(mind.step / mind.parameters[0], 1.0)
            cycles = mind.parameters[1] * mind.step
            for unit in range(mind.first_unit, mind.end_unit):
                ends = mind.parameters.after(3 + 4 * unit)
                phase = ends[2] + age * (ends[3] - ends[2])
                wave = ti.sin(math.tau * (cycles - ti.floor(cycles)) + phase)
                rest = ends[0] + age * (ends[1] - ends[0])
                mind.output(unit)[0] = rest + mind.parameters[2] * wave

        return think
