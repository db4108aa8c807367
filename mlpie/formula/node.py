"""The bare tree, which the parser builds and the printers read."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from mlpie.formula.operators import OPERATORS, Array


class Level(NamedTuple):
    """A row of a category's table."""

    label: str
    value: float
    indicator: str  # The variable that is 1 on the rows of this level, and otherwise 0.


def as_fraction(exponent: float) -> Fraction | None:
    """The exponent as people write it, if that is a fraction such as 3/2, and not 1.4 or 2."""
    near = Fraction(exponent).limit_denominator(9) if abs(exponent) < 10 else Fraction()
    return near if near.denominator not in (1, 5) and float(near) == exponent else None


class Node:
    """An immutable tree: an operator over ``args``, a variable ``name`` or a constant ``value``.

    ``op`` is a key of ``OPERATORS``, "var", "const" or "category". A category is one leaf: a
    column's ``name``, with a number for each of its ``levels``. ``size`` counts nodes, and a leaf
    has ``depth`` 0. ``positive`` says that the argument of a log, root or power is negative on no
    row of the table at hand, so that it prints without bars; it changes neither value nor equality.
    """

    __slots__ = ("_hash", "args", "depth", "levels", "name", "op", "positive", "size", "value")

    def __init__(
        self,
        op: str,
        args: tuple[Self, ...] = (),
        name: str = "",
        value: float = 0.0,
        positive: bool = False,
        levels: tuple[Level, ...] = (),
    ) -> None:
        self.op = op
        self.args: tuple[Self, ...] = args
        self.name = name
        self.value = value
        self.positive = positive
        self.levels = levels
        size, depth = 1, 0
        for arg in args:
            size += arg.size
            depth = max(depth, arg.depth + 1)
        self.size: int = size
        self.depth: int = depth
        self._hash = hash((op, args, name, value, levels))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Node)
            and (self.op, self.name, self.value) == (other.op, other.name, other.value)
            and self.args == other.args
            and self.levels == other.levels
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # The cached hash of a string holds in one process only.
        return type(self), (self.op, self.args, self.name, self.value, self.positive, self.levels)

    def walk(self) -> Iterator[Self]:
        """Yield every subtree, each before its arguments."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.args))

    def parts(self, join: str, *inverses: str) -> Iterator[tuple[bool, Self]]:
        """The operands of a chain of these operators, each after whether it is inverted.

        ``parts("add", "sub")`` gives the terms of a sum, and ``parts("mul", "div")`` the factors.
        """
        stack = [(False, self)]
        while stack:
            inverted, node = stack.pop()
            if node.op == join or node.op in inverses:
                stack += [(inverted != (node.op != join), node.args[1]), (inverted, node.args[0])]
            else:
                yield inverted, node

    @property
    def variables(self) -> tuple[str, ...]:
        """What ``evaluate`` needs, in reading order: variables, and categories' indicators."""
        names: list[str] = []
        for node in self.walk():
            names += [node.name] if node.op == "var" else [each.indicator for each in node.levels]
        return tuple(dict.fromkeys(names))

    @property
    def names(self) -> tuple[str, ...]:
        """The variables and categories that a reader sees, in reading order."""
        return tuple(dict.fromkeys(node.name for node in self.walk() if node.name))

    @property
    def categories(self) -> tuple[Self, ...]:
        """The distinct leaves that have a table of levels, in reading order."""
        return tuple(dict.fromkeys(node for node in self.walk() if node.levels))

    @property
    def pooled(self) -> dict[float, list[str]]:
        """A category's table as it is read: each number once, with the levels that share it."""
        rows: dict[float, list[str]] = {}
        for level in self.levels:
            rows.setdefault(level.value, []).append(level.label)
        return rows

    @property
    def barred(self) -> bool:
        """Whether its first argument must be printed between bars."""
        whole = self.op == "pow" and self.args[1].value.is_integer()
        return bool(self.args) and OPERATORS[self.op].bars and not (self.positive or whole)

    def with_args(self, args: Sequence[Self]) -> Self:
        return type(self)(self.op, tuple(args), self.name, self.value, self.positive, self.levels)

    def with_values(self, values: Sequence[float]) -> Self:
        """The category with another number for each of its levels."""
        pairs = zip(self.levels, values, strict=True)
        levels = tuple(level._replace(value=float(value) + 0.0) for level, value in pairs)
        return type(self)(self.op, name=self.name, levels=levels)

    def spelt_out(self) -> Self:
        """The same formula, with each category as a weighted sum of its indicators."""
        if not self.levels:
            return self.with_args([arg.spelt_out() for arg in self.args])
        terms = [["mul", level.value, level.indicator] for level in self.levels if level.value]
        return self.from_json(reduce(lambda a, b: ["add", a, b], terms) if terms else 0.0)

    def renamed(self, names: Mapping[str, str]) -> Self:
        levels = tuple(
            level._replace(indicator=names.get(level.indicator, level.indicator))
            for level in self.levels
        )
        args, name = tuple(arg.renamed(names) for arg in self.args), names.get(self.name, self.name)
        return type(self)(self.op, args, name, self.value, self.positive, levels)

    def rounded(self, digits: int) -> Self:
        """With each number rounded to ``digits`` significant digits. An exponent of 1/3 stays."""
        if self.op == "const":
            return self.from_json(float(f"{self.value:.{digits}g}"))
        if self.levels:
            return self.with_values([float(f"{each.value:.{digits}g}") for each in self.levels])
        if self.op == "pow" and as_fraction(self.args[1].value):
            return self.with_args([self.args[0].rounded(digits), self.args[1]])
        return self.with_args([arg.rounded(digits) for arg in self.args])

    def evaluate(self, columns: Mapping[str, ArrayLike]) -> Array:
        """Compute the formula with NumPy. Without variables, the result has no dimensions."""
        with np.errstate(all="ignore"):
            return np.asarray(self._evaluate(columns))

    def _evaluate(self, columns: Mapping[str, ArrayLike]) -> Array:
        if self.levels:
            rows = np.zeros(np.shape(columns[self.levels[0].indicator]))  # If all numbers are 0.
            return rows + self.spelt_out()._evaluate(columns)
        if not self.args:
            return np.asarray(columns[self.name] if self.op == "var" else self.value, np.float64)
        return OPERATORS[self.op].apply(*(arg._evaluate(columns) for arg in self.args))

    def marked(self, *tables: Mapping[str, ArrayLike]) -> Self:
        """Mark each log, root and power whose argument is negative on no row of ``tables``.

        With no table, all marks are cleared.
        """
        positive = (
            bool(self.args and tables)
            and OPERATORS[self.op].bars
            and all(np.all(self.args[0].evaluate(columns) >= 0) for columns in tables)
        )
        args = tuple(arg.marked(*tables) for arg in self.args)
        return type(self)(self.op, args, self.name, self.value, positive, self.levels)

    def to_json(self) -> Any:
        """A variable is its name, a constant its number, and the rest ``[op, *args]``.

        A "+" after the operator keeps the ``positive`` mark. A category is a mapping.
        """
        if self.levels:
            return {"category": self.name, "levels": [list(level) for level in self.levels]}
        if not self.args:
            return self.name if self.op == "var" else self.value
        return [self.op + "+" * self.positive, *(arg.to_json() for arg in self.args)]

    @classmethod
    def from_json(cls, data: Any) -> Self:
        if isinstance(data, str):
            return cls("var", name=data)
        if isinstance(data, dict):
            levels = tuple(Level(str(a), float(b), str(c)) for a, b, c in data["levels"])
            return cls("category", name=data["category"], levels=levels)
        if not isinstance(data, list):
            return cls("const", value=float(data) + 0.0)
        args = tuple(cls.from_json(arg) for arg in data[1:])
        return cls(data[0].rstrip("+"), args, positive=data[0].endswith("+"))
