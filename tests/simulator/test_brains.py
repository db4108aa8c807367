"""Every brain, under every architecture, against a plain statement of its equations."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest

import simulator
from simulator import MLP, Centralised, Distributed, Formulas, InputError, Messaging, Program

pytestmark = pytest.mark.usefixtures("taichi")

BODY = simulator.Body.of([[3, 4, 2, 3], [4, 1, 3, 3], [4, 0, 0, 4]])
ARCHITECTURES = [
    Centralised(),
    Distributed(),
    Messaging(channels=2),
    Messaging(sensors=("touch", "time"), directional=True),
]
STEPS = 12


def trajectory_of(brain):
    return simulator.run("Walker-v0", [BODY], [brain], steps=STEPS, record=True)[0].trajectory


def forward(weights, widths, activation, values):
    for layer, (fan_in, neurons) in enumerate(pairwise(widths), 2):
        matrix, weights = np.split(weights, [neurons * (fan_in + 1)])
        values = matrix.reshape(neurons, -1) @ np.r_[values, 1]
        hidden_relu = activation == "relu" and layer < len(widths)
        values = np.maximum(values, 0) if hidden_relu else np.tanh(values)
    return values


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(("hidden", "activation"), [((), "tanh"), ((9, 7), "relu"), ((8,), "tanh")])
@pytest.mark.parametrize("period", [1, 5])
def test_networks(architecture, hidden, activation, period):
    wiring = architecture.wire(BODY)
    widths = (wiring.inputs, *hidden, wiring.outputs)
    size = MLP.size(wiring.inputs, hidden, wiring.outputs)
    own = bool(wiring.cells) and period == 1
    weights = np.random.default_rng(0).normal(0, 0.3, (3, 4, size) if own else size)
    seen = trajectory_of(MLP(weights, hidden, activation, architecture=architecture, period=period))
    for step in range(STEPS):
        for unit in range(wiring.units):
            network = weights[wiring.cells[unit]] if own else weights
            expected = forward(network, widths, activation, seen.inputs[step, unit])
            np.testing.assert_allclose(seen.outputs[step, unit], expected, atol=1e-5)
    changes = np.flatnonzero(np.diff(seen.inputs, axis=0).any(axis=(1, 2))) + 1
    assert changes.tolist() == list(range(period, STEPS, period))


def test_the_thesis_networks_have_their_stated_sizes():
    four = ("area", "touch", "velocity_x", "velocity_y")
    for channels, size in ((1, 57), (3, 214)):
        wiring = Messaging(sensors=four, channels=channels).wire(BODY)
        assert MLP.size(wiring.inputs, (int(0.65 * wiring.inputs),), wiring.outputs) == size


def test_phases():
    phases = np.random.default_rng(0).uniform(0, 6, (3, 4))
    seen = trajectory_of(simulator.Phases(phases, frequency=3, amplitude=np.linspace(0, 2, 8)))
    time = np.arange(STEPS)[:, None] / 50
    waves = np.linspace(0, 2, 8) * np.sin(2 * np.pi * 3 * time + phases[BODY.actuators])
    np.testing.assert_allclose(seen.actions, 1.1 + 0.5 * waves.clip(-1, 1), atol=1e-5)


def test_recorded_actions_hold_their_last_row():
    actions = np.random.default_rng(0).uniform(0.6, 1.6, (4, 8))
    seen = trajectory_of(simulator.Recorded(actions))
    np.testing.assert_allclose(seen.actions, actions[np.arange(STEPS).clip(max=3)], atol=1e-6)


MEANINGS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": lambda a, b: -a,
    "square": lambda a, b: a**2,
    "cube": lambda a, b: a**3,
    "sqrt": lambda a, b: np.sqrt(abs(a)),
    "exp": lambda a, b: np.exp(a),
    "log": lambda a, b: np.log(abs(a)),
    "abs": lambda a, b: abs(a),
    "sin": lambda a, b: np.sin(a),
    "cos": lambda a, b: np.cos(a),
    "tanh": lambda a, b: np.tanh(a),
    "max": np.maximum,
    "min": np.minimum,
    "pdiv": lambda a, b: np.where(b < 0, -1, 1) * a / np.maximum(abs(b), 1e-9),
    "plog": lambda a, b: np.log(abs(a) + 1e-9),
    "less": np.less,
    "greater": np.greater,
    "is_negative": lambda a, b: a < 0,
    "is_positive": lambda a, b: a > 0,
}


@pytest.mark.parametrize("name", list(simulator.OPERATIONS))
def test_each_operation_on_ordinary_and_extreme_operands(name):
    constants = [-1.5, 0.0, 0.3, 2.0, np.inf, np.nan]
    pairs = [(a, b) for a in range(6) for b in range(6)]
    # A tenth of the result keeps tanh from hiding it; messages serve as further outputs.
    architecture = Messaging(sensors=(), channels=len(pairs) - 1)
    inputs = 4 * architecture.channels
    results = [(name, inputs + a, inputs + b) for a, b in pairs]
    tenths = [("mul", inputs + 6, inputs + 7 + place) for place in range(len(pairs))]
    outputs = range(inputs + 7 + len(pairs), inputs + 7 + 2 * len(pairs))
    program = Program(inputs, [*constants, 0.1], results + tenths, outputs)
    seen = trajectory_of(Formulas(program, architecture=architecture))
    with np.errstate(all="ignore"):
        expected = np.tanh(0.1 * MEANINGS[name](*np.take(constants, pairs).T))
    np.testing.assert_allclose(seen.outputs[0, 0], np.nan_to_num(expected), atol=1e-6)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_formulas_read_their_inputs_by_name(architecture):
    wiring, rng = architecture.wire(BODY), np.random.default_rng(0)
    chosen = rng.integers(wiring.inputs, size=(wiring.outputs, 3))
    texts = [
        "sin({} - 2 * {}) + -{}**2 / 9".format(*np.take(wiring.input_names, row)) for row in chosen
    ]
    program = Program.parse(texts, wiring.input_names)
    seen = trajectory_of(Formulas(program, architecture=architecture, period=2))
    a, b, c = (seen.inputs[:, :, column] for column in chosen.T)
    np.testing.assert_allclose(seen.outputs, np.tanh(np.sin(a - 2 * b) - c**2 / 9), atol=1e-5)


def test_brains_of_every_kind_share_a_batch_and_compile_nothing(taichi):
    names = Distributed().input_names()
    brains = [
        simulator.Phases(1.0),
        Formulas(Program.parse(["velocity_y_down - area"], names), period=3),
        MLP(np.linspace(-1, 1, 28)),
        Formulas(Program.parse(["area_left"], names)),
    ]
    together = simulator.run("Walker-v0", [BODY] * 4, brains, steps=STEPS)
    kernel = taichi._kernels[simulator.BRAINS]
    for brain, episode in zip(brains, together, strict=True):
        [alone] = simulator.run("Walker-v0", [BODY], [brain], steps=STEPS)
        assert np.array_equal(alone.com, episode.com)
    assert len(kernel._primal.compiled_kernels) == 1


@dataclass(frozen=True, eq=False)
class Leaky(simulator.Brain):
    """The brain with state that the manual shows."""

    leak: float

    def encode(self, wiring):
        return simulator.Encoding(parameters=[self.leak], memory=np.zeros(wiring.units))

    @staticmethod
    def kernel(ti):
        def think(mind):
            for unit in range(mind.first_unit, mind.end_unit):
                mind.memory[unit] = mind.parameters[0] * mind.memory[unit] + mind.input(unit, 0)
                mind.output(unit)[0] = ti.sin(mind.memory[unit])

        return think


def test_a_new_brain_with_state_needs_only_its_own_class():
    seen, state = trajectory_of(Leaky(0.8)), 0.0
    for inputs, outputs in zip(seen.inputs, seen.outputs, strict=True):
        state = 0.8 * state + inputs[:, 0]
        np.testing.assert_allclose(outputs[:, 0], np.sin(state), atol=1e-5)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: MLP(np.ones(27)), r"needs \(28,\) or \(3, 4, 28\)"),
        (lambda: MLP([np.inf] * 28), "weights must be finite"),
        (lambda: MLP([], hidden=(0,)), "hidden layer"),
        (lambda: MLP([], activation="step"), "tanh, relu"),
        (lambda: simulator.Phases([1, 2]), "8 numbers or a grid"),
        (lambda: simulator.Phases(0, period=0), "period"),
        (lambda: Formulas(Program.parse(["a"], ["a"])), "1 inputs .* has 27"),
    ],
)
def test_a_brain_that_does_not_fit_is_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        trajectory_of(make())
