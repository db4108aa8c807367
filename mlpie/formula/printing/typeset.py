"""Lay a formula out as mathematics. Pages, MathML and LaTeX share these rules for brackets."""

from typing import Generic, Protocol, TypeVar

from mlpie.formula.node import Node, as_fraction
from mlpie.formula.operators import OPERATORS, RAISED
from mlpie.formula.printing.code import ATOM, POWER, PRODUCT, SUM, number

Piece = TypeVar("Piece")


class Notation(Protocol[Piece]):
    """How one output language writes each construct."""

    def number(self, digits: str) -> Piece: ...
    def variable(self, name: str) -> Piece: ...
    def infix(self, left: Piece, sign: str, right: Piece) -> Piece: ...
    def negative(self, inner: Piece) -> Piece: ...
    def brackets(self, inner: Piece) -> Piece: ...
    def bars(self, inner: Piece) -> Piece: ...
    def fraction(self, top: Piece, bottom: Piece, starred: bool) -> Piece: ...
    def power(self, base: Piece, exponent: Piece) -> Piece: ...
    def root(self, inner: Piece) -> Piece: ...
    def function(self, name: str, fenced: Piece, starred: bool) -> Piece: ...


class Typesetter(Generic[Piece]):
    """One formula in one notation.

    A category is written as its column's name. If the column has several tables in the formula,
    the later ones get primes.
    """

    def __init__(self, formula: Node, notation: Notation[Piece]) -> None:
        self.notation = notation
        self._symbols: dict[Node, str] = {}
        for leaf in formula.categories:
            primes = sum(other.name == leaf.name for other in self._symbols)
            self._symbols[leaf] = leaf.name + "′" * primes
        self.formula = self._within(formula)

    @property
    def tables(self) -> list[tuple[Piece, list[tuple[Piece, str]]]]:
        """For each category, its symbol and its rows: a number, and the levels that have it."""
        return [
            (
                self.notation.variable(symbol),
                [(_number(v, self.notation)[0], ", ".join(row)) for v, row in leaf.pooled.items()],
            )
            for leaf, symbol in self._symbols.items()
        ]

    def _within(self, node: Node, least: int = SUM) -> Piece:
        """Write ``node``, in brackets if it holds together less tightly than ``least``."""
        piece, level = self._typeset(node)
        return piece if level >= least else self.notation.brackets(piece)

    def _typeset(self, node: Node) -> tuple[Piece, int]:
        notation, op = self.notation, node.op
        if op == "const":
            return _number(node.value, notation)
        if not node.args:
            return notation.variable(self._symbols.get(node, node.name)), ATOM
        first, last = node.args[0], node.args[-1]
        if op in ("add", "sub", "mul"):
            sign, level = {"add": ("+", SUM), "sub": ("−", SUM), "mul": ("·", PRODUCT)}[op]
            # a + (b − c) and a · (b · c) mean the same without their brackets.
            right = self._within(last, ATOM if _starts_with_minus(last) else level + (op == "sub"))
            if (op, first.op, first.value) == ("mul", "const", -1):
                return notation.negative(right), level
            return notation.infix(self._within(first, level), sign, right), level
        if op in RAISED or op == "pow":
            return self._power(node), POWER
        inner = self._within(first)
        if op in ("div", "pdiv"):
            return notation.fraction(inner, self._within(last), op == "pdiv"), POWER
        if op == "less":
            return notation.brackets(notation.infix(inner, "<", self._within(last))), ATOM
        if op == "abs":
            return notation.bars(inner), ATOM
        if op == "sqrt":
            return notation.root(notation.bars(inner) if node.barred else inner), ATOM
        if len(node.args) == 2:
            inner = notation.infix(inner, ",", self._within(last))
        fenced = notation.bars(inner) if node.barred or op == "plog" else notation.brackets(inner)
        return notation.function(OPERATORS[op].written or op, fenced, op == "plog"), ATOM

    def _power(self, node: Node) -> Piece:
        notation, base = self.notation, node.args[0]
        value = float(RAISED.get(node.op, node.args[-1].value))
        ratio = as_fraction(value)
        exponent = notation.number(str(ratio)) if ratio else _number(value, notation)[0]
        if node.barred:
            return notation.power(notation.bars(self._within(base)), exponent)
        plain = not base.args or base.op == "abs"  # ln(u)² could be read as ln(u²).
        return notation.power(self._within(base, ATOM if plain else ATOM + 1), exponent)


def _number(value: float, notation: Notation[Piece]) -> tuple[Piece, int]:
    text = number(value)
    if abs(value) >= 1e7 and text.endswith("0000"):  # Nobody wants to count zeros.
        text = f"{value:.{len(text.strip('-0')) - 1}e}"
    digits, _, exponent = text.partition("e")
    if not exponent:
        return notation.number(digits), PRODUCT if value < 0 else ATOM
    scale = notation.power(notation.number("10"), notation.number(str(int(exponent))))
    return notation.infix(notation.number(digits), "×", scale), PRODUCT


def _starts_with_minus(node: Node) -> bool:
    while node.op in ("add", "sub", "mul"):
        node = node.args[0]
    return node.op == "const" and node.value < 0
