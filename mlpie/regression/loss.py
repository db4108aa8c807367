"""How a formula's errors count. Light enough for the web process.

Each loss is one function of the target y, the formula's value f and a scale. It gives the row's
deviance, and the root weight and weighted residual of a step of iteratively reweighted least
squares. It has no branch, so that NumPy runs it on columns and compiled code on single numbers.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.measures import mean, spread

EXACT = 1e-12  # A share of the deviance below this is rounding noise.
TAILS = 3.0  # The degrees of freedom of the robust loss.

_FAR = 3.0  # Beyond this log of y / f, a relative error counts only in proportion.
_WRONG_SIGN = 14.0
_PRIOR_ROWS = 0.05  # Keeps the log-odds of separated classes, and the log of no count, finite.

Terms = tuple[Any, Any, Any]


def absolute(y: Any, f: Any, scale: float) -> Terms:
    """Least squares."""
    residual = (y - f) / scale
    return residual * residual, 1 / scale, residual


def relative(y: Any, f: Any, scale: float) -> Terms:
    """The gamma deviance: the square of a small relative error, with f as the mean of y."""
    share = f / y
    wrong = 1.0 * (share <= 0)
    right = share * (1 - wrong) + wrong
    z = -np.log(right)
    near, capped = 1.0 * (np.abs(z) < 1e-4), np.minimum(z, _FAR)
    excess = np.minimum(1 / right, math.exp(_FAR)) - 1
    deviance = near * z * z + (1 - near) * 2 * (excess * (1 + z - capped) - capped)
    root = np.sqrt(near + (1 - near) * excess / (z + near)) * (1 + wrong * (_WRONG_SIGN - 1))
    miss = wrong * _WRONG_SIGN * (1 - share)
    return deviance + miss * miss, root / (right * y), root * z + miss


def robust(y: Any, f: Any, scale: float) -> Terms:
    """Student's t: least squares within ``scale``, and ever less weight beyond it."""
    residual = (y - f) / scale
    excess = residual * residual / TAILS
    root = 1 / np.sqrt(1 + excess)
    return TAILS * np.log1p(excess), root / scale, root * residual


def bernoulli(y: Any, f: Any, scale: float) -> Terms:
    """f is the log-odds. ``scale`` draws y towards a half."""
    share, odds = y + scale * (0.5 - y), np.exp(-np.abs(f))
    chance = 0.5 + np.sign(f) * (1 / (1 + odds) - 0.5)
    root = np.maximum(np.sqrt(odds) / (1 + odds), 1e-4)
    return 2 * (np.log1p(odds) + np.maximum(f, 0.0) - share * f), root, (share - chance) / root


def poisson(y: Any, f: Any, scale: float) -> Terms:
    """f is the log of the expected count. ``scale`` is added to y."""
    count, expected = y + scale, np.exp(f)
    root = np.maximum(np.sqrt(expected), 1e-4)
    return 2 * (count * (np.log(count) - f) - count + expected), root, (count - expected) / root


LOSSES = {each.__name__: each for each in (absolute, relative, robust, bernoulli, poisson)}
_OF_OUTCOME = {"yes-no": "bernoulli", "count": "poisson"}


@dataclass(frozen=True)
class Loss:
    """One of ``LOSSES``, with its scale."""

    name: str = "absolute"
    scale: float = 1.0

    def __post_init__(self) -> None:
        if self.name not in LOSSES:
            raise ValueError(f"There is no loss {self.name!r}.")

    @staticmethod
    def plain(data: Data) -> Loss:
        """The outcome's own likelihood; for a number, least squares."""
        if name := _OF_OUTCOME.get(data.outcome.kind):
            return Loss(name, _PRIOR_ROWS / data.rows)
        return Loss("absolute", spread(data.y, data.weights) or abs(float(data.y[0])) or 1.0)

    @property
    def has_dispersion(self) -> bool:
        """Whether the data tell how large errors are, and not the likelihood itself."""
        return self.name not in _OF_OUTCOME.values()

    @np.errstate(all="ignore")
    def terms(self, y: Array, f: Array) -> tuple[Array, Array, Array]:
        """For each row: the deviance, the root weight and the weighted residual."""
        deviances, roots, residuals = LOSSES[self.name](y, f, self.scale)
        return deviances, np.broadcast_to(roots, y.shape), residuals

    def deviance(self, data: Data, f: Array | float) -> float:
        """The weighted mean over the rows. It is not finite unless f is on every row."""
        return mean(self.terms(data.y, np.broadcast_to(f, data.rows))[0], data.weights)

    def centre(self, data: Data) -> float:
        """The constant that a formula has to beat."""
        if self.name == "robust":
            return float(np.quantile(data.y, 0.5, weights=data.weights, method="inverted_cdf"))
        return float(data.outcome.link(mean(data.y, data.weights)))

    def explained(self, data: Data, f: Array) -> float:
        """The share of the constant's deviance that f explains. For absolute errors it is R²."""
        own, null = self.deviance(data, f), self.deviance(data, self.centre(data))
        return 1 - own / null if null else float(own == 0)
