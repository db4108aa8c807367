"""A set of judged trees, kept as arrays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.nodes import NODE, Tree
from mlpie.formula.operators import Array
from mlpie.regression.methods.memetic.judge import FACTS, Facts
from mlpie.stored import State

# The order of the opcodes in a checkpoint of release 0.1, which does not name them.
_SYMBOLS_0_1 = (
    *("add", "sub", "mul", "div", "pdiv", "max", "min", "square", "cube"),
    *("sqrt", "exp", "log", "plog", "abs", "sin", "cos", "const", "var"),
)


@dataclass(frozen=True)
class Members:
    """``formulas`` holds None until a tree is decoded. ``costs`` are under the present taste."""

    trees: Tree  # (members, nodes)
    facts: Facts
    formulas: NDArray[np.object_]
    costs: Array

    @staticmethod
    def of(trees: Tree, facts: Facts) -> Members:
        return Members(trees, facts, np.full(len(trees), None), np.zeros(len(trees)))

    @staticmethod
    def none(width: int) -> Members:
        return Members.of(np.zeros((0, width), NODE), np.zeros(0, FACTS))

    def __len__(self) -> int:
        return len(self.trees)

    def __getitem__(self, index: NDArray[np.intp]) -> Members:
        return Members(*(array.take(index, axis=0) for array in vars(self).values()))

    def __add__(self, other: Members) -> Members:
        return Members(*map(_join, vars(self).values(), vars(other).values()))

    @property
    def scores(self) -> Array:
        return self.facts["score"]

    @property
    def sizes(self) -> NDArray[np.int16]:
        return self.trees["span"][:, 0]

    def counts(self, variables: int) -> Array:
        """(members, kinds): how many of each operator, of constants, then of each variable."""
        kinds = nodes.VAR + variables
        kind = self.trees["op"] + self.trees["column"] + kinds * np.arange(len(self))[:, None]
        counts = np.bincount(kind[self._used()], minlength=len(self) * kinds)
        return counts.reshape(len(self), kinds).astype(np.float64)

    def _used(self) -> NDArray[np.bool_]:
        return np.arange(self.trees.shape[1]) < self.sizes[:, None]

    def state(self) -> State:
        used = self.trees[self._used()]
        return {
            "sizes": self.sizes.copy(),
            "symbols": list(nodes.NAMES),
            "ops": used["op"].astype(np.int8),
            "spans": used["span"].astype(np.int8),
            "columns": used["column"][used["op"] == nodes.VAR],
            "values": used["value"][used["op"] == nodes.CONST],
            "facts": {name: self.facts[name].copy() for name in FACTS.names or ()},
        }

    @staticmethod
    def from_state(state: State, width: int) -> Members:
        used = np.zeros(len(state["ops"]), NODE)
        codes = np.array([nodes.NAMES.index(name) for name in state.get("symbols", _SYMBOLS_0_1)])
        used["op"], used["span"] = codes[state["ops"]], state["spans"]
        used["column"][used["op"] == nodes.VAR] = state["columns"]
        used["value"][used["op"] == nodes.CONST] = state["values"]
        trees = np.zeros((len(state["sizes"]), width), NODE)
        trees[np.arange(width) < state["sizes"][:, None]] = used
        facts = np.zeros(len(trees), FACTS)
        for name, values in state["facts"].items():
            facts[name] = values
        return Members.of(trees, facts)


def _join(first: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    """Concatenate. NumPy copies records field by field, so they are joined as plain bytes."""
    if first.dtype.names is None:
        return np.concatenate([first, other])
    return np.concatenate([first.view(np.uint8), other.view(np.uint8)]).view(first.dtype)
