"""``mlpie.evolve`` and ``mlpie.distil``, teachers from outside, and the download in C."""

import ctypes
import itertools
import json
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.mujoco.inverted_pendulum_v5 import InvertedPendulumEnv

import mlpie
from mlpie.cli import main
from mlpie.control.imitation.outside import OutsideTeacher
from mlpie.control.passed_in import name_of
from mlpie.control.tasks.gym import faults, recipes
from mlpie.control.tasks.gym.task import Gym
from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula
from mlpie.formula.sampling import random_formula
from mlpie.stored import unpack
from tests.control.odd_environments import Copy
from tests.control.test_gym import DIAL, alone, gym, policy_of, trusted  # noqa: F401
from tests.control.tools import typed

QUIET = {"threads": 1, "progress": False}
BRIEF = {"rounds": 1, "evaluations": 20, **QUIET}


def copier(**options):
    return wrappers.TimeLimit(Copy(**options), 5)


def test_a_function_that_makes_an_environment_gives_the_same_policy_on_one_core_or_two(tmp_path):
    scale = 0.5
    one, two = (
        mlpie.evolve(lambda: copier(scale=scale), evaluations=150, threads=cores, progress=False)
        for cores in (1, 2)
    )
    assert (one.formulas, one.reward) == (two.formulas, two.reward) and one.reward > -0.3
    assert one([0.4]) == pytest.approx([0.2], abs=0.06)
    assert '<math display="inline"' in one._repr_html_()
    assert "± " in repr(one) and "tanh(action0)" in repr(one)
    one.save(tmp_path)
    assert {"policy.py", "policy.c", "controller.json"} < {path.name for path in tmp_path.iterdir()}


def test_an_id_that_only_this_process_registered_works_on_two_cores(monkeypatch):
    own = gymnasium.envs.registration.EnvSpec(
        "Mine-v0", lambda scale: Copy(scale=scale), max_episode_steps=3
    )
    monkeypatch.setitem(gymnasium.registry, "Mine-v0", own)
    task = {"arguments": {"scale": 0.0}}
    assert mlpie.evolve("Mine-v0", evaluations=1, task=task, threads=2, progress=False).reward == 0


def test_an_environment_that_a_copy_would_change_is_used_as_it_is():
    heavy = gymnasium.make("InvertedPendulum-v5", max_episode_steps=30)
    heavy.unwrapped.model.opt.gravity[2] = 0
    locked = copier()
    locked.lock = threading.Lock()
    for env, name in ((heavy, "python/InvertedPendulum-v5"), (locked, "python/Copy")):
        result = mlpie.evolve(env, evaluations=1, task={"episodes": 1}, **QUIET)
        assert recipes.make(recipes.recipe_of(name, "{}")) is env and np.isfinite(result.reward)
    assert list(result.formulas) == ["action0"]


def test_what_is_no_environment_is_refused():
    for wrong, cause in (
        (3, "this is a int"),
        (lambda: 3, "and returned a int"),
        (None, "Give an"),
    ):
        with pytest.raises(InputError, match=cause):
            mlpie.evolve(wrong, **QUIET)
    with pytest.raises(InputError, match="not a vector of them"):
        mlpie.evolve(gymnasium.make_vec("CartPole-v1", 2), **QUIET)


def test_wrappers_keep_the_names_and_parameters_that_still_hold():
    def task(env):
        return Gym(environment=name_of(env))

    rescaled = task(wrappers.RescaleAction(gymnasium.make("Pendulum-v1"), -1, 1))
    assert list(rescaled.legend()) == ["pole_cosine", "pole_sine", "pole_spin", "pole_torque"]
    flipped = task(wrappers.TransformAction(gymnasium.make("CartPole-v1"), lambda a: 1 - a, None))
    assert flipped.ports.outputs == ("action0",) and "pole_spin" in flipped.ports.inputs
    assert task(lambda: gymnasium.make("Ant-v5")).ports == Gym(environment="Ant-v5").ports
    own = task(wrappers.TimeLimit(InvertedPendulumEnv(), 77))
    assert (own.ports.steps, own.description.parameters) == (77, ("mass", "friction"))
    named = copier()
    named.unwrapped.metadata = {"observation_names": ["price"]}
    assert task(named).ports.inputs == ("price",)
    assert task(wrappers.FrameStackObservation(named, 2)).ports.inputs == ("x0", "x1")


def test_a_result_keeps_its_own_environment_when_another_takes_its_name():
    first = mlpie.evolve(copier(scale=0.0), evaluations=1, **QUIET)
    for use in (
        lambda: first.robustness()["no change"],
        lambda: mlpie.distil(first, **BRIEF).reward,
    ):
        assert (
            mlpie.evolve(copier(scale=9), start=first.formulas, evaluations=1, **QUIET).reward < -9
        )
        assert use() == 0


def test_a_search_does_not_go_on_in_an_environment_that_was_edited(tmp_path, capsys):
    def search(scale, **options):
        mlpie.evolve(copier(scale=scale), evaluations=2, out=tmp_path, threads=1, **options)
        return capsys.readouterr().err

    assert "Going on" not in search(0.5)
    assert "Going on from 2 evaluations" in search(0.5)
    with pytest.raises(InputError, match=r"another environment.*with fresh=True"):
        search(0.6)
    assert "Going on" not in search(0.6, fresh=True)


@pytest.mark.parametrize(
    ("mishap", "ending"),
    [(lambda: 1 / 0, InputError), (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt)],
)
def test_a_search_without_a_folder_is_kept_if_it_is_cut_short(
    mishap, ending, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    env, steps = copier(), itertools.count()
    env.lock = threading.Lock()  # It cannot be copied, so its steps are counted here.
    env.unwrapped.pay = lambda reward: (next(steps) == 2000 and mishap()) or reward
    mlpie.evolve(copier(), evaluations=1, **QUIET)
    assert not list(tmp_path.iterdir())
    with pytest.raises(ending, match="The same call goes on with out=") as caught:
        mlpie.evolve(env, **QUIET)
    [folder] = tmp_path.iterdir()
    assert repr(str(folder)) in str(caught.value)
    assert unpack((folder / "checkpoint.npz").read_bytes())["engine"]["evaluations"] > 0


def test_a_notebook_gets_a_bar_that_fills(monkeypatch):
    drawn = []
    display = SimpleNamespace(
        HTML=str, display=lambda *_, **k: SimpleNamespace(update=drawn.append)
    )
    shell = SimpleNamespace(kernel=1)
    monkeypatch.setitem(
        sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell, display=display)
    )
    monkeypatch.setattr("mlpie.progress._PAUSE", -1)
    mlpie.evolve(copier(), evaluations=20, threads=1)
    mlpie.distil(lambda seen: seen, copier(), evaluations=20, threads=1)
    for doing in ("20 evaluations; best reward", "Evolving further"):
        assert any(f'<progress value="1.000"></progress> {doing}' in each for each in drawn)


class Model:
    """As Stable-Baselines3's."""

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert deterministic
        return np.array(int(observation[2] + 0.3 * observation[3] > 0)), state


def test_a_model_with_predict_is_distilled():
    pupil = mlpie.distil(Model(), "CartPole-v1", task={"steps": 50, "episodes": 1}, **BRIEF)
    assert pupil.reward >= 0.9 * pupil.others[0]["reward"] == 45


def test_a_teacher_may_answer_in_any_usual_way():
    task = Gym(environment="CartPole-v1", steps=30)
    expected = OutsideTeacher(Model(), task).lesson(1).outputs
    assert set(expected.ravel()) == {-1, 1}

    def remembering(seen, memory):
        memory["first"] = memory.get("first", seen[0])
        return np.bool_(Model().predict(seen, deterministic=True)[0])

    relay = SimpleNamespace(predict=lambda seen, **more: Model().predict(seen, **more))
    for teacher in (Model, Model().predict, lambda: Model(), relay, remembering):
        assert (OutsideTeacher(teacher, task).lesson(1).outputs == expected).all()
    pair = SimpleNamespace(predict=lambda seen: (0.5, -7))
    swimming = OutsideTeacher(pair, Gym(environment="Swimmer-v5", steps=1)).lesson(1)
    assert swimming.outputs.tolist() == [[0.5, -1]]


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        (lambda seen: 1 / 0, r"raised ZeroDivisionError: division by zero \(test_api.py, line"),
        (lambda seen: time.sleep(60), "hangs at step 1 "),
        (lambda seen: np.nan, "cannot be used at step 1 .* is nan, and must be 1 number"),
        (lambda seen: [[1], [1, 2]], "cannot be used .* must be 1 number"),
        (lambda seen: 0.7, "cannot be used .* it chose 0.7, and must choose .* from 0 to 1"),
    ],
)
def test_a_teachers_fault_is_not_blamed_on_the_environment(teacher, cause, monkeypatch):
    monkeypatch.setattr(faults, "HANG_SECONDS", 0.4 if "hangs" in cause else 20)
    with pytest.raises(InputError, match=f"^The teacher {cause}"):
        mlpie.distil(teacher, "CartPole-v1", **BRIEF)


def test_a_teacher_that_never_leaves_its_balance_gives_a_short_and_round_pupil():
    def teacher(seen):
        return 3 * np.tanh(seen @ [0.082, 1.57, 0.159, 0.264])

    task = {"steps": 300, "episodes": 1}
    pupil = mlpie.distil(teacher, "InvertedPendulum-v5", task=task, **BRIEF | {"rounds": 0})
    _, offline, corrected, _ = pupil.others
    assert offline["reward"] == corrected["reward"] == 300 and corrected["size"] <= 11
    formula = Formula.parse(corrected["formulas"][0])
    assert formula == formula.rounded(2)


def test_the_command_distils_a_function_with_an_unbounded_action(tmp_path, monkeypatch, capsys):
    (tmp_path / "my_teacher.py").write_text("def act(seen):\n    return 20 * seen")
    monkeypatch.chdir(tmp_path)
    command = ["distil", "--rounds=0", "--evaluations=5", "--threads=1", "--json", "--teacher"]
    where = "--environment=tests.control.odd_environments:Unbounded-v0"
    assert main([*command, "my_teacher:act", where]) == 0
    assert json.loads(capsys.readouterr().out)["best"]["formulas"] == ["20 * x0"]
    for arguments, cause in (
        (["my_teacher:act"], "needs --environment"),
        (["my_teacher:other", where], "Cannot load my_teacher:other"),
        (["my_teacher:act", "--environment=CartPole-v1"], "must be 1 number"),
    ):
        assert main([*command, *arguments]) == 2 and cause in capsys.readouterr().err


@pytest.mark.skipif(not shutil.which("cc"), reason="There is no C compiler")
@pytest.mark.parametrize(
    "task",
    [
        gym("Hopper-v5", history=True, disabled=["height"]),
        gym(DIAL, arguments={"actions": "box"}, observations=["double", "NAN"]),
        gym(DIAL, arguments={"actions": "several"}),
        gym(DIAL, arguments={"actions": "grid"}),
    ],
    ids=lambda task: task.get("arguments", {}).get("actions", "hopper"),
)
def test_the_c_function_acts_as_the_python_one(task, tmp_path, trusted):  # noqa: F811
    rng, solution = np.random.default_rng(0), mlpie.control.presets.read_spec({"task": task})
    ports, count = solution.task.ports, solution.task.conditions.reading.count
    operators = [name for name, each in OPERATORS.items() if each.for_controllers]
    for number in range(2):
        texts = [
            " + ".join(f"0.1 * ({random_formula(rng, ports.inputs, operators, 3)})" for _ in "abc")
            for _ in ports.outputs
        ]
        solution = typed(*texts, **task)
        (tmp_path / "policy.c").write_bytes(solution.files()["policy.c"])
        flags = ["-std=c99", "-Wall", "-Werror", "-shared", "-fPIC", "-o", f"{number}.so"]
        subprocess.run(["cc", *flags, "policy.c", "-lm"], cwd=tmp_path, check=True)
        in_c, in_python = ctypes.CDLL(tmp_path / f"{number}.so").policy, policy_of(solution)
        memory, c_memory = {}, np.zeros(count + 1)
        for observation in rng.normal(size=(30, count)):
            expected = np.ravel(in_python(observation, memory))
            action = np.zeros(len(expected))
            in_c(observation.ctypes, action.ctypes, c_memory.ctypes)
            assert action == pytest.approx(expected, rel=1e-5, abs=1e-6)
