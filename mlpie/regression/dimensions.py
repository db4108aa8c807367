"""Whether a formula is sound in its units, and the unit of each of its numbers.

A column with no declared unit has one of its own, and a number may have any. The terms of a sum,
a max or a min have one unit, a function takes a pure number, and the whole has the target's unit.
These are linear equations in the exponents of the numbers' units.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mlpie.formula import OPERATORS, Formula
from mlpie.formula.operators import PLAIN, Array
from mlpie.regression.data import Data, label_of
from mlpie.regression.unit import Unit

Exponents = Mapping[str, float]

_PURE = Unit("")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class _Equation(NamedTuple):
    """``row`` has a coefficient for each number's unit, and then for each column's. They cancel."""

    row: Array
    complaint: str


def unsound(formula: Formula, data: Data) -> list[str]:
    """A sentence for each place at which the whole model would change with a column's unit."""
    system = _System(formula, data)
    known = system.known(lambda unit: {**dict(unit.dimensions), "": math.log(unit.scale)})[1]
    return [*system.solved(known)[1], *_misused_zeros(formula, system.units, True)]


def constant_units(formula: Formula, data: Data) -> list[str]:
    """The unit of each of the whole model's ``numbers_of``, such as "N·m²/kg²"; "" for none.

    It is made of the table's own units. That of a column which declares none is written [column].
    """
    system = _System(formula, data)
    symbols, known = system.known(lambda unit: {unit.symbol: 1.0} if unit.symbol else {})
    by_symbol = {unit.symbol: unit for unit in system.units.values()}
    return [
        _written(dict(zip(symbols, exponents, strict=True)), by_symbol)
        for leaf, exponents in zip(system.numbers, system.solved(known)[0], strict=True)
        for _ in range(len(leaf.pooled) or 1)
    ]


class _System:
    def __init__(self, formula: Formula, data: Data) -> None:
        self.numbers = [node for node in formula.walk() if node.op in ("const", "category")]
        target = _named(data.target_unit, label_of(data.target, None))
        self.units = {"": target if data.outcome.kind == "number" else _PURE} | {
            v.name: _PURE if v.level is not None else _named(v.unit, v.label)
            for v in data.variables
            if v.name in formula.variables
        }
        self._basis = np.eye(len(self.numbers) + len(self.units))
        self._places = iter(range(len(self.numbers)))
        self.equations: list[_Equation] = []
        whole = self._unit(formula, False) - self._basis[len(self.numbers)]
        complaint = f"The formula does not have the unit of “{data.target}”: it lacks a weight."
        self.equations.append(_Equation(whole, complaint))

    def _unit(self, node: Formula, absorbed: bool) -> Array:
        """A logarithm is ``absorbed`` if an intercept makes up for a change of its unit."""
        if node.op == "var":
            return self._basis[len(self.numbers) + list(self.units).index(node.name)]
        if not node.args:
            return self._basis[next(self._places)]
        op = PLAIN.get(node.op, node.op)
        operator = OPERATORS[op]
        if operator.family == "sum":
            absorbed |= any(t.op in ("const", "category") for _, t in node.parts("add", "sub"))
        elif op != "log":
            absorbed &= _weighs(node)
        first, *others = (self._unit(arg, absorbed and op != "log") for arg in node.args)
        if operator.family == "product":
            return first + others[0] if op == "mul" else first - others[0]
        if op == "pow":
            self.equations.append(_Equation(others[0], ""))
        if operator.family == "power":
            return first * (operator.exponent or node.args[1].value)
        if others:
            a, b = (arg.rounded(3) for arg in node.args)
            complaint = f"“{a}” and “{b}” are in different units, and meet with no weight."
            self.equations.append(_Equation(first - others[0], complaint))
            return first
        if not (absorbed and op == "log"):
            complaint = f"{op} needs a pure number, but “{node.args[0].rounded(3)}” has a unit."
            self.equations.append(_Equation(first, complaint))
        return 0 * first

    def known(self, exponents: Callable[[Unit], Exponents]) -> tuple[list[str], Array]:
        """Some bases, and (columns, bases) with the exponents of each column's unit."""
        each = [exponents(unit) for unit in self.units.values()]
        bases = list(dict.fromkeys(base for unit in each for base in unit))
        return bases, np.array([[unit.get(base, 0.0) for base in bases] for unit in each])

    def solved(self, known: Array) -> tuple[Array, list[str]]:
        """The exponents of the numbers' units, and the complaints of the equations that fail.

        Where the equations leave a choice, numbers are pure: first any 1, then from the last on.
        """
        count = len(self.numbers)
        order = sorted(range(count), key=lambda k: (abs(self.numbers[k].value) != 1, -k))
        held, complaints = self._basis[:0], []
        solution: Array = np.zeros((count, known.shape[1]))
        for row, complaint in [*self.equations, *((self._basis[k], "") for k in order)]:
            rows = np.vstack([held, row])
            wanted = -rows[:, count:] @ known
            trial = (
                np.linalg.lstsq(rows[:, :count], wanted)[0] if count and known.size else solution
            )
            if np.allclose(rows[:, :count] @ trial, wanted, atol=1e-8):
                held, solution = rows, trial.astype(np.float64)
            elif complaint:
                complaints.append(complaint)
        return solution, complaints


def _named(unit: Unit | None, label: str) -> Unit:
    """A column's unit, or one of its own. If that has no symbol, it is called after the column."""
    unit = unit or Unit("", ((f"[{label}]", 1.0),))
    return unit if unit.symbol or not unit.dimensions else replace(unit, symbol=f"[{label}]")


def _weighs(node: Formula) -> bool:
    """Whether it only multiplies or divides something by a number."""
    numeric = [arg.op == "const" for arg in node.args]
    return (node.op == "mul" and any(numeric)) or (node.op == "div" and numeric[1])


def _misused_zeros(node: Formula, units: Mapping[str, Unit], shifted: bool) -> Iterator[str]:
    """``shifted`` says that adding a number to the node would only change the model's numbers."""
    if node.op == "var" and units[node.name].affine and not shifted:
        yield (
            f"The zero of “{node.name}” is a convention, so its products and ratios mean "
            "nothing. Add a number to it first."
        )
    family = OPERATORS[node.op].family if node.args else ""
    shifted = family in ("sum", "choice") or node.op == "exp" or (shifted and _weighs(node))
    for arg in node.args:
        yield from _misused_zeros(arg, units, shifted)


def _written(exponents: Exponents, units: Mapping[str, Unit]) -> str:
    exponents = {symbol: p for symbol, p in exponents.items() if abs(p) > 1e-8}
    net: dict[str, float] = {"": 0.0}
    for symbol, p in exponents.items():
        for base, q in (*units[symbol].dimensions, ("", math.log(units[symbol].scale))):
            net[base] = net.get(base, 0.0) + p * q
    if np.allclose(list(net.values()), 0, atol=1e-8):
        return ""

    def side(sign: int) -> list[str]:
        alone = len(exponents) == 1 and sign > 0
        return [_power(s, sign * p, alone) for s, p in exponents.items() if sign * p > 0]

    above, below = "·".join(side(1)) or "1", "·".join(side(-1))
    return above + (f"/({below})" if len(side(-1)) > 1 else f"/{below}" if below else "")


def _power(symbol: str, exponent: float, alone: bool) -> str:
    near = Fraction(exponent).limit_denominator(9)
    simple = math.isclose(near, exponent, rel_tol=1e-7)
    if alone and simple and near == 1:
        return symbol
    plain = symbol.startswith("[") or not any(sign in symbol for sign in "/·*^ ²³")
    base = symbol if plain else f"({symbol})"
    if simple and near.denominator == 1:
        return base + (str(near).translate(_RAISED) if near != 1 else "")
    return f"{base}^({near})" if simple else f"{base}^{exponent:.3g}"
