"""The tree encoding of bodies that grow."""

import math
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count

import numpy as np

from mlpie.control.bodies.base import Phenotype
from mlpie.control.bodies.growing import Growing
from mlpie.options import OptionError, Real, Whole, option
from mlpie.search.genomes.base import Genes, Genome, Rng, pick

SIDES = ((-1, 0), (1, 0), (0, 1), (0, -1))  # North, south, east and west, in rows and columns.
DIGITS = 3

Path = tuple[int, ...]


class GrowingTree(Genome, Growing):
    """A node is [priority, material, phase in half turns, children], with four children or none.

    The root is the middle of the grid. Its children are its neighbours, and so on.
    """

    label = "Growing, from a tree"

    min_depth: int = option(3, "The fewest levels of a first tree.", Whole(1, 6))
    max_depth: int = option(6, "The most levels of any tree.", Whole(1, 6))
    crossover: float = option(0.75, "The chance of subtree crossover.", Real())
    phase_mutation: float = option(
        0.5, "The chance that a mutation moves every phase, and replaces no subtree.", Real()
    )
    sigma: float = option(0.35, "The standard deviation of that move.", Real(0, 100))

    def check(self) -> None:
        if self.min_depth > self.max_depth:
            raise OptionError("min_depth", f"must be at most max_depth, {self.max_depth}.")

    def create(self, rng: Rng) -> Genes:
        """Ramped half-and-half."""
        levels = int(rng.integers(self.min_depth, self.max_depth + 1))
        return _tree(rng, levels if rng.random() < 0.5 else self.min_depth, levels)

    def vary(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        crosses = rng.random() < self.crossover
        if not crosses and rng.random() < self.phase_mutation:
            return self._rephased(rng, first)
        # A level comes first, as nearly all nodes lie too deep for the body ever to reach them.
        path = _path(rng, first, int(rng.integers(self.max_depth)))
        room = self.max_depth - len(path)
        if crosses:
            fitting = [node for node, levels in _subtrees(other) if levels <= room]
            return _replaced(first, path, pick(rng, fitting))
        return _replaced(first, path, _tree(rng, 1, room))

    def _rephased(self, rng: Rng, node: Genes) -> Genes:
        phase = round(node[2] + rng.normal(0, self.sigma), DIGITS)
        return [*node[:2], phase, [self._rephased(rng, child) for child in node[3]]]

    def build(self, genes: Genes) -> Phenotype:
        """Of the nodes whose parent is a voxel and whose cell is free, the highest comes next."""
        order, born = count(), dict[int, Genes]()
        waiting = [(0.0, next(order), self.side // 2, self.side // 2, genes)]
        while waiting and len(born) < self.voxel_count:
            _, _, row, column, node = heappop(waiting)
            inside = 0 <= row < self.side and 0 <= column < self.side
            if inside and (cell := row * self.side + column) not in born:
                born[cell] = node
                for (down, right), child in zip(SIDES, node[3], strict=False):
                    heappush(waiting, (-child[0], next(order), row + down, column + right, child))
        phases = np.zeros(self.shape)
        phases.flat[list(born)] = [math.pi * node[2] for node in born.values()]
        return self.life(list(born), [node[1] > 0 for node in born.values()], phases)


def _tree(rng: Rng, least: int, most: int) -> Genes:
    """Between its least and its most levels, a node has children half of the time."""
    *values, coin = rng.uniform(-1, 1, 4).round(DIGITS).tolist()
    branches = most > 1 and (least > 1 or coin > 0)
    return [*values, [_tree(rng, least - 1, most - 1) for _ in SIDES] if branches else []]


def _path(rng: Rng, node: Genes, length: int) -> Path:
    """A random walk down from a node, which ends early at a leaf."""
    if not (length and node[3]):
        return ()
    side = int(rng.integers(len(SIDES)))
    return side, *_path(rng, node[3][side], length - 1)


def _subtrees(node: Genes) -> Iterator[tuple[Genes, int]]:
    """Each node with its number of levels, children first."""
    levels = 1
    for child in node[3]:
        for subtree, below in _subtrees(child):
            yield subtree, below
            levels = max(levels, below + 1)
    yield node, levels


def _replaced(node: Genes, path: Path, subtree: Genes) -> Genes:
    if not path:
        return subtree
    children = list(node[3])
    children[path[0]] = _replaced(children[path[0]], path[1:], subtree)
    return [*node[:3], children]
