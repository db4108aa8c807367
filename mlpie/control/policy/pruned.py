"""A multilayer perceptron that loses connections during its life."""

from typing import Any

import numpy as np


def pruned(layers: list, after: int, criterion: str, groups: list, drawn: list) -> Any:
    """After so many decisions, each group of connections, (first, end, count), loses some."""

    def act(inputs: np.ndarray, memory: dict) -> np.ndarray:
        values, read = np.atleast_2d(inputs.T), []
        if "layers" not in memory:
            memory["layers"] = [np.zeros((len(values), 1, 1)) + layer for layer in layers]
            memory["read"] = []
        for layer in memory["layers"]:
            read.append(np.broadcast_to(values[:, None], layer[..., :-1].shape))
            values = np.tanh((layer[..., :-1] * read[-1]).sum(axis=2) + layer[..., -1])
        if len(memory["read"]) < after:
            memory["read"].append(np.hstack([each.reshape(len(values), -1) for each in read]))
            if len(memory["read"]) == after:
                prune(memory["layers"], np.array(memory["read"]))
        return values.T.reshape(-1, *inputs.shape[1:])

    def prune(own: list, read: np.ndarray) -> None:
        weights = np.hstack([layer[..., :-1].reshape(len(layer), -1) for layer in own])
        signals = weights * read
        scores = {
            "weight": np.abs(weights),
            "signal_mean": signals.mean(axis=0),
            "absolute_signal_mean": np.abs(signals).mean(axis=0),
            "signal_variance": (signals - signals[0]).var(axis=0),
            "random": np.tile(drawn, (len(weights), 1)),
        }[criterion]
        cut, means = np.zeros(weights.shape, bool), signals.mean(axis=0)
        for first, end, count in groups:
            lowest = np.argsort(scores[:, first:end], kind="stable")[:, :count]
            np.put_along_axis(cut, first + lowest, True, axis=1)
        for layer in own:
            shape, size = layer[..., :-1].shape, layer[0, :, :-1].size
            if criterion == "signal_variance":
                layer[..., -1] += (cut * means)[:, :size].reshape(shape).sum(axis=2)
            layer[..., :-1] *= ~cut[:, :size].reshape(shape)
            cut, means = cut[:, size:], means[:, size:]

    return act
