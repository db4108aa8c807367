"""The brains with a state or a life story, step by step against tests.simulator.equations."""

import numpy as np
import pytest

import simulator
from simulator import Centralised, Distributed, InputError, Messaging
from simulator.brains.pruned import CRITERIA, SCOPES, lots, partitions
from tests.simulator import equations

pytestmark = pytest.mark.usefixtures("taichi")

BODY = simulator.Body.of([[3, 4, 2], [4, 0, 3]])
ARCHITECTURES = [Centralised(), Distributed(), Messaging(directional=True)]
STEPS = 24


def trajectory_of(brain):
    return simulator.run("Walker-v0", [BODY], [brain], steps=STEPS, record=True)[0].trajectory


def units_of(kind, size, architecture, hidden, period, **options):
    """For each unit: its weights, the layers' widths, and its inputs and outputs by decision.

    Voxels that exchange messages have weights of their own.
    """
    wiring = architecture.wire(BODY)
    widths, own = (wiring.inputs, *hidden, wiring.outputs), isinstance(architecture, Messaging)
    count = size(wiring.inputs, hidden, wiring.outputs)
    weights = np.random.default_rng(0).uniform(-0.6, 0.7, (2, 3, count) if own else count)
    seen = trajectory_of(kind(weights, hidden, architecture=architecture, period=period, **options))
    assert np.ptp(seen.outputs, axis=0).max() > 0.1
    for unit in range(wiring.units):
        vector = weights[wiring.cells[unit]] if own else weights
        yield vector, widths, seen.inputs[::period, unit], seen.outputs[::period, unit]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(("hidden", "period"), [((), 1), ((9,), 1), ((5, 3), 2)])
def test_recurrent(architecture, hidden, period):
    kind = simulator.Recurrent
    for vector, widths, inputs, outputs in units_of(kind, kind.size, architecture, hidden, period):
        expected = list(equations.recurrent(vector, widths, inputs))
        np.testing.assert_allclose(outputs, expected, atol=1e-4)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(("hidden", "period"), [((), 1), ((5, 3), 2)])
def test_hebbian(architecture, hidden, period):
    kind = simulator.Hebbian
    for vector, widths, inputs, outputs in units_of(
        kind, kind.size, architecture, hidden, period, rate=0.05
    ):
        expected = list(equations.hebbian(vector, widths, inputs, 0.05))
        np.testing.assert_allclose(outputs, expected, atol=1e-4)


def test_a_hebbian_network_that_does_not_learn_is_the_mlp_that_it_starts_as():
    start = np.random.default_rng(0).normal(0, 0.3, (2, 3, simulator.MLP.size(27, (4,), 1)))
    frozen = simulator.Hebbian(np.ones(4 * start.shape[2]), (4,), rate=0, start=start)
    expected = trajectory_of(simulator.MLP(start, (4,))).outputs
    np.testing.assert_allclose(trajectory_of(frozen).outputs[:3], expected[:3], atol=1e-4)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    ("scope", "architecture", "rate"), [*zip(SCOPES, ARCHITECTURES, (0.5, 0.75, 0.3), strict=True)]
)
def test_pruned(scope, criterion, architecture, rate):
    options = {"scope": scope, "criterion": criterion, "rate": rate, "after": 6}
    for vector, widths, inputs, outputs in units_of(
        simulator.Pruned, simulator.MLP.size, architecture, (4,), 2, seed=3, **options
    ):
        drawn = lots(3, simulator.Spiking.size(widths[0], (4,), widths[2]))
        expected = list(equations.pruned(vector, widths, inputs, lots=drawn, **options))
        np.testing.assert_allclose(outputs, expected, atol=1e-4)


@pytest.mark.parametrize(("rate", "expected"), [(0, None), (1, np.tanh(0.5))])
def test_no_connection_or_every_one_is_pruned(rate, expected):
    seen = trajectory_of(simulator.Pruned(np.r_[np.full(27, 0.1), 0.5], rate=rate, after=3))
    whole = np.tanh(0.1 * seen.inputs.sum(axis=2) + 0.5)
    np.testing.assert_allclose(seen.outputs[:3, :, 0], whole[:3], atol=1e-5)
    np.testing.assert_allclose(seen.outputs[3:, :, 0], expected or whole[3:], atol=1e-5)


def test_the_number_pruned_is_that_of_the_rate_in_decimal():
    assert partitions((100, 1), "network", 0.29).tolist() == [[0, 100, 29]]


@pytest.mark.parametrize("architecture", ARCHITECTURES[::2])
@pytest.mark.parametrize("homeostasis", [False, True])
@pytest.mark.parametrize(("window", "period"), [(0, 6), (5, 1), (2, 3)])
def test_spiking(architecture, homeostasis, window, period):
    kind, options = simulator.Spiking, {"homeostasis": homeostasis, "window": window}
    for vector, widths, inputs, outputs in units_of(
        kind, kind.size, architecture, (11,), period, ranges=(-1, 1), **options
    ):
        network = equations.Spiking(vector, widths, 20 * period, **options)
        expected = [network(((values + 1) / 2).clip(0, 1)) for values in inputs]
        np.testing.assert_allclose(outputs, expected, atol=1e-6)


@pytest.mark.parametrize("directional", [False, True])
def test_spikes_reach_the_neighbours_at_the_same_tick_of_the_next_step(directional):
    architecture, kind = Messaging(directional=directional), simulator.Spiking
    wiring = architecture.wire(BODY)
    units = list(units_of(kind, kind.size, architecture, (9,), 1, spike_messages=True))
    networks = [equations.Spiking(vector, widths, 20, True, 5) for vector, widths, *_ in units]
    sent, total = np.zeros((20, wiring.units, wiring.outputs)), 0
    for step in range(STEPS):
        signals = np.c_[np.zeros((20, 1 + len(wiring.readings))), sent.reshape(20, -1)]
        for unit, (network, (*_, inputs, outputs)) in enumerate(zip(networks, units, strict=True)):
            arriving = signals[:, wiring.sources[unit, 3:]]
            action = network(inputs[step, :3].clip(0, 1), arriving)[0]
            assert outputs[step, 0] == pytest.approx(action, abs=1e-6)
            sent[:, unit], total = network.outputs[-20:], total + arriving.sum()
    assert total > 20


def test_rests_and_phases_change_linearly_and_then_hold():
    rests, phases = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 2, 2, 3))
    seen = trajectory_of(simulator.Morphing(rests, phases, life=16, frequency=3, amplitude=0.5))
    for step, outputs in enumerate(seen.outputs[:, :, 0]):
        age = min(step / 16, 1)
        rest, phase = ((1 - age) * birth + age * end for birth, end in (rests, phases))
        expected = rest + 0.5 * np.sin(2 * np.pi * 3 * step / 50 + phase)
        np.testing.assert_allclose(outputs, expected[BODY.actuators], atol=1e-5)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: simulator.Recurrent(np.ones(27)), r"needs \(28,\) or \(2, 3, 28\)"),
        (lambda: simulator.Hebbian(np.ones(112), start=[1]), r"needs \(28,\)"),
        (lambda: simulator.Hebbian(np.ones(112), rate=np.nan), "rate must be finite"),
        (lambda: simulator.Pruned([], criterion="age"), "the criteria weight"),
        (lambda: simulator.Pruned([], rate=1.5), "a rate from 0 to 1"),
        (lambda: simulator.Spiking([], window=-1), "window must be"),
        (lambda: simulator.Spiking([], spike_messages=True, period=2), "period of 1"),
        (lambda: simulator.Spiking(np.ones(27), ranges=(1, 1)), "rising pair"),
        (lambda: simulator.Morphing(0, 0), r"the shape \(2, 2, 3\)"),
    ],
)
def test_a_brain_that_does_not_fit_is_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        trajectory_of(make())
