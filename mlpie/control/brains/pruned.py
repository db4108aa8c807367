"""Networks that lose connections during their life (thesis 7.3)."""

import zlib
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

import simulator
from mlpie.control.brains.stateful import Stateful, Weights
from mlpie.options import Choice, Real, option
from simulator.brains.pruned import CRITERIA, SCOPES, lots, partitions


class Pruned(Stateful):
    label = "Network that is pruned"

    scope: str = option(
        "network", "Connections compete within the network, a layer or a neuron.", Choice(SCOPES)
    )
    criterion: str = option(
        "absolute_signal_mean", "The connections that are lowest in this go.", Choice(CRITERIA)
    )
    rate: float = option(0.5, "The share of the connections that is pruned.", Real())
    time: float = option(0.33, "The share of an episode after which that happens.", Real())

    @property
    def after(self) -> int:
        """The decisions before pruning."""
        return max(1, round(self.time * self.ports.steps / self.ports.period))

    def layer_shapes(self) -> list[tuple[int, ...]]:
        return [(neurons, fan_in + 1) for fan_in, neurons in pairwise(self.widths)]

    def simulated(self, weights: Weights, **common: Any) -> simulator.Brain:
        return simulator.Pruned(
            weights,
            scope=self.scope,
            criterion=self.criterion,
            rate=self.rate,
            after=self.after,
            seed=_seed(weights),
            **common,
        )

    def stepper(self, weights: Weights) -> tuple[Callable[..., Any], dict[str, Any]]:
        count = sum(fan_in * neurons for fan_in, neurons in pairwise(self.widths))
        return pruned_step, {
            "after": self.after,
            "criterion": self.criterion,
            "groups": partitions(self.widths, self.scope, self.rate).tolist(),
            "drawn": lots(_seed(weights), count).tolist() if self.criterion == "random" else [],
        }


def _seed(weights: Weights) -> int:
    """Each child draws its own lots, and the same ones whenever it is played."""
    return zlib.crc32(weights.astype("<f4").tobytes())


def pruned_step(
    values: np.ndarray,
    layers: list,
    state: dict,
    after: int,
    criterion: str,
    groups: list,
    drawn: list,
) -> np.ndarray:
    """An MLP until `after` decisions. Each group, (first, end, count), then loses connections."""
    units = len(values)
    if "layers" not in state:
        state["layers"] = [np.zeros((units, 1, 1)) + layer for layer in layers]
        state["read"] = []
    layers, read = state["layers"], []
    for layer in layers:
        read.append(np.broadcast_to(values[:, None], layer[..., :-1].shape))
        values = np.tanh((layer[..., :-1] * read[-1]).sum(axis=2) + layer[..., -1])
    if state["read"] is None:
        return values
    state["read"].append(np.hstack([each.reshape(units, -1) for each in read]))
    if len(state["read"]) == after:
        weights = np.hstack([layer[..., :-1].reshape(units, -1) for layer in layers])
        signals, state["read"] = weights * np.array(state["read"]), None
        scores = {
            "weight": np.abs(weights),
            "signal_mean": signals.mean(axis=0),
            "absolute_signal_mean": np.abs(signals).mean(axis=0),
            "signal_variance": (signals - signals[0]).var(axis=0),
            "random": np.tile(drawn, (units, 1)),
        }[criterion]
        cut, means = np.zeros(weights.shape, bool), signals.mean(axis=0)
        for first, end, count in groups:
            lowest = np.argsort(scores[:, first:end], kind="stable")[:, :count]
            np.put_along_axis(cut, first + lowest, True, axis=1)
        for layer in layers:
            shape, size = layer[..., :-1].shape, layer[0, :, :-1].size
            if criterion == "signal_variance":
                layer[..., -1] += (cut * means)[:, :size].reshape(shape).sum(axis=2)
            layer[..., :-1] *= ~cut[:, :size].reshape(shape)
            cut, means = cut[:, size:], means[:, size:]
    return values
