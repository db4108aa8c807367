"""Estimators that learn nothing: size and φ."""

from collections.abc import Sequence

import numpy as np

from mlpie.formula.operators import Array
from mlpie.preference.base import BaseEstimator
from mlpie.preference.belief import Belief
from mlpie.preference.phi import Model, phi, size


def by_phi(models: Sequence[Model]) -> Array:
    return np.array([phi(model) for model in models], dtype=np.float64)


class FixedEstimator(BaseEstimator):
    def score(self, models: Sequence[Model]) -> Array:
        if self.settings.name == "phi":
            return by_phi(models)
        return np.array([-size(model) for model in models], dtype=np.float64)

    def probability(self, a: Model, b: Model) -> float:
        first, second = self.score([a, b])
        return float(np.sign(first - second) + 1) / 2

    def belief(self, models: Sequence[Model]) -> Belief:
        count = len(models)
        return Belief(self.score(models), np.zeros((count, count)), np.ones(count))
