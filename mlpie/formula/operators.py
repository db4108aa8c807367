"""The one table of operators, which the parser, printers, kernels and estimator all ask.

A new function takes a row here, and its value and derivative in ``compiled/functions.py``.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mlpie.errors import InputError

Array = NDArray[np.float64]

PROTECTION = 1e-9


@dataclass(frozen=True)
class Operator:
    """A "function" takes one pure number. It and its derivative must be monotone on each side
    of zero or, if it is ``periodic``, between multiples of π/2: interval arithmetic relies on it.

    The second argument of "pow", its exponent, is always a constant.
    """

    name: str
    arity: int
    apply: Callable[..., Array]
    words: str  # For people, as in "formulas with logarithms".
    family: Literal["sum", "product", "power", "function", "choice"] = "function"
    tier: int = 4  # How hard most people find it: from 1, as addition, to 4.
    sign: str = ""  # What is typed between its arguments.
    exponent: float = 0.0  # The p for which it turns a positive u into u^p.
    parity: Literal["even", "odd", ""] = ""
    commutes: bool = False
    never_negative: bool = False
    periodic: bool = False
    bars: bool = False  # It takes the magnitude of its first argument.
    pole: bool = False  # It blows up where its last argument is zero.
    reads_as: str = ""  # The plain operator that a reader takes it for, if it is not plain.
    for_tables: bool = True  # If not, only controllers use it.
    for_controllers: bool = True
    numpy: str = ""  # Its names elsewhere, where they differ.
    sympy: str = ""
    written: str = ""  # In mathematics and spreadsheets.

    @property
    def arithmetic(self) -> bool:
        """In the sense of φ: the four operations."""
        return self.family in ("sum", "product")


def _protected_division(a: Array, b: Array) -> Array:
    return np.where(b < 0, -a, a) / np.maximum(np.abs(b), PROTECTION)


def _power(u: Array, exponent: Array) -> Array:
    """u^p for a whole p, and otherwise |u|^p."""
    return np.power(u if exponent % 1 == 0 else np.abs(u), exponent)


_TABLE = [
    Operator("add", 2, np.add, "addition", "sum", 1, "+", commutes=True),
    Operator("sub", 2, np.subtract, "subtraction", "sum", 1, "-"),
    Operator("mul", 2, np.multiply, "multiplication", "product", 2, "*", commutes=True),
    Operator("div", 2, np.divide, "division", "product", 3, "/", pole=True),
    Operator("square", 1, np.square, "squares", "power", 3,
             exponent=2, parity="even", never_negative=True),
    Operator("cube", 1, lambda u: u * u * u, "cubes", "power", 3, exponent=3, parity="odd"),
    Operator("pow", 2, _power, "other powers", "power", 3, bars=True, for_controllers=False),
    Operator("sqrt", 1, lambda u: np.sqrt(np.abs(u)), "square roots", "power", 3,
             exponent=0.5, parity="even", never_negative=True, bars=True),
    Operator("exp", 1, np.exp, "exponentials", never_negative=True),
    Operator("log", 1, lambda u: np.log(np.abs(u)), "logarithms",
             parity="even", bars=True, pole=True, written="ln"),
    Operator("abs", 1, np.abs, "absolute values", "power", 3,
             exponent=1, parity="even", never_negative=True, sympy="Abs"),
    Operator("sin", 1, np.sin, "sines", parity="odd", periodic=True),
    Operator("cos", 1, np.cos, "cosines", parity="even", periodic=True),
    Operator("tanh", 1, np.tanh, "hyperbolic tangents", parity="odd"),
    Operator("max", 2, np.maximum, "maximums", "choice",
             commutes=True, numpy="maximum", sympy="Max"),
    Operator("min", 2, np.minimum, "minimums", "choice",
             commutes=True, numpy="minimum", sympy="Min"),
    Operator("pdiv", 2, _protected_division, "division", "product", 3, pole=True, reads_as="div"),
    Operator("plog", 1, lambda u: np.log(np.abs(u) + PROTECTION), "logarithms",
             parity="even", pole=True, reads_as="log", written="ln"),
    Operator("less", 2, lambda a, b: 1.0 * (a < b), "comparisons", "choice",
             never_negative=True, reads_as="max", for_tables=False),
]  # fmt: skip
OPERATORS = {operator.name: operator for operator in _TABLE}


def having(fact: Callable[[Operator], object]) -> tuple[str, ...]:
    """The names of the operators of which ``fact`` holds, in the table's order."""
    return tuple(operator.name for operator in _TABLE if fact(operator))


TABLE_OPERATORS = having(lambda operator: operator.for_tables)
PLAIN_OPERATORS = having(lambda operator: not operator.reads_as)
THESIS_OPERATORS = ("add", "sub", "mul", "pdiv", "cube", "plog", "max")
PLAIN = {operator.name: operator.reads_as for operator in _TABLE if operator.reads_as}
PLAIN["category"] = "var"
# The operators that are written as a raised number.
RAISED = {operator.name: int(operator.exponent) for operator in _TABLE if operator.exponent > 1}
ROOTS_AND_POWERS = {each.exponent: each.name for each in _TABLE if each.exponent not in (0, 1)}


def describe(names: Iterable[str]) -> str:
    """The operators as a message names them."""
    return ", ".join(
        "protected " * (OPERATORS[name].pole and name in PLAIN) + OPERATORS[name].words
        for name in names
    )


def check_operators(names: Iterable[str]) -> tuple[str, ...]:
    """Return the named operators once each, in the standard order, or raise InputError."""
    chosen = set(names)
    allowed = ", ".join(PLAIN_OPERATORS)
    if unknown := sorted(chosen.difference(TABLE_OPERATORS)):
        raise InputError(f"There is no operator {unknown[0]!r}. Choose from {allowed}.")
    if not chosen:
        raise InputError(f"Choose at least one operator from {allowed}.")
    return tuple(name for name in OPERATORS if name in chosen)
