"""A network of leaky integrate-and-fire neurons."""

from functools import partial
from typing import Any

import numpy as np


def spiking(layers: list, **settings: Any) -> Any:
    return partial(spike, layers, settings)


def spike(layers: list, settings: dict, inputs: np.ndarray, memory: dict) -> np.ndarray:
    """Neurons tick 20 times a step. The first inputs and outputs, as many as "coded" says, are
    rates of 5 to 50 spikes a second. Each of the others holds a step's spikes in its binary digits.
    """
    values = np.atleast_2d(inputs.T)
    (read, written), ticks = settings["coded"], np.arange(20 * settings["period"])[:, None, None]
    low, high = np.array(settings["ranges"], np.float32)[:read].T
    gaps = (1000 / (5 + 45 * ((values[:, :read] - low) / (high - low)).clip(0, 1))).astype(int)
    silence = memory.get("silence", 0) + ticks
    if settings["window"]:
        past = silence[-1] % gaps
        memory["silence"] = np.where(past < len(ticks), past, silence[-1]) + 1
    trains = (values[:, read:] * 2**20).astype(int) >> ticks & 1
    spikes = np.concatenate([silence % gaps == 0, trains], axis=2).astype(np.float32)

    kept, kept_excess = (1 - settings[name] / 1000 for name in ("leak", "recovery"))
    for number, layer in enumerate([np.eye(values.shape[1], dtype=np.float32), *layers]):
        drive = (layer @ spikes[..., None])[..., 0]
        ceiling = (layer.sum(axis=-1, dtype=float) + settings["tie"]).astype(np.float32)
        spikes = np.zeros_like(drive)
        first = spikes[0].copy(), spikes[0] + settings["threshold"], spikes[0].copy()
        potential, threshold, excess = memory.get(f"layer {number}", first)
        for tick in range(len(ticks)):
            if settings["homeostasis"]:
                threshold = np.minimum(threshold, ceiling) + excess
            potential = potential * kept + drive[tick]
            spikes[tick] = fires = potential > threshold
            potential[fires] = 0
            excess = np.where(fires, excess + settings["increment"], excess * kept_excess)
        memory[f"layer {number}"] = potential, threshold, excess

    window = max(settings["window"], 1)
    memory["counts"] = [*memory.get("counts", []), spikes[..., :written].sum(axis=0)][-window:]
    rates = sum(memory["counts"]) / (window * settings["period"])
    messages = (spikes[..., written:] * 2.0 ** (ticks - 20)).sum(axis=0)
    return np.hstack([np.minimum(2 * rates - 1, 1), messages]).T.reshape(-1, *inputs.shape[1:])
