"""Print a formula as MathML, in display style, with one font size throughout.

Browsers do not break lines in MathML. So the formula is a row of chunks, each beginning at an
operator, and the style sheet wraps that row: a long formula takes more lines and never shrinks.
"""

import re
from html import escape
from typing import NamedTuple

from mlpie.formula.node import Node
from mlpie.formula.printing.code import to_text
from mlpie.formula.printing.typeset import Typesetter

_STAR = "<mo>∗</mo>"


class _Row(NamedTuple):
    chunks: list[str]
    lines: int = 1  # Its height: 2 for a simple fraction.

    def whole(self) -> str:
        return f"<mrow>{''.join(self.chunks)}</mrow>"

    def parts(self) -> str:
        return "".join(f"<mrow>{chunk}</mrow>" for chunk in self.chunks)

    def wrapping(self) -> str:
        """For a fraction or a root, which cannot itself be broken."""
        return f'<mrow class="wraps">{self.parts()}</mrow>' if self.chunks[1:] else self.whole()

    def after(self, prefix: str) -> list[str]:
        return [prefix + self.chunks[0], *self.chunks[1:]]


def to_mathml(formula: Node, equal_to: str | None = None) -> str:
    """The result is safe in HTML: names are escaped. ``equal_to`` names a left-hand side."""
    notation = _MathML()
    typeset = Typesetter(formula, notation)
    row = typeset.formula
    if equal_to is not None:
        row = notation.infix(notation.variable(equal_to), "=", row)
    for symbol, rows in typeset.tables:
        cases = "".join(
            f"<mtr><mtd>{n.whole()}</mtd><mtd><mtext>{escape(labels)}</mtext></mtd></mtr>"
            for n, labels in rows
        )
        table = _Row([f"<mrow><mo>{{</mo><mtable>{cases}</mtable></mrow>"])
        row = notation.infix(row, ",", notation.infix(symbol, "=", table))
    return f'<math display="block" alttext="{escape(to_text(formula))}">{row.parts()}</math>'


class _MathML:
    def number(self, digits: str) -> _Row:
        return _Row([f"<mn>{digits.replace('-', '−')}</mn>"])

    def variable(self, name: str) -> _Row:
        if indexed := re.fullmatch("([a-z])([0-9]+)", name):
            return _Row([f'<msub class="var"><mi>{indexed[1]}</mi><mn>{indexed[2]}</mn></msub>'])
        return _Row([f'<mi class="var">{escape(name)}</mi>'])

    def infix(self, left: _Row, sign: str, right: _Row) -> _Row:
        lines = max(left.lines, right.lines)
        operator = f'<mo form="infix">{"⋅" if sign == "·" else escape(sign)}</mo>'
        if sign == "×":
            return _Row([left.chunks[0] + operator + right.chunks[0]])
        if sign == ",":
            return _Row([*left.chunks[:-1], left.chunks[-1] + operator, *right.chunks], lines)
        return _Row([*left.chunks, *right.after(operator)], lines)

    def negative(self, inner: _Row) -> _Row:
        return _Row(inner.after('<mo form="prefix">−</mo>'), inner.lines)

    def brackets(self, inner: _Row) -> _Row:
        return _fenced("(", inner, ")")

    def bars(self, inner: _Row) -> _Row:
        return _fenced("|", inner, "|")

    def fraction(self, top: _Row, bottom: _Row, starred: bool) -> _Row:
        fraction = f"<mfrac>{top.wrapping()}{bottom.wrapping()}</mfrac>"
        return _Row(
            [f"<msup>{fraction}{_STAR}</msup>" if starred else fraction], top.lines + bottom.lines
        )

    def power(self, base: _Row, exponent: _Row) -> _Row:
        if len(base.chunks) == 1:
            return _Row([f"<msup>{base.whole()}{exponent.whole()}</msup>"], base.lines)
        # The base is fenced. With the exponent on its closing fence, it can still wrap.
        last = base.chunks[-1]
        fence = last.rindex("<mo ")
        # Alone as a base, the fence would not keep its height.
        closing = f"<mrow>{last[fence:]}<mn></mn></mrow>"
        raised = f"{last[:fence]}<msup>{closing}{exponent.whole()}</msup>"
        return _Row([*base.chunks[:-1], raised], base.lines)

    def root(self, inner: _Row) -> _Row:
        return _Row([f"<msqrt>{inner.wrapping()}</msqrt>"], inner.lines)

    def function(self, name: str, fenced: _Row, starred: bool) -> _Row:
        label = f"<msup><mi>{name}</mi>{_STAR}</msup>" if starred else f"<mi>{name}</mi>"
        return _Row(fenced.after(label + "<mo>&#x2061;</mo>"), fenced.lines)


def _fenced(opening: str, inner: _Row, closing: str) -> _Row:
    # The two fences may land on different lines, so their height is stated and not stretched.
    height = f"{1.1 * inner.lines:.1f}em"
    size = f'minsize="{height}" maxsize="{height}"' if inner.lines > 1 else 'stretchy="false"'
    chunks = inner.after(f'<mo form="prefix" {size}>{opening}</mo>')
    chunks[-1] += f'<mo form="postfix" {size}>{closing}</mo>'
    return _Row(chunks, inner.lines)
