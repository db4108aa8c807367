"""Networks that lose connections during their life."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from simulator.architectures import Wiring
from simulator.brains.base import Encoding, Think
from simulator.brains.layered import Layered, networks
from simulator.brains.mlp import MLP
from simulator.errors import InputError
from simulator.mesh import Ints

if TYPE_CHECKING:
    from simulator.kernels.control import Mind

SCOPES = ("network", "layer", "neuron")
CRITERIA = ("weight", "signal_mean", "absolute_signal_mean", "signal_variance", "random")
WEIGHT, MEAN, ABSOLUTE_MEAN, VARIANCE, RANDOM = range(len(CRITERIA))


@dataclass(frozen=True, eq=False)
class Pruned(Layered):
    """A tanh MLP, each unit of which is pruned once, after `after` decisions.

    In each `scope`, the share `rate` of the connections that are lowest by the `criterion` get the
    weight 0; of equals, the earlier goes. A connection's signal is its weight times the activation
    that it reads. Biases stay, and under signal_variance they take over the lost mean signals.
    """

    scope: str = "network"
    criterion: str = "weight"
    rate: float = 0.5
    after: int = 1
    seed: int = 0  # chooses the connections under the random criterion

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scope not in SCOPES or self.criterion not in CRITERIA:
            raise InputError(
                f"the scopes are {', '.join(SCOPES)}, and the criteria {', '.join(CRITERIA)}"
            )
        if not (0 <= self.rate <= 1 and 1 <= self.after < 2**31 // self.period):
            raise InputError("pruning needs a rate from 0 to 1, and at least one decision before")

    def encode(self, wiring: Wiring) -> Encoding:
        """A unit's memory holds its weights, its activations, their three statistics, and two
        rows of scores: as they are, and sorted.
        """
        widths = self.widths(wiring)
        size = MLP.size(wiring.inputs, self.hidden, wiring.outputs)
        links, groups = _connections(widths), partitions(widths, self.scope, self.rate)
        scores = size + 4 * sum(widths)
        memory = np.zeros((wiring.units, scores + 2 * len(links)))
        memory[:, :size] = networks(self.weights, size, wiring)
        if self.criterion == "random":
            memory[:, scores : scores + len(links)] = lots(self.seed, len(links))
        head = [memory.shape[1], size, sum(widths), self.period, self.after]
        head += [CRITERIA.index(self.criterion), len(links), len(groups), len(widths) - 1]
        return Encoding(code=np.r_[head, widths, groups.ravel(), links.ravel()], memory=memory)

    @staticmethod
    def kernel(ti: Any) -> Think:
        from simulator.kernels.layers import feed_forward, sort

        def think(mind: Mind) -> None:
            code = mind.code
            neurons, after, criterion, count, layers = code[2], code[4], code[5], code[6], code[8]
            groups = code.after(10 + layers)
            links = groups.after(3 * code[7])
            decisions = mind.step // code[3] + 1
            for unit in range(mind.first_unit, mind.end_unit):
                weights = mind.memory.after(code[0] * unit)
                values = weights.after(code[1])
                feed_forward(mind, unit, layers, code.after(9), weights, values)
                means, sizes = values.after(neurons), values.after(2 * neurons)
                squares, scores = values.after(3 * neurons), values.after(4 * neurons)
                for neuron in range(ti.select(decisions <= after, neurons, 0)):
                    # Welford's sums, in which a constant has no variance at all.
                    value, mean = values[neuron], means[neuron]
                    means[neuron] = mean + (value - mean) / decisions
                    squares[neuron] = squares[neuron] + (value - mean) * (value - means[neuron])
                    sizes[neuron] = sizes[neuron] + ti.abs(value)

                for group in range(ti.select(decisions == after, code[7], 0)):
                    first, end, cut = (
                        groups[3 * group],
                        groups[3 * group + 1],
                        groups[3 * group + 2],
                    )
                    ordered = scores.after(count)
                    for link in range(first, end):
                        weight, source = weights[links[3 * link]], links[3 * link + 1]
                        if criterion == WEIGHT:
                            scores[link] = ti.abs(weight)
                        elif criterion == MEAN:
                            scores[link] = weight * means[source]
                        elif criterion == ABSOLUTE_MEAN:
                            scores[link] = ti.abs(weight) * sizes[source]
                        elif criterion == VARIANCE:
                            scores[link] = weight * weight * squares[source]
                        ordered[link - first] = scores[link]
                    sort(ordered, end - first)
                    highest, ties = ordered[cut - 1], 0
                    for rank in range(cut):
                        ties += ti.select(ordered[rank] == highest, 1, 0)
                    for link in range(first, end):
                        tied = (scores[link] == highest) & (ties > 0)
                        if tied | (scores[link] < highest):
                            ties -= ti.select(tied, 1, 0)
                            place, bias = links[3 * link], links[3 * link + 2]
                            if criterion == VARIANCE:
                                lost = weights[place] * means[links[3 * link + 1]]
                                weights[bias] = weights[bias] + lost
                            weights[place] = 0.0

        return think


def lots(seed: int, count: int) -> Ints:
    """The connections' scores under the random criterion."""
    return np.random.default_rng(seed).permutation(count)


@lru_cache(maxsize=64)
def partitions(widths: tuple[int, ...], scope: str, rate: float) -> Ints:
    """For each scope that loses any: its first connection, its end, and how many it loses."""
    fans = [[fan_in] * neurons for fan_in, neurons in pairwise(widths)]
    lengths = {
        "network": [sum(map(sum, fans))],
        "layer": list(map(sum, fans)),
        "neuron": [fan_in for layer in fans for fan_in in layer],
    }[scope]
    ends = np.cumsum(lengths)
    # Rounding comes first, as 0.29 · 100 falls just short of 29 in binary.
    cuts = np.array([math.floor(round(rate * length, 6)) for length in lengths])
    return np.c_[ends - lengths, ends, cuts][cuts > 0]


@lru_cache(maxsize=64)
def _connections(widths: tuple[int, ...]) -> Ints:
    """For each connection: the place of its weight, the neuron that it reads, and its bias's."""
    rows, cursor, start = [], 0, 0
    for fan_in, neurons in pairwise(widths):
        for _ in range(neurons):
            rows += [(cursor + index, start + index, cursor + fan_in) for index in range(fan_in)]
            cursor += fan_in + 1
        start += fan_in
    return np.array(rows, np.int64).reshape(-1, 3)
