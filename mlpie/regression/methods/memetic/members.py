"""A set of judged formulas, kept as arrays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.nodes import MOST_NODES, NODE, Tree
from mlpie.formula.operators import Array
from mlpie.regression.fitting.genes import GENE, WIDTH, Genes
from mlpie.regression.fitting.judge import METRICS, Metrics
from mlpie.regression.fitting.lengths import LEAST_EXPONENT
from mlpie.regression.fitting.writing import TREE_WIDTH
from mlpie.stored import State

_ODD_NODES = 0.7  # What a nat of oddness costs in survival.
_STORED = ("op", "span", "parent", "state", "depth", "moving", "column", "key", "value")


@dataclass(frozen=True)
class Members:
    """``found`` holds None until a tree is decoded. ``costs`` are under the present taste."""

    genes: Genes  # (members, WIDTH)
    trees: Tree  # (members, TREE_WIDTH)
    metrics: Metrics
    found: NDArray[np.object_]
    costs: Array

    @staticmethod
    def blank(count: int) -> Members:
        arrays = np.zeros((count, WIDTH), GENE), np.zeros((count, TREE_WIDTH), NODE)
        return Members(*arrays, np.zeros(count, METRICS), np.full(count, None), np.zeros(count))

    def __len__(self) -> int:
        return len(self.genes)

    def __getitem__(self, index: NDArray[np.intp]) -> Members:
        return Members(*(array.take(index, axis=0) for array in vars(self).values()))

    def __add__(self, other: Members) -> Members:
        return Members(*map(_join, vars(self).values(), vars(other).values()))

    @property
    def scores(self) -> Array:
        return self.metrics["score"]

    @property
    def sizes(self) -> NDArray[np.int16]:
        return self.trees["span"][:, 0]

    @property
    def efforts(self) -> Array:
        """The costs with the oddness, so that plain formulas survive beside closer odd ones."""
        spread = np.std(self.sizes) if len(self) else 0.0
        each_node = np.std(self.costs) / spread if spread else 1.0
        return self.costs + _ODD_NODES * each_node * self.metrics["oddness"]

    @property
    def usable(self) -> Members:
        """Those with a score, and with no exponent so small that it only tells zero from more."""
        members = self[np.flatnonzero(self.scores < np.inf)]
        genes = members.genes
        faint = (genes["op"] == nodes.VAR) & (np.abs(genes["value"]) < LEAST_EXPONENT)
        faint = (faint & (np.arange(WIDTH) < genes["span"][:, :1])).any(axis=1)
        return members[np.flatnonzero(~faint)] if faint.any() else members

    def counts(self, inputs: int) -> Array:
        """(members, kinds): how many of each operator, of constants, then of each input."""
        kinds, trees = nodes.VAR + inputs, self.trees[:, :MOST_NODES]
        kind = trees["op"] + trees["column"] * (trees["op"] == nodes.VAR)
        kind = kind + kinds * np.arange(len(self))[:, None]
        used = np.arange(MOST_NODES) < self.sizes[:, None]
        counts = np.bincount(kind[used], minlength=len(self) * kinds)
        return counts.reshape(len(self), kinds).astype(np.float64)

    def state(self) -> State:
        """Without the trees, which follow from the genes."""
        sizes = self.genes["span"][:, 0]
        used = self.genes[np.arange(WIDTH) < sizes[:, None]]
        return {
            "symbols": list(nodes.NAMES),
            "sizes": sizes.copy(),
            "genes": {name: used[name].copy() for name in _STORED},
            "metrics": {name: self.metrics[name].copy() for name in METRICS.names or ()},
        }

    @staticmethod
    def from_state(state: State) -> Members:
        members = Members.blank(len(state["sizes"]))
        used = np.zeros(state["sizes"].sum(), GENE)
        for name, values in state["genes"].items():
            used[name] = values
        codes = np.array([nodes.NAMES.index(name) for name in state["symbols"]])
        used["op"] = np.where(used["op"] < 0, used["op"], codes[used["op"].clip(0)])
        members.genes[np.arange(WIDTH) < state["sizes"][:, None]] = used
        for name, values in state["metrics"].items():
            members.metrics[name] = values
        return members


def _join(first: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    """Concatenate. NumPy copies records field by field, so they are joined as plain bytes."""
    if first.dtype.names is None:
        return np.concatenate([first, other])
    return np.concatenate([first.view(np.uint8), other.view(np.uint8)]).view(first.dtype)
