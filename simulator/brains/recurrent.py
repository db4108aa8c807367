"""Recurrent networks: each hidden layer also reads its own activations from the last decision."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simulator.architectures import Wiring
from simulator.brains.base import Encoding, Think
from simulator.brains.layered import Layered, networks, stride
from simulator.brains.mlp import MLP

if TYPE_CHECKING:
    from simulator.kernels.control import Mind


@dataclass(frozen=True, eq=False)
class Recurrent(Layered):
    """A tanh network in which each hidden layer also reads its own last activations, first 0.

    A neuron has a weight for each neuron of the layer before, then, if it is hidden, one for each
    of its own layer, and then a bias.
    """

    @staticmethod
    def size(inputs: int, hidden: tuple[int, ...], outputs: int) -> int:
        return MLP.size(inputs, hidden, outputs) + sum(neurons**2 for neurons in hidden)

    @staticmethod
    def state_size(inputs: int, hidden: tuple[int, ...], outputs: int) -> int:
        return sum(hidden)

    def encode(self, wiring: Wiring) -> Encoding:
        """A unit's memory holds the inputs, the hidden activations, and a new layer."""
        widths = self.widths(wiring)
        rows = networks(self.weights, self.size(wiring.inputs, self.hidden, wiring.outputs), wiring)
        kept = wiring.inputs + sum(self.hidden)
        length = kept + max(widths)
        return Encoding(
            code=[stride(rows), length, kept, len(widths) - 1, *widths],
            parameters=rows,
            memory=np.zeros((wiring.units, length)),
        )

    @staticmethod
    def kernel(ti: Any) -> Think:
        from simulator.kernels.layers import dot

        def think(mind: Mind) -> None:
            layers, widths = mind.code[3], mind.code.after(4)
            for unit in range(mind.first_unit, mind.end_unit):
                values = mind.memory.after(mind.code[1] * unit)
                fresh = values.after(mind.code[2])
                for index in range(mind.inputs):
                    values[index] = mind.input(unit, index)
                cursor, start = mind.code[0] * unit, 0
                for layer in range(layers):
                    # A layer's own activations follow those of the layer before it.
                    before, neurons = values.after(start), widths[layer + 1]
                    fan_in = widths[layer] + ti.select(layer < layers - 1, neurons, 0)
                    for neuron in range(neurons):
                        own = mind.parameters.after(cursor)
                        fresh[neuron] = ti.tanh(dot(own, before, fan_in) + own[fan_in])
                        cursor += fan_in + 1
                    start += widths[layer]
                    if layer < layers - 1:
                        for neuron in range(neurons):
                            values[start + neuron] = fresh[neuron]
                for index in range(mind.outputs):
                    mind.output(unit)[index] = fresh[index]

        return think
