"""The numbers in a model's formulas, and the formulas' slopes with respect to them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mlpie.formula import OPERATORS, Formula
from mlpie.formula.operators import Array
from mlpie.regression.model import Model

_STEP = 1e-6


@dataclass(frozen=True)
class Constant:
    """A constant ``node``, or the ``value`` that some levels of a category ``node`` share.

    It is not ``fitted`` if it was given or snapped to a simple value, or if it is the level that
    the others are measured from.
    """

    node: Formula
    value: float
    fitted: bool


def constants_of(model: Model) -> list[Constant]:
    """Those of the whole model, in the order of ``Formula.walk``."""
    return [
        Constant(node, value, value not in (model.fixed if node.op == "const" else (0, 1)))
        for node in model.whole.walk()
        for value in _values(node)
    ]


def _values(node: Formula) -> list[float]:
    return [node.value] if node.op == "const" else list(node.pooled)


def slopes(formula: Formula, columns: Mapping[str, ArrayLike], rows: int) -> Array:
    """The formula's derivative by each of its constants, with the shape (rows, constants)."""
    values: dict[Formula, Array] = {}

    def evaluate(node: Formula) -> Array:
        if node not in values:
            args = [evaluate(arg) for arg in node.args]
            values[node] = OPERATORS[node.op].apply(*args) if args else node.evaluate(columns)
        return values[node]

    def descend(node: Formula, slope: Array) -> Iterator[Array]:
        if node.op == "const":
            yield slope
        elif node.op == "category":
            for value in _values(node):
                shared = [level.indicator for level in node.levels if level.value == value]
                yield slope * np.sum([np.asarray(columns[name]) for name in shared], axis=0)
        for side, arg in enumerate(node.args):
            if any(map(_values, arg.walk())):
                args = [evaluate(each) for each in node.args]
                yield from descend(arg, slope * _partial(node.op, args, side))

    result = np.empty((sum(len(_values(node)) for node in formula.walk()), rows))
    with np.errstate(all="ignore"):
        for row, slope in zip(result, descend(formula, np.ones(())), strict=True):
            row[:] = np.where(np.isfinite(slope), slope, 0)
    return result.T


def _partial(op: str, args: list[Array], side: int) -> Array:
    """By central differences, except where those would lose digits or step over a sign."""
    if op in ("add", "sub"):
        return np.array(-1.0 if op == "sub" and side else 1.0)
    if op == "mul":
        return args[1 - side]
    apply = OPERATORS[op].apply
    if op == "pow" and side:
        return apply(*args) * np.log(np.abs(args[0]))
    step = _STEP * np.where(args[side] == 0, 1.0, np.abs(args[side]))
    above, below = (
        apply(*args[:side], args[side] + move, *args[side + 1 :]) for move in (step, -step)
    )
    return (above - below) / (2 * step)
