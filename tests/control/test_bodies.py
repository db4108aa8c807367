"""What is particular to the drawn and the growing bodies. Their contract is in test_genomes.py."""

import math
from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage

from mlpie.control.bodies import BODIES
from mlpie.control.bodies.painted import NONE, largest_part
from mlpie.control.presets import read_spec
from mlpie.errors import InputError
from mlpie.search.genomes.reals import encode
from mlpie.search.genomes.topologies import Link
from tests.control.test_genomes import lineage
from tests.control.tools import drawn


def leaf(priority, phase=0.0):
    return [priority, -1, phase, []]


def levels(node):
    return 1 + max(map(levels, node[3]), default=0)


def test_the_largest_part_is_that_of_scipy():
    rng = np.random.default_rng(0)
    for _ in range(100):
        filled = rng.random(rng.integers(1, 7, 2)) < 0.55
        filled.flat[0] = True
        labels = ndimage.label(filled)[0].ravel()
        expected = np.flatnonzero(labels == np.bincount(labels)[1:].argmax() + 1)
        assert largest_part(np.flatnonzero(filled).tolist(), filled.shape[1]) == expected.tolist()


def test_a_painted_body_is_its_largest_part_at_the_bottom_left_with_its_phases():
    plan = BODIES["direct"](height=3, width=3)
    body = plan.build([NONE, 0, 3, NONE, NONE, 5, 4, NONE, NONE])
    assert body.voxels.tolist() == [[0, 0, 0], [3, 4, 0], [0, 1, 0]]
    assert body.phases[1].tolist() == [0, math.pi, 0]


@pytest.mark.parametrize("paint", [NONE, 4])
def test_a_grid_without_an_actuator_still_gives_a_robot(paint):
    assert BODIES["direct"](height=1, width=2).build([paint] * 2).actuators.sum() == 1


def test_materials_must_hold_an_actuator():
    with pytest.raises(InputError, match=r"task\.body\.materials: must be a list that holds an"):
        read_spec({"task": {"body": {"kind": "cppn", "materials": ["soft"]}}})


@pytest.mark.parametrize("side", [4, 10])
def test_a_cppn_draws_one_pattern_at_any_scale(side):
    # Inputs are x, y, distance and 1. It is filled within 0.9, and soft on the right.
    links = [Link.between(*each) for each in ((2, 4, -1.0), (3, 4, 0.9), (0, 6, 1.0))]
    plan = BODIES["cppn"](height=side, width=side, materials=["vertical", "soft"])
    body = plan.build({"nodes": [], "links": [[*link] for link in links]})
    assert body.filled.sum() == {4: 12, 10: 60}[side]
    shown = body.voxels[np.ix_(body.filled.any(axis=1), body.filled.any(axis=0))]
    assert np.array_equal(shown == 4, (shown == 2)[:, ::-1]) and not (shown[:, -1] == 4).any()


def test_an_mlp_fills_the_cells_from_its_median_up():
    plan = BODIES["mlp"](height=2, width=4, neurons=1, materials=["vertical"])
    # The hidden neuron rises with x and less with y, and the output follows it.
    assert plan.build(encode([1, 0.1, 0, 1, 0])).voxels.tolist() == [[4, 4, 0, 0], [4, 4, 0, 0]]
    assert plan.build(encode([0.1, 1, 0, 1, 0])).voxels.tolist() == [[0, 0, 0, 0], [4, 4, 4, 4]]


@pytest.mark.parametrize(
    ("schedule", "first", "last", "stage", "mean"),
    [("early", 6, 19, 10, 14.7), ("uniform", 8, 21, 15, 14.5), ("none", 14, 14, 15, 14)],
)
def test_the_schedules_are_those_of_the_thesis(schedule, first, last, stage, mean):
    plan = BODIES["growing-grid"](schedule=schedule)
    durations = plan.durations(210)
    sizes = [body.filled.sum() for body in plan.build(lineage(plan, 0, 2)[0]).stages]
    assert durations[:-1] == (stage,) * 13 and (sizes[0], sizes[-1]) == (first, last)
    assert np.average(sizes, weights=durations) == pytest.approx(mean, abs=0.05)
    assert all(sum(plan.durations(steps)) == steps for steps in (1, 5, 499))


@pytest.mark.parametrize("kind", ["growing-grid", "growing-tree"])
def test_each_stage_adds_at_most_a_voxel_and_changes_none(kind):
    plan = BODIES[kind](side=5)
    for genes in lineage(plan, 0, 12):
        body = plan.build(genes)
        assert body.stages[-1] == body
        for before, after in pairwise(body.stages):
            changed = before.voxels != after.voxels
            assert changed.sum() <= 1 and not before.filled[changed].any()


def test_a_tree_grows_by_priority_and_a_cell_is_taken_once():
    # North's best child is the root's cell. Its eastern one beats east's northern one to a cell.
    north = [0.9, 1, 0.5, [leaf(-0.5), leaf(1.0, 9), leaf(0.7, 0.25), leaf(-0.6)]]
    east = [0.5, -1, 0.0, [leaf(0.99, 9), leaf(0.4), leaf(0.3), leaf(0.2)]]
    body = BODIES["growing-tree"](side=5).build([0, -1, 1.0, [north, leaf(0.1), east, leaf(-0.9)]])
    assert body.stages[0].voxels[1:4, 2:].tolist() == [[4, 3, 0], [3, 3, 3], [0, 3, 0]]
    assert (body.phases[1:3, 2:4] / math.pi).tolist() == [[0.5, 0.25], [1, 0]]
    assert body.filled.sum() == 10  # The tree runs out before the schedule does.


def test_trees_keep_to_their_depth_and_have_four_children_or_none():
    def whole(node):
        return len(node[3]) in (0, 4) and all(map(whole, node[3]))

    trees = lineage(BODIES["growing-tree"](min_depth=2, max_depth=4), 0, 200)
    assert all(map(whole, trees)) and max(map(levels, trees)) == 4


def test_the_phases_of_a_body_drive_it_and_tell_it_from_its_twin():
    solution = drawn(preset="cppn-direct")
    task, agent = solution.spec.task, solution.agent
    assert agent.controller.phases is agent.body.phases
    plain, opposed = (task.build_body([paint] * 25) for paint in (0, 2))
    assert plain == opposed and task.identify_body(plain) != task.identify_body(opposed)


def test_a_body_cannot_grow_among_things_that_move():
    with pytest.raises(InputError, match=r"task\.world: must be one where nothing else moves"):
        read_spec({"preset": "development", "task": {"world": "BridgeWalker-v0"}})
