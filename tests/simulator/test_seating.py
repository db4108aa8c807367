from itertools import groupby

import numpy as np
import pytest

import simulator
from simulator import Body
from simulator.seating import seating_order


def test_similar_bodies_share_a_pack():
    wide = [Body.of([[3, 3, kind, 3, 3]]) for kind in (1, 2, 3, 4)]
    tall = [Body.of([[4], [4], [kind], [4], [4]]) for kind in (1, 2, 3, 4)]
    order = seating_order([body for pair in zip(wide, tall, strict=True) for body in pair], 4)
    assert {frozenset(order[:4]), frozenset(order[4:])} == {
        frozenset({0, 2, 4, 6}),
        frozenset({1, 3, 5, 7}),
    }


@pytest.mark.parametrize("lanes", [1, 4, 16])
def test_each_robot_gets_one_seat_beside_its_equals(lanes, monkeypatch):
    monkeypatch.setattr("simulator.seating.CACHED_MESHES", 7)
    rng = np.random.default_rng(0)
    distinct = [simulator.random_robot(rng, (3, 3)) for _ in range(20)]
    bodies = [distinct[number] for number in rng.integers(20, size=70)]
    order = seating_order(bodies, lanes)
    assert sorted(order) == list(range(70))
    assert len(list(groupby(bodies[number] for number in order))) == len(set(bodies))
