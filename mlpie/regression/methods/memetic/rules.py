"""A search's settings, in the form that compiled code reads."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import NAMES, Tree, second
from mlpie.formula.compiled.proofs import VALUE, proves
from mlpie.formula.operators import TABLE_OPERATORS, Array
from mlpie.regression.fitting.genes import CATEGORY, Genes
from mlpie.regression.fitting.judge import Scratch
from mlpie.regression.fitting.space import InputSpace
from mlpie.regression.promises import limits_of
from mlpie.regression.settings import FUNCTIONS, SearchSettings

_WHOLE_TREE = -1
_PROOF_BOXES = 60


class Rules(NamedTuple):
    """Sets of operators are bits, numbered as in ``nodes``."""

    max_size: int
    operators: int
    any_sums: bool  # Whether unlike quantities may be added with no weight.
    chains: NDArray[np.int64]  # Rows of (outer operator, set of inner ones, most on one path).
    required: NDArray[np.bool_]  # (required columns, inputs): which inputs stand for each.
    promises: Array  # Rows of (input, least slope, greatest); for VALUE, of the formula itself.


def bits(names: Iterable[str]) -> int:
    return sum(1 << NAMES.index(name) for name in names)


def make_rules(settings: SearchSettings, space: InputSpace) -> Rules:
    outside = 2 * settings.scaled  # The depth of a + b · f around f; its nodes are twice as many.
    chains = [(NAMES.index(outer), bits([inner]), most) for outer, inner, most in settings.nested]
    if settings.max_depth is not None:
        chains.append((_WHOLE_TREE, bits(TABLE_OPERATORS), settings.max_depth + outside))
    if settings.max_nesting is not None:
        chains.append((_WHOLE_TREE, bits(FUNCTIONS), settings.max_nesting))
    required = [[name in each for each in space.sources] for name in settings.required]
    names = [leaf.name for leaf in space.leaves]
    promises = [
        (VALUE if name is None else names.index(name), low, high)
        for name, low, high in limits_of(settings, space.data)
        if name is None or name in names
    ]
    return Rules(
        min(settings.max_size + 2 * outside, nodes.MOST_NODES)
        - sum(leaf.size - 1 for leaf in space.leaves),
        bits(settings.operators),
        settings.units == "off",
        np.array(chains, np.int64).reshape(-1, 3),
        np.array(required, np.bool_).reshape(-1, len(names)),
        np.array(promises, np.float64).reshape(-1, 3),
    )


@kernel
def lacking(genes: Genes, required: NDArray[np.bool_]) -> int:
    """The first required column that the genes do not use, or -1."""
    for group in range(len(required)):
        used = False
        for i in range(genes[0].span):
            used |= genes[i].op in (nodes.VAR, CATEGORY) and required[group, genes[i].column]
        if not used:
            return group
    return -1


@kernel
def allowed(tree: Tree, rules: Rules, spare_nodes: int, depths: Array) -> bool:
    """Whether the tree uses a column, and keeps to the limits and the operators.

    A weight and an added constant need no operator, and + stands for − too.
    """
    size, sums = tree[0].span, rules.operators & (1 << nodes.ADD | 1 << nodes.SUB)
    if size > rules.max_size + spare_nodes or tree[0].op == nodes.CONST:
        return False
    for i in range(size):
        op = tree[i].op
        if nodes.ARITY[op] and not rules.operators >> op & 1 and not (sums and nodes.SUM[op]):
            numeric = tree[i + 1].op == nodes.CONST or tree[second(tree, i)].op == nodes.CONST
            if not (numeric and (nodes.SUM[op] or op == nodes.MUL)):
                return False
    for rule in range(len(rules.chains)):
        outer, inner, most = rules.chains[rule, 0], rules.chains[rule, 1], rules.chains[rule, 2]
        for i in range(size - 1, -1, -1):
            op = tree[i].op
            below = max(depths[i + 1, 0], depths[second(tree, i), 0]) if nodes.ARITY[op] else 0.0
            depths[i, 0] = below + (inner >> op & 1)
            if op == outer and below > most:
                return False
        if outer == _WHOLE_TREE and depths[0, 0] > most:
            return False
    return True


@kernel
def keeps_promises(tree: Tree, rules: Rules, scratch: Scratch) -> bool:
    """After ``judge``: whether interval arithmetic proves every promise."""
    for promise in rules.promises:
        column, low, high = int(promise[0]), promise[1], promise[2]
        if not proves(tree, scratch.box, column, low, high, _PROOF_BOXES, scratch.proof):
            return False
    return True
