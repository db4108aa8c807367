"""Sensors and architectures: what reaches a brain's named inputs."""

import numpy as np
import pytest

import simulator
from simulator import Centralised, Distributed, Formulas, InputError, Messaging, Program
from simulator.batch import Batch
from simulator.scene import scene_of
from simulator.sensors import RAYS

pytestmark = pytest.mark.usefixtures("taichi")

BODY = simulator.Body.of([[3, 4, 2], [4, 1, 3], [4, 0, 3]])
UNIT_SQUARE = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])


def wriggling(architecture, body=BODY):
    wiring = architecture.wire(body)
    clock = next(name for name in wiring.input_names if name.startswith("time"))
    texts = [f"3 * sin(12 * {clock} + {output})" for output in range(wiring.outputs)]
    return Formulas(Program.parse(texts, wiring.input_names), architecture=architecture)


def sensed(sensor, task, shifts, steps=60):
    """Each voxel's readings (steps, voxels), their outlines then, and those of all else."""
    brain = wriggling(Centralised(sensors=(sensor, "time")))
    [episode] = simulator.run(task, [BODY], [brain], steps=steps, shifts=shifts, record=True)
    seen = episode.trajectory
    outlines = seen.points[: len(seen.inputs), seen.corners].astype(float)
    ground = np.tile(seen.ground[:, None] + UNIT_SQUARE, (len(outlines), 1, 1, 1))
    others = np.concatenate([outlines[:, 8:], ground], axis=1)
    return seen.inputs[:, 0, ::2], outlines[:, :8], others, episode


def cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def test_area():
    readings, outlines, *_ = sensed("area", "Walker-v0", None)
    shoelace = -cross(outlines, np.roll(outlines, -1, axis=2)).sum(axis=2) / 2
    np.testing.assert_allclose(readings, shoelace, atol=1e-4)
    assert np.ptp(readings) > 0.3


@pytest.mark.parametrize("axis", [0, 1])
def test_velocity_is_the_mean_of_the_corners(axis):
    brain = wriggling(Centralised(sensors=(f"velocity_{'xy'[axis]}", "time")))
    batch = Batch(scene_of(simulator.get_task("Walker-v0")), [BODY], [brain], [99])
    batch.advance(7)
    expected = batch.motion(0)[1][batch.seats[0].mesh.corners, axis].mean(axis=1) / 10
    [episode] = simulator.run("Walker-v0", [BODY], [brain], steps=8, record=True)
    np.testing.assert_allclose(episode.trajectory.inputs[7, 0, ::2], expected, atol=1e-5)
    assert abs(expected).max() > 0.1


PLACES = [
    ("Carrier-v0", {"robot": (1.137, 0.4), "package": (0.1, -1)}),
    ("CaveCrawler-v0", {"robot": (19.3, -0.7)}),
    ("PlatformJumper-v0", {"robot": (16.9, 0.3)}),
    ("Walker-v0", {"robot": (-4.4, -0.7)}),
]


@pytest.mark.parametrize(("task", "shifts"), PLACES)
def test_touch(task, shifts):
    readings, own, others, episode = sensed("touch", task, shifts)
    low, high = own.min(axis=2)[:, :, None] - 0.05, own.max(axis=2)[:, :, None] + 0.05
    near = ((low <= others.max(axis=2)[:, None]) & (others.min(axis=2)[:, None] <= high)).all(
        axis=3
    )
    expected = near.any(axis=2) | (low[:, :, 0, 1] <= 0)
    assert np.array_equal(readings, expected)
    assert np.array_equal(episode.touching[: len(readings)], expected.any(axis=1))
    assert 0 < expected.mean() < 1


@pytest.mark.parametrize(("task", "shifts"), PLACES)
@pytest.mark.parametrize("ray", ["proximity_below", "proximity_down22", "proximity_up45"])
def test_proximity(task, shifts, ray):
    readings, own, others, _ = sensed(ray, task, shifts, steps=30)
    centres = own.mean(axis=2)
    ahead = (own[:, :, 1] + own[:, :, 2] - own[:, :, 0] - own[:, :, 3]) @ [1, 1j]
    turned = ahead / abs(ahead) * np.exp(1j * np.radians(RAYS[ray]))
    directions = np.stack([turned.real, turned.imag], axis=2)[:, :, None]
    starts = others.reshape(len(own), 1, -1, 2)
    spans = (np.roll(others, -1, axis=2) - others).reshape(starts.shape)
    with np.errstate(all="ignore"):
        gaps, turn = starts - centres[:, :, None], cross(directions, spans)
        distances, shares = cross(gaps, spans) / turn, cross(gaps, directions) / turn
        to_plane = np.where(turned.imag < 0, -centres[..., 1] / turned.imag, np.inf)
    hit = (distances >= 0) & (shares >= 0) & (shares <= 1)
    expected = np.minimum(np.where(hit, distances, np.inf).min(axis=2), to_plane).clip(max=10 / 3)
    np.testing.assert_allclose(readings, expected, atol=1e-3)


def inputs_by_name(brain, body=BODY):
    """For each unit's cell, its inputs by name; and its outputs by name."""
    wiring = brain.architecture.wire(body)
    seen = simulator.run("Walker-v0", [body], [brain], steps=6, record=True)[0].trajectory
    return [
        {
            cell: dict(zip(names, values[:, unit].T, strict=True))
            for unit, cell in enumerate(wiring.cells)
        }
        for names, values in (
            (wiring.input_names, seen.inputs),
            (wiring.output_names, seen.outputs),
        )
    ]


def test_a_distributed_unit_reads_its_neighbours_and_zero_for_missing_or_disabled_ones():
    architecture = Distributed(sensors=("area", "touch", "time"), disabled=("touch",))
    inputs, _ = inputs_by_name(wriggling(architecture))
    assert list(inputs) == [(0, 0), (0, 1), (1, 0), (1, 2), (2, 0), (2, 2)]
    assert np.array_equal(inputs[1, 0]["area_up_right"], inputs[0, 1]["area"])
    assert np.array_equal(inputs[0, 1]["area_down_right"], inputs[1, 2]["area"])
    assert np.array_equal(inputs[1, 0]["area_down"], inputs[2, 0]["area"])
    assert not inputs[2, 0]["area_right"].any()
    assert not inputs[2, 0]["touch"].any()
    np.testing.assert_allclose(inputs[2, 0]["time"], np.arange(6) / 50)


@pytest.mark.parametrize("directional", [False, True])
def test_messages_reach_linked_neighbours_one_step_later(directional):
    body = simulator.Body.of([[3, 2], [4, 1]], [[0, 0, 1], [1, 2, 3]])
    architecture = Messaging(sensors=("area", "time"), channels=2, directional=directional)
    wiring = architecture.wire(body)
    weights = np.random.default_rng(0).normal(size=(2, 2, (wiring.inputs + 1) * wiring.outputs))
    inputs, outputs = inputs_by_name(simulator.MLP(weights, architecture=architecture), body)
    for sender, way, receiver, back in (
        ((0, 0), "right", (0, 1), "left"),
        ((0, 1), "left", (0, 0), "right"),
        ((0, 1), "down", (1, 1), "up"),
        ((1, 0), "up", (0, 0), "down"),
    ):
        sent = outputs[sender][f"message2_to_{way}" if directional else "message2"]
        assert np.array_equal(inputs[receiver][f"message2_from_{back}"], np.r_[0, sent[:-1]])
    assert not inputs[1, 0]["message1_from_right"].any()


def test_sensors_can_be_placed_on_some_voxels():
    architecture = Centralised(sensors=("touch", "area"), placement={"touch": [[1, 0]]})
    body = simulator.Body.of([[3], [2]])
    assert architecture.input_names(body) == ("area_r0_c0", "touch_r1_c0", "area_r1_c0")
    assert architecture.wire(body).output_names == ("action_r0_c0",)
    with pytest.raises(InputError, match="placed on voxels"):
        architecture.wire(simulator.Body.of([[3]]))


def test_an_unknown_sensor_is_refused():
    with pytest.raises(InputError, match="unknown sensor 'smell'; the sensors are area"):
        Distributed(sensors=("smell",))
