"""A recurrent network."""

from typing import Any

import numpy as np


def recurrent(layers: list) -> Any:
    """A row of a layer weighs the layer before, then its own if it is hidden, and then a 1."""

    def act(inputs: np.ndarray, memory: dict) -> np.ndarray:
        values, units = inputs.T, inputs.shape[1:]
        for number, layer in enumerate(layers, 1):
            own = layer.shape[-2] if number < len(layers) else 0
            last = memory.get(f"layer {number}", np.zeros((*units, own)))
            read = np.hstack([values, last, np.ones((*units, 1))])
            values = np.tanh((layer @ read[..., None])[..., 0])
            memory[f"layer {number}"] = values[..., :own]
        return values.T

    return act
