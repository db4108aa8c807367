"""Which robots share a pack. It changes no bit of any result.

A pack works on every part that any of its robots has, so similar bodies should sit together.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simulator.body import Body
from simulator.constants import Voxel
from simulator.mesh import CACHED_MESHES, mesh_of
from simulator.packing import merge, voxel_keys

RIGID_COST = 0.25  # of keeping a voxel's sides rigid, where the voxel itself costs 1


def seating_order(bodies: Sequence[Body], lanes: int) -> list[int]:
    """The robots' numbers in the order in which they fill packs. Equal bodies follow each other."""
    robots: dict[Body, list[int]] = {}
    for number, body in enumerate(bodies):
        robots.setdefault(body, []).append(number)
    if lanes == 1 or len(bodies) <= lanes:
        return [number for numbers in robots.values() for number in numbers]
    distinct, order = list(robots), list[int]()
    # Choosing takes time in the square of the number of bodies, so it is done a part at a time.
    for first in range(0, len(distinct), CACHED_MESHES):
        waiting = distinct[first : first + CACHED_MESHES]
        costs = _costs(waiting)
        # A pack starts with the cheapest body left, and goes on with the one that adds least.
        lacking, seated = np.ones(costs.shape[1], bool), np.zeros(len(waiting), bool)
        for _ in waiting:
            best = np.where(seated, np.inf, np.einsum("ij,j", costs, lacking)).argmin()
            seated[best] = True
            newcomers = robots[waiting[best]]
            order += newcomers
            filled = len(order) % lanes
            if filled <= len(newcomers):
                lacking[:] = True
            if filled:
                lacking[costs[best] > 0] = False
    return order


def _costs(bodies: Sequence[Body]) -> NDArray[np.float32]:
    """What each body's parts cost, shape (bodies, parts): voxels, and then their rigid sides."""
    meshes = [mesh_of(body) for body in bodies]
    count, rows = merge([voxel_keys(mesh) for mesh in meshes])
    costs = np.zeros((len(bodies), 2, count), np.float32)
    for cost, mesh, own in zip(costs, meshes, rows, strict=True):
        cost[0, own], cost[1, own] = 1, RIGID_COST * (mesh.kinds == Voxel.RIGID)
    return costs.reshape(len(bodies), -1)
