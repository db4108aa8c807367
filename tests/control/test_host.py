"""Controllers outside the voxel simulator."""

import numpy as np
import pytest

from mlpie.control.brains import host
from mlpie.control.brains.formulas import FormulaController
from mlpie.formula import OPERATORS, Formula
from mlpie.formula.sampling import random_formula
from mlpie.search.genomes.base import Ports
from tests.control.tools import drawn, exported_think

# Names that generated code uses for itself.
PORTS = Ports(("observation", "math", "a b"), ("value",))
EDGES = ["1 / 0", "pdiv(1, 0) / 0", "1e200^2", "1 / max(`a b`, 0)", "1 / (2 < 1)", "0 / 0"]


def test_formulas_give_what_the_tree_gives_even_where_arithmetic_fails():
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.normal(size=(4, 3)), np.zeros(3), [1e200, -1e200, 800]])
    random = [random_formula(rng, PORTS.inputs, list(OPERATORS), 3) for _ in range(300)]
    for formula in [*random, *map(Formula.parse, EDGES)]:
        step = host.crowd([FormulaController(PORTS, (formula,))] * len(rows), PORTS)
        values = formula.evaluate(dict(zip(PORTS.inputs, rows.T, strict=True)))
        expected = np.broadcast_to(np.nan_to_num(np.tanh(values)), len(rows))
        assert step(rows)[:, 0] == pytest.approx(expected, abs=1e-9), formula


@pytest.mark.parametrize("brain", ["mlp", {"kind": "mlp", "activation": "relu"}, "rnn", "hebbian"])
def test_a_network_acts_alone_as_it_does_in_a_crowd_and_as_it_thinks(brain, mimic):
    solutions = [drawn(seed, task="mimic", brain=brain) for seed in range(3)]
    controllers, ports = [each.agent.controller for each in solutions], solutions[0].spec.task.ports
    step, act, memory = host.crowd(controllers, ports), host.actor(controllers[1], ports), {}
    think, context = exported_think(controllers[1]), {}
    for rows in np.random.default_rng(0).normal(size=(4, 3, 3)):
        alone = act(rows[1], memory)
        assert step(rows)[1] == pytest.approx(alone, abs=1e-12)
        [thought] = think(dict(zip("abc", rows[1][:, None], strict=True)), context)
        assert thought == pytest.approx(alone, abs=1e-6)
