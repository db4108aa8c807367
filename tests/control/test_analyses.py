"""The analyses, on made-up signals where the answer is known and on short searches."""

import io
import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.image import imread
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import simulator
from mlpie.cli import main
from mlpie.control.analyses import ANALYSES
from mlpie.control.analyses.base import Measured
from mlpie.control.analyses.gaits import principal, spectra
from mlpie.control.analyses.learning import Learner
from mlpie.control.analyses.pictures import picture_of
from mlpie.control.analyses.specialisation import answers, distances
from mlpie.control.engine import ControlEngine
from mlpie.control.presets import read_spec
from mlpie.control.retests import conditions
from mlpie.control.solution import Solution
from tests.control.tools import small

GENERAL = ["efficiency", "terrain", "gaits"]


def searched(preset, **task):
    spec = read_spec({"preset": preset, "task": {"steps": 40, **task}, "algorithm": small("ga")})
    engine = ControlEngine(spec, 0)
    engine.advance(12)
    return engine


@pytest.fixture(scope="module")
def hebbian(taichi):
    return searched("hebbian", period=2)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"task": "mimic"}, GENERAL[:1]),
        ({"preset": "rnn"}, GENERAL),
        ({"preset": "hebbian"}, list(ANALYSES)),
        ({"preset": "rnn", "brain": "hebbian"}, [*GENERAL, "learning"]),
        ({"preset": "development", "brain": "hebbian"}, GENERAL),
    ],
)
def test_which_analyses_fit(options, names, mimic):
    assert [name for name, each in ANALYSES.items() if each.fits(read_spec(options))] == names


@pytest.mark.parametrize(
    ("best", "cells"),
    [
        ([1, 7.9, 8, 10], ["10.00", "3", "97"]),
        ([9, 9, 9, 10], ["10.00", "1", "33"]),
        ([-4, -3, -2, -1], ["-1.00", "–", "–"]),
    ],
)
def test_generations_to_80_percent(best, cells):
    rows = [{"evaluations": 33 + 32 * k, "best": each} for k, each in enumerate(best)]
    engine = SimpleNamespace(history=lambda: rows, spec=read_spec({"preset": "rnn"}))
    analysis = ANALYSES["efficiency"]
    assert analysis.cells([Measured("", 0, analysis.measure(engine))]) == cells


def test_the_speed_kept_is_that_of_the_transfer_tests_episodes(taichi):
    engine = searched("phases", steps=150)
    values, best = ANALYSES["terrain"].measure(engine), engine.best()
    tests = conditions(engine.spec, "transfer")
    rewards = [Solution(tests[name], best.genes).record()["reward"] for name in values["speeds"]]
    assert len(rewards) == 16 and len(set(rewards)) > 1
    assert values["speed"] == pytest.approx(10 * best.reward / 3, rel=1e-4)
    assert values["kept"] == pytest.approx(np.mean(rewards) / best.reward, rel=1e-4)


def test_a_body_too_wide_for_the_terrains_has_no_share(taichi):
    engine = searched("phases", body={"kind": "drawn", "voxels": [[3] * 14]}, steps=5)
    assert ANALYSES["terrain"].measure(engine)["kept"] is None


@pytest.mark.parametrize("steps", [480, 1000])
def test_a_spectrum_has_each_motion_in_its_band(steps):
    time = np.arange(steps + 1)[:, None] / 50
    waves = [np.cumsum(np.sin(2 * np.pi * hertz * time), axis=0) for hertz in (1.25, 7.25)]
    square = np.array([-1 + 1j, 1 + 1j, 1 - 1j, -1 - 1j]) / 2
    corners = 5 * time + 0.2j * waves[0] + square * np.exp(0.1j * waves[1])
    points = np.stack([corners.real, corners.imag], axis=2)
    # The second voxel is not born yet.
    seen = SimpleNamespace(points=points, corners=np.array([range(4), [0] * 4]), robot_voxels=2)
    expected = np.zeros((3, 24))
    expected[0, 0], expected[1, 2], expected[2, 14] = 0.1, 0.2 / 2**0.5, 0.1 / 2**0.5
    np.testing.assert_allclose(spectra(seen), expected, atol=0.012)


def test_the_map_is_scikit_learns():
    vectors = np.random.default_rng(0).normal(size=(9, 24)) * np.arange(24)
    places, shares = principal(vectors)
    pca = PCA(2)
    np.testing.assert_allclose(np.abs(places), np.abs(pca.fit_transform(scale(vectors))), atol=1e-9)
    np.testing.assert_allclose(shares, pca.explained_variance_ratio_)
    assert not principal(vectors[:1])[0].any()


def test_the_learnt_weights_give_the_next_answer(hebbian):
    robot = Learner(hebbian)
    half, whole = robot.lives([0.5, 1])
    given = answers(robot.weights(half), robot.brain.widths(robot.wiring), whole.inputs[20])
    np.testing.assert_allclose(np.einsum("uuo->uo", given), whole.outputs[20], atol=1e-4)


def test_a_frozen_or_homogeneous_robot_is_an_mlp_with_the_learnt_weights(hebbian):
    values, robot = ANALYSES["learning"].measure(hebbian), Learner(hebbian)
    learnt = robot.weights(robot.lives([1])[0])
    grid = np.zeros((*robot.body.voxels.shape, 117))
    grid[robot.body.filled] = learnt
    plain = simulator.MLP(grid, (8,), architecture=robot.task.wiring, period=2)
    expected = robot.rewards([plain, *(replace(plain, weights=each) for each in learnt)])
    assert [values["frozen"], *values["homogeneous"]] == pytest.approx(expected, abs=2e-3)
    assert values["first"] == hebbian.best().reward != values["learning"] != values["frozen"]


def test_voxels_start_alike_and_specialise(hebbian):
    assert distances(np.array([[[0, 0], [3, 4]], [[1, 1], [1, 2]]])).tolist() == [[0, 3], [3, 0]]
    values = ANALYSES["specialisation"].measure(hebbian)
    first, *_, last = np.array(values["matrices"])
    assert first.max() < 0.01 < values["final"] < last.max()
    assert sorted(values["cells"]) == np.argwhere(Learner(hebbian).body.filled).tolist()


@pytest.mark.parametrize("name", ["gaits", "specialisation"])
def test_many_searches_make_one_picture(name, hebbian):
    values = ANALYSES[name].measure(hebbian)
    entries = [Measured(letter, seed, values) for letter in "AB" for seed in range(5)]
    assert imread(io.BytesIO(picture_of(ANALYSES[name], entries))).std() > 0.01


@pytest.mark.parametrize("preset", ["development", "cppn"])
def test_even_the_briefest_life_can_be_analysed(preset, taichi):
    engine = searched(preset, steps=1)
    for name in GENERAL:
        json.dumps(ANALYSES[name].measure(engine), allow_nan=False)


def test_the_command_prints_them_and_writes_their_pictures(taichi, tmp_path, capsys):
    spec = tmp_path / "spec.toml"
    spec.write_text("preset = 'hebbian'\nevaluations = 16\ntask.steps = 20")
    command = ["evolve", str(spec), "--threads", "1", "--analyse", "--out", str(tmp_path)]
    assert main([*command, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)["analyses"]
    saved = json.loads((tmp_path / "analyses.json").read_text())
    assert list(printed) == list(ANALYSES) and printed["terrain"].items() < saved["terrain"].items()
    assert {path.stem for path in tmp_path.glob("*.png")} == {"gaits", "specialisation"}
    assert main(command) == 0
    assert f"{printed['learning']['frozen']:.2f}\n  Homogeneous" in capsys.readouterr().out
