"""What an estimator believes of some models' scores, and what an answer would teach it."""

from dataclasses import dataclass, replace

import numpy as np

from mlpie.formula.operators import Array


@dataclass(frozen=True)
class Belief:
    """A normal distribution over the scores of n models."""

    mean: Array  # (n,)
    covariance: Array  # (n, n)
    noise: Array  # (n,): the variance that each model adds to a person's judgement of a pair.

    def expecting(self, i: int, j: int) -> "Belief":
        """The belief as narrow as it is expected to be once this pair is answered."""
        shared = self.covariance[i] - self.covariance[j]
        variance = shared[i] - shared[j] + self.noise[i] + self.noise[j]
        rate = _rate(np.array(self.mean[i] - self.mean[j]), variance)
        return replace(self, covariance=self.covariance - rate * np.outer(shared, shared))

    def gains(self, relevance: Array) -> Array:
        """(n, n): by how much each pair's answer is expected to shrink the scores' variance.

        Each score counts by its ``relevance``. A shift or a stretch of all scores changes no
        ranking, so learning about those is worth nothing.
        """
        root = np.sqrt(relevance / relevance.sum())
        moves = root[:, None] * self.covariance
        centred = root * (self.mean - self.mean @ root**2)
        for idle in (root, centred / max(float(np.linalg.norm(centred)), 1e-12)):
            moves -= np.outer(idle, idle @ moves)
        variance = _of_differences(self.covariance) + np.add.outer(self.noise, self.noise)
        gaps = np.subtract.outer(self.mean, self.mean)
        return _rate(gaps, variance) * _of_differences(moves.T @ moves)

    def sureness(self) -> Array:
        """(n, n): by how many standard deviations each pair's answer is expected to be clear."""
        variance = _of_differences(self.covariance) + np.add.outer(self.noise, self.noise)
        return np.abs(np.subtract.outer(self.mean, self.mean)) / np.sqrt(variance)

    def doubt(self) -> float:
        """The expected share of pairs that the mean puts in the wrong order."""
        deviations = np.sqrt(_of_differences(self.covariance))
        distinct = deviations > 1e-6
        z = np.abs(np.subtract.outer(self.mean, self.mean))[distinct] / deviations[distinct]
        return float(np.sum(1 - np.tanh(0.85 * z))) / (2 * max(len(z), 1))  # Φ(−z), within 0.01.


def _of_differences(covariance: Array) -> Array:
    """(n, n): the variance of each difference of two scores."""
    own = covariance.diagonal()
    return np.maximum(np.add.outer(own, own) - 2 * covariance, 0)


def _rate(gap: Array, variance: Array) -> Array:
    """The precision that an answer brings: 2/π of a measurement's at even odds, less at long."""
    return 2 / np.pi * np.exp(-0.5 * gap**2 / variance) / variance
