"""A multilayer perceptron."""

from typing import Any

import numpy as np


def mlp(layers: list, activation: str = "tanh") -> Any:
    """A row of a layer is a neuron's weights and bias. Units with own layers are the first axis."""

    def act(inputs: np.ndarray, memory: Any = None) -> np.ndarray:
        values = inputs.T
        for layer in layers:
            sums = (layer[..., :-1] @ values[..., None])[..., 0] + layer[..., -1]
            values = np.maximum(sums, 0) if activation == "relu" else np.tanh(sums)
        return np.tanh(sums).T

    return act
