import numpy as np
import pytest

import simulator
from simulator import Ending, InputError, Phases, Placed, Task, World
from simulator.batch import Batch
from simulator.scene import scene_of
from tests.simulator.references import BIPED, SHIFTS

pytestmark = pytest.mark.usefixtures("taichi")


def population(count, shapes):
    rng = np.random.default_rng(1)
    bodies = [simulator.random_robot(rng, shapes[index % len(shapes)]) for index in range(count)]
    return bodies, [Phases(rng.uniform(0, 6, body.voxels.shape)) for body in bodies]


@pytest.mark.parametrize("task", [*SHIFTS, "Catcher-v0"])
def test_a_robot_is_the_same_to_the_bit_whatever_shares_its_batch(task):
    bodies, brains = population(20, [(5, 5), (3, 6), (4, 2)])
    together = simulator.run(task, bodies, brains, steps=120)
    backwards = simulator.run(task, bodies[::-1], brains[::-1], steps=120)[::-1]
    for one, other in zip(together, backwards, strict=True):
        assert one.states.tobytes() == other.states.tobytes()
        assert one.ending == other.ending
    for index in (0, 7, 17):
        [alone] = simulator.run(task, [bodies[index]], [brains[index]], steps=120)
        assert np.array_equal(alone.com, together[index].com)


def test_repeated_bodies_come_back_in_the_order_given():
    bodies, brains = [BIPED, [[3, 4]], BIPED], [Phases(0), Phases(1), Phases(range(10))]
    episodes = simulator.run("Walker-v0", bodies, brains, steps=[5, 9, 7])
    assert [episode.com.shape for episode in episodes] == [(6, 2), (10, 2), (8, 2)]
    [last] = simulator.run("Walker-v0", [BIPED], brains[2:], steps=7)
    assert np.array_equal(last.com, episodes[2].com)


def test_a_robot_that_blows_up_is_reported_and_harms_no_other():
    # Started below the plane, one robot is shot upwards; the other, set higher, falls freely.
    buried, clear = [[0]] * 5 + [[3]], [[3, 4]] + [[0, 0]] * 5
    options = {"shifts": {"robot": (-20, -5.5)}, "steps": 30}
    blown, fine = simulator.run("Walker-v0", [buried, clear], [Phases(0)] * 2, **options)
    assert blown.ending == Ending.BLEW_UP
    assert blown.reward == -3
    assert np.isfinite(blown.com).all()
    [alone] = simulator.run("Walker-v0", [clear], [Phases(0)], **options)
    assert fine.steps == 30
    assert np.array_equal(fine.com, alone.com)


@pytest.mark.parametrize("poison", [np.nan, np.inf, 1e30])
def test_a_state_that_is_not_a_number_stays_in_its_lane(poison):
    bodies, brains = population(3, [(4, 4)])
    scene = scene_of(simulator.get_task("BridgeWalker-v0"))
    clean, poisoned = (Batch(scene, bodies, brains, [9] * 3) for _ in range(2))
    poisoned._tables(1).lanes("points")["velocity"][poisoned.seats[1].points[0], :, 1] = poison
    expected, log = clean.advance(9), poisoned.advance(9)
    assert poisoned.ending(1).voids_step
    assert poisoned.steps(1) == 0
    assert log.rows[[0, 2]].tobytes() == expected.rows[[0, 2]].tobytes()


def test_free_fall_is_a_parabola():
    [episode] = simulator.replay("Walker-v0", [[[3]]], [np.ones((20, 1))], shifts={"robot": (9, 9)})
    time = 0.003 * np.arange(21)
    drop = 1100 * (time**2 / 2 - 0.1 * time**3 / 6)
    np.testing.assert_allclose(episode.com[:, 1], 10.5 - drop, atol=1e-4)
    assert not episode.touching.any()


def test_a_trajectory_holds_the_episode_and_its_actions_replay_it():
    brain = Phases(range(10))
    [episode] = simulator.run("Carrier-v0", [BIPED], [brain], steps=15, record=True)
    trajectory = episode.trajectory
    assert trajectory.kinds.tolist() == [3] * 8 + [4] * 2 + [2] * 6
    assert trajectory.ground.tolist() == [[column, 0] for column in range(100)]
    robot = np.unique(trajectory.corners[: trajectory.robot_voxels])
    np.testing.assert_allclose(trajectory.points[:, robot].mean(axis=1), episode.com, atol=1e-5)
    [again] = simulator.replay("Carrier-v0", [BIPED], [trajectory.actions])
    assert np.array_equal(again.com, episode.com)
    assert again.trajectory is None


def test_actions_are_clipped():
    wild, tame = simulator.replay("Walker-v0", [[[3, 4]]] * 2, [[[-5, 9]] * 9, [[0.6, 1.6]] * 9])
    assert np.array_equal(wild.com, tame.com)


def test_shifted_ground_carries_the_robot_like_ground_on_the_grid():
    def path(shifts):
        [episode] = simulator.run(
            "Walker-v0", [BIPED], [Phases(range(10))], steps=20, shifts=shifts
        )
        return episode.com

    moved = path({"robot": (5.637, 0.373), "ground": (0.5, 0.25)})
    np.testing.assert_allclose(moved - (0.5, 0.25), path({"robot": (5.137, 0.123)}), atol=1e-4)


def test_a_world_of_ones_own_may_be_empty_or_hold_every_kind_of_voxel():
    heap = Placed(simulator.Body.of([[1, 2, 3, 4], [5, 5, 5, 5]]), 0, 0)
    for objects, rest in (({}, 0.5), ({"heap": heap}, 2.5)):
        task = Task("own", World(objects), start=(1, 3))
        [episode] = simulator.replay(task, [[[3, 3]]], [np.ones((300, 2))])
        assert episode.com[-1, 1] == pytest.approx(rest, abs=0.1)


def test_no_robots_give_no_episodes():
    assert simulator.replay("Walker-v0", [], []) == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"task": "Swimmer-v0"}, "unknown task 'Swimmer-v0'; the tasks are Walker-v0"),
        ({"bodies": [[[3, 0, 3]]]}, "robot 0: the body is disconnected"),
        ({"bodies": [BIPED, BIPED]}, "2 bodies, but 1 arrays"),
        ({"actions": [np.ones((5, 9))]}, r"shape \(5, 9\).* 10 actuators"),
        ({"actions": [np.ones((0, 10))]}, "steps from 1"),
        ({"actions": [np.full((5, 10), np.nan)]}, "must be finite"),
        ({"shifts": {"box": (1, 1)}}, "cannot shift 'box'; Walker-v0 has robot, ground"),
        ({"shifts": {"robot": (np.nan, 1)}}, "two numbers"),
        ({"shifts": {"robot": 3}}, "two numbers"),
        ({"task": "Carrier-v0", "bodies": [np.full((6, 6), 3)]}, "too large for Carrier-v0"),
    ],
)
def test_bad_input_is_refused_with_its_cause(changes, cause):
    arguments = {"task": "Walker-v0", "bodies": [BIPED], "actions": [np.ones((5, 10))]}
    with pytest.raises(InputError, match=cause):
        simulator.replay(**arguments | changes)


@pytest.mark.parametrize("task", ["Walker-v0", "Carrier-v0", "PlatformJumper-v0"])
def test_a_long_run_pauses_between_launches_and_gives_the_same_bits(task, monkeypatch):
    rng, pauses = np.random.default_rng(0), []
    bodies = [simulator.random_robot(rng, (4, 4)) for _ in range(3)]
    brains = [simulator.MLP(rng.normal(size=28), period=3) for _ in bodies]
    options = {"steps": [90, 90, 31], "record": True, "between": lambda: pauses.append(1)}
    whole = simulator.run(task, bodies, brains, **options)
    assert not pauses
    monkeypatch.setattr("simulator.batch.CPU_THREAD_WORK", 3000)
    for ours, theirs in zip(simulator.run(task, bodies, brains, **options), whole, strict=True):
        assert np.array_equal(ours.rewards, theirs.rewards) and ours.ending == theirs.ending
        assert np.array_equal(ours.trajectory.points, theirs.trajectory.points)
        assert np.array_equal(ours.trajectory.inputs, theirs.trajectory.inputs)
    assert len(pauses) > 5


@pytest.mark.parametrize("task", ["BridgeWalker-v0", "Traverser-v0", "Catcher-v0"])
def test_leaving_out_the_limits_while_an_island_has_leeway_changes_no_bit(task):
    scene, (bodies, brains) = scene_of(simulator.get_task(task)), population(2, [(4, 4)])
    calm, strained = (Batch(scene, bodies, brains, [80] * 2) for _ in range(2))
    # Springs that are always too short in one lane leave no island of the pack any leeway.
    strained._tables(1).lanes("groups")["natural_length"][:, 1] *= 1.34
    ours, theirs = (batch.advance(80, frames=True).frames[0] for batch in (calm, strained))
    assert np.array_equal(ours, theirs) and strained.steps(1) == 80
    assert (calm._tables(0).lanes("islands")["leeway"][:, :2] > 0).all(axis=1).any()
    assert (strained._tables(1).lanes("islands")["leeway"][:, 1] <= 0).all()
