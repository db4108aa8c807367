"""Recurrent networks, whose hidden layers also read their own last activations."""

from functools import partial
from itertools import pairwise
from typing import Any

import simulator
from mlpie.control.brains.base import Act
from mlpie.control.brains.mlp import Stateful, Weights
from mlpie.control.policy.recurrent import recurrent


class RecurrentBrain(Stateful):
    label = "Recurrent network"

    def layer_shapes(self) -> list[tuple[int, ...]]:
        *recurrent, (fan_in, outputs) = pairwise(self.widths)
        return [*((own, before + own + 1) for before, own in recurrent), (outputs, fan_in + 1)]

    def simulated(self, weights: Weights, **common: Any) -> simulator.Brain:
        return simulator.Recurrent(weights, **common)

    def policy(self, weights: Weights) -> partial[Act]:
        return partial(recurrent)
