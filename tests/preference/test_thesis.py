import numpy as np
import pytest
import torch
from torch import nn

from mlpie.formula import Formula
from mlpie.formula.operators import THESIS_OPERATORS
from mlpie.preference.encodings import FormulaEncoding
from mlpie.preference.network import DropoutNetwork
from mlpie.preference.people import Person
from mlpie.preference.phi import phi
from mlpie.preference.registry import make_estimator
from mlpie.preference.settings import EstimatorSettings
from mlpie.preference.warmup import warm_up_pairs
from tests.preference.helpers import VARIABLES, agreement, formulas, taught


def thesis(*choices, seed=0):
    return make_estimator(EstimatorSettings("thesis", *choices), VARIABLES, THESIS_OPERATORS, seed)


def test_the_three_encodings():
    formula = Formula.parse("log(a) + 2")
    counts, levels, onehot = (
        FormulaEncoding(kind, ["a", "b"], ["add", "log"])(formula).tolist()
        for kind in ("counts", "levels", "onehot")
    )
    add, log, a, _, constant = np.eye(5).tolist()
    empty, ratios = [0] * 5, [3 / 4, 2 / 2, 2 / 4]
    assert counts == [1, 1, 1, 0, 1, *ratios]
    assert levels == [*add, 0, 1, 0, 0, 1, *a, *empty * 2, *ratios]
    assert onehot == [*add, *log, *constant, *a, *empty * 27]


def test_training_matches_pytorch_layers_and_adam():
    network = DropoutNetwork.new(7, seed=1)
    layers = nn.ModuleList([nn.Linear(7, 100), nn.Linear(100, 100), nn.Linear(100, 1)])
    nn.utils.vector_to_parameters(network.parameters.clone(), layers.parameters())
    adam = torch.optim.Adam(layers.parameters(), lr=1e-3, weight_decay=1e-5)

    def forward(signal, masks):
        for layer, mask in zip(layers[:2], masks, strict=True):
            signal = layer(signal).relu() * mask
        return layers[2](signal).tanh()[:, 0]

    for pair in torch.rand(5, 2, 7, generator=torch.Generator().manual_seed(0)):
        first, second = forward(pair, network.masks(2))
        adam.zero_grad()
        (-1 * (first - second)).backward()  # The label is −1 when the first is preferred.
        adam.step()
        network = network.trained(pair)
    expected = nn.utils.parameters_to_vector(layers.parameters())
    assert torch.allclose(network.parameters, expected, atol=1e-5)
    assert torch.allclose(network.predict(pair)[0], forward(pair[0], network.masks(10)), atol=1e-5)
    assert (network.masks(100) == 0).float().mean() == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("operators", [THESIS_OPERATORS, ("sin",)])
def test_warm_up_labels(operators):
    by_phi, physics, none = (
        warm_up_pairs(kind, np.random.default_rng(0), ["u", "v"], operators)
        for kind in ("phi", "feynman", "none")
    )
    assert (len(by_phi), len(physics), len(none)) == (20, 20, 0)
    assert all(phi(preferred) >= phi(other) for preferred, other in by_phi)
    assert all(law.size < other.size and set(law.variables) <= {"u", "v"} for law, other in physics)


@pytest.mark.parametrize("warm_up", ["phi", "feynman"])
def test_a_warm_up_helps_before_any_answer(warm_up):
    warm, cold = (
        np.mean([agreement(thesis("counts", name, seed=seed), Person("size")) for seed in range(4)])
        for name in (warm_up, "none")
    )
    assert warm > cold + 0.2


@pytest.mark.parametrize("encoding", ["counts", "levels", "onehot"])
def test_it_learns_size(encoding):
    assert agreement(taught(thesis(encoding, "none"), Person("size"), 60), Person("size")) > 0.7


def test_uncertainty_sampling_takes_the_two_least_certain():
    estimator, pool = thesis("counts", "phi", "uncertainty"), formulas(40)
    assert set(estimator.ask(pool)) == {pool[i] for i in estimator.uncertainty(pool).argsort()[-2:]}


def test_random_sampling_shows_no_formula_twice():
    answers = taught(thesis(), Person("W"), 30).answers
    assert len({model for answer in answers for model in answer[:2]}) == 60
