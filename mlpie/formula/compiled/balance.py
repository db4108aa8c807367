"""Let a formula's constants absorb a change of scale or offset in one of its subtrees.

A model is ``a + b * f``, so f matters only up to such a change itself. That is why
``2 * x + 6 * y + 1`` can be written as ``x + 3 * y``, with four nodes fewer.
"""

import math

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import (
    Tree,
    copy,
    exponent_of,
    keeps_sign,
    parent_of,
    put,
    second,
    sibling_of,
    splice,
)
from mlpie.formula.operators import Array

# A subtree's own constants can multiply it by a positive number, by -1, or add a number to it.
_SCALES, _FLIPS, _SHIFTS = 1, 2, 4
_FACTOR, _OFFSET, _ABLE = range(3)


@kernel
def _survey(tree: Tree, plan: Array) -> None:
    """Note what each subtree can absorb, and plan no change for it."""
    for i in range(tree[0].span - 1, -1, -1):
        op = tree[i].op
        able = _SCALES | _FLIPS | _SHIFTS if op == nodes.CONST else 0
        if nodes.ARITY[op]:
            last = second(tree, i)
            a, b = int(plan[i + 1, _ABLE]), int(plan[last, _ABLE])
            if nodes.SUM[op]:
                able = a & b | (a | b) & _SHIFTS
            elif nodes.ARITHMETIC[op]:
                able = (a | b) & ~_SHIFTS
                if tree[last].op == nodes.CONST:
                    able |= a
                elif tree[i + 1].op == nodes.CONST and op == nodes.MUL:
                    able |= b
            elif op in (nodes.MAX, nodes.MIN):
                able = a & b & ~_FLIPS
            elif exponent_of(tree, i):
                able = a & (_SCALES | _FLIPS * keeps_sign(tree, i))
            elif op == nodes.LOG and a & _SCALES:
                able = _SHIFTS
            elif op == nodes.EXP and a & _SHIFTS:
                able = _SCALES
        plan[i, _FACTOR], plan[i, _OFFSET], plan[i, _ABLE] = 1.0, 0.0, able


@kernel
def _assign(plan: Array, i: int, factor: float, offset: float) -> bool:
    """Plan that node i becomes ``factor * node + offset``, if it can."""
    needs = _SCALES * (factor != 1) | _FLIPS * (factor < 0) | _SHIFTS * (offset != 0)
    if needs & ~int(plan[i, _ABLE]):
        return False
    plan[i, _FACTOR], plan[i, _OFFSET] = factor, offset
    return True


@kernel
def _climb(tree: Tree, i: int, factor: float, offset: float, plan: Array) -> bool:
    """Carry a change of node i towards the root, and plan for the siblings on the way."""
    while i and (factor != 1 or offset != 0):
        parent = parent_of(tree, i)
        op, other = tree[parent].op, sibling_of(tree, parent, i)
        divisor = op == nodes.DIV and i > other
        if nodes.SUM[op]:
            if _assign(plan, other, factor, offset if op == nodes.SUB else -offset):
                offset = 0.0
            elif not _assign(plan, other, factor, 0.0):
                return False
            elif op == nodes.SUB and i > other:
                offset = -offset
        elif nodes.ARITHMETIC[op]:
            if offset:
                if divisor or tree[other].op != nodes.CONST:
                    return False
                offset *= tree[other].value if op == nodes.MUL else 1 / tree[other].value
            if _assign(plan, other, 1 / factor if op == nodes.MUL else factor, 0.0):
                factor, offset = 1.0, offset / factor
            elif divisor:
                factor = 1 / factor
        elif op in (nodes.MAX, nodes.MIN):
            if factor < 0 or not _assign(plan, other, factor, offset):
                return False
        elif op == nodes.EXP and factor == 1:
            factor, offset = math.exp(offset), 0.0
        elif op == nodes.LOG and not offset:
            factor, offset = 1.0, math.log(abs(factor))
        elif exponent_of(tree, parent) and i == parent + 1 and not offset:
            factor = math.copysign(
                abs(factor) ** exponent_of(tree, parent), factor if keeps_sign(tree, parent) else 1
            )
        else:
            return False
        i = parent
    return True


@kernel
def _descend(tree: Tree, plan: Array) -> None:
    """Hand each planned change down to the constants."""
    for i in range(tree[0].span):
        op, factor, offset = tree[i].op, plan[i, _FACTOR], plan[i, _OFFSET]
        if factor == 1 and offset == 0:
            continue
        if op == nodes.CONST:
            tree[i].value = factor * tree[i].value + offset
            continue
        a, b = i + 1, second(tree, i)
        if nodes.SUM[op]:
            if _assign(plan, a, factor, offset):
                offset = 0.0
            else:
                _assign(plan, a, factor, 0.0)
            _assign(plan, b, factor, offset if op == nodes.ADD else -offset)
        elif nodes.ARITHMETIC[op]:
            if op == nodes.MUL and tree[b].op != nodes.CONST:
                a, b = b, a
            if not _assign(plan, b, factor if op == nodes.MUL else 1 / factor, 0.0):
                _assign(plan, a, factor, 0.0)
            elif offset:  # Then b is a constant.
                weight = tree[b].value if op == nodes.MUL else 1 / tree[b].value
                _assign(plan, a, 1.0, offset / (factor * weight))
        elif op in (nodes.MAX, nodes.MIN):
            _assign(plan, a, factor, offset)
            _assign(plan, b, factor, offset)
        elif op == nodes.LOG:
            _assign(plan, a, math.exp(offset), 0.0)
        elif op == nodes.EXP:
            _assign(plan, a, 1.0, math.log(factor))
        elif exponent_of(tree, i):
            _assign(plan, a, math.copysign(abs(factor) ** (1 / exponent_of(tree, i)), factor), 0.0)


@kernel
def absorb(tree: Tree, i: int, factor: float, offset: float, plan: Array) -> bool:
    """Prepare for node i becoming ``factor * node + offset``, by changing constants outside it.

    If that cannot keep the model as it is, change nothing and return False.
    ``plan`` is room of shape (nodes, 3).
    """
    if not (0 < abs(factor) < math.inf and math.isfinite(offset)):
        return False
    _survey(tree, plan)
    if not _climb(tree, i, factor, offset, plan):
        return False
    _descend(tree, plan)
    return True


@kernel
def shed_constants(tree: Tree, spare: Tree, plan: Array) -> None:
    """Remove each constant that the others can absorb. As a numerator, it becomes 1."""
    i = 1
    while i < tree[0].span:
        if tree[i].op == nodes.CONST:
            parent = parent_of(tree, i)
            op, other, value = tree[parent].op, sibling_of(tree, parent, i), tree[i].value
            factor, offset = 1.0, value
            if op in (nodes.MUL, nodes.DIV):
                factor, offset = value if op == nodes.DIV and i > other else 1 / value, 0.0
            elif op == nodes.ADD:
                offset = -value
            elif i < other:
                factor = -1.0
            if nodes.ARITHMETIC[op] and absorb(tree, parent, factor, offset, plan):
                if op == nodes.DIV and i < other:
                    put(tree, i, nodes.CONST, 1.0)
                else:
                    splice(spare, tree, parent, tree, other)
                    copy(tree, 0, spare, 0)
                    i = 0
        i += 1


@kernel
def _negative_weight(tree: Tree, i: int) -> int:
    """The place of a negative constant that term i is, or is multiplied by; else 0."""
    while tree[i].op in (nodes.MUL, nodes.DIV):
        last = second(tree, i)
        i = last if tree[last].op == nodes.CONST else i + 1
    return i if tree[i].op == nodes.CONST and tree[i].value < 0 else 0


@kernel
def _swap_arguments(tree: Tree, i: int, spare: Tree) -> None:
    copy(spare, 0, tree, i + 1)
    copy(tree, copy(tree, i + 1, tree, second(tree, i)), spare, 0)


@kernel
def arrange(tree: Tree, spare: Tree, signs: bool) -> None:
    """Write ``2 * x`` and ``x + 2`` as people do, and with ``signs``, ``x - 2`` for ``x + -2``."""
    for i in range(tree[0].span - 1, -1, -1):
        op = tree[i].op
        if op == nodes.MUL:
            swap = tree[second(tree, i)].op == nodes.CONST
        elif op == nodes.ADD:
            swap = tree[i + 1].op == nodes.CONST or _negative_weight(tree, i + 1) > 0
        else:
            swap = op in (nodes.MAX, nodes.MIN) and tree[i + 1].op == nodes.CONST
        if swap:
            _swap_arguments(tree, i, spare)
        if signs and nodes.SUM[op]:
            weight = _negative_weight(tree, second(tree, i))
            if weight:
                tree[weight].value = -tree[weight].value
                tree[i].op = nodes.SUB if op == nodes.ADD else nodes.ADD
