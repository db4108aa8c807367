"""Print a formula as one MathML element, in display style."""

import re
from dataclasses import dataclass
from html import escape

from mlpie.formula.node import Node
from mlpie.formula.printing.code import to_text
from mlpie.formula.printing.typeset import Typesetter

_STAR = '<mo lspace="0" rspace="0">∗</mo>'


def to_mathml(formula: Node, inline: bool = False) -> str:
    """Names are escaped. Browsers cannot break its line, so pages use ``to_html``."""
    typeset = Typesetter(formula, MathML())
    row = typeset.formula
    for symbol, rows in typeset.tables:
        cases = "".join(
            f"<mtr><mtd>{number}</mtd><mtd><mtext>{escape(labels)}</mtext></mtd></mtr>"
            for number, labels in rows
        )
        row += f'<mo rspace="1em">,</mo>{symbol}<mo>=</mo>'
        row += f"<mrow><mo>{{</mo><mtable>{cases}</mtable></mrow>"
    display = "inline" if inline else "block"
    return f'<math display="{display}" alttext="{escape(to_text(formula))}">{row}</math>'


@dataclass(frozen=True)
class MathML:
    """A piece is a row of elements. Spacing is stated, as browsers' dictionaries differ."""

    stretchy: bool = True  # Whether brackets grow with what they hold.

    def number(self, digits: str) -> str:
        return f"<mn>{digits.replace('-', '−')}</mn>"

    def variable(self, name: str) -> str:
        if indexed := re.fullmatch("([a-z])([0-9]+)", name):
            return f'<msub class="var"><mi>{indexed[1]}</mi><mn>{indexed[2]}</mn></msub>'
        return f'<mi class="var">{escape(name)}</mi>'

    def infix(self, left: str, sign: str, right: str) -> str:
        space = f'lspace="{0 if sign == "," else "0.2em"}" rspace="0.2em"'
        return f'{left}<mo form="infix" {space}>{escape(sign.replace("·", "⋅"))}</mo>{right}'

    def negative(self, inner: str) -> str:
        return f'<mo form="prefix" lspace="0" rspace="0">−</mo>{inner}'

    def brackets(self, inner: str) -> str:
        return self._fenced("(", inner, ")")

    def bars(self, inner: str) -> str:
        return self._fenced("|", inner, "|")

    def fraction(self, top: str, bottom: str, starred: bool) -> str:
        fraction = f"<mfrac><mrow>{top}</mrow><mrow>{bottom}</mrow></mfrac>"
        return f"<msup>{fraction}{_STAR}</msup>" if starred else fraction

    def power(self, base: str, exponent: str) -> str:
        return f"<msup><mrow>{base}</mrow><mrow>{exponent}</mrow></msup>"

    def root(self, inner: str) -> str:
        return f"<msqrt><mrow>{inner}</mrow></msqrt>"

    def function(self, name: str, fenced: str, starred: bool) -> str:
        label = f'<mo lspace="0" rspace="0">{name}</mo>'
        return (f"<msup>{label}{_STAR}</msup>" if starred else label) + fenced

    def _fenced(self, opening: str, inner: str, closing: str) -> str:
        fence = f'stretchy="{str(self.stretchy).lower()}" lspace="0" rspace="0"'
        return (
            f'<mrow><mo form="prefix" {fence}>{opening}</mo>{inner}'
            f'<mo form="postfix" {fence}>{closing}</mo></mrow>'
        )
