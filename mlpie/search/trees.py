"""Make and vary formula trees by Koza's subtree operators, for any variables and operators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mlpie.formula import OPERATORS, Formula
from mlpie.formula.sampling import random_formula

CROSSOVER = 0.9
MUTATION = 0.6
_ATTEMPTS = 50


def subtree(tree: Formula, place: int) -> Formula:
    """The subtree at ``place`` in the order of ``Formula.walk``."""
    return next(islice(tree.walk(), place, None))


def replaced(tree: Formula, place: int, new: Formula) -> Formula:
    """``tree`` with ``new`` as the subtree at ``place``."""
    if not place:
        return new
    args, start = [], 1
    for arg in tree.args:
        args.append(replaced(arg, place - start, new) if start <= place < start + arg.size else arg)
        start += arg.size
    return tree.with_args(args)


@dataclass(frozen=True)
class TreeVariation:
    """No tree is deeper than ``max_depth``. One that ``allows`` refuses is made again.

    After too many refusals, ``create`` returns a refused tree and ``vary`` the first parent.
    """

    variables: Sequence[str]
    operators: Sequence[str]
    max_depth: int = 4
    allows: Callable[[Formula], bool] = lambda tree: True

    def create(self, rng: np.random.Generator) -> Formula:
        """Ramped half-and-half: a random depth, reached by all branches half of the time."""
        for _ in range(_ATTEMPTS):
            depth = int(rng.integers(1, min(self.max_depth, 6) + 1))
            tree = self._full(rng, depth) if rng.random() < 0.5 else self._grown(rng, depth)
            if self.allows(tree):
                break
        return tree

    def vary(self, rng: np.random.Generator, first: Formula, other: Formula) -> Formula:
        """Subtree crossover, and then subtree mutation, each with its probability."""
        for _ in range(_ATTEMPTS):
            child = first
            if rng.random() < CROSSOVER:
                gift = subtree(other, int(rng.integers(other.size)))
                child = replaced(child, int(rng.integers(child.size)), gift)
            if rng.random() < MUTATION:
                new = self._grown(rng, int(rng.integers(min(self.max_depth, 3))))
                child = replaced(child, int(rng.integers(child.size)), new)
            if child.depth <= self.max_depth and self.allows(child):
                return child
        return first

    def _grown(self, rng: np.random.Generator, depth: int) -> Formula:
        return random_formula(rng, self.variables, self.operators, depth)

    def _full(self, rng: np.random.Generator, depth: int) -> Formula:
        if not depth:
            return self._grown(rng, 0)
        op = self.operators[int(rng.integers(len(self.operators)))]
        return Formula(op, tuple(self._full(rng, depth - 1) for _ in range(OPERATORS[op].arity)))
