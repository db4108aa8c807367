"""The contract of every brain and every body, and the facts of each."""

import json
from copy import deepcopy

import numpy as np
import pytest

import simulator
from mlpie.control.bodies import BODIES
from mlpie.control.bodies.grid import GridBody, grown
from mlpie.control.brains import BRAINS
from mlpie.control.presets import presets, read_spec
from mlpie.control.solution import Solution
from mlpie.control.tasks.voxels.export import cells_of
from mlpie.formula import Formula
from mlpie.search.genomes.base import Ports
from mlpie.search.genomes.cartesian import Cartesian
from mlpie.search.genomes.forest import Forest
from mlpie.search.genomes.formulas import ARITY, FormulaGenome, applied, tidied
from mlpie.search.genomes.linear import Linear
from mlpie.search.genomes.reals import decode, encode
from tests.control.tools import drawn, exported_act

FORMULA_BRAINS = [name for name, kind in BRAINS.items() if issubclass(kind, FormulaGenome)]
SPECS = {
    **{name: {"brain": name, "task": {"architecture": "messaging"}} for name in BRAINS},
    **{name: {"task": {"body": name}} for name in BODIES},
}
XY = Ports(("x", "y"), ("out",))


def lineage(genome, seed, length=40):
    rng = np.random.default_rng(seed)
    line = [genome.create(rng), genome.create(rng)]
    while len(line) < length:
        parents = deepcopy(line[-2:])
        line.append(genome.vary(rng, line[-1], line[-2]))
        assert line[-3:-1] == parents, "variation changed a parent"
    return line


@pytest.mark.parametrize("name", SPECS)
def test_genes_are_seeded_json_that_varies_and_always_grows_into_a_robot(name):
    spec = read_spec(SPECS[name])
    line = lineage(spec.genome, 0)
    assert line == lineage(spec.genome, 0) != lineage(spec.genome, 1)
    assert json.loads(json.dumps(line)) == line
    assert len(set(map(repr, line))) > len(line) / 2
    for genes in line:
        agent = Solution(spec, genes).agent
        assert simulator.as_robot(agent.body).voxels.shape == spec.task.body.shape
        assert set(agent.controller.reads) <= set(spec.task.ports.inputs)
        assert agent.controller.size > 0
        assert min(agent.structure()) >= 0 and sum(agent.structure()) <= 1 + 1e-9


@pytest.mark.parametrize("name", [name for name in SPECS if read_spec(SPECS[name]).genome.averages])
def test_children_around_one_parent_without_noise_are_that_parent(name):
    genome, rng = read_spec(SPECS[name]).genome, np.random.default_rng(0)
    parent = genome.create(rng)
    assert genome.around(rng, [parent, parent], 0.0, 2) == [parent, parent]
    assert parent not in genome.around(rng, [parent], 0.1, 2)


@pytest.mark.parametrize("architecture", ["distributed", "directional", "centralised"])
@pytest.mark.parametrize("name", BRAINS)
def test_the_exported_function_computes_what_the_kernel_does(name, architecture, taichi):
    for seed in range(3):
        solution = drawn(seed, brain=name, task={"architecture": architecture, "steps": 20})
        task, agent = solution.spec.task, solution.agent
        wiring = agent.controller.simulated(task.wiring, task.period).architecture.wire(agent.body)
        trajectory, memory = task.recordings([agent])[0].trajectory, {}
        act = exported_act(agent.controller, cells_of(wiring))
        for step in range(0, len(trajectory.inputs), task.period):
            memory["time"] = step / 50
            outputs = act(trajectory.inputs[step].T, memory)
            for ours, kernels in zip(outputs, trajectory.outputs[step].T, strict=True):
                assert np.abs(ours - kernels).max() < 1e-3


@pytest.mark.parametrize("name", FORMULA_BRAINS)
def test_the_printed_formulas_compute_what_the_kernel_does(name, taichi):
    smooth = ["add", "sub", "mul", "pdiv", "abs", "max", "sqrt", "greater", "is_positive"]
    for seed in range(12):
        solution = drawn(seed, brain={"kind": name, "operators": smooth}, task={"steps": 15})
        task = solution.spec.task
        inputs, outputs = task.demonstrate(solution.agent)
        [text] = solution.summary()["formulas"]
        value = Formula.parse(text).evaluate(dict(zip(task.ports.inputs, inputs.T, strict=True)))
        assert np.quantile(np.abs(np.tanh(value) - outputs[:, 0]), 0.9) < 1e-4, text


@pytest.mark.parametrize("limit", [2, 9])
@pytest.mark.parametrize("name", FORMULA_BRAINS)
def test_formulas_keep_to_their_size_and_operators(name, limit):
    ports = Ports(("x", "y"), ("first", "second"))
    brain = BRAINS[name](max_size=limit, operators=["add", "sin"]).on(ports)
    for genes in lineage(brain, 0, 20):
        formulas = brain.formulas(genes)
        assert len(formulas) == 2 and sum(formula.size for formula in formulas) <= limit
        assert {n.op for f in formulas for n in f.walk()} <= {"add", "sin", "var", "const"}
        assert 0 <= brain.in_use(genes) <= 1


def test_a_graph_is_read_as_the_thesis_defines_it():
    brain = Cartesian(nodes=4, operators=["sub", "sin", "mul"]).on(XY)
    # Addresses: x, y, 0.1, 1, and then the nodes from 4. The second node is not in use.
    genes = [*(0, 0, 1), *(2, 4, 4), *(1, 4, 5), *(2, 6, 2), 7]
    assert [str(formula) for formula in brain.formulas(genes)] == ["sin(x - y) * 0.1"]
    assert (brain.in_use(genes), brain.structure(genes)) == (3 / 4, (1 / 4, 2 / 4))


def test_a_program_is_read_as_the_thesis_defines_it():
    brain = Linear(lines=4, spare_registers=1, operators=["sub", "sin"]).on(XY)
    # Registers: x, y, 0.1, 1, a spare and the output. The first line is overwritten.
    genes = [[5, 1, 0, 0], [0, 0, 0, 1], [1, 1, 0, 5], [5, 0, 1, 4]]
    assert [str(formula) for formula in brain.formulas(genes)] == ["sin(x - y) - 0"]
    assert (brain.in_use(genes), brain.structure(genes)) == (3 / 4, (1 / 4, 2 / 4))


def test_the_thesis_trees_keep_to_their_depth_and_constants():
    brain = presets()["ch11-trees-3"].spec.brain
    assert isinstance(brain, Forest)
    trees = [tree for genes in lineage(brain, 0, 20) for tree in brain.formulas(genes)]
    assert max(tree.depth for tree in trees) <= 7
    constants = {node.value for tree in trees for node in tree.walk() if node.op == "const"}
    assert constants <= {half / 2 for half in range(11)}


def test_every_comparison_of_the_thesis_has_its_meaning():
    x, y = Formula.parse("x"), Formula.parse("y")
    columns = {"x": [-1, 0, 2], "y": [0, 0, 0.5]}
    names = ["less", "greater", "is_negative", "is_positive"]
    values = [applied(name, x, y).evaluate(columns).tolist() for name in names]
    assert values == [[1, 0, 0], [0, 0, 1], [1, 0, 0], [0, 0, 1]]
    assert {applied(name, x, y).op for name in ARITY} <= set(simulator.OPERATIONS)


def test_tidying_leaves_nothing_to_round_or_to_simplify():
    assert str(tidied(Formula.parse("x * 0.5 * 2.0001 + (y - y) + sin(1)"))) == "x + 0.841"


def test_networks_have_the_sizes_of_the_thesis():
    sizes = [presets()[name].spec.brain.length for name in ("ch11-mlp-1", "ch11-mlp-3")]
    assert sizes == [57, 214]


def test_a_networks_structure_is_the_share_of_strong_outgoing_connections():
    brain = BRAINS["mlp"](hidden=[2]).on(XY)
    # x reaches both hidden neurons, y neither, and one of them reaches the output.
    genes = encode([*(1, 0.1, 9), *(-1, 0.2, 9), *(0.3, 0, 9)])
    assert brain.structure(genes) == (0.5, 0.25)


def test_isoline_children_lie_on_the_line_through_their_parents():
    brain, rng = BRAINS["mlp"](sigma=0, line_sigma=0.5).on(XY), np.random.default_rng(0)
    first, other = brain.create(rng), brain.create(rng)
    along = (decode(brain.vary(rng, first, other)) - decode(first)) / (
        decode(other) - decode(first)
    )
    assert along == pytest.approx(along[0], abs=1e-4) and along[0] != 0


def test_a_body_grows_from_its_highest_cell_through_neighbours():
    priorities = np.array([[9.0, 0, 8], [2, 1, 7], [3, 0.5, 0]])
    assert grown(priorities, 6) == [0, 3, 6, 4, 5, 2]


def test_a_body_without_an_actuator_gets_one():
    plan = GridBody(height=1, width=3, voxels=2)
    assert plan.build([encode([1, 3, 2]), [0, 1, 0]]).voxels.tolist() == [[0, 3, 1]]


def test_the_thesis_bodies_have_its_sizes():
    plans = [BODIES[name]() for name in ("biped", "worm", "comb")]
    assert [(*plan.shape, plan.voxel_count) for plan in plans] == [
        (3, 4, 10),
        (2, 5, 10),
        (2, 7, 11),
    ]
