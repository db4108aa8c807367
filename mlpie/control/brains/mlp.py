"""Multilayer perceptrons (thesis 2.2.1)."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

import simulator
from mlpie.control.brains.base import Controller, OpaqueBrain, array_source
from mlpie.options import Choice, Flag, OptionError, Several, Whole, option
from mlpie.search.genomes.base import Genes, Ports
from mlpie.search.genomes.reals import Reals, decode

MOST_WEIGHTS = 50_000
STRONG = 0.25  # A weight beyond this counts as a connection (thesis 12.3.2).

_ACTIVATIONS = {"tanh": "np.tanh(sums)", "relu": "np.maximum(sums, 0)"}

_THINK = """def think(inputs, context):
    values = np.stack([inputs[name] for name in INPUTS], axis=-1)
    for layer in {layers}:  # Each row is a neuron: its weights, and then its bias.
        sums = (layer[..., :-1] @ values[..., None])[..., 0] + layer[..., -1]
        values = {activation}
    return list(np.tanh(sums).T)"""


class Perceptron(Reals, OpaqueBrain):
    label = "Neural network (MLP)"
    structure_axes = ("mean share of strong connections", "its variance")

    hidden: tuple[int, ...] = option(
        (8,), "The neurons in each hidden layer.", Several(Whole(1, 256), most=8)
    )
    activation: str = option("tanh", "The function of hidden neurons.", Choice(_ACTIVATIONS))
    shared: bool = option(True, "Give every voxel the same network.", Flag())

    def on(self, ports: Ports) -> Self:
        if not ports.inputs:
            raise OptionError("kind", "a network needs a task with at least one sensor.")
        if not (self.shared or ports.copied):
            raise OptionError("shared", "must be true, as this task runs only one network.")
        ready = super().on(ports)
        if ready.length > MOST_WEIGHTS:
            raise OptionError(
                "hidden", f"makes {ready.length:,} weights, and the most is {MOST_WEIGHTS:,}."
            )
        return ready

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """Of the weights, as ``simulator.MLP`` takes them."""
        size = simulator.MLP.size(len(self.ports.inputs), self.hidden, len(self.ports.outputs))
        return (size,) if self.shared else (*self.ports.grid, size)

    @property
    def length(self) -> int:
        return math.prod(self.shape)

    def controller(self, genes: Genes) -> "Network":
        return Network(self, decode(genes).reshape(self.shape))

    def structure(self, genes: Genes) -> tuple[float, float]:
        """Over all neurons, the mean and variance of the share of strong outgoing connections."""
        layers = self.controller(genes).layers()
        strong = [(np.abs(layer[..., :-1]) > STRONG).mean(axis=-2).ravel() for layer in layers]
        shares = np.concatenate(strong)
        return float(shares.mean()), float(shares.var())


@dataclass(frozen=True, eq=False)
class Network(Controller):
    brain: Perceptron
    weights: NDArray[np.float64]

    @property
    def size(self) -> int:
        return self.weights.size

    @property
    def reads(self) -> tuple[str, ...]:
        return self.brain.ports.inputs

    def layers(self) -> list[NDArray[np.float64]]:
        """Each of shape (..., neurons, inputs and a bias)."""
        widths = (len(self.reads), *self.brain.hidden, len(self.brain.ports.outputs))
        layers, start = [], 0
        for fan_in, neurons in pairwise(widths):
            end = start + neurons * (fan_in + 1)
            layer = self.weights[..., start:end]
            layers.append(layer.reshape(*layer.shape[:-1], neurons, fan_in + 1))
            start = end
        return layers

    def simulated(self, architecture: simulator.Architecture, period: int) -> simulator.Brain:
        hidden, activation = self.brain.hidden, self.brain.activation
        return simulator.MLP(
            self.weights, hidden, activation, architecture=architecture, period=period
        )

    def python(self) -> str:
        layers = {f"LAYER_{number}": layer for number, layer in enumerate(self.layers(), 1)}
        think = _THINK.format(
            layers="LAYERS" if self.brain.shared else '[at[context["cells"]] for at in LAYERS]',
            activation=_ACTIVATIONS[self.brain.activation],
        )
        return "\n".join(
            [
                f"INPUTS = {list(self.reads)}",
                *(array_source(name, layer) for name, layer in layers.items()),
                f"LAYERS = [{', '.join(layers)}]\n\n",
                think,
            ]
        )
