import numpy as np
import pytest

import simulator
from simulator import Body, InputError

pytestmark = pytest.mark.usefixtures("taichi")

LIFE = [
    Body.of(rows)
    for rows in ([[0, 3, 4], [0, 0, 0]], [[0, 3, 4], [0, 4, 0]], [[3, 3, 4], [0, 4, 0]])
]
WAVES = simulator.Phases(np.arange(6).reshape(2, 3))


def test_an_offset_is_a_shift_of_one_robot():
    offsets = [(30.25, 2), (0, 0), (7.5, 0.5)]
    moved = simulator.run("Walker-v0", LIFE, [WAVES] * 3, steps=15, offsets=offsets)
    for body, offset, episode in zip(LIFE, offsets, moved, strict=True):
        [alone] = simulator.run("Walker-v0", [body], [WAVES], steps=15, shifts={"robot": offset})
        np.testing.assert_allclose(episode.com, alone.com, atol=1e-3)
    with pytest.raises(InputError, match="two numbers"):
        simulator.run("Walker-v0", LIFE, [WAVES] * 3, offsets=[(1, 2)])


@pytest.mark.parametrize(("shift", "floor"), [(0.0, 1), (22.5, 4)])
def test_each_stage_stands_on_the_ground_where_the_last_one_ended(shift, floor):
    hill = simulator.terrain_task("uphill", height=3 if shift else 0, spacing=14)
    [life] = simulator.grow(hill, [LIFE], [WAVES], [10, 12, 8], shift=shift, record=True)
    seen = life.trajectory
    outlines = seen.points[:, seen.corners]
    born = np.ptp(outlines, axis=2).max(axis=2) > 0
    assert born.sum(axis=1).tolist() == [2] * 10 + [3] * 12 + [4] * 9
    assert outlines[0, born[0], :, 0].min() == 1 + shift
    assert outlines[[0, 10, 22], :, :, 1].min(axis=(1, 2)) == pytest.approx([floor] * 3)
    assert life.steps == 30 and life.reward == pytest.approx(life.distance / 10, abs=1e-5)
    assert seen.kinds.tolist() == [3, 3, 4, 4]


def test_a_life_ends_with_its_first_ending_and_does_not_depend_on_others():
    lives, durations = [LIFE, LIFE[2:] * 3], [10, 10, 10]
    together = simulator.grow("Walker-v0", lives, [WAVES] * 2, durations, shift=96.7)
    assert [each.steps for each in together] == [30, 1]
    [alone] = simulator.grow("Walker-v0", [LIFE], [WAVES], durations, shift=96.7)
    assert np.array_equal(alone.com, together[0].com)


@pytest.mark.parametrize("task", ["Carrier-v0", "BidirectionalWalker-v0", "Climber-v0"])
def test_a_robot_cannot_grow_among_things_that_move_or_under_a_roof(task):
    with pytest.raises(InputError, match=f"cannot grow in {task}"):
        simulator.grow(task, [LIFE], [WAVES], [1, 1, 1])
