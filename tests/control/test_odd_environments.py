"""An environment gives the right result, or a message that names the cause."""

import json

import gymnasium
import numpy as np
import pytest

from mlpie.cli import main
from mlpie.control.interruption import watched
from mlpie.control.presets import read_spec
from mlpie.control.solution import Solution
from mlpie.control.tasks.gym import faults, inspection
from mlpie.control.tasks.gym.episodes import Total
from mlpie.errors import InputError
from mlpie.stored import unpack
from tests.control import odd_environments
from tests.control.test_gym import alone, gym, plain_reward, policy_of, trusted  # noqa: F401
from tests.control.tools import typed

pytestmark = pytest.mark.usefixtures("trusted")


def odd(name, **options):
    return gym(f"tests.control.odd_environments:{name}-v0", **options)


@pytest.mark.parametrize("name", ["Unbounded", "Clip", "Huge"])
def test_an_action_without_bounds_is_the_formula_itself(name):
    solution = typed("20 * x0", **odd(name))
    assert solution.fresh.mean == pytest.approx(0, abs=1e-4)
    assert solution.spec.legend()["action0"].meaning.startswith("entry 0 of the action is action0")
    with pytest.raises(InputError, match="action0 has no bounds to scale a network's output"):
        read_spec({"task": odd(name), "brain": "mlp"})


@pytest.mark.parametrize(
    ("name", "actions"), [("HalfOpen", [0, 50]), ("Narrow", [0.1, 0.7]), ("ArrayReward", [-1, 1])]
)
def test_an_action_keeps_within_its_bounds_and_earns_what_is_stated(name, actions):
    solution = typed("50 * x0", **odd(name))
    assert [policy_of(solution)([x])[0] for x in (-1, 1)] == pytest.approx(actions, abs=1e-15)
    assert solution.fresh.mean == pytest.approx(plain_reward(solution, f"{name}-v0"))


def test_an_episode_without_a_time_limit_runs_to_its_end(monkeypatch):
    day = typed("0", **odd("Day", episodes=1))
    assert day.spec.task.evaluate([day.agent], 0)[0].reward == 100
    monkeypatch.setattr(inspection, "MOST_STEPS", 50)
    with pytest.raises(
        InputError, match=r"no time limit, and the episode has not ended.*task.steps"
    ):
        read_spec({"task": odd("Endless")})
    assert len(typed("0", **odd("Endless", steps=7)).record()["rewards"]) == 8


def test_a_controller_of_the_first_release_keeps_the_meaning_that_it_had():
    def stored(formulas, **task):
        detail = typed(*formulas, **task).detail() | {"version": 1}
        del detail["spec"]["task"]["rules"]
        return Solution.from_detail(detail)

    assert policy_of(stored(["20 * x0"], **odd("Unbounded")))([1.0]) == pytest.approx(1)
    assert stored(["0"], **odd("Day")).spec.task.ports.steps == 1000
    legend = stored(["0"] * 8, **gym("Ant-v5")).spec.legend()
    assert "the back left hip" in legend["front_right_hip_angle"].meaning


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Norm", "remembers earlier episodes"),
        ("NormReward", "NormalizeReward"),
        ("Wearing", "remembers earlier episodes"),
        ("NanReward", "at step 1 of the episode with seed 0: its reward is not a number"),
        ("TwoRewards", "must be one number"),
        ("WrongShape", "its observation has 2 numbers, and its observation_space 1"),
        ("Sentence", "its observation holds a Text"),
    ],
)
def test_what_would_give_a_wrong_number_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        read_spec({"task": odd(name)})


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Raises", "ZeroDivisionError: division by zero (odd_environments.py, line"),
        ("Hangs", "it gave no answer for 0.4 seconds (odd_environments.py, line"),
        ("Blind", "entry 0 of its observation is not a number"),
        ("Far", "entry 0 of its observation is infinite"),
        ("Old", "it must return 5 values"),
    ],
)
def test_a_failure_ends_the_search_with_its_cause_and_step_and_keeps_the_checkpoint(
    name, cause, tmp_path, capsys, monkeypatch
):
    (spec := tmp_path / "spec.toml").write_text(
        f'task = {{ kind = "gymnasium", environment = "{odd(name)["environment"]}" }}'
    )
    read_spec({"task": odd(name)})
    monkeypatch.setattr(faults, "HANG_SECONDS", 0.4 if name == "Hangs" else 20)
    assert main(["evolve", str(spec), "--threads=1", f"--out={tmp_path}"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line and "at step 3 of the episode with seed" in line
    assert unpack((tmp_path / "checkpoint.npz").read_bytes())["engine"]["evaluations"] == 0


def test_parts_and_choices_are_named_in_the_order_of_gymnasiums_flattening():
    names = read_spec({"task": odd("Mixed")}).task.ports.inputs
    assert names[:5] == ("arm_angle", "gear_is_minus_1", "gear_is_0", "gear_is_1", "rest_0_0_is_0")
    flat = gymnasium.spaces.flatten(odd_environments.MIXED, seen := odd_environments.mixed(0.25))
    for name, value in zip(names, flat, strict=True):
        assert policy_of(typed(name, **odd("Mixed")))(seen) == pytest.approx(np.tanh(value))
    lake = typed("state_is_0", "0.5", "0", "0", **gym("FrozenLake-v1", steps=9))
    assert [policy_of(lake)(state) for state in (0, 4)] == [0, 1]
    assert lake.fresh.mean == plain_reward(lake, "FrozenLake-v1", max_episode_steps=9)


def test_a_readings_last_value_and_its_change_are_on_offer():
    solution = typed("x0_change - 2 * x0_last", **odd("Unbounded", history=True))
    policy, memory = policy_of(solution), {}
    assert [policy([x], memory)[0] for x in (1, 4, 2)] == [-2, 1, -10]
    with pytest.raises(ValueError, match=r"with a new \{\} for each episode"):
        policy([1])
    with pytest.raises(ValueError, match="has 1 numbers, and this has 3"):
        policy([[1], [4], [2]], memory)
    assert solution.fresh.mean == pytest.approx(plain_reward(solution, "Unbounded-v0"))


def test_in_practice_a_walker_earns_nothing_by_standing_and_little_by_leaning():
    solution = typed("0", **odd("Walker"))
    task, agents = solution.spec.task, [solution.agent]
    assert (task.practise(agents, 0, 2), task.evaluate(agents, 0)[0].reward) == ([2.5], 6.25)
    stands, dives, walks = Total(1000, 1000, ()), Total(300, 100, ()), Total(1200, 1000, ())
    leans = Total(1030, 1000, ())
    assert [each.practice for each in (stands, leans, dives, walks)] == [0, 60, 300, 400]


def test_practice_finds_a_rare_fall_at_the_start_in_few_steps():
    solution, odd_environments.Ledge.played = typed("1", **odd("Ledge")), 0
    rewards = [solution.spec.task.practise([solution.agent], seed, 3)[0] for seed in range(10)]
    assert np.mean(rewards) == pytest.approx(0.9 * 200 + 0.1 * 3, rel=0.03)
    assert np.std(rewards) < 15  # Three whole episodes alone have 34.
    assert odd_environments.Ledge.played < 2.1 * 10 * 3 * 200


def test_noise_delay_and_a_changed_parameter_cost_what_they_should():
    solution = typed("20 * x0", **odd("Unbounded", steps=200))
    variants = solution.spec.task.variants("robustness")
    misses = {
        name: -task.practise([solution.agent], 1, 4)[0] / 200 for name, task in variants.items()
    }
    spread = 20 / 3**0.5  # Of 20 times a uniform number.
    assert misses["noise of 10%"] == pytest.approx(0.1 * spread * (2 / np.pi) ** 0.5, rel=0.1)
    assert misses["a delay of 1 step"] == pytest.approx(20 * 2 / 3, rel=0.1)
    assert misses["scale × 1.25"] == pytest.approx(5 / 2, rel=0.1)
    assert misses["no change"] == pytest.approx(0, abs=1e-4)
    heavier = variants["scale × 1.25"].variants("robustness")
    assert heavier["scale × 0.8"].changes == (("scale", 1.0),)


def test_an_episode_can_be_stopped_in_its_midst():
    solution, looks = typed("0.125", **odd("Day")), []

    def stop():
        looks.append(1)
        if len(looks) == 3:
            raise TimeoutError

    with pytest.raises(TimeoutError), watched(stop):
        solution.spec.task.evaluate([solution.agent], 0)


def test_the_search_finds_a_round_weight_far_from_one(tmp_path, capsys):
    task = f'task = {{ kind = "gymnasium", environment = "{odd("Clip")["environment"]}" }}'
    (spec := tmp_path / "spec.toml").write_text(f"evaluations = 300\n{task}")
    assert main(["evolve", str(spec), "--threads=1", "--json"]) == 0
    best = json.loads(capsys.readouterr().out)["best"]
    assert best["reward"] > -2.5 and best["size"] <= 5  # Doing nothing earns -50.
