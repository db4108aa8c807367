"""Networks that lose connections during their life."""

import zlib
from functools import partial
from itertools import pairwise
from typing import Any

import simulator
from mlpie.control.brains.base import Act
from mlpie.control.brains.mlp import Stateful, Weights
from mlpie.control.policy.pruned import pruned
from mlpie.options import Choice, Real, option
from simulator.brains.pruned import CRITERIA, SCOPES, lots, partitions


class PrunedBrain(Stateful):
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

    def policy(self, weights: Weights) -> partial[Act]:
        count = sum(fan_in * neurons for fan_in, neurons in pairwise(self.widths))
        groups = partitions(self.widths, self.scope, self.rate).tolist()
        drawn = lots(_seed(weights), count).tolist() if self.criterion == "random" else []
        settings: dict[str, Any] = {"after": self.after, "criterion": self.criterion}
        return partial(pruned, groups=groups, drawn=drawn, **settings)


def _seed(weights: Weights) -> int:
    """Each child draws its own lots, and the same ones whenever it is played."""
    return zlib.crc32(weights.astype("<f4").tobytes())
