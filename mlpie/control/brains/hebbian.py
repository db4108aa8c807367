"""Networks whose weights are learnt in each voxel by evolved ABCD rules."""

from functools import partial
from itertools import pairwise
from typing import Any

import simulator
from mlpie.control.brains.base import Act
from mlpie.control.brains.mlp import Stateful, Weights
from mlpie.control.policy.hebbian import hebbian
from mlpie.options import Real, option
from simulator.brains.hebbian import COEFFICIENTS


class HebbianBrain(Stateful):
    label = "Network that learns (Hebbian)"

    learning_rate: float = option(0.1, "How far a rule moves a weight in one decision.", Real())

    def layer_shapes(self) -> list[tuple[int, ...]]:
        return [(neurons, fan_in + 1, COEFFICIENTS) for fan_in, neurons in pairwise(self.widths)]

    def simulated(self, weights: Weights, **common: Any) -> simulator.Brain:
        return simulator.Hebbian(weights, rate=self.learning_rate, **common)

    def policy(self, weights: Weights) -> partial[Act]:
        return partial(hebbian, rate=self.learning_rate)
