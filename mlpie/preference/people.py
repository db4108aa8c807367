"""Simulated people, for experiments and rehearsals.

Each is a function of its kind and seed, on any variables and operators and at any depth. None
shares code with the estimators' features.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula, as_shown
from mlpie.formula.operators import PLAIN, Array
from mlpie.preference.phi import Model, phi, size

THESIS_KINDS = ("size", "phi", "W", "LW", "NW")
KINDS = (*THESIS_KINDS, "shape", "contrary", "familiar", "decimals", "repeats")

# Standard deviations of the thesis's weights. An operator that it lacks goes by its tier.
_SIGMAS = {op: (1.0, 3.0, 8.0, 30.0)[operator.tier - 1] for op, operator in OPERATORS.items()}
_SIGMAS |= {"var": 0.8, "const": 0.5, "max": 15, "min": 15}


class Person:
    """Answers by a hidden score, and gives the opposite answer in a share ``slips`` of pairs.

    - size, phi: the fixed proxies.
    - W, LW, NW: a random weight for each symbol; anew on each level; anew at each position.
    - shape: minds depth, lopsidedness and nested functions far more than the parts.
    - contrary: likes one of log, max and division, and dislikes one of +, − and ×.
    - familiar: knows about half of the variables, and minds the others.
    - decimals: minds size, and numbers that are not whole or else each of their decimal places.
    - repeats: minds size, and each further use of a variable.
    """

    def __init__(self, kind: str, seed: int = 0, slips: float = 0.0) -> None:
        if kind not in KINDS:
            raise InputError(f"There is no kind {kind!r}. Choose from {', '.join(KINDS)}.")
        if not 0 <= slips <= 1:
            raise InputError("The share of slips must be from 0 to 1.")
        self.kind, self.seed, self.slips = kind, seed, slips

    def score(self, models: Sequence[Model]) -> Array:
        """The hidden score. Higher is more readable."""
        if self.kind == "phi":
            return np.array([phi(model) for model in models])
        if self.kind == "size":
            return np.array([-size(model) for model in models], dtype=np.float64)
        costs: dict[str, Callable[[Formula], float]] = {
            "shape": self._shape,
            "contrary": self._contrary,
            "familiar": self._familiar,
            "decimals": self._decimals,
            "repeats": self._repeats,
        }
        cost = costs.get(self.kind, self._weighted)
        # Rounded, so that the same weights in another order make a tie.
        return -np.round([float(sum(map(cost, as_shown(model)))) for model in models], 9)

    def answer(self, left: Model, right: Model) -> Literal["left", "right", "tie"]:
        """The same pair always gets the same answer."""
        first, second = self.score([left, right])
        if first == second:
            return "tie"
        slipped = self.slips > 0 and (
            random.Random(f"{self.seed} {as_shown(left)} {as_shown(right)}").random() < self.slips
        )
        return "left" if (first > second) != slipped else "right"

    def _weighted(self, formula: Formula) -> float:
        total = 0.0
        for node, position in _positions(formula):
            where = {"W": 0, "LW": position.bit_length(), "NW": position}[self.kind]
            op = PLAIN.get(node.op, node.op)
            total += _SIGMAS[op] * abs(_normal(self.seed, self.kind, op, node.name, where))
        return total

    def _shape(self, formula: Formula) -> float:
        nodes = list(formula.walk())
        lopsided = sum(abs(node.args[0].depth - node.args[-1].depth) for node in nodes if node.args)
        nested = sum(
            _is_function(node) and any(map(_is_function, node.args)) for node in nodes if node.args
        )
        traits = {"depth": 4 * formula.depth, "lopsided": 2 * lopsided, "nested": 4 * nested}
        weighted = (abs(_normal(self.seed, name)) * value for name, value in traits.items())
        return 0.2 * formula.size + sum(weighted)

    def _contrary(self, formula: Formula) -> float:
        liked = max(["log", "max", "div"], key=lambda op: _normal(self.seed, "liked", op))
        disliked = max(["add", "sub", "mul"], key=lambda op: _normal(self.seed, "disliked", op))
        special = {liked: -0.5, disliked: 6.0}
        return sum(
            special.get(PLAIN.get(node.op, node.op), 3.0 if _is_function(node) else 1.0)
            for node in formula.walk()
        )

    def _familiar(self, formula: Formula) -> float:
        names = [node.name for node in formula.walk() if node.name]
        return formula.size + 4.0 * sum(_normal(self.seed, "knows", name) < 0 for name in names)

    def _decimals(self, formula: Formula) -> float:
        places = [len(f"{node.value:.4f}".rstrip("0").split(".")[1]) for node in formula.walk()]
        by_place = _normal(self.seed, "counts places") > 0
        return formula.size + self._dislike() * (
            sum(places) if by_place else sum(map(bool, places))
        )

    def _repeats(self, formula: Formula) -> float:
        names = [node.name for node in formula.walk() if node.name]
        return formula.size + self._dislike() * (len(names) - len(set(names)))

    def _dislike(self) -> float:
        """In symbols: mostly from 2 to 8."""
        return 4 * 2 ** _normal(self.seed, "dislike")


@lru_cache(maxsize=65_536)
def _normal(*key: object) -> float:
    """A standard normal draw that depends on the key alone."""
    return random.Random(" ".join(map(str, key))).gauss()


def _is_function(node: Formula) -> bool:
    return bool(node.args) and not OPERATORS[node.op].arithmetic


def _positions(formula: Formula) -> Iterator[tuple[Formula, int]]:
    """The root is at 1, and the arguments of position p are at 2p and 2p + 1."""
    stack = [(formula, 1)]
    while stack:
        node, position = stack.pop()
        yield node, position
        stack.extend((arg, 2 * position + side) for side, arg in enumerate(node.args))
