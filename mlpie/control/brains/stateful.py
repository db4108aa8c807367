"""What the networks that change during an episode have in common."""

import inspect
import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import simulator
from mlpie.control.brains.base import Controller, array_source
from mlpie.control.brains.mlp import STRONG, Perceptron
from mlpie.search.genomes.base import Genes
from mlpie.search.genomes.reals import decode

Weights = NDArray[np.float64]

_THINK = """def think(inputs, context):
    values = np.stack([inputs[name] for name in INPUTS], axis=-1)
    return list({step}(values, {layers}, context, **SETTINGS).T)"""


class Stateful(Perceptron):
    """A subclass states its network twice: for the kernel, and in NumPy for the export."""

    structure_axes = ("strong positive parameters", "strong negative parameters")

    activation: str = "tanh"  # No option: the equations fix it.

    @abstractmethod
    def layer_shapes(self) -> Sequence[tuple[int, ...]]:
        """The shape of each layer's parameters, its neurons first."""

    @abstractmethod
    def simulated(self, weights: Weights, **common: Any) -> simulator.Brain:
        """``common`` holds the "hidden", "architecture" and "period" of ``simulator`` networks."""

    @abstractmethod
    def stepper(self, weights: Weights) -> tuple[Callable[..., Any], dict[str, Any]]:
        """A function ``(values, layers, state, **settings)`` for one decision, and its settings.

        Values and the result have a row for each unit. A layer has an axis for the units first,
        unless they share it. ``state`` is a dict that lasts for an episode. The function's source
        is exported, so it uses only ``np``, and runs in Python 3.7.
        """

    @property
    def widths(self) -> tuple[int, ...]:
        return len(self.ports.inputs), *self.hidden, len(self.ports.outputs)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        size = sum(map(math.prod, self.layer_shapes()))
        return (size,) if self.shared else (*self.ports.grid, size)

    def layers(self, weights: Weights) -> list[Weights]:
        shapes = self.layer_shapes()
        parts = np.split(
            weights, np.cumsum([math.prod(shape) for shape in shapes[:-1]], dtype=int), -1
        )
        return [
            part.reshape(*part.shape[:-1], *shape)
            for part, shape in zip(parts, shapes, strict=True)
        ]

    def controller(self, genes: Genes) -> Any:
        return StatefulNetwork(self, decode(genes).reshape(self.shape))

    def structure(self, genes: Genes) -> tuple[float, float]:
        parameters = decode(genes)
        return float(np.mean(parameters > STRONG)), float(np.mean(parameters < -STRONG))


@dataclass(frozen=True, eq=False)
class StatefulNetwork(Controller):
    brain: Stateful
    weights: Weights

    @property
    def size(self) -> int:
        return self.weights.size

    @property
    def reads(self) -> tuple[str, ...]:
        return self.brain.ports.inputs

    def simulated(self, architecture: simulator.Architecture, period: int) -> simulator.Brain:
        return self.brain.simulated(
            self.weights, hidden=self.brain.hidden, architecture=architecture, period=period
        )

    def python(self) -> str:
        step, settings = self.brain.stepper(self.weights)
        layers = {f"LAYER_{k}": each for k, each in enumerate(self.brain.layers(self.weights), 1)}
        own = "LAYERS" if self.brain.shared else '[at[context["cells"]] for at in LAYERS]'
        return "\n".join(
            [
                f"INPUTS = {list(self.reads)}",
                f"SETTINGS = {settings!r}",
                *(array_source(name, layer) for name, layer in layers.items()),
                f"LAYERS = [{', '.join(layers)}]\n\n",
                inspect.getsource(step) + "\n",
                _THINK.format(step=step.__name__, layers=own),
            ]
        )
