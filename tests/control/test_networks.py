"""The bio-inspired brains: their sizes in the thesis, and the variants that the contract omits."""

import numpy as np
import pytest

import simulator
from mlpie.control.presets import read_spec
from mlpie.control.tasks.voxels.export import cells_of
from simulator.brains.pruned import CRITERIA, SCOPES
from tests.control.tools import drawn, exported_act

# Sensors, voxels; parameters of MLP, RNN and SNN; states of RNN, SNN and SNN-H.
TABLE_3_1 = {
    ("biped", "touch"): (2, 10, 36, 40, 24, 2, 14, 42),
    ("biped", "sight"): (15, 10, 400, 625, 375, 15, 40, 120),
    ("biped", "rich"): (35, 10, 1620, 2845, 1575, 35, 80, 240),
    ("worm", "touch"): (5, 10, 90, 115, 75, 5, 20, 60),
    ("worm", "sight"): (10, 10, 220, 320, 200, 10, 30, 90),
    ("worm", "rich"): (35, 10, 1620, 2845, 1575, 35, 80, 240),
    ("comb", "touch"): (4, 11, 75, 91, 60, 4, 19, 57),
    ("comb", "sight"): (10, 11, 231, 331, 210, 10, 31, 93),
    ("comb", "rich"): (39, 11, 2000, 3521, 1950, 39, 89, 267),
}
SMALL = {"hidden": [4]}
VARIANTS = {
    "standard coding": {"preset": "spiking", "brain": {"coding": "standard"}, "period": 6},
    "no homeostasis": {"preset": "spiking", "brain": {"homeostasis": False}},
    "other constants": {
        "preset": "spiking",
        "brain": {"threshold": 0.4, "leak": 0.01, "increment": 0.1, "recovery": 50, "window": 2},
    },
    "uniform automata": {"preset": "spiking-automata", "brain": {}},
    "own directional automata": {
        "preset": "spiking-automata",
        "brain": {"shared": False},
        "architecture": "directional",
    },
    "own rules": {"preset": "hebbian", "brain": {"shared": False, "learning_rate": 0.01}},
    "two recurrent layers": {"preset": "rnn", "brain": {"hidden": [4, 3]}},
    "no development": {"preset": "evo-devo", "brain": {"develops": False}},
    **{
        f"{criterion} in each {scope}": {
            "preset": "pruning",
            "brain": {"criterion": criterion, "scope": scope, **SMALL},
            "period": 1,
        }
        for criterion, scope in zip(CRITERIA, SCOPES * 2, strict=False)
    },
}


@pytest.mark.parametrize(("body", "sensors"), TABLE_3_1)
def test_parameters_and_states_are_those_of_table_3_1(body, sensors):
    task = {"body": body, "sensor_set": sensors}
    ports = read_spec({"preset": "rnn", "task": task}).task.ports
    m, n = len(ports.inputs), len(ports.outputs)
    parameters = [
        drawn(preset="rnn", task=task, brain={"kind": kind, "hidden": [m]}).summary()["size"]
        for kind in ("mlp", "rnn", "spiking")
    ]
    states = [simulator.Recurrent.state_size(m, (m,), n)]
    states += [simulator.Spiking.state_size(m, (m,), n, plastic) for plastic in (False, True)]
    assert (m, n, *parameters, *states) == TABLE_3_1[body, sensors]


def test_the_sizes_of_chapters_5_and_7():
    spec = read_spec({"preset": "hebbian", "task": {"body": {"materials": ["horizontal"]}}})
    assert (spec.brain.length, spec.task.body.length) == (468, 9)
    shared = {"architecture": "directional", "channels": 2, "sensor_set": "uniform"}
    shared["sensors"] = ["area", "touch", "velocity_x", "velocity_y"]
    for task, width, sizes in (({}, 35, [360, 1620, 2880]), (shared, 12, [117, 273, 429])):
        brains = [{"hidden": [width] * depth} for depth in range(3)]
        specs = [read_spec({"preset": "pruning", "task": task, "brain": each}) for each in brains]
        assert [spec.brain.length for spec in specs] == sizes


def test_the_sensor_sets_lie_where_the_thesis_puts_them():
    def inputs(name):
        return read_spec({"preset": "rnn", "task": {"sensor_set": name}}).task.ports.inputs

    assert inputs("touch") == ("touch_r2_c0", "touch_r2_c3")
    assert {name[-2:] for name in inputs("sight")} == {"c3"}
    assert {name[-5:-3] for name in inputs("rich") if "velocity" in name} == {"r0"}


@pytest.mark.parametrize("name", VARIANTS)
def test_the_exported_function_of_a_variant_computes_what_the_kernel_does(name, taichi):
    options = dict(VARIANTS[name])
    preset, brain = options.pop("preset"), options.pop("brain")
    solution = drawn(preset=preset, brain=brain, task={"steps": 30, **options})
    task, agent = solution.spec.task, solution.agent
    wiring = agent.controller.simulated(task.wiring, task.period).architecture.wire(agent.body)
    seen, memory = task.recordings([agent])[0].trajectory, {}
    act = exported_act(agent.controller, cells_of(wiring))
    assert np.ptp(seen.outputs, axis=0).max() > 0.05
    for step in range(0, len(seen.inputs), task.period):
        memory["time"] = step / 50
        outputs = act(seen.inputs[step].T, memory)
        np.testing.assert_allclose(outputs, seen.outputs[step].T, atol=1e-3)


def test_without_development_birth_and_end_are_alike():
    for develops in (False, True):
        drift = drawn(preset="evo-devo", brain={"develops": develops}).agent.controller
        assert np.array_equal(*drift.rests) is np.array_equal(*drift.phases) is not develops
        assert np.abs(drift.rests).max() + drift.brain.amplitude <= 1
