"""The thesis's estimator: a dropout network that takes one step for each answer."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import lru_cache
from threading import Lock

import numpy as np
import torch
from torch import Tensor

from mlpie.formula import Shown, as_shown
from mlpie.formula.operators import THESIS_OPERATORS, Array
from mlpie.formula.sampling import random_formula
from mlpie.preference.base import BaseEstimator
from mlpie.preference.belief import Belief
from mlpie.preference.encodings import FormulaEncoding
from mlpie.preference.network import PASSES, DropoutNetwork
from mlpie.preference.phi import Model
from mlpie.preference.settings import EstimatorSettings
from mlpie.preference.threads import one_thread
from mlpie.preference.warmup import warm_up_pairs

SCALING_TREES = 1_000
CACHED_NUMBERS = 8_000_000  # The most that the trained networks, or one encoder, keep in memory.

# Recent networks, by their setup and answers, so that a click costs one step and not all of them.
_trained: OrderedDict[tuple[object, ...], DropoutNetwork] = OrderedDict()
_lock = Lock()


class ThesisEstimator(BaseEstimator):
    """The thesis has no "can't tell", so that answer teaches this estimator nothing."""

    def __init__(
        self,
        settings: EstimatorSettings,
        variables: Sequence[str],
        operators: Sequence[str],
        seed: int,
    ) -> None:
        super().__init__(settings, seed)
        self.variables = tuple(variables) or ("x",)
        self.operators = tuple(operators) or THESIS_OPERATORS

    def score(self, models: Sequence[Model]) -> Array:
        return self._passes(models).mean(axis=1)

    def uncertainty(self, models: Sequence[Model]) -> Array:
        return self._passes(models).var(axis=1)

    def probability(self, a: Model, b: Model) -> float:
        """The share of dropout passes that prefer ``a``, with half a pass added to each side."""
        first, second = self._passes([a, b])
        return 0.5 + float(np.sign(first - second).sum()) / (2 * PASSES + 2)

    def belief(self, models: Sequence[Model]) -> Belief:
        passes = self._passes(models)
        mean = passes.mean(axis=1)
        centred = passes - mean[:, None]
        return Belief(mean, centred @ centred.T / PASSES, centred.var(axis=1) + 1e-12)

    @one_thread()
    def _passes(self, models: Sequence[Model]) -> Array:
        if not len(models):
            return np.zeros((0, PASSES))
        return self._network().predict(self._encode(models)).double().numpy()

    def _encode(self, models: Sequence[Model]) -> Tensor:
        encode = _encoder(self.settings.encoding, self.variables, self.operators)
        return torch.tensor(np.array([encode(as_shown(model)) for model in models]))

    def _network(self) -> DropoutNetwork:
        settings = self.settings
        setup = settings.encoding, settings.warm_up, self.variables, self.operators, self.seed
        pairs = [answer[:2] for answer in self.answers if not answer.tie]
        with _lock:
            done = len(pairs)
            while done >= 0 and (network := _trained.get((setup, *pairs[:done]))) is None:
                done -= 1
        if network is None:
            network, done = self._warmed_up(), 0
        for pair in pairs[done:]:
            network = network.trained(self._encode(pair))
        with _lock:
            _trained[key := (setup, *pairs)] = network
            _trained.move_to_end(key)
            while sum(3 * kept.parameters.numel() for kept in _trained.values()) > CACHED_NUMBERS:
                _trained.popitem(last=False)
        return network

    def _warmed_up(self) -> DropoutNetwork:
        rng = np.random.default_rng(self.seed % 2**64)
        size = FormulaEncoding(self.settings.encoding, self.variables, self.operators).size
        network = DropoutNetwork.new(size, int(rng.integers(2**31)))
        for pair in warm_up_pairs(self.settings.warm_up, rng, self.variables, self.operators):
            network = network.trained(self._encode(pair))
        return network


@lru_cache(maxsize=4)
def _encoder(
    kind: str, variables: tuple[str, ...], operators: tuple[str, ...]
) -> Callable[[Shown], Array]:
    """The encoding, min-max scaled on random trees."""
    encoding = FormulaEncoding(kind, variables, operators)
    rng = np.random.default_rng(0)
    low, high = np.full(encoding.size, np.inf), np.full(encoding.size, -np.inf)
    for _ in range(SCALING_TREES):
        vector = encoding(random_formula(rng, variables, operators))
        low, high = np.minimum(low, vector), np.maximum(high, vector)
    span = np.where(high > low, high - low, 1)

    @lru_cache(maxsize=min(4096, CACHED_NUMBERS // encoding.size))
    def encode(model: Shown) -> Array:
        return ((encoding(model) - low) / span).astype(np.float32)

    return encode
