"""Leaky integrate-and-fire networks, and automata of them."""

from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self

import simulator
from mlpie.control.brains.base import Act
from mlpie.control.brains.mlp import Stateful, Weights
from mlpie.control.policy.spiking import spiking
from mlpie.options import Choice, Flag, OptionError, Real, Whole, option
from mlpie.search.genomes.base import Ports
from simulator.brains.spiking import TIE, coded_count
from simulator.constants import STEPS_PER_SECOND
from simulator.sensors import PROXIMITY_RANGE

# The values that give the fewest and the most spikes, by how an input's name begins.
RANGES = {"area": (0.7, 1.5), "touch": (0.0, 1.0), "proximity": (0.0, PROXIMITY_RANGE)}
OTHER_RANGE = (-1.0, 1.0)


class SpikingBrain(Stateful):
    label = "Spiking network"

    homeostasis: bool = option(True, "Each spike raises its neuron's threshold a while.", Flag())
    coding: str = option(
        "moving",
        "Rate coding: each decision on its own (standard, for long periods), or over a window.",
        Choice(("standard", "moving")),
    )
    window: int = option(5, "The decisions over which moving coding counts spikes.", Whole(1, 100))
    spike_messages: bool = option(
        False, "Voxels pass each other spikes, and not numbers. The period must be 1.", Flag()
    )
    threshold: float = option(1.0, "The potential above which a neuron first fires.", Real(0, 100))
    leak: float = option(10.0, "The rate a second at which potentials decay.", Real(0, 1000))
    increment: float = option(0.2, "What a spike adds to a threshold.", Real(0, 100))
    recovery: float = option(10.0, "The rate a second at which that decays.", Real(0, 1000))

    def on(self, ports: Ports) -> Self:
        if self.spike_messages and not (ports.period == 1 and ports.copied):
            raise OptionError(
                "spike_messages",
                "must be false unless each voxel has a network "
                "of its own, and the task's period is 1.",
            )
        return super().on(ports)

    def layer_shapes(self) -> list[tuple[int, ...]]:
        return [(neurons, fan_in) for fan_in, neurons in pairwise(self.widths)]

    @cached_property
    def _settings(self) -> dict[str, Any]:
        known = RANGES | {"time": (0.0, self.ports.steps / STEPS_PER_SECOND)}
        same = ("homeostasis", "threshold", "leak", "increment", "recovery")
        return {name: getattr(self, name) for name in same} | {
            "window": self.window if self.coding == "moving" else 0,
            "ranges": [
                known.get(name.partition("_")[0], OTHER_RANGE) for name in self.ports.inputs
            ],
        }

    def simulated(self, weights: Weights, **common: Any) -> simulator.Brain:
        passes = self.spike_messages
        return simulator.Spiking(weights, spike_messages=passes, **self._settings, **common)

    def policy(self, weights: Weights) -> partial[Act]:
        ports = self.ports.inputs, self.ports.outputs
        coded = [coded_count(names, self.spike_messages) for names in ports]
        given: dict[str, Any] = {"period": self.ports.period, "coded": coded, "tie": TIE}
        return partial(spiking, **given, **self._settings)
