"""Distilling a controller into formulas."""

import json
import zipfile

import numpy as np
import pytest

from mlpie.cli import main
from mlpie.control.bodies.growing import Growing
from mlpie.control.imitation import fitting
from mlpie.control.imitation.distillation import STAGES, Distillation, DistilSettings
from mlpie.control.imitation.teachers import read_teacher
from mlpie.control.solution import Solution
from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.search.genomes.base import Ports
from tests.control.tools import drawn, typed

PORTS = Ports(tuple("abcde"), ("p", "q"))
CART = {"kind": "gymnasium", "steps": 60, "episodes": 1}
BRIEF = DistilSettings(rounds=1, evaluations=48, size=15)


def test_a_fit_recovers_the_formulas_behind_saturated_outputs():
    a, b, c, d, _ = inputs = np.random.default_rng(0).normal(size=(5, 1000))
    outputs = np.tanh([1.5 * a - 0.8 * b * c, 2 * np.maximum(c, d) - 1]).T
    path = fitting.fit(PORTS, inputs.T, outputs, 24)
    errors = [fitting.error(formulas, PORTS, inputs.T, outputs) for formulas in path]
    assert errors == sorted(errors, reverse=True) and errors[-1] < 1e-4
    assert [set(each.variables) for each in path[-1]] == [set("abc"), set("cd")]


def test_a_weighted_fit_drops_a_term_that_later_ones_make_needless_and_adds_no_constant():
    a, b, _, d, e = inputs = np.random.default_rng(0).normal(size=(5, 1000))
    inputs[2] = a + b + 0.3 * e  # Alone, it is the best guess at the first output.
    inputs[4], inputs[3] = 0, 1e-7 * d
    outputs = 1e-4 * np.column_stack([a + b, 2e7 * inputs[3]])
    path = fitting.fit(PORTS, inputs.T, outputs, 50, PORTS.outputs, fitting.PRODUCTS)
    assert sorted(str(path[-1][0]).split(" + ")) == ["0.0001 * a", "0.0001 * b"]
    assert str(path[-1][1]) == "2000 * d"


@pytest.mark.parametrize("shapes", [fitting.ANY, fitting.PRODUCTS])
@pytest.mark.parametrize("size", [2, 5, 9, 30])
def test_a_fit_keeps_to_its_size_whatever_the_data(size, shapes):
    rng = np.random.default_rng(size)
    inputs = rng.normal(size=(50, 5)) * [0, 1, 1e6, 1e-6, 1]
    outputs = np.column_stack([np.sign(inputs[:, 3]), np.ones(50)])
    for rows in (1, 50):
        for formulas in fitting.fit(PORTS, inputs[:rows], outputs[:rows], size, (), shapes):
            assert sum(each.size for each in formulas) <= size
            assert np.isfinite([node.value for each in formulas for node in each.walk()]).all()


def test_the_error_is_the_mean_of_the_outputs_mean_squares():
    formulas, outputs = (Formula.parse("0"), Formula.parse("99")), np.array([[0.5, 1], [-0.5, -1]])
    assert fitting.error(formulas, PORTS, np.zeros((2, 5)), outputs) == (0.25 + 2) / 2


@pytest.mark.parametrize(
    "options",
    [
        {"brain": "mlp", "task": {"architecture": "messaging"}},
        {"brain": "rnn", "task": {"architecture": "centralised"}},
        {"brain": "phases", "task": {"body": "grid"}},
        {"brain": {"kind": "mlp", "shared": False}},
        {"preset": "development"},
        {"brain": "morphing", "task": {"architecture": "centralised"}},
    ],
    ids=str,
)
def test_a_teachers_advice_on_its_own_episode_is_what_the_simulator_made_it_do(taichi, options):
    teacher = drawn(**options | {"task": options.get("task", {}) | {"steps": 40}})
    task = teacher.spec.task.for_pupils(teacher.agent)
    inputs, outputs = task.demonstrate(teacher.agent, seed=5)
    assert inputs.shape[1] == len(task.ports.inputs)
    assert task.advise(teacher.agent, inputs) == pytest.approx(outputs, abs=2e-3)
    assert task.fresh(teacher.agent) == teacher.fresh


def test_a_life_that_ends_early_is_advised_on_the_body_that_it_reached(taichi, monkeypatch):
    monkeypatch.setattr(Growing, "durations", lambda self, steps: (20,) + (0,) * 13)
    teacher = drawn(preset="development")
    task = teacher.spec.task.for_pupils(teacher.agent)
    inputs, advice = task.corrections(teacher.agent, teacher.agent, seed=5)
    assert len(inputs) == 20 * 6  # Which later bodies of 8, 10, 12 and 15 voxels divide too.
    assert advice == pytest.approx(task.demonstrate(teacher.agent, seed=5)[1], abs=2e-3)


def test_a_pupil_keeps_its_teachers_evolved_body_and_earns_what_is_stated(taichi):
    teacher = drawn(brain="mlp", task={"body": "grid", "steps": 20})
    results = list(Distillation(teacher, BRIEF).results())
    assert [each.stage for each in results] == list(STAGES)
    for result in results[1:]:
        pupil = Solution.from_detail(json.loads(json.dumps(result.solution.detail())))
        assert pupil.summary()["body"] == teacher.summary()["body"]
        assert pupil.summary()["size"] <= BRIEF.size
        share = pupil.spec.final_share if result.stage == "evolved" else 1
        assert pupil.spec.task.evaluate([pupil.agent], 0, share)[0].reward == result.reward
    assert results[1].reward <= results[2].reward <= results[3].reward


@pytest.fixture
def stored(tmp_path):
    teacher = typed("3 * pole_angle + 0.7 * pole_spin + 0.01 * sin(cart_position)", **CART)
    (tmp_path / "controller.json").write_bytes(teacher.files()["controller.json"])
    (tmp_path / "download.zip").write_bytes(teacher.zipped())
    return tmp_path


def test_the_command_shows_each_stages_error_beside_its_reward(stored, capsys):
    command = ["distil", str(stored), "--rounds", "1", "--evaluations", "48", "--threads", "1"]
    assert main([*command, "--json", "--size", "11"]) == 0
    report = json.loads(capsys.readouterr().out)
    teacher, offline, _, evolved = report["stages"]
    assert teacher["reward"] == 60 and min(offline["reward"], evolved["reward"]) > 57
    assert 0 < offline["error"] < 0.01 and evolved["size"] <= offline["size"] <= 11
    assert read_teacher(stored / "pupil-1").summary()["formulas"] == report["best"]["formulas"]
    assert read_teacher(stored / "download.zip").summary()["formulas"] == teacher["formulas"]
    assert main([*command, "--out", str(stored)]) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"genes": {"formulas": [["exit()#", "pole_angle"]]}}, "damaged"),
        ({"genes": {"formulas": [["add", "pole_angle"]]}}, "damaged"),
        ({"genes": {"formulas": [float("nan")]}}, "damaged"),
        ({"genes": {"formulas": ["smell"]}}, "There is no sensor 'smell'"),
        ({"genes": {}}, "damaged"),
        ({"spec": []}, "must be a table"),
        ({"version": 99}, "newer version"),
    ],
)
def test_a_wrong_teacher_is_refused(stored, change, message):
    path = stored / "controller.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        read_teacher(path)


def test_what_is_no_teacher_is_refused_in_a_line(tmp_path, capsys):
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    for name, cause in ("", "Cannot read"), ("empty.zip", "holds no"):
        assert main(["distil", str(tmp_path / name)]) == 2
        assert cause in capsys.readouterr().err
