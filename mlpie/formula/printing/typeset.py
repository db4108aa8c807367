"""Lay a formula out as mathematics. MathML and LaTeX share these rules for brackets."""

from typing import Protocol, TypeVar

from mlpie.formula.node import Node
from mlpie.formula.operators import OPERATORS, RAISED
from mlpie.formula.printing.code import ATOM, POWER, PRODUCT, SUM, number

Piece = TypeVar("Piece")


class Notation(Protocol[Piece]):
    """How one output language writes each construct."""

    def number(self, digits: str) -> Piece: ...
    def variable(self, name: str) -> Piece: ...
    def infix(self, left: Piece, sign: str, right: Piece) -> Piece: ...
    def brackets(self, inner: Piece) -> Piece: ...
    def bars(self, inner: Piece) -> Piece: ...
    def fraction(self, top: Piece, bottom: Piece, starred: bool) -> Piece: ...
    def power(self, base: Piece, exponent: Piece) -> Piece: ...
    def root(self, inner: Piece) -> Piece: ...
    def function(self, name: str, fenced: Piece, starred: bool) -> Piece: ...


def typeset(node: Node, notation: Notation[Piece], least: int = SUM) -> Piece:
    """Write ``node``, in brackets if it holds together less tightly than ``least``."""
    piece, level = _typeset(node, notation)
    return piece if level >= least else notation.brackets(piece)


def _typeset(node: Node, notation: Notation[Piece]) -> tuple[Piece, int]:
    op = node.op
    if op == "var":
        return notation.variable(node.name), ATOM
    if op == "const":
        return _number(node.value, notation)
    first, last = node.args[0], node.args[-1]
    if op in ("add", "sub", "mul"):
        sign, level = {"add": ("+", SUM), "sub": ("−", SUM), "mul": ("·", PRODUCT)}[op]
        # a + (b − c) and a · (b · c) mean the same without their brackets.
        least = ATOM if _starts_with_minus(last) else level + (op == "sub")
        left, right = typeset(first, notation, level), typeset(last, notation, least)
        return notation.infix(left, sign, right), level
    if op in RAISED:
        # ln(u)² could be read as ln(u²).
        plain = first.op in ("var", "const", "abs")
        base = typeset(first, notation, ATOM if plain else ATOM + 1)
        return notation.power(base, notation.number(str(RAISED[op]))), POWER
    inner = typeset(first, notation)
    if op in ("div", "pdiv"):
        return notation.fraction(inner, typeset(last, notation), op == "pdiv"), POWER
    if op == "less":
        return notation.brackets(notation.infix(inner, "<", typeset(last, notation))), ATOM
    if op == "abs":
        return notation.bars(inner), ATOM
    if op == "sqrt":
        return notation.root(inner if node.positive else notation.bars(inner)), ATOM
    if len(node.args) == 2:
        inner = notation.infix(inner, ",", typeset(last, notation))
    operator = OPERATORS[op]
    barred = (operator.bars and not node.positive) or op == "plog"
    fenced = notation.bars(inner) if barred else notation.brackets(inner)
    return notation.function(operator.written or op, fenced, bool(operator.reads_as)), ATOM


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
