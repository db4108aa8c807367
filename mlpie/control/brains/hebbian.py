"""Networks whose weights are learnt in each voxel by evolved ABCD rules (thesis 2.2.1 and 5)."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

import simulator
from mlpie.control.brains.stateful import Stateful, Weights
from mlpie.options import Real, option
from simulator.brains.hebbian import COEFFICIENTS


class Hebbian(Stateful):
    label = "Network that learns (Hebbian)"

    learning_rate: float = option(0.1, "How far a rule moves a weight in one decision.", Real())

    def layer_shapes(self) -> list[tuple[int, ...]]:
        return [(neurons, fan_in + 1, COEFFICIENTS) for fan_in, neurons in pairwise(self.widths)]

    def simulated(self, weights: Weights, **common: Any) -> simulator.Brain:
        return simulator.Hebbian(weights, rate=self.learning_rate, **common)

    def stepper(self, weights: Weights) -> tuple[Callable[..., Any], dict[str, Any]]:
        return hebbian_step, {"rate": self.learning_rate}


def hebbian_step(values: np.ndarray, layers: list, state: dict, rate: float) -> np.ndarray:
    """A layer holds A, B, C and D for each neuron's weights and bias, all of which start at 0."""
    if "weights" not in state:
        state["weights"] = [np.zeros((len(values), *rules.shape[-3:-1])) for rules in layers]
    for number, weights in enumerate(state["weights"]):
        pre = np.hstack([values, np.ones((len(values), 1))])[:, None]
        post = np.tanh((weights * pre).sum(axis=2, keepdims=True))
        a, b, c, d = np.moveaxis(layers[number], -1, 0)
        weights += rate * (a * pre + b * post + c * pre * post + d)
        values = post[..., 0]
    return values
