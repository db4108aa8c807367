"""Print a formula as LaTeX."""

import re

from mlpie.formula.node import Node
from mlpie.formula.printing.typeset import Typesetter

_SIGNS = {"+": " + ", "−": " - ", "·": r" \cdot ", "×": r" \times ", ",": ", ", "<": " < "}
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
        "′": "'",
    }
)


def to_latex(formula: Node) -> str:
    """The tables of its categories follow it, as amsmath's cases."""
    typeset = Typesetter(formula, _Latex())
    parts = [typeset.formula]
    for symbol, rows in typeset.tables:
        cases = r" \\ ".join(rf"{n} & \text{{{labels.translate(_ESCAPES)}}}" for n, labels in rows)
        parts.append(rf"{symbol} = \begin{{cases}} {cases} \end{{cases}}")
    return r", \quad ".join(parts)


class _Latex:
    def number(self, digits: str) -> str:
        return digits

    def variable(self, name: str) -> str:
        if short := re.fullmatch("([A-Za-z])([0-9]*)", name):
            return f"{short[1]}_{{{short[2]}}}" if short[2] else name
        if re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
            return rf"\mathrm{{{name.translate(_ESCAPES)}}}"
        return rf"\text{{{name.translate(_ESCAPES)}}}"

    def infix(self, left: str, sign: str, right: str) -> str:
        return left + _SIGNS[sign] + right

    def negative(self, inner: str) -> str:
        return f"-{inner}"

    def brackets(self, inner: str) -> str:
        return rf"\left({inner}\right)"

    def bars(self, inner: str) -> str:
        return rf"\left|{inner}\right|"

    def fraction(self, top: str, bottom: str, starred: bool) -> str:
        fraction = rf"\frac{{{top}}}{{{bottom}}}"
        return f"{{{fraction}}}^{{*}}" if starred else fraction

    def power(self, base: str, exponent: str) -> str:
        return f"{{{base}}}^{{{exponent}}}"

    def root(self, inner: str) -> str:
        return rf"\sqrt{{{inner}}}"

    def function(self, name: str, fenced: str, starred: bool) -> str:
        return f"\\{name}{'^{*}' * starred}{fenced}"
