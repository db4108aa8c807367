"""A network whose weights start at 0, and are learnt by ABCD rules."""

from typing import Any

import numpy as np


def hebbian(layers: list, rate: float) -> Any:
    """A layer holds A, B, C and D for each neuron's weights and bias."""

    def act(inputs: np.ndarray, memory: dict) -> np.ndarray:
        values, units = inputs.T, inputs.shape[1:]
        if "weights" not in memory:
            memory["weights"] = [np.zeros((*units, *rules.shape[-3:-1])) for rules in layers]
        for number, weights in enumerate(memory["weights"]):
            pre = np.hstack([values, np.ones((*units, 1))])[..., None, :]
            post = np.tanh((weights * pre).sum(axis=-1, keepdims=True))
            a, b, c, d = np.moveaxis(layers[number], -1, 0)
            weights += rate * (a * pre + b * post + c * pre * post + d)
            values = post[..., 0]
        return values.T

    return act
