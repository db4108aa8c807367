"""The physics and the tasks, against EvoGym's own episodes."""

import numpy as np
import pytest
from scipy.stats import spearmanr

import simulator
from simulator import Ending
from simulator.envs import VoxelEnv
from tests.simulator import references
from tests.simulator.references import actions_of, body_of

pytestmark = pytest.mark.usefixtures("taichi")

CASES = references.load()
SHORT = [name for name in CASES if not name.startswith("long")]


def replay(*cases):
    bodies, actions = list(map(body_of, cases)), list(map(actions_of, cases))
    return simulator.replay(cases[0]["task"], bodies, actions, shifts=cases[0]["shifts"])


@pytest.mark.parametrize("name", SHORT)
def test_the_first_steps_follow_evogym(name):
    case = CASES[name]
    [episode] = replay(case)
    # Friction on the plane switches sign within a substep, which amplifies rounding.
    tolerance = 1e-2 if name == "plane" else 1e-4
    np.testing.assert_allclose(episode.com[:21], case["com"], atol=tolerance, rtol=0)
    assert episode.steps == case["steps"]
    assert episode.reward == pytest.approx(case["reward"], abs=2e-3)


@pytest.mark.parametrize(
    "name", [name for name in SHORT if CASES[name]["observation"] and name != "plane"]
)
def test_observations_are_evogyms(name):
    case = CASES[name]
    env = VoxelEnv(case["task"], case["body"], case.get("connections"), shifts=case["shifts"])
    env.reset()
    for action in actions_of(case)[:10]:
        observation, *_ = env.step(action)
    np.testing.assert_allclose(observation, case["observation"], atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("finish", Ending.FINISHED),
        ("fall", Ending.FELL),
        ("topple", Ending.TOPPLED),
        ("unstable", Ending.UNSTABLE),
        ("large", Ending(0)),
    ],
)
def test_endings(name, ending):
    assert replay(CASES[name])[0].ending == ending


def test_an_unstable_step_keeps_the_state_before_it_and_costs_three():
    [episode] = replay(CASES["unstable"])
    assert (episode.com[-1] == episode.com[-2]).all()
    assert episode.rewards[-1] == -3


def test_whole_episodes_end_near_evogyms_and_rank_alike():
    cases = [case for name, case in CASES.items() if name not in SHORT]
    episodes = replay(*cases)
    errors = [np.linalg.norm(e.com[-1] - c["end"]) for e, c in zip(episodes, cases, strict=True)]
    assert np.median(errors) < 0.3
    assert spearmanr([e.reward for e in episodes], [c["reward"] for c in cases]).statistic > 0.95
