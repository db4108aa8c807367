import numpy as np
import pytest
import torch
from scipy.stats import norm

from mlpie.preference.propagation import ROUNDS, SLIP, propagate, threshold


@pytest.mark.parametrize("tied", [0, 3])
def test_it_agrees_with_importance_sampling(tied):
    rng = np.random.default_rng(0)
    gaps = rng.normal(size=(12, 3))
    gaps *= np.sign(gaps @ [1.0, 0.6, -0.2])[:, None]
    gaps = gaps[np.argsort(gaps @ [1.0, 0.6, -0.2])]
    ties = np.arange(12) < tied
    means, deviations, noise = np.array([[1, 0, 0], [0.6, 0.6, 0]]), np.array([0.5, 1.0]), 0.5
    margin = float(threshold(torch.tensor(ties), torch.tensor(noise**2)))

    evidence, expected = [], []
    for mean, deviation in zip(means, deviations, strict=True):
        costs = rng.normal(mean, deviation, (100_000, 3))
        clear, unclear = (norm.cdf(costs @ gaps.T + m, scale=noise) for m in (-margin, margin))
        fit = (SLIP + (1 - 2 * SLIP) * np.where(ties, unclear - clear, clear)).prod(axis=1)
        evidence.append(fit.mean())
        expected.append(np.average(costs, axis=0, weights=fit))

    inputs = [0.5, 0.5], means @ gaps.T, deviations[:, None, None] ** 2 * (gaps @ gaps.T)
    tensors = [torch.tensor(np.array(x)) for x in (*inputs, np.full((2, 12), noise**2), ties)]
    solution = propagate(*tensors, ROUNDS)
    order = solution.kept.argsort()
    found = means + deviations[:, None] ** 2 * (solution.weights[order].numpy() @ gaps)
    assert found == pytest.approx(np.array(expected), abs=0.05)
    assert solution.chances[order].numpy() == pytest.approx(evidence / np.sum(evidence), abs=0.02)
