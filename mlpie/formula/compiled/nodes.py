"""A formula as an array of nodes in prefix order.

``span`` counts the nodes of a subtree. So a tree's size is ``tree[0].span``, the first argument
of node i is at i + 1, and its second follows the first one's span. A set of nodes is the bits of
one integer, which is why a tree has at most ``MOST_NODES``.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import OPERATORS, Formula, Operator, const
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.operators import TABLE_OPERATORS

Tree = Any  # An array of NODE. Compiled code reads the fields as attributes.
NODE = np.dtype([("op", "i2"), ("span", "i2"), ("column", "i4"), ("value", "f8")], align=True)
MOST_NODES = 63

# An opcode is a place in NAMES. It changes when the table does, so what is stored names its own.
NAMES = (*TABLE_OPERATORS, "const", "var")
ADD, SUB, MUL, DIV, PDIV = map(NAMES.index, ("add", "sub", "mul", "div", "pdiv"))
SQUARE, CUBE, POW, SQRT, ABS = map(NAMES.index, ("square", "cube", "pow", "sqrt", "abs"))
EXP, LOG, MAX, MIN, CONST, VAR = map(NAMES.index, ("exp", "log", "max", "min", "const", "var"))


def by_opcode(fact: Callable[[Operator], Any]) -> NDArray[Any]:
    """A column of the table of operators, for compiled code. Leaves have 0."""
    return np.pad([fact(OPERATORS[name]) for name in TABLE_OPERATORS], (0, 2))


ARITY = by_opcode(lambda operator: operator.arity)
SUM = by_opcode(lambda operator: operator.family == "sum")
FUNCTION = by_opcode(lambda operator: operator.family == "function")
EXPONENT = by_opcode(lambda operator: float(operator.exponent))
ODD = by_opcode(lambda operator: operator.parity == "odd")
POLE = by_opcode(lambda operator: operator.pole)
_BINARY = frozenset(np.flatnonzero(ARITY == 2).tolist())


def encode(formula: Formula, columns: Mapping[str, int], width: int = MOST_NODES) -> Tree:
    """``columns`` gives each variable's row in the data. The array has ``width`` nodes.

    A category counts as a variable, whose row must hold the number of each row's level.
    """
    tree = np.zeros(width, NODE)
    tree[: formula.size] = [
        (VAR, 1, columns[node.name], 0)
        if node.name
        else (NAMES.index(node.op), node.size, 0, node.value)
        for node in formula.walk()
    ]
    return tree


def decode(tree: Tree, variables: Sequence[Formula]) -> Formula:
    """``variables`` holds the leaf for each row of the data."""
    return _build(iter(tree[: tree["span"][0]].tolist()), variables)


def _build(nodes: Iterator[tuple[int, int, int, float]], variables: Sequence[Formula]) -> Formula:
    op, _, column, value = next(nodes)
    if op == VAR:
        return variables[column]
    if op == CONST:
        return const(value)
    first = _build(nodes, variables)
    return Formula(NAMES[op], (first, _build(nodes, variables)) if op in _BINARY else (first,))


@kernel
def second(tree: Tree, i: int) -> int:
    """The place of node i's second argument, or of its only one."""
    return i + 1 + (tree[i + 1].span if ARITY[tree[i].op] == 2 else 0)


@kernel
def exponent_of(tree: Tree, i: int) -> float:
    """The p for which node i turns a positive first argument u into u^p, or 0 if there is none."""
    return tree[second(tree, i)].value if tree[i].op == POW else EXPONENT[tree[i].op]


@kernel
def keeps_sign(tree: Tree, i: int) -> bool:
    """Whether node i is an odd function of its first argument."""
    return exponent_of(tree, i) % 2 == 1 if tree[i].op == POW else ODD[tree[i].op]


@kernel
def put(out: Tree, at: int, op: int, value: float) -> int:
    """Write an operator or a constant, and return the next place. ``measure`` sets its span."""
    out[at].op = op
    out[at].column = 0
    out[at].value = value
    return at + 1


@kernel
def measure(tree: Tree, size: int) -> None:
    """Set the spans of a tree of ``size`` nodes."""
    for i in range(size - 1, -1, -1):
        end = i + 1
        if ARITY[tree[i].op]:
            last = second(tree, i)
            end = last + tree[last].span
        tree[i].span = end - i
