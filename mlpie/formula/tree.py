"""The formula tree."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlpie.formula.operators import OPERATORS, Array


class Formula:
    """An immutable tree: an operator over ``args``, a variable ``name`` or a constant ``value``.

    ``op`` is a key of ``OPERATORS``, "var" or "const". ``size`` counts nodes, and a leaf has
    ``depth`` 0. ``positive`` says that the argument of a log or sqrt is negative on no row of
    the table at hand, so that it prints without bars; it changes neither value nor equality.

    >>> f = Formula.parse("max(x0, 2.5) - log(cube(x1))")
    >>> f.size, f.variables, str(f)
    (7, ('x0', 'x1'), 'max(x0, 2.5) - log(abs(x1^3))')
    """

    __slots__ = ("_hash", "args", "depth", "name", "op", "positive", "size", "value")

    def __init__(
        self,
        op: str,
        args: tuple[Formula, ...] = (),
        name: str = "",
        value: float = 0.0,
        positive: bool = False,
    ) -> None:
        self.op = op
        self.args = args
        self.name = name
        self.value = value
        self.positive = positive
        size, depth = 1, 0
        for arg in args:
            size += arg.size
            depth = max(depth, arg.depth + 1)
        self.size: int = size
        self.depth: int = depth
        self._hash = hash((op, args, name, value))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Formula)
            and (self.op, self.name, self.value) == (other.op, other.name, other.value)
            and self.args == other.args
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # The cached hash of a string holds in one process only.
        return Formula, (self.op, self.args, self.name, self.value, self.positive)

    def __repr__(self) -> str:
        return f"Formula.parse({str(self)!r})"

    def __str__(self) -> str:
        from mlpie.formula.printing.code import to_text

        return to_text(self)

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"

    @staticmethod
    def parse(text: str, variables: Collection[str] | None = None) -> Formula:
        """Read a formula as typed. Raises InputError, also for a name outside ``variables``."""
        from mlpie.formula.parser import parse

        return parse(text, variables)

    def walk(self) -> Iterator[Formula]:
        """Yield every subtree, each before its arguments."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.args))

    @property
    def variables(self) -> tuple[str, ...]:
        """The distinct variable names, in reading order."""
        return tuple(dict.fromkeys(node.name for node in self.walk() if node.op == "var"))

    def with_args(self, args: Sequence[Formula]) -> Formula:
        return Formula(self.op, tuple(args), self.name, self.value, self.positive)

    def renamed(self, names: Mapping[str, str]) -> Formula:
        if self.op == "var":
            return var(names.get(self.name, self.name))
        return self.with_args([arg.renamed(names) for arg in self.args])

    def rounded(self, digits: int) -> Formula:
        """Return the formula with each constant rounded to ``digits`` significant digits."""
        if self.op == "const":
            return const(float(f"{self.value:.{digits}g}"))
        return self.with_args([arg.rounded(digits) for arg in self.args])

    def evaluate(self, columns: Mapping[str, ArrayLike]) -> Array:
        """Compute the formula with NumPy. Without variables, the result has no dimensions."""
        with np.errstate(all="ignore"):
            return np.asarray(self._evaluate(columns))

    def _evaluate(self, columns: Mapping[str, ArrayLike]) -> Array:
        if not self.args:
            return np.asarray(columns[self.name] if self.op == "var" else self.value, np.float64)
        return OPERATORS[self.op].apply(*(arg._evaluate(columns) for arg in self.args))

    def marked(self, *tables: Mapping[str, ArrayLike]) -> Formula:
        """Mark each log and sqrt whose argument is zero or more on every row of all ``tables``.

        With no table, all marks are cleared.
        """
        positive = (
            self.op in ("log", "sqrt")
            and bool(tables)
            and all(np.all(self.args[0].evaluate(columns) >= 0) for columns in tables)
        )
        args = tuple(arg.marked(*tables) for arg in self.args)
        return Formula(self.op, args, self.name, self.value, positive)

    def to_json(self) -> Any:
        """A variable is its name, a constant its number, and the rest ``[op, *args]``.

        A "+" after the operator keeps the ``positive`` mark.
        """
        if not self.args:
            return self.name if self.op == "var" else self.value
        return [self.op + "+" * self.positive, *(arg.to_json() for arg in self.args)]

    @staticmethod
    def from_json(data: Any) -> Formula:
        if isinstance(data, str):
            return var(data)
        if not isinstance(data, list):
            return const(data)
        args = tuple(Formula.from_json(arg) for arg in data[1:])
        return Formula(data[0].rstrip("+"), args, positive=data[0].endswith("+"))

    def python(self, symbols: Mapping[str, str] | None = None) -> str:
        """A Python expression. ``symbols`` gives the code for each variable."""
        from mlpie.formula.printing.code import PYTHON, to_code

        return to_code(self, PYTHON, symbols)

    def latex(self) -> str:
        from mlpie.formula.printing.latex import to_latex

        return to_latex(self)

    def mathml(self) -> str:
        from mlpie.formula.printing.mathml import to_mathml

        return to_mathml(self)

    def sympy(self) -> Any:
        """A SymPy expression over plain symbols that carry the variables' names."""
        from mlpie.formula.printing.symbolic import to_sympy

        return to_sympy(self)


# What a person reads of one model: a formula for each output.
Shown = tuple[Formula, ...]


def var(name: str) -> Formula:
    return Formula("var", name=name)


def const(value: float) -> Formula:
    return Formula("const", value=float(value) + 0.0)  # The sum turns -0.0 into 0.0.


def as_shown(model: Formula | Sequence[Formula]) -> Shown:
    return (model,) if isinstance(model, Formula) else tuple(model)


def shown_to_json(shown: Shown) -> list[Any]:
    return [formula.to_json() for formula in shown]


def shown_from_json(data: Sequence[Any]) -> Shown:
    return tuple(Formula.from_json(formula) for formula in data)
