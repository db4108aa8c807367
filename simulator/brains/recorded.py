"""Actions that were decided beforehand."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike, NDArray

from simulator.architectures import Architecture, Wiring
from simulator.brains.base import SENSELESS, Brain, Encoding, Think, finite_array
from simulator.constants import ACTION_AMPLITUDE, NEUTRAL_ACTION
from simulator.errors import InputError

if TYPE_CHECKING:
    from simulator.kernels.control import Mind


@dataclass(frozen=True, eq=False)
class Recorded(Brain):
    """`actions` has shape (steps, actuators), clipped to 0.6 to 1.6. The last row holds on."""

    actions: ArrayLike
    architecture: Architecture = field(default=SENSELESS, init=False)
    period: int = field(default=1, init=False)

    def encode(self, wiring: Wiring) -> Encoding:
        outputs = as_outputs(self.actions)
        if outputs.ndim != 2 or len(outputs) == 0 or outputs.shape[1] != wiring.units:
            raise InputError(
                f"the actions have shape {outputs.shape}; this body needs one or more steps of "
                f"{wiring.units} actuators"
            )
        return Encoding(code=[len(outputs) - 1], parameters=outputs)

    @staticmethod
    def kernel(ti: Any) -> Think:
        def think(mind: Mind) -> None:
            row = ti.min(mind.step, mind.code[0])
            for unit in range(mind.first_unit, mind.end_unit):
                mind.output(unit)[0] = mind.parameters[row * mind.units + unit]

        return think


def as_outputs(actions: ArrayLike) -> NDArray[Any]:
    """Return the outputs, in [-1, 1], that give these actions."""
    return ((finite_array(actions, "actions") - NEUTRAL_ACTION) / ACTION_AMPLITUDE).clip(-1, 1)
