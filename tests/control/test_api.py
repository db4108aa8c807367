"""``mlpie.evolve`` and ``mlpie.distil``, teachers from outside, and the download in C."""

import ctypes
import json
import shutil
import subprocess
import threading

import gymnasium
import numpy as np
import pytest

import mlpie
from mlpie.cli import main
from mlpie.control.tasks.gym import recipes
from mlpie.errors import InputError
from mlpie.formula import OPERATORS
from mlpie.formula.sampling import random_formula
from tests.control.odd_environments import Copy
from tests.control.test_gym import DIAL, alone, gym, policy_of, trusted  # noqa: F401
from tests.control.tools import typed

QUIET = {"threads": 1, "progress": False}
BRIEF = {"rounds": 1, "evaluations": 20, **QUIET}


def copier(**options):
    return gymnasium.wrappers.TimeLimit(Copy(**options), 5)


def test_a_function_that_makes_an_environment_gives_the_same_policy_on_one_core_or_two(tmp_path):
    scale = 0.5
    one, two = (
        mlpie.evolve(lambda: copier(scale=scale), evaluations=150, threads=cores, progress=False)
        for cores in (1, 2)
    )
    assert (one.formulas, one.reward) == (two.formulas, two.reward) and one.reward > -0.3
    assert one([0.4]) == pytest.approx([0.2], abs=0.06)
    assert "<math" in one._repr_html_() and "± " in repr(one)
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
    for wrong, cause in ((3, "this is a int"), (lambda: 3, "returned a int"), (None, "Give an")):
        with pytest.raises(InputError, match=cause):
            mlpie.evolve(wrong, **QUIET)


class Model:
    """As Stable-Baselines3's."""

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert deterministic
        return np.array(int(observation[2] + 0.3 * observation[3] > 0)), state


def test_a_model_with_predict_is_distilled():
    pupil = mlpie.distil(Model(), "CartPole-v1", task={"steps": 50, "episodes": 1}, **BRIEF)
    assert pupil.reward >= 0.9 * pupil.others[0]["reward"] == 45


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
