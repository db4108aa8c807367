import copy
import pickle
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import ImageColor

import simulator
from simulator import render
from simulator.envs import VoxelEnv, VoxelVectorEnv
from tests.simulator import references
from tests.simulator.references import BIPED, actions_of

pytestmark = pytest.mark.usefixtures("taichi")


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized space")  # the range is EvoGym's
@pytest.mark.filterwarnings("ignore:.*out of date")  # it takes "v1" for a newer version of "v0"
@pytest.mark.parametrize("task", list(simulator.TASKS))
def test_gymnasium_accepts_each_task(task):
    env = gymnasium.make(f"simulator.envs:voxel/{task}", body=BIPED, render_mode="rgb_array")
    check_env(env.unwrapped, skip_render_check=task != "Catcher-v0")
    assert env.action_space.shape == (10,)


@pytest.mark.parametrize("name", ["dropped package", "unstable", "topple", "finish"])
def test_stepping_gives_the_episode_of_one_launch(name):
    case = references.load()[name]
    task = replace(simulator.get_task(case["task"]), steps=case["length"])
    [episode] = simulator.replay(task, [case["body"]], [actions_of(case)], shifts=case["shifts"])
    env = VoxelEnv(task, case["body"], shifts=case["shifts"])
    for _ in range(2):
        first, _ = env.reset()
        results = [env.step(action) for action in actions_of(case)[: episode.steps]]
        observations, rewards, terminated, truncated, _ = zip(*results, strict=True)
        np.testing.assert_allclose(rewards, episode.rewards, atol=1e-5)
        assert not any(terminated[:-1] + truncated[:-1])
        assert (terminated[-1], truncated[-1]) == (bool(episode.ending), not episode.ending)
        repeated = np.array_equal(*[first, *observations][-2:])
        assert repeated == (name == "unstable")
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(actions_of(case)[0])


def test_a_vector_behaves_as_gymnasiums_own_vector_of_single_environments():
    task = replace(simulator.get_task("PlatformJumper-v0"), steps=45)
    options = {"body": [[2, 0], [1, 0], [1, 3]], "shifts": {"robot": (18.637, 3.123)}}
    ours = VoxelVectorEnv(18, task, **options)
    theirs = gymnasium.vector.SyncVectorEnv([lambda: VoxelEnv(task, **options)] * 18)
    assert np.array_equal(ours.reset(seed=0)[0], theirs.reset(seed=0)[0])
    ours.action_space.seed(0)
    ends = set()
    for step in range(70):
        actions = ours.action_space.sample()
        results = ours.step(actions)
        for one, other in zip(results[:4], theirs.step(actions)[:4], strict=True):
            assert np.array_equal(one, other)
        assert results[0] in ours.observation_space
        ends |= {step} if (results[2] | results[3]).any() else set()
    assert len(ends) > 1  # so some restarted while others ran


def test_make_vec_gives_the_batched_environment():
    envs = gymnasium.make_vec("voxel/Walker-v0", 3, body=BIPED, render_mode="rgb_array")
    assert isinstance(envs, VoxelVectorEnv)
    start, _ = envs.reset()
    envs.step(envs.action_space.sample())
    observations, _ = envs.reset(options={"reset_mask": np.array([False, True, False])})
    assert (observations == start).all(axis=1).tolist() == [False, True, False]
    assert [picture.shape for picture in envs.render()] == [(300, 600, 3)] * 3


def test_actions_of_the_wrong_shape_are_refused():
    with pytest.raises(simulator.InputError, match=r"shape \(3,\); each robot has 10"):
        VoxelEnv().step(np.ones(3))


def test_a_picture_shows_the_robot_in_the_middle_on_its_ground():
    body = [[3, 3, 3], [2, 4, 2], [1, 1, 1]]
    env = VoxelEnv("Walker-v0", body, render_mode="rgb_array")
    picture = env.render()
    kinds = simulator.Voxel
    for voxels_down, kind in enumerate(["HORIZONTAL", "VERTICAL", "RIGID", "FIXED"], -1):
        pixel = picture[150 + round(voxels_down * 300 / render.LEAST_VIEW), 300]
        assert tuple(pixel) == ImageColor.getrgb(render.COLOURS[kinds[kind]])
    [episode] = simulator.run("Walker-v0", [body], [simulator.Phases(0)], steps=9, record=True)
    assert np.array_equal(render.draw_step(episode.trajectory, 0), picture)
    assert not np.array_equal(render.draw_step(episode.trajectory, 9), picture)


@pytest.mark.parametrize("task", ["Walker-v0", "Carrier-v0"])
def test_copies_of_an_environment_go_on_alike_and_apart(task):
    env, actions = VoxelEnv(task), np.random.default_rng(0).uniform(0.6, 1.6, (6, 10))
    env.reset()
    env.step(actions[0])
    # Several, since an array may be aligned by chance.
    copies = [copy.deepcopy(env) for _ in range(4)] + [pickle.loads(pickle.dumps(env))]
    paths = [[each.step(action)[0].tolist() for action in actions] for each in [*copies, env]]
    assert all(path == paths[-1] for path in paths)
    assert copies[0].reset()[0].tolist() == env.reset()[0].tolist()
