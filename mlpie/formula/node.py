"""The bare tree, which the parser builds and the printers read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mlpie.formula.operators import OPERATORS, Array


class Node:
    """An immutable tree: an operator over ``args``, a variable ``name`` or a constant ``value``.

    ``op`` is a key of ``OPERATORS``, "var" or "const". ``size`` counts nodes, and a leaf has
    ``depth`` 0. ``positive`` says that the argument of a log or sqrt is negative on no row of
    the table at hand, so that it prints without bars; it changes neither value nor equality.
    """

    __slots__ = ("_hash", "args", "depth", "name", "op", "positive", "size", "value")

    def __init__(
        self,
        op: str,
        args: tuple[Self, ...] = (),
        name: str = "",
        value: float = 0.0,
        positive: bool = False,
    ) -> None:
        self.op = op
        self.args: tuple[Self, ...] = args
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
            isinstance(other, Node)
            and (self.op, self.name, self.value) == (other.op, other.name, other.value)
            and self.args == other.args
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # The cached hash of a string holds in one process only.
        return type(self), (self.op, self.args, self.name, self.value, self.positive)

    def walk(self) -> Iterator[Self]:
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

    def with_args(self, args: Sequence[Self]) -> Self:
        return type(self)(self.op, tuple(args), self.name, self.value, self.positive)

    def renamed(self, names: Mapping[str, str]) -> Self:
        if self.op == "var":
            return self.from_json(names.get(self.name, self.name))
        return self.with_args([arg.renamed(names) for arg in self.args])

    def rounded(self, digits: int) -> Self:
        """Return the formula with each constant rounded to ``digits`` significant digits."""
        if self.op == "const":
            return self.from_json(float(f"{self.value:.{digits}g}"))
        return self.with_args([arg.rounded(digits) for arg in self.args])

    def evaluate(self, columns: Mapping[str, ArrayLike]) -> Array:
        """Compute the formula with NumPy. Without variables, the result has no dimensions."""
        with np.errstate(all="ignore"):
            return np.asarray(self._evaluate(columns))

    def _evaluate(self, columns: Mapping[str, ArrayLike]) -> Array:
        if not self.args:
            return np.asarray(columns[self.name] if self.op == "var" else self.value, np.float64)
        return OPERATORS[self.op].apply(*(arg._evaluate(columns) for arg in self.args))

    def marked(self, *tables: Mapping[str, ArrayLike]) -> Self:
        """Mark each log and sqrt whose argument is zero or more on every row of all ``tables``.

        With no table, all marks are cleared.
        """
        positive = (
            bool(self.args and tables)
            and OPERATORS[self.op].bars
            and all(np.all(self.args[0].evaluate(columns) >= 0) for columns in tables)
        )
        args = tuple(arg.marked(*tables) for arg in self.args)
        return type(self)(self.op, args, self.name, self.value, positive)

    def to_json(self) -> Any:
        """A variable is its name, a constant its number, and the rest ``[op, *args]``.

        A "+" after the operator keeps the ``positive`` mark.
        """
        if not self.args:
            return self.name if self.op == "var" else self.value
        return [self.op + "+" * self.positive, *(arg.to_json() for arg in self.args)]

    @classmethod
    def from_json(cls, data: Any) -> Self:
        if isinstance(data, str):
            return cls("var", name=data)
        if not isinstance(data, list):
            return cls("const", value=float(data) + 0.0)
        args = tuple(cls.from_json(arg) for arg in data[1:])
        return cls(data[0].rstrip("+"), args, positive=data[0].endswith("+"))
