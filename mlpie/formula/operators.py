"""The operators of a formula, and what each one computes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mlpie.errors import InputError

Array = NDArray[np.float64]

PROTECTION = 1e-9


@dataclass(frozen=True)
class Operator:
    name: str
    arity: int
    apply: Callable[..., Array]
    words: str  # For people, as in "formulas with logarithms".
    arithmetic: bool = False  # In the sense of φ: the four operations.
    protected: bool = False
    for_tables: bool = True  # If not, only controllers use it.


def _protected_division(a: Array, b: Array) -> Array:
    return np.where(b < 0, -a, a) / np.maximum(np.abs(b), PROTECTION)


OPERATORS = {
    operator.name: operator
    for operator in [
        Operator("add", 2, np.add, "addition", arithmetic=True),
        Operator("sub", 2, np.subtract, "subtraction", arithmetic=True),
        Operator("mul", 2, np.multiply, "multiplication", arithmetic=True),
        Operator("div", 2, np.divide, "division", arithmetic=True),
        Operator("square", 1, np.square, "squares"),
        Operator("cube", 1, lambda u: u * u * u, "cubes"),
        Operator("sqrt", 1, lambda u: np.sqrt(np.abs(u)), "square roots"),
        Operator("exp", 1, np.exp, "exponentials"),
        Operator("log", 1, lambda u: np.log(np.abs(u)), "logarithms"),
        Operator("abs", 1, np.abs, "absolute values"),
        Operator("sin", 1, np.sin, "sines"),
        Operator("cos", 1, np.cos, "cosines"),
        Operator("max", 2, np.maximum, "maximums"),
        Operator("min", 2, np.minimum, "minimums"),
        Operator("pdiv", 2, _protected_division, "division", arithmetic=True, protected=True),
        Operator("plog", 1, lambda u: np.log(np.abs(u) + PROTECTION), "logarithms", protected=True),
        Operator("less", 2, lambda a, b: 1.0 * (a < b), "comparisons", for_tables=False),
    ]
}

TABLE_OPERATORS = tuple(name for name, operator in OPERATORS.items() if operator.for_tables)
PLAIN_OPERATORS = tuple(name for name in TABLE_OPERATORS if not OPERATORS[name].protected)
THESIS_OPERATORS = ("add", "sub", "mul", "pdiv", "cube", "plog", "max")


def check_operators(names: Iterable[str]) -> tuple[str, ...]:
    """Return the named operators once each, in the standard order, or raise InputError."""
    chosen = set(names)
    allowed = ", ".join(PLAIN_OPERATORS)
    if unknown := sorted(chosen.difference(TABLE_OPERATORS)):
        raise InputError(f"There is no operator {unknown[0]!r}. Choose from {allowed}.")
    if not chosen:
        raise InputError(f"Choose at least one operator from {allowed}.")
    return tuple(name for name in OPERATORS if name in chosen)
