"""A search's settings, and the person's taste, in the form that compiled code reads."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import NAMES, Tree, second
from mlpie.formula.operators import TABLE_OPERATORS, Array
from mlpie.regression.settings import FUNCTIONS, SearchSettings, members

Integers = NDArray[np.int64]

_WHOLE_TREE = -1


class Rules(NamedTuple):
    """Sets of operators are bits, numbered as in ``nodes``."""

    max_size: int
    operators: int
    chains: Integers  # Rows of (outer operator, set of inner ones, most on one path inside it).
    required: NDArray[np.bool_]  # (required columns, variables): which variables stand for each.


def make_rules(settings: SearchSettings, sources: Mapping[str, str]) -> Rules:
    """``sources`` maps each variable, in the order of the data's rows, to its column."""

    def bits(names: Iterable[str]) -> int:
        return sum(1 << NAMES.index(name) for name in names)

    chains = [(NAMES.index(outer), bits([inner]), most) for outer, inner, most in settings.nested]
    if settings.max_depth is not None:
        chains.append((_WHOLE_TREE, bits(TABLE_OPERATORS), settings.max_depth))
    if settings.max_nesting is not None:
        chains.append((_WHOLE_TREE, bits(FUNCTIONS), settings.max_nesting))
    required = [np.isin(list(sources), members(name, sources)) for name in settings.required]
    return Rules(
        settings.max_size,
        bits(settings.operators),
        np.array(chains, np.int64).reshape(-1, 3),
        np.array(required, np.bool_).reshape(-1, len(sources)),
    )


@kernel
def lacking(tree: Tree, required: NDArray[np.bool_]) -> int:
    """The first required column that the tree does not use, or -1."""
    for group in range(len(required)):
        used = False
        for i in range(tree[0].span):
            used |= tree[i].op == nodes.VAR and required[group, tree[i].column]
        if not used:
            return group
    return -1


@kernel
def allowed(tree: Tree, rules: Rules, room: Array) -> bool:
    """Whether the tree obeys the rules, and no operator has only constants to work on."""
    size = tree[0].span
    if size > rules.max_size or tree[0].op == nodes.CONST or lacking(tree, rules.required) >= 0:
        return False
    for i in range(size):
        if nodes.ARITY[tree[i].op]:
            idle = tree[i + 1].op == nodes.CONST and tree[second(tree, i)].op == nodes.CONST
            loose = tree[i].op == nodes.POW and tree[second(tree, i)].op != nodes.CONST
            if idle or loose or not rules.operators >> tree[i].op & 1:
                return False
    for rule in range(len(rules.chains)):
        outer, inner, most = rules.chains[rule, 0], rules.chains[rule, 1], rules.chains[rule, 2]
        for i in range(size - 1, -1, -1):
            op = tree[i].op
            below = max(room[i + 1, 0], room[second(tree, i), 0]) if nodes.ARITY[op] else 0.0
            room[i, 0] = below + (inner >> op & 1)
            if op == outer and below > most:
                return False
        if outer == _WHOLE_TREE and room[0, 0] > most:
            return False
    return True
