"""Multilayer perceptrons."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from simulator.architectures import Wiring
from simulator.brains.base import Encoding, Think
from simulator.brains.layered import Layered, networks, stride
from simulator.errors import InputError

if TYPE_CHECKING:
    from simulator.kernels.control import Mind

ACTIVATIONS = ("tanh", "relu")
BLOCK = 8  # neurons summed side by side, so that no addition waits for the one before it


@dataclass(frozen=True, eq=False)
class MLP(Layered):
    """A network whose hidden layers use `activation`, and whose outputs use tanh.

    `weights` lists, layer by layer and neuron by neuron, a weight for each input and then the bias,
    which is added. It is one vector that all units share, or has shape (rows, columns, size) for a
    network of its own in each voxel.
    """

    activation: str = "tanh"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.activation not in ACTIVATIONS:
            raise InputError(f"activation must be one of {', '.join(ACTIVATIONS)}")

    @staticmethod
    def size(inputs: int, hidden: tuple[int, ...], outputs: int) -> int:
        """The number of weights and biases in one network."""
        return sum((before + 1) * after for before, after in pairwise((inputs, *hidden, outputs)))

    def encode(self, wiring: Wiring) -> Encoding:
        widths = self.widths(wiring)
        size = self.size(wiring.inputs, self.hidden, wiring.outputs)
        blocked = _in_blocks(networks(self.weights, size, wiring), widths)
        capacity = max(widths) + BLOCK
        return Encoding(
            code=[stride(blocked), capacity, self.activation == "relu", len(widths) - 1, *widths],
            parameters=blocked,
            memory=np.zeros((wiring.units, 2, capacity)),
        )

    @staticmethod
    def kernel(ti: Any) -> Think:
        def think(mind: Mind) -> None:
            stride, capacity, relu, layers = mind.code[0], mind.code[1], mind.code[2], mind.code[3]
            widths = mind.code.after(4)
            for unit in range(mind.first_unit, mind.end_unit):
                # Layers read one half of the unit's memory and write the other, by turns.
                halves = mind.memory.after(2 * capacity * unit)
                for index in range(mind.inputs):
                    halves[index] = mind.input(unit, index)
                cursor = stride * unit
                for layer in range(layers):
                    before = halves.after(capacity * (layer & 1))
                    after = halves.after(capacity * (~layer & 1))
                    fan_in, neurons = widths[layer], widths[layer + 1]
                    for block in range((neurons + BLOCK - 1) // BLOCK):
                        biases = mind.parameters.after(cursor + BLOCK * fan_in)
                        sums = [biases[k] for k in ti.static(range(BLOCK))]
                        for index in range(fan_in):
                            weights = mind.parameters.after(cursor + BLOCK * index)
                            value = before[index]
                            for k in ti.static(range(BLOCK)):
                                sums[k] += weights[k] * value
                        for k in ti.static(range(BLOCK)):
                            after[BLOCK * block + k] = sums[k]
                        cursor += BLOCK * (fan_in + 1)
                    for neuron in range(neurons):
                        if layer == layers - 1:
                            mind.output(unit)[neuron] = ti.tanh(after[neuron])
                        elif relu:
                            after[neuron] = ti.max(after[neuron], 0.0)
                        else:
                            after[neuron] = ti.tanh(after[neuron])

        return think


def _in_blocks(networks: np.ndarray, widths: tuple[int, ...]) -> np.ndarray:
    """Reorder each network's layers to (blocks, inputs and bias, BLOCK), padded with zeros."""
    layers, start = [], 0
    for fan_in, neurons in pairwise(widths):
        end = start + neurons * (fan_in + 1)
        padded = np.zeros((len(networks), neurons + -neurons % BLOCK, fan_in + 1))
        padded[:, :neurons] = networks[:, start:end].reshape(-1, neurons, fan_in + 1)
        blocks = padded.reshape(len(networks), -1, BLOCK, fan_in + 1).swapaxes(2, 3)
        layers.append(blocks.reshape(len(networks), -1))
        start = end
    return np.concatenate(layers, axis=1)
