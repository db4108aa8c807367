"""Networks that learn: a weight changes with the activations at its ends, by the ABCD rule."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator.architectures import Wiring
from simulator.brains.base import Encoding, Think, finite_array
from simulator.brains.layered import Layered, networks, stride
from simulator.brains.mlp import MLP

if TYPE_CHECKING:
    from simulator.kernels.control import Mind

COEFFICIENTS = 4


@dataclass(frozen=True, eq=False)
class Hebbian(Layered):
    """A tanh MLP whose weights change after each decision, in each unit on its own.

    `weights` holds A, B, C and D for each of the MLP's weights and biases in turn. That number
    then gains rate · (A · pre + B · post + C · pre · post + D), where a bias's `pre` is 1.
    `start` gives the MLP's first weights, shared or for each voxel; without it they are 0.
    """

    rate: float = 0.1
    start: ArrayLike | None = None

    @staticmethod
    def size(inputs: int, hidden: tuple[int, ...], outputs: int) -> int:
        return COEFFICIENTS * MLP.size(inputs, hidden, outputs)

    def encode(self, wiring: Wiring) -> Encoding:
        """A unit's memory holds its present weights, and then its activations."""
        widths = self.widths(wiring)
        synapses = MLP.size(wiring.inputs, self.hidden, wiring.outputs)
        rules = networks(self.weights, COEFFICIENTS * synapses, wiring)
        memory = np.zeros((wiring.units, synapses + sum(widths)))
        if self.start is not None:
            memory[:, :synapses] = networks(self.start, synapses, wiring)
        return Encoding(
            code=[stride(rules), memory.shape[1], synapses, len(widths) - 1, *widths],
            parameters=finite_array(self.rate, "rate") * rules,
            memory=memory,
        )

    def learnt(self, wiring: Wiring, memory: NDArray[np.float32]) -> NDArray[np.float32]:
        """Each unit's MLP weights, shape (units, size), from the `memory` of a trajectory."""
        synapses = MLP.size(wiring.inputs, self.hidden, wiring.outputs)
        return memory.reshape(wiring.units, -1)[:, :synapses]

    @staticmethod
    def kernel(ti: Any) -> Think:
        from simulator.kernels.layers import feed_forward

        def think(mind: Mind) -> None:
            layers, widths = mind.code[3], mind.code.after(4)
            for unit in range(mind.first_unit, mind.end_unit):
                weights = mind.memory.after(mind.code[1] * unit)
                values = weights.after(mind.code[2])
                rules = mind.parameters.after(mind.code[0] * unit)
                feed_forward(mind, unit, layers, widths, weights, values)
                synapse, start = 0, 0
                for layer in range(layers):
                    fan_in, before = widths[layer], values.after(start)
                    for neuron in range(widths[layer + 1]):
                        post = before[fan_in + neuron]
                        for index in range(fan_in + 1):
                            pre = ti.select(index < fan_in, before[index], 1.0)
                            rule = rules.after(COEFFICIENTS * synapse)
                            change = rule[0] * pre + rule[1] * post + rule[2] * pre * post + rule[3]
                            weights[synapse] = weights[synapse] + change
                            synapse += 1
                    start += fan_in

        return think
