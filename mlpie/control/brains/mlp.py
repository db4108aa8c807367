"""Multilayer perceptrons, and what the networks that change during an episode share with them."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import simulator
from mlpie.control.brains.base import Act, Cells, OpaqueBrain, OpaqueController
from mlpie.control.policy.mlp import mlp
from mlpie.options import Choice, Flag, OptionError, Several, Whole, option
from mlpie.search.genomes.base import Genes, Ports
from mlpie.search.genomes.reals import Reals, decode

MOST_WEIGHTS = 50_000
# CPU time for a weight: to breed, copy and store it, and to use it once.
GENE_SECONDS, USE_SECONDS = 1.5e-7, 4e-10
STRONG = 0.25  # A weight beyond this counts as a connection.

Weights = NDArray[np.float64]


class Perceptron(Reals, OpaqueBrain):
    """A network is stated twice: for the simulator's kernel, and in NumPy as its ``policy``."""

    label = "Neural network (MLP)"
    structure_axes = ("mean share of strong connections", "its variance")

    hidden: tuple[int, ...] = option(
        (8,), "The neurons in each hidden layer.", Several(Whole(1, 256), most=8)
    )
    activation: str = option("tanh", "The function of hidden neurons.", Choice(("tanh", "relu")))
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

    @property
    def widths(self) -> tuple[int, ...]:
        return len(self.ports.inputs), *self.hidden, len(self.ports.outputs)

    def layer_shapes(self) -> list[tuple[int, ...]]:
        """The shape of each layer's parameters, its neurons first."""
        return [(neurons, fan_in + 1) for fan_in, neurons in pairwise(self.widths)]

    def simulated(self, weights: Weights, **common: Any) -> simulator.Brain:
        """``common`` holds the "hidden", "architecture" and "period" of ``simulator`` networks."""
        return simulator.MLP(weights, activation=self.activation, **common)

    def policy(self, weights: Weights) -> partial[Act]:
        """The call that makes it in NumPy, once it is given the ``layers`` too."""
        return partial(mlp, activation=self.activation)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """Of the weights, as the simulator takes them."""
        size = sum(map(math.prod, self.layer_shapes()))
        return (size,) if self.shared else (*self.ports.grid, size)

    @property
    def length(self) -> int:
        return math.prod(self.shape)

    def seconds(self, decisions: float) -> float:
        """Roughly what it adds to a trial in which it thinks so many times."""
        return self.length * GENE_SECONDS + self.shape[-1] * decisions * USE_SECONDS

    def controller(self, genes: Genes) -> "NetworkController":
        return NetworkController(self, decode(genes).reshape(self.shape))

    def structure(self, genes: Genes) -> tuple[float, float]:
        """Over all neurons, the mean and variance of the share of strong outgoing connections."""
        layers = layers_of(self.controller(genes).weights, self.layer_shapes())
        strong = [(np.abs(layer[..., :-1]) > STRONG).mean(axis=-2).ravel() for layer in layers]
        shares = np.concatenate(strong)
        return float(shares.mean()), float(shares.var())


class Stateful(Perceptron):
    """A network that changes during an episode."""

    structure_axes = ("strong positive parameters", "strong negative parameters")

    activation: str = "tanh"  # No option: the equations fix it.

    def structure(self, genes: Genes) -> tuple[float, float]:
        parameters = decode(genes)
        return float(np.mean(parameters > STRONG)), float(np.mean(parameters < -STRONG))


def layers_of(weights: NDArray[Any], shapes: list[tuple[int, ...]]) -> list[NDArray[Any]]:
    """The last axis of ``weights``, cut into layers of these shapes."""
    ends = pairwise(accumulate(map(math.prod, shapes), initial=0))
    return [
        weights[..., start:end].reshape(*weights.shape[:-1], *shape)
        for (start, end), shape in zip(ends, shapes, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class NetworkController(OpaqueController):
    brain: Perceptron
    weights: Weights

    @property
    def size(self) -> int:
        return self.weights.size

    @property
    def reads(self) -> tuple[str, ...]:
        return self.brain.ports.inputs

    @property
    def remembers(self) -> bool:
        return isinstance(self.brain, Stateful)

    def simulated(self, architecture: simulator.Architecture, period: int) -> simulator.Brain:
        return self.brain.simulated(
            self.weights, hidden=self.brain.hidden, architecture=architecture, period=period
        )

    def policy(self, cells: Cells) -> partial[Act]:
        weights = self.weights if self.brain.shared else self.weights[cells]
        layers = layers_of(weights.astype(np.float32), self.brain.layer_shapes())
        return partial(self.brain.policy(self.weights), layers=layers)
