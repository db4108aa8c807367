"""Gymnasium environments as tasks, against Gymnasium itself."""

import ast
import inspect
import json
import subprocess
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from mlpie.cli import main
from mlpie.control.engine import ControlEngine
from mlpie.control.presets import presets, read_spec
from mlpie.control.solution import Solution
from mlpie.control.tasks.gym import environments, episodes
from mlpie.control.tasks.gym.actions import actions_of
from mlpie.control.tasks.gym.catalogue import CATALOGUE, MUJOCO
from mlpie.control.tasks.gym.task import FRESH_SEEDS
from mlpie.errors import InputError
from mlpie.stored import pack, unpack
from tests.control import own_environment
from tests.control.tools import drawn, small, typed
from tests.programs import ROOT

DIAL = "tests.control.own_environment:Dial-v0"


def gym(environment="CartPole-v1", **options):
    return {"kind": "gymnasium", "environment": environment, **options}


def policy_of(solution):
    namespace = {"__name__": "policy"}
    exec(solution.files()["policy.py"], namespace)
    return namespace["policy"]


def plain_reward(solution, name, **options):
    """The downloaded policy's median in the fresh episodes, by a loop that is not ML-PIE's."""
    policy, totals = policy_of(solution), []
    for seed in FRESH_SEEDS:
        env, memory, total, over = gymnasium.make(name, **options), {}, 0, False
        observation, _ = env.reset(seed=seed)
        while not over:
            action = policy(observation, memory)
            assert env.action_space.contains(action)
            observation, reward, *ends, _ = env.step(action)
            total, over = total + float(reward), any(ends)
        totals.append(total)
    return np.median(totals)


@pytest.fixture(autouse=True)
def alone(monkeypatch, tmp_path):
    monkeypatch.setenv("MLPIE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("MLPIE_ENVIRONMENTS", raising=False)
    monkeypatch.setattr(episodes.RUNNER, "processes", 1)
    monkeypatch.setattr(episodes.RUNNER, "_known", {})


@pytest.fixture
def trusted():
    with environments.trusting(ROOT):
        yield


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_download_earns_the_stated_reward_in_the_plain_environment(name):
    solution = drawn(3, task=gym(name, steps=12), brain={"max_size": 80})
    stated = solution.checked_reward()
    assert stated == plain_reward(solution, name, max_episode_steps=12) != 0

    env, described = gymnasium.make(name), CATALOGUE[name]
    assert (described.steps, described.actions) == (
        env.spec.max_episode_steps, actions_of(env.action_space)[0]
    )  # fmt: skip
    assert len(described.observations) == (27 if name == "Ant-v5" else env.reset()[0].size)

    recording = json.loads(json.dumps(solution.record(), allow_nan=False))
    assert recording["reward"] == pytest.approx(stated)
    assert recording["rewards"][-1] == pytest.approx(stated, abs=1e-3)
    assert any(frame != recording["frames"][0] for frame in recording["frames"])
    assert recording["floor"] == name.startswith(("Hopper", "Walker", "HalfCheetah", "Ant"))


@pytest.mark.parametrize("brain", ["mlp", "rnn", "hebbian", "spiking", "pruned", "cgp", "lgp"])
def test_every_brain_downloads_as_it_was_run(brain):
    solution = drawn(task=gym("Pendulum-v1", steps=8), brain=brain)
    assert solution.checked_reward() == plain_reward(solution, "Pendulum-v1", max_episode_steps=8)


def test_names_stand_for_what_they_say():
    env = gymnasium.make("Hopper-v5").unwrapped
    observation, _ = env.reset(seed=0)
    named = dict(zip(CATALOGUE["Hopper-v5"].observations, observation, strict=True))
    assert named["leg_angle"] == env.data.joint("leg_joint").qpos
    assert named["velocity_z"] == env.data.joint("rootz").qvel
    assert named["torso_spin"] == env.data.joint("rooty").qvel
    ant = gymnasium.make("Ant-v5").unwrapped.model
    angles = [name for name in CATALOGUE["Ant-v5"].observations if name.endswith("_angle")]
    driven = [angles[joint - 1].replace("angle", "torque") for joint in ant.actuator_trnid[:, 0]]
    assert driven == list(CATALOGUE["Ant-v5"].outputs)
    balancing = typed("pole_angle + pole_spin", **gym(steps=100))
    assert balancing.checked_reward() == 100 > typed("0 - pole_angle", **gym()).checked_reward()


def test_the_eight_tasks_of_the_thesis_have_presets_for_each_genome_and_algorithm():
    names = [name for name, each in presets().items() if each.group.startswith("MuJoCo")]
    assert {presets()[name].spec.task.environment for name in names} == set(MUJOCO)
    for name in names:
        assert read_spec({"preset": name, "brain": "lgp", "algorithm": "ga"}).readable
        assert read_spec({"preset": name, "brain": "cgp", "algorithm": "nsga2"}).readable


def test_fitness_is_the_median_of_episodes_that_only_resampling_changes(monkeypatch):
    solution = typed("pole_angle", **gym(episodes=3))
    task, agents = solution.spec.task, [solution.agent]
    first = task.evaluate(agents, 1)
    assert first == task.evaluate(agents, 2)
    assert first[0].reward == sorted(episodes.RUNNER._known.values())[1]
    resampled = replace(task, resample=True)
    assert len({resampled.evaluate(agents, seed)[0].reward for seed in range(6)}) > 1


def test_the_front_is_confirmed_however_the_search_is_cut():
    spec = read_spec({"task": gym("Pendulum-v1", steps=20, episodes=1), "algorithm": small("ga")})
    whole, cut = ControlEngine(spec, 1), ControlEngine(spec, 1)
    whole.advance(90)
    for _ in range(30):
        cut.advance(3)
        cut = ControlEngine(spec, 1, state=unpack(pack(cut.state())))
    assert cut.state() == whole.state()
    front = whole.front_members()
    agents = [whole.solution(member).agent for member in front]
    again = spec.task.evaluate(agents, 0, spec.task.confirmation)
    assert [member.reward for member in front] == [trial.reward for trial in again]
    assert again != spec.task.evaluate(agents, 0)


def test_a_disabled_observation_reads_zero_in_the_download_too():
    solution = typed("pole_angle + pole_spin", **gym(steps=100))
    task = solution.spec.task.impairments()["pole_spin"]
    blind = Solution(replace(solution.spec, task=task), solution.genes)
    assert blind.checked_reward() == typed("pole_angle", **gym(steps=100)).checked_reward() < 100
    assert policy_of(blind)([0, 0, 0.1, -5]) == 1 != policy_of(solution)([0, 0, 0.1, -5])


@pytest.mark.parametrize(
    ("actions", "formulas", "expected"),
    [
        ("box", ["0", "99", "0 - 99"], [5, 1, 1]),
        ("grid", ["0.3", "99"], [[3], [4]]),
        ("discrete", ["30", "50", "40"], 0),  # Their tanh would tie.
        ("several", ["price", "1", "2", "3"], [6, 2]),
        ("switches", ["price", "noise"], [1, 0]),
    ],
)
def test_each_kind_of_action(trusted, actions, formulas, expected):
    solution = typed(*formulas, **gym(DIAL, arguments={"actions": actions}))
    assert np.asarray(policy_of(solution)([0.5, -0.5])).tolist() == expected
    assert solution.checked_reward() == plain_reward(solution, DIAL, actions=actions)
    assert solution.record()["frames"] == [[]] * 11
    assert all("{" not in port.meaning for port in solution.spec.legend().values())


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (gym("Nothing-v0"), "task.environment: Nothing-v0 raised NameNotFound"),
        (gym("no_such_module:A-v0"), "No module named 'no_such_module'"),
        (gym("FrozenLake-v1"), "its observation is a Discrete, and must be a Box"),
        (gym("a b"), "task.environment: must be one of CartPole-v1"),
        (gym(DIAL, arguments={"actions": "text"}), "its actions are a Text"),
        (gym(DIAL, arguments={"fault": "raises"}), "KeyError: 'gear' (own_environment.py, line"),
        (gym(observations=["a"]), "task.observations: must be a list of 4 names"),
        (gym(observations=list("abcd"), actions=["a"]), "must be unlike each other"),
        (gym(actions=["a\nimport os"]), "task.actions: must be a name of letters"),
    ],
)
def test_an_unusable_environment_is_refused_with_the_cause(trusted, task, message):
    with pytest.raises(InputError) as caught:
        read_spec({"task": task})
    assert message in str(caught.value)


def test_a_reward_that_is_not_a_number_is_the_worst(trusted):
    assert drawn(task=gym(DIAL, arguments={"fault": "nan"})).checked_reward() == -episodes.WORST


def test_only_a_command_or_the_operator_may_name_code(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    for task in (gym("planted:CartPole-v1"), gym("Hopper-v5", arguments={"xml_file": "/any"})):
        with pytest.raises(InputError, match="on the command line"):
            read_spec({"task": task})
    assert not (tmp_path / "imported").exists()

    monkeypatch.setenv("MLPIE_ENVIRONMENTS", "Pusher-v5, planted:CartPole-v1")
    assert len(read_spec({"task": gym("planted:CartPole-v1")}).task.ports.inputs) == 4
    assert (tmp_path / "imported").exists() and "planted" not in sys.modules


def test_without_mujoco_the_command_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    assert main(["evolve", "--preset", "swimmer"]) == 2
    assert "pip install 'gymnasium[mujoco]'" in capsys.readouterr().err


def test_the_command_evolves_ones_own_environment_on_two_cores_without_taichi_or_mujoco(tmp_path):
    (tmp_path / "dials.py").write_text(inspect.getsource(own_environment))
    (tmp_path / "spec.toml").write_text(
        "evaluations = 120\nalgorithm = { population = 16, offspring = 16 }\n"
        '[task]\nkind = "gymnasium"\n'
        'environment = "dials:Dial-v0"\nactions = ["sell", "wait", "buy"]\nepisodes = 3'
    )
    script = (
        "import sys; sys.modules.update(taichi=None, mujoco=None)\n"
        "from mlpie.cli import main; sys.exit(main())"
    )
    out, options = tmp_path / "out", ["--threads", "2", "--json", "--out"]
    command = [sys.executable, "-c", script, "evolve", tmp_path / "spec.toml", *options, out]
    best = json.loads(subprocess.check_output(command, cwd=ROOT))["best"]
    assert best["outputs"] == ["sell", "wait", "buy"] and "price" in "".join(best["formulas"])
    assert best["reward"] == best["checked_reward"] != best["search_reward"] > 2

    source = (out / "policy.py").read_text()
    imports = [node for node in ast.parse(source).body if isinstance(node, ast.Import)]
    assert {node.names[0].name for node in imports} - sys.stdlib_module_names == {"numpy"}
    printed = subprocess.check_output([sys.executable, "out/policy.py"], cwd=tmp_path, text=True)
    assert float(printed.split()[-1]) == best["reward"]
