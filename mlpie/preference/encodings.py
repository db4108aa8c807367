"""The thesis's three encodings of a formula as a vector."""

from collections.abc import Sequence

import numpy as np

from mlpie.formula import OPERATORS, as_shown
from mlpie.formula.operators import PLAIN, Array
from mlpie.preference.phi import Model

MAX_DEPTH = 4
POSITIONS = 2 ** (MAX_DEPTH + 1) - 1
_BLOCKS = {"counts": 1, "levels": MAX_DEPTH + 1, "onehot": POSITIONS}


class FormulaEncoding:
    """Blocks with one count for each operator, each variable, and all constants together.

    "counts" has one block, "levels" one for each level and "onehot" one for each position. The
    first two end with three ratios of shape. Beyond the thesis: a node deeper than 4 counts at
    its ancestor of depth 4, the formulas of a model add up, an unknown variable counts as a
    constant, and an unknown operator as an even blend of the known ones.
    """

    def __init__(self, kind: str, variables: Sequence[str], operators: Sequence[str]) -> None:
        self.kind = kind
        plain = dict.fromkeys(PLAIN.get(op, op) for op in operators)
        self._operators = {op: i for i, op in enumerate(plain)}
        self._variables = {name: len(plain) + i for i, name in enumerate(dict.fromkeys(variables))}
        self._block = len(self._operators) + len(self._variables) + 1
        self._arity = max(OPERATORS[op].arity for op in operators)
        self.size = _BLOCKS[kind] * self._block + (0 if kind == "onehot" else 3)

    def __call__(self, model: Model) -> Array:
        vector = np.zeros(self.size)
        constant = self._block - 1
        level = [(formula, 0) for formula in as_shown(model)]
        widths: list[int] = []
        leaves = 0
        while level:
            depth = min(len(widths), MAX_DEPTH)
            widths.append(len(level))
            for node, position in level:
                start = self._block * {"counts": 0, "levels": depth, "onehot": position}[self.kind]
                if not node.args:
                    leaves += 1
                    known = node.op == "var" and node.name in self._variables
                    vector[start + (self._variables[node.name] if known else constant)] += 1
                elif (op := PLAIN.get(node.op, node.op)) in self._operators:
                    vector[start + self._operators[op]] += 1
                else:
                    vector[start : start + len(self._operators)] += 1 / len(self._operators)
            level = [
                (arg, position if depth == MAX_DEPTH else 2 * position + 1 + side)
                for node, position in level
                for side, arg in enumerate(node.args)
            ]
        if widths and self.kind != "onehot":
            nodes = sum(widths)
            vector[-3:] = len(widths) / nodes, self._arity / max(widths), leaves / nodes
        return vector
