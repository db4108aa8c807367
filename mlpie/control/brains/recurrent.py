"""Recurrent networks (thesis 2.2.2)."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

import simulator
from mlpie.control.brains.stateful import Stateful, Weights


class Recurrent(Stateful):
    label = "Recurrent network"

    def layer_shapes(self) -> list[tuple[int, ...]]:
        *recurrent, (fan_in, outputs) = pairwise(self.widths)
        return [*((own, before + own + 1) for before, own in recurrent), (outputs, fan_in + 1)]

    def simulated(self, weights: Weights, **common: Any) -> simulator.Brain:
        return simulator.Recurrent(weights, **common)

    def stepper(self, weights: Weights) -> tuple[Callable[..., Any], dict[str, Any]]:
        return recurrent_step, {}


def recurrent_step(values: np.ndarray, layers: list, state: dict) -> np.ndarray:
    """A row of a layer weighs the layer before, then its own if it is hidden, and then a 1."""
    for number, layer in enumerate(layers, 1):
        own = layer.shape[-2] if number < len(layers) else 0
        last = state.get(f"layer {number}", np.zeros((len(values), own)))
        inputs = np.hstack([values, last, np.ones((len(values), 1))])
        values = np.tanh((layer @ inputs[..., None])[..., 0])
        state[f"layer {number}"] = values[:, :own]
    return values
