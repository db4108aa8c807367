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
from mlpie.control.solution import Solution, forget_specs
from mlpie.control.tasks.base import FreshRewards
from mlpie.control.tasks.gym import recipes
from mlpie.control.tasks.gym.actions import actions_of
from mlpie.control.tasks.gym.catalogue import CATALOGUE, MUJOCO
from mlpie.control.tasks.gym.runner import RUNNER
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
    """The downloaded policy's mean in the fresh episodes, by a loop that is not ML-PIE's."""
    policy, totals, env = policy_of(solution), [], gymnasium.make(name, **options)
    for seed in FRESH_SEEDS:
        memory, total, over = {}, 0, False
        observation, _ = env.reset(seed=seed)
        while not over:
            action = policy(observation, memory)
            assert env.action_space.contains(action)
            observation, reward, *ends, _ = env.step(action)
            total, over = total + np.asarray(reward).item(), any(ends)
        totals.append(total)
    return np.mean(totals)


@pytest.fixture(autouse=True)
def alone(monkeypatch, tmp_path):
    monkeypatch.setenv("MLPIE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("MLPIE_ENVIRONMENTS", raising=False)
    monkeypatch.setattr(RUNNER, "processes", 1)
    monkeypatch.setattr(RUNNER, "_known", {})
    monkeypatch.setattr(recipes, "_named", {})
    forget_specs()


@pytest.fixture
def trusted():
    with recipes.trusting(ROOT):
        yield


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_download_earns_the_stated_reward_in_the_plain_environment(name):
    solution = drawn(3, task=gym(name, steps=12), brain={"max_size": 80})
    stated = solution.fresh.mean
    assert stated == plain_reward(solution, name, max_episode_steps=12) != 0

    env, described = gymnasium.make(name), CATALOGUE[name]
    assert (described.steps, described.actions) == (
        env.spec.max_episode_steps, actions_of(env.action_space)[0]
    )  # fmt: skip
    assert len(described.observations) == (27 if name == "Ant-v5" else env.reset()[0].size)

    recording = json.loads(json.dumps(solution.record(), allow_nan=False))
    assert recording["reward"] == pytest.approx(np.median(solution.fresh.rewards))
    assert recording["rewards"][-1] == pytest.approx(recording["reward"], abs=1e-3)
    assert list(recording["terms"]) == list(described.outputs)
    assert env.observation_space.shape == (described.size or len(described.observations),)
    for test in solution.spec.task.variants("robustness").values():
        assert np.isfinite(test.practise([solution.agent], 0, 1)).all()
    assert any(frame != recording["frames"][0] for frame in recording["frames"])
    assert recording["floor"] == name.startswith(("Hopper", "Walker", "HalfCheetah", "Ant"))


@pytest.mark.parametrize("brain", ["mlp", "rnn", "hebbian", "spiking", "pruned", "cgp", "lgp"])
def test_every_brain_downloads_as_it_was_run(brain):
    solution = drawn(task=gym("Pendulum-v1", steps=8), brain=brain)
    assert solution.fresh.mean == plain_reward(solution, "Pendulum-v1", max_episode_steps=8)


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
    ant = gymnasium.make("Ant-v5", reset_noise_scale=0).unwrapped
    ant.reset()
    for name, (x, y, _) in zip(angles, ant.data.xanchor[1:], strict=True):
        assert name.startswith(f"{'front' if x > 0 else 'back'}_{'left' if y > 0 else 'right'}")
    balancing = typed("pole_angle + pole_spin", **gym(steps=100))
    assert balancing.fresh.mean == 100 > typed("0 - pole_angle", **gym()).fresh.mean


def test_the_eight_tasks_of_the_thesis_have_presets_for_each_genome_and_algorithm():
    names = [name for name, each in presets().items() if each.group.startswith("MuJoCo")]
    assert {presets()[name].spec.task.environment for name in names} == set(MUJOCO)
    for name in names:
        assert read_spec({"preset": name, "brain": "lgp", "algorithm": "ga"}).readable
        assert read_spec({"preset": name, "brain": "cgp", "algorithm": "nsga2"}).readable


def test_fitness_is_the_mean_of_episodes_that_only_resampling_changes(monkeypatch):
    solution = typed("pole_angle", **gym(episodes=3))
    task, agents = solution.spec.task, [solution.agent]
    first = task.evaluate(agents, 1)
    assert first == task.evaluate(agents, 2)
    assert first[0].reward == np.mean([total.reward for total in RUNNER._known.values()])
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
    task = solution.spec.task.variants("sensors")["pole_spin"]
    blind = Solution(replace(solution.spec, task=task), solution.genes)
    assert blind.fresh.mean == typed("pole_angle", **gym(steps=100)).fresh.mean < 100
    assert policy_of(blind)([0, 0, 0.1, -5]) == 1 != policy_of(solution)([0, 0, 0.1, -5])


@pytest.mark.parametrize(
    ("actions", "formulas", "expected"),
    [
        ("box", ["0", "99", "0 - 99"], [5, 99, 1]),
        ("grid", ["0.3", "99"], [[3], [4]]),
        ("discrete", ["30", "50", "40"], 0),  # Their tanh would tie.
        ("several", ["price", "1", "2", "3"], [6, 2]),
        ("switches", ["price", "noise"], [1, 0]),
    ],
)
def test_each_kind_of_action(trusted, actions, formulas, expected):
    solution = typed(*formulas, **gym(DIAL, arguments={"actions": actions}))
    assert np.asarray(policy_of(solution)([0.5, -0.5])).tolist() == expected
    assert solution.fresh.mean == plain_reward(solution, DIAL, actions=actions)
    assert solution.record()["frames"] == [[]] * 11
    assert all("{" not in port.meaning for port in solution.spec.legend().values())


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (gym("Nothing-v0"), "task.environment: Nothing-v0 raised NameNotFound"),
        (gym("no_such_module:A-v0"), "No module named 'no_such_module'"),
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


def test_the_headline_is_the_mean_and_the_spread_even_if_a_few_episodes_fail():
    fresh = FreshRewards((100,) * 22 + (0,) * 3).to_json()
    assert (fresh["reward"], round(fresh["spread"]), fresh["worst"]) == (88, 33, 0)


def test_the_terms_of_a_replay_add_up_to_their_formula():
    solution = typed("3 * pole_angle - cart_position * 2 - pole_spin + 1", **gym(steps=9))
    (_, whole), *terms = solution.record()["terms"]["push_right"]
    assert [text for text, _ in terms][::2] == ["3 * pole_angle", "-1 * pole_spin"]
    assert np.sum([values for _, values in terms], axis=0) == pytest.approx(whole, abs=1e-3)
    many = typed(" + ".join(f"{k} * pole_spin" for k in (1, *range(1, 10))), **gym(steps=9))
    (_, whole), *terms = many.record()["terms"]["push_right"]
    assert [text for text, _ in terms][-2:] == ["9 * pole_spin", "3 smaller terms"]
    assert np.sum([values for _, values in terms], axis=0) == pytest.approx(whole, abs=1e-3)


def test_a_file_never_chooses_what_code_runs(tmp_path, monkeypatch, capsys):
    (tmp_path / "theirs.py").write_text("open('imported', 'w')")
    detail = typed("pole_angle", **gym(steps=5)).detail()
    detail["spec"]["task"]["environment"] = "theirs:CartPole-v1"
    (tmp_path / "controller.json").write_text(json.dumps(detail))
    state = {"seed": 0, "spec": detail["spec"], "engine": {}}
    (tmp_path / "checkpoint.npz").write_bytes(pack(state))
    (tmp_path / "mine.toml").write_text('preset = "cart-pole"')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    distil = ["distil", ".", "--rounds=0", "--evaluations=2", "--threads=1"]
    for command in (
        distil,
        [*distil, "--environment=CartPole-v1"],
        ["evolve", "mine.toml", "--out=."],
    ):
        assert main(command) == 2 and "names code to import" in capsys.readouterr().err
    assert not (tmp_path / "imported").exists()
    assert main([*distil, "--environment=theirs:CartPole-v1"]) == 0
    assert (tmp_path / "imported").exists()

    planted = Solution(drawn(task=gym()).spec, {"formulas": [["open('run', 'w') and abs", 1]]})
    with pytest.raises(KeyError):
        planted.agent.controller.act()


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
