"""The modules that downloads copy."""

import ast
import inspect
import sys
from pathlib import Path

import numpy as np
import pytest

from mlpie.control import policy
from mlpie.control.brains.formulas import FormulaController
from mlpie.control.policy import formulas, gym, maze, mlp, quantities, robot_maze, spiking, voxels
from mlpie.formula import OPERATORS, Formula
from mlpie.formula.sampling import random_formula
from mlpie.search.genomes.base import Ports
from tests.control.tools import drawn, exported_act

# Names that generated code uses for itself.
PORTS = Ports(("inputs", "squash", "a b"), ("memory",))
EDGES = ["1 / 0", "pdiv(1, 0) / 0", "1e200^2", "1 / max(`a b`, 0)", "1 / (2 < 1)", "0 / 0"]


@np.errstate(all="ignore")
def test_formulas_give_what_the_tree_gives_even_where_arithmetic_fails():
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.normal(size=(4, 3)), np.zeros(3), [1e200, -1e200, 800]])
    random = [random_formula(rng, PORTS.inputs, list(OPERATORS), 3) for _ in range(300)]
    for formula in [*random, *map(Formula.parse, EDGES)]:
        act = FormulaController(PORTS, (formula,)).act()
        values = formula.evaluate(dict(zip(PORTS.inputs, rows.T, strict=True)))
        expected = np.broadcast_to(np.nan_to_num(np.tanh(values)), len(rows))
        assert [act(row, {})[0] for row in rows] == pytest.approx(expected, abs=1e-9), formula


@pytest.mark.parametrize(
    "brain", ["mlp", {"kind": "mlp", "activation": "relu"}, "rnn", "hebbian", "pruned", "spiking"]
)
def test_a_network_acts_alone_as_it_does_among_many_units_and_in_its_download(brain, mimic):
    controller = drawn(task="mimic", brain=brain).agent.controller
    act, downloaded, memories = controller.act(), exported_act(controller), ({}, {}, {})
    for inputs in np.random.default_rng(0).normal(size=(4, 3, 5)):
        alone = act(inputs[:, 1], memories[0])
        assert act(inputs, memories[1])[:, 1] == pytest.approx(alone, abs=1e-12)
        assert downloaded(inputs[:, 1], memories[2]).tolist() == alone.tolist()


@pytest.mark.parametrize(
    ("options", "modules"),
    [
        ({}, [formulas, voxels]),
        ({"task": {"reward": "distance"}, "brain": "mlp"}, [mlp, quantities, voxels]),
        ({"task": "gymnasium", "brain": "spiking"}, [spiking, gym]),
        ({"task": "robot-maze", "brain": "mlp"}, [mlp, robot_maze, maze]),
    ],
)
def test_a_download_holds_its_modules_whole_and_defines_nothing_twice(options, modules):
    source = drawn(**options).files()["policy.py"].decode()
    assert all(inspect.getsource(module) in source for module in modules)
    defined = [node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    assert len(defined) == len(set(defined))


def test_the_modules_need_only_numpy_and_python_3_7():
    for path in Path(policy.__file__).parent.glob("*.py"):
        for node in ast.parse(path.read_text(), feature_version=(3, 7)).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                name = getattr(node, "module", node.names[0].name)
                assert name in {"numpy", *sys.stdlib_module_names} - {"__future__"}, path.name
