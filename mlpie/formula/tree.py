"""The formula, as the rest of the product and its users know it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

from mlpie.formula.node import Level, Node
from mlpie.formula.operators import ROOTS_AND_POWERS
from mlpie.formula.parser import parse
from mlpie.formula.printing.code import PYTHON, to_code, to_text
from mlpie.formula.printing.latex import to_latex
from mlpie.formula.printing.mathml import to_mathml
from mlpie.formula.printing.symbolic import to_sympy


class Formula(Node):
    """A tree that can be read from text, and printed as text, code and mathematics.

    >>> f = Formula.parse("max(x0, 2.5) - log(cube(x1))")
    >>> f.size, f.variables, str(f)
    (7, ('x0', 'x1'), 'max(x0, 2.5) - log(abs(x1^3))')
    """

    __slots__ = ()

    def __repr__(self) -> str:
        return f"Formula.parse({str(self)!r})"

    def __str__(self) -> str:
        return to_text(self)

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"

    @staticmethod
    def parse(
        text: str,
        variables: Collection[str] | None = None,
        numbers: Collection[str] = (),
        noun: str = "column",
    ) -> Formula:
        """Read a formula as typed. Raises InputError, also for a name outside ``variables``.

        Those of the variables that are in ``numbers`` stand for constants, and may be exponents.
        Messages call a variable by the ``noun``.
        """
        return Formula.from_json(parse(text, variables, numbers, noun).to_json())

    def python(self, symbols: Mapping[str, str] | None = None) -> str:
        """A Python expression. ``symbols`` gives the code for each variable."""
        return to_code(self, PYTHON, symbols)

    def latex(self) -> str:
        return to_latex(self)

    def mathml(self) -> str:
        return to_mathml(self)

    def sympy(self) -> Any:
        """A SymPy expression over real symbols that carry the variables' names."""
        return to_sympy(self)


# What a person reads of one model: a formula for each output.
Shown = tuple[Formula, ...]


def var(name: str) -> Formula:
    return Formula("var", name=name)


def const(value: float) -> Formula:
    return Formula("const", value=float(value) + 0.0)  # The sum turns -0.0 into 0.0.


def category(name: str, levels: Iterable[Level]) -> Formula:
    """One symbol for a column of levels, with a number for each."""
    levels = tuple(levels)
    return Formula("category", name=name, levels=levels).with_values([v for _, v, _ in levels])


def power(base: Formula, exponent: float) -> Formula:
    """``base`` to a constant power, as a root, a square or a cube if it is one."""
    if exponent in ROOTS_AND_POWERS:
        return Formula(ROOTS_AND_POWERS[exponent], (base,))
    return base if exponent == 1 else Formula("pow", (base, const(exponent)))


def joined(op: str, operands: Iterable[Formula]) -> Formula:
    """One or more formulas under an operator of two arguments, from the left: (a + b) + c."""
    return reduce(lambda a, b: Formula(op, (a, b)), operands)


def as_shown(model: Formula | Sequence[Formula]) -> Shown:
    return (model,) if isinstance(model, Formula) else tuple(model)


def shown_to_json(shown: Shown) -> list[Any]:
    return [formula.to_json() for formula in shown]


def shown_from_json(data: Sequence[Any]) -> Shown:
    return tuple(Formula.from_json(formula) for formula in data)
