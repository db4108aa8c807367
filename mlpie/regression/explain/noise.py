"""How far single rows scatter around a model's predictions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import optimize, stats

from mlpie.formula.operators import Array

LEVELS = np.arange(1, 200) / 200  # At which the quantiles of errors that are not normal are kept.
_LAW_ROWS = 5000
_LEAST_FOR_SHAPE = 20  # With fewer rows, errors are taken to be normal.
_OFFSETS = (1e-12, 0.1, 0.5)  # Tried for Noise.offset, as shares of the median prediction.
_NOT_NORMAL = 0.01  # The p-value below which the errors' own quantiles are used.
_MAD = 1.4826  # A normal standard deviation, in median absolute deviations.


@dataclass(frozen=True)
class Noise:
    """The scatter of a number. At a prediction m, an error is a standard error times

        scale · ((|m| + offset) / pivot)^power · exp(growth · (m − the middle of span))

    with m held within ``span`` in the last factor. Standard errors have the ``quantiles`` at
    LEVELS or, without those, follow Student's t with ``freedom``. No limit is below ``least``.
    """

    scale: float = 1.0
    freedom: float = 1.0
    power: float = 0.0
    offset: float = 0.0
    pivot: float = 1.0
    growth: float = 0.0
    span: Sequence[float] = (0.0, 0.0)
    quantiles: Sequence[float] = ()
    least: float | None = None

    def size(self, predicted: Array) -> Array:
        low, high = self.span
        centred = np.clip(predicted, low, high) - (low / 2 + high / 2)
        with np.errstate(all="ignore"):
            by_size = ((np.abs(predicted) + self.offset) / self.pivot) ** self.power
        return self.scale * by_size * np.exp(self.growth * centred)

    def limits(self, predicted: Array, error: Array, level: float) -> tuple[Array, Array]:
        """``error`` is the standard error of the prediction itself."""
        tails = [(1 - level) / 2, (1 + level) / 2]
        normal = stats.t.ppf(tails, self.freedom)
        standard = np.interp(tails, LEVELS, self.quantiles) if self.quantiles else normal
        size = self.size(predicted)
        low, high = (
            predicted + np.sign(own) * np.hypot(own * size, usual * error)
            for own, usual in zip(standard, normal, strict=True)
        )
        return (low if self.least is None else np.maximum(low, self.least)), high

    @staticmethod
    def of(predicted: Array, errors: Array, counts: Array, freedom: float, kind: str) -> Noise:
        """Fit the scatter of the training ``errors``, of which row i stands for ``counts[i]``.

        The law is the one with the best BIC under Laplace's likelihood, which a few wild rows
        sway less than the normal one. It starts from the ``kind`` of error that was fitted.
        """
        pivot = float(np.median(np.abs(predicted))) or 1.0
        plain = Noise(pivot=pivot)
        if kind == "relative":
            plain = replace(plain, power=1.0, offset=1e-12 * float(np.abs(predicted).min()))
        some = slice(None, None, len(errors) // _LAW_ROWS + 1)
        law = _best_law(plain, predicted[some], np.abs(errors[some]), counts[some] / counts.mean())
        scaled = np.nan_to_num(errors / law.size(predicted), posinf=0, neginf=0)
        if not (unit := float(np.abs(scaled).max())):
            return Noise(0.0, freedom)
        rows = float(counts.sum())
        scale = unit * math.sqrt(float(counts @ np.square(scaled / unit)) / freedom)
        if kind == "robust" and len(errors) < _LEAST_FOR_SHAPE:
            scale = _MAD * float(np.median(np.abs(scaled))) * math.sqrt(rows / freedom) or scale
        quantiles = _quantiles(scaled / scale * math.sqrt(rows / freedom), counts)
        return replace(law, scale=scale, freedom=freedom, quantiles=quantiles)


def _best_law(plain: Noise, predicted: Array, sizes: Array, counts: Array) -> Noise:
    low, high = float(predicted.min()), float(predicted.max())
    if low == high or len(sizes) < _LEAST_FOR_SHAPE or not np.median(sizes):
        return plain
    usual = plain.size(predicted)
    with np.errstate(all="ignore"):  # Mistyped cells are no part of the law.
        sizes = np.minimum(sizes, np.quantile(sizes / usual, 0.99) * usual)

    def deviance(law: Noise) -> float:
        expected = law.size(predicted)
        with np.errstate(all="ignore"):
            value = counts.sum() * np.log(counts @ (sizes / expected)) + counts @ np.log(expected)
        return 2 * float(value) if np.isfinite(value) else 1e100

    def best(family: Callable[[float], Noise]) -> tuple[float, Noise]:
        found = optimize.minimize_scalar(
            lambda p: deviance(family(p)), bounds=(-2, 2), options={"xatol": 0.005}
        )
        return found.fun + math.log(len(sizes)), family(float(found.x))

    def powers(offset: float) -> Callable[[float], Noise]:
        return lambda p: replace(plain, power=p, offset=offset * plain.pivot)

    laws = [
        (deviance(plain), plain),
        best(lambda p: Noise(growth=3 * p / (high - low), span=(low, high))),
        *(best(powers(offset)) for offset in _OFFSETS[low <= 0 :]),
    ]
    return min(laws, key=lambda pair: pair[0])[1]


def _quantiles(standard: Array, counts: Array) -> list[float]:
    """None for errors that pass as normal, since a known shape is surer than a sampled one."""
    if len(standard) < _LEAST_FOR_SHAPE or np.ptp(standard) < 1e-6:
        return []
    if stats.jarque_bera(standard).pvalue > _NOT_NORMAL:
        return []
    order = np.argsort(standard)
    shares = counts[order] / counts.mean()
    # The k-th of n errors exceeds a new one with the probability k / (n + 1).
    places = (np.cumsum(shares) - (shares - 1) / 2) / (len(shares) + 1)
    return np.interp(LEVELS, places, standard[order]).tolist()


@dataclass(frozen=True)
class CountNoise:
    """The scatter of a count: negative binomial, with the variance m + excess · m^power."""

    excess: float
    power: int

    def limits(self, predicted: Array, error: Array, level: float) -> tuple[Array, Array]:
        """Counts come in steps, so of the ranges next to the one with equal tails, this gives
        that whose probability is nearest to ``level``.
        """
        mean = np.clip(np.nan_to_num(predicted), 1e-12, 1e12)
        counts = self._counts(mean, np.nan_to_num(np.minimum(error, 10 * mean)))
        low, high = counts.ppf((1 - level) / 2), counts.ppf((1 + level) / 2)
        lows, highs = np.array([low, low + 1] * 2), np.array([high, high, high - 1, high - 1])
        best = np.abs(counts.cdf(highs) - counts.cdf(lows - 1) - level).argmin(axis=0)
        return np.choose(best, lows), np.choose(best, highs)

    def _counts(self, mean: Array, error: Array | float = 0.0) -> Any:
        shape = mean**2 / np.maximum(self.excess * mean**self.power + error**2, 1e-6 * mean)
        return stats.nbinom(shape, shape / (shape + mean))

    @staticmethod
    def of(predicted: Array, y: Array, counts: Array) -> CountNoise:
        """By maximum likelihood, given the predictions."""
        some = slice(None, None, len(y) // _LAW_ROWS + 1)
        mean, y, counts = np.clip(predicted[some], 1e-12, 1e12), np.rint(y[some]), counts[some]

        def best(power: int) -> tuple[float, CountNoise]:
            def loss(log_excess: float) -> float:
                return -counts @ CountNoise(math.exp(log_excess), power)._counts(mean).logpmf(y)

            found = optimize.minimize_scalar(loss, bounds=(-12, 12), options={"xatol": 0.02})
            return found.fun, CountNoise(math.exp(found.x), power)

        return min(map(best, (1, 2)), key=lambda pair: pair[0])[1]
