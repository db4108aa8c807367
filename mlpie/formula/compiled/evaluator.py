"""The values of a tree's nodes on all rows, and the root's derivative by each of them."""

import math

from mlpie.formula.compiled import functions, nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import Tree, second
from mlpie.formula.compiled.vectors import fill, multiply, scale
from mlpie.formula.operators import PROTECTION, Array


@kernel
def place(tree: Tree, i: int) -> int:
    """Where in ``values`` node i's are found after ``forward``."""
    return nodes.MOST_NODES + tree[i].column if tree[i].op == nodes.VAR else i


@kernel
def forward(tree: Tree, values: Array) -> int:
    """Compute every node, and return the root's place.

    ``values`` has room for the values of ``MOST_NODES`` nodes, followed by each variable's.
    """
    for i in range(tree[0].span - 1, -1, -1):
        op = tree[i].op
        if op == nodes.CONST:
            fill(values[i], tree[i].value)
        elif op != nodes.VAR:
            a, b = values[place(tree, i + 1)], values[place(tree, second(tree, i))]
            apply(op, values[i], a, b)
    return place(tree, 0)


@kernel
def apply(op: int, out: Array, a: Array, b: Array) -> None:
    """Write the operator's values. One with a single argument ignores ``b``."""
    rows = len(out)
    if op == nodes.ADD:
        for i in range(rows):
            out[i] = a[i] + b[i]
    elif op == nodes.SUB:
        for i in range(rows):
            out[i] = a[i] - b[i]
    elif op == nodes.MUL:
        multiply(out, a, b)
    elif op == nodes.DIV:
        for i in range(rows):
            out[i] = a[i] / b[i]
    elif op == nodes.PDIV:
        for i in range(rows):
            out[i] = a[i] / _guarded(b[i])
    elif op == nodes.MAX:
        for i in range(rows):
            out[i] = a[i] if a[i] > b[i] or math.isnan(a[i]) else b[i]
    elif op == nodes.MIN:
        for i in range(rows):
            out[i] = a[i] if a[i] < b[i] or math.isnan(a[i]) else b[i]
    elif op == nodes.SQUARE:
        multiply(out, a, a)
    elif op == nodes.CUBE:
        for i in range(rows):
            out[i] = a[i] * a[i] * a[i]
    elif op == nodes.POW:
        odd = b[0] % 2 == 1
        for i in range(rows):
            out[i] = math.copysign(abs(a[i]) ** b[0], a[i] if odd else 1.0)
    elif op == nodes.SQRT:
        for i in range(rows):
            out[i] = math.sqrt(abs(a[i]))
    elif op == nodes.ABS:
        for i in range(rows):
            out[i] = abs(a[i])
    elif nodes.FUNCTION[op]:
        for i in range(rows):
            out[i] = functions.value(op, a[i])


@kernel
def _guarded(divisor: float) -> float:
    if abs(divisor) < PROTECTION:
        return -PROTECTION if divisor < 0 else PROTECTION
    return divisor


@kernel
def backward(tree: Tree, values: Array, slopes: Array, factor: float, wanted: int) -> None:
    """After ``forward``, fill ``slopes`` (nodes, rows) with ``factor`` · ∂root/∂node.

    Only the set of nodes ``wanted`` is filled, and the paths that lead to them.
    """
    fill(slopes[0], factor)
    for i in range(tree[0].span):
        if not nodes.ARITY[tree[i].op]:
            continue
        last = second(tree, i)
        for arg in range(i + 1, last + 1, tree[i + 1].span):
            if (wanted >> arg) & ((1 << tree[arg].span) - 1):
                own = values[place(tree, arg)]
                other = values[place(tree, i + 1 + last - arg)]
                chain(tree[i].op, arg == i + 1, slopes[arg], slopes[i], values[i], own, other)


@kernel
def chain(
    op: int, first: bool, out: Array, above: Array, result: Array, own: Array, other: Array
) -> None:
    """Write ``above`` · ∂result/∂own. ``first`` says whether ``own`` is the first argument."""
    rows = len(out)
    if nodes.SUM[op]:
        scale(out, above, 1.0 if first or op == nodes.ADD else -1.0)
    elif op == nodes.MUL:
        multiply(out, above, other)
    elif op in (nodes.DIV, nodes.PDIV) and first:
        apply(op, out, above, other)
    elif op in (nodes.DIV, nodes.PDIV):
        for i in range(rows):
            flat = op == nodes.PDIV and abs(own[i]) < PROTECTION
            out[i] = 0.0 if flat else -above[i] * result[i] / own[i]
    elif op in (nodes.MAX, nodes.MIN):
        for i in range(rows):
            out[i] = above[i] * (result[i] != other[i])
    elif op == nodes.SQUARE:
        for i in range(rows):
            out[i] = 2 * above[i] * own[i]
    elif op == nodes.CUBE:
        for i in range(rows):
            out[i] = 3 * above[i] * own[i] * own[i]
    elif op == nodes.POW and not first:
        for i in range(rows):
            out[i] = above[i] * result[i] * math.log(abs(other[i]) if other[i] else 1.0)
    elif op in (nodes.POW, nodes.SQRT, nodes.ABS):
        power = other[0] if op == nodes.POW else nodes.EXPONENT[op]
        for i in range(rows):
            out[i] = power * above[i] * result[i] / (own[i] if own[i] else 1.0)
    elif nodes.FUNCTION[op]:
        for i in range(rows):
            out[i] = functions.slope(op, above[i], own[i], result[i])
