"""A sine wave in each actuator."""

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
class Phases(Blind):
    """Each actuator puts out amplitude · sin(2π · frequency · time + phase).

    Each of the three is one number, one for each actuator, or a grid of the body's shape.
    `frequency` is in cycles a second, at 50 steps a second.
    """

    phases: ArrayLike
    frequency: ArrayLike = 2.0
    amplitude: ArrayLike = 1.0

    def encode(self, wiring: Wiring) -> Encoding:
        waves = np.empty((wiring.units, 3))
        for column, name in enumerate(("phases", "frequency", "amplitude")):
            values = finite_array(getattr(self, name), name)
            if values.shape == wiring.body.voxels.shape:
                values = values[wiring.body.actuators]
            if values.shape not in ((), (wiring.units,)):
                raise InputError(
                    f"{name} has shape {values.shape}; this body needs one number, "
                    f"{wiring.units} numbers or a grid of shape {wiring.body.voxels.shape}"
                )
            waves[:, column] = values
        return Encoding(parameters=waves / (1, STEPS_PER_SECOND, 1))

    @staticmethod
    def kernel(ti: Any) -> Think:
        def think(mind: Mind) -> None:
            for unit in range(mind.first_unit, mind.end_unit):
                wave = mind.parameters.after(3 * unit)
                cycles = wave[1] * mind.step
                angle = math.tau * (cycles - ti.floor(cycles)) + wave[0]
                mind.output(unit)[0] = wave[2] * ti.sin(angle)

        return think
