"""Print a formula for a web page, where it takes more lines rather than shrink or be cut.

MathML has no line breaking. So only narrow pieces of one line's height are MathML, and HTML
holds them together in nested rows, which ``static/css/formulas.css`` wraps. A row breaks only if
it is wider than a whole line: first between terms, then between factors, and last within a
bracket, a fraction or a name. Brackets, roots and bars are drawn around all that they hold.
"""

import math
import unicodedata
from html import escape
from typing import NamedTuple

from mlpie.formula.node import Node
from mlpie.formula.printing.code import to_text
from mlpie.formula.printing.mathml import MathML
from mlpie.formula.printing.typeset import Typesetter

_NARROW = 7.0  # The widest piece that is never broken, in em. It fits a table's cell on a phone.
_LINE = MathML(stretchy=False)
_CHAINS = {"+": "sum", "−": "sum", "·": "product"}


def to_html(formula: Node, equal_to: str | None = None) -> str:
    """With the table of each category below it. ``equal_to`` names a left-hand side.

    Names are escaped. The first tag holds the formula as text, for those who cannot see it.
    """
    notation = _Page()
    typeset = Typesetter(formula, notation)
    box = typeset.formula
    if equal_to is not None:
        box = notation.infix(notation.variable(equal_to), "=", box)
    tables = (
        f'<div class="levels">{symbol.html}<dl>'
        + "".join(f"<div><dt>{escape(labels)}</dt><dd>{n.html}</dd></div>" for n, labels in rows)
        + "</dl></div>"
        for symbol, rows in typeset.tables
    )
    label = escape(to_text(formula))
    return f'<div class="math" role="math" aria-label="{label}">{box.html}</div>{"".join(tables)}'


class _Box(NamedTuple):
    """Part of a formula: as MathML if it is narrow, and else as the ``items`` of a row."""

    items: list[str]
    mathml: str = ""
    width: float = math.inf  # Roughly, in em.
    kind: str = ""  # "sum" or "product", whose row can be continued, or "name".

    @property
    def html(self) -> str:
        if self.width <= _NARROW or not self.items:
            return _span("piece", f"<math>{self.mathml}</math>")
        return _span("chain", *self.items) if self.items[1:] else self.items[0]

    def continued(self, kind: str) -> list[str]:
        return self.items if kind and self.kind == kind else [self.html]


class _Page:
    def number(self, digits: str) -> _Box:
        return _Box([], _LINE.number(digits), _width(digits))

    def variable(self, name: str) -> _Box:
        text = _span("var", escape(name).replace("_", "_<wbr>"))
        return _Box([text], _LINE.variable(name), _width(name), "name")

    def infix(self, left: _Box, sign: str, right: _Box) -> _Box:
        kind, mathml = _CHAINS.get(sign, ""), _LINE.infix(left.mathml, sign, right.mathml)
        first, *rest = right.continued(kind)
        if sign == ",":
            items = [_span("trailed", left.html, _span("comma", sign)), first]
        else:
            operator = _span("sign", escape(sign.replace("·", "⋅")))
            items = [*left.continued(kind), _span("led", operator, first), *rest]
        width = left.width + right.width + (0.7 if sign in "·," else 1.1)
        return _Box([] if sign == "×" else items, mathml, width, kind)

    def negative(self, inner: _Box) -> _Box:
        item = _span("led", _span("", "−"), inner.html)
        return _Box([item], _LINE.negative(inner.mathml), inner.width + 0.7)

    def brackets(self, inner: _Box) -> _Box:
        return _Box(
            [_span("brackets", inner.html)], _LINE.brackets(inner.mathml), inner.width + 0.7
        )

    def bars(self, inner: _Box) -> _Box:
        return _Box([_span("bars", inner.html)], _LINE.bars(inner.mathml), inner.width + 0.5)

    def fraction(self, top: _Box, bottom: _Box, starred: bool) -> _Box:
        parts = _span("over", top.html), _span("rule"), _span("under", bottom.html)
        item = _span("", _span("fraction", *parts))
        return _Box([_span("trailed", item, "<sup>∗</sup>") if starred else item])

    def power(self, base: _Box, exponent: _Box) -> _Box:
        inline = base.kind == "name"  # The exponent follows the name's last line.
        item = _span("" if inline else "trailed", base.html, f"<sup>{exponent.html}</sup>")
        mathml = _LINE.power(base.mathml, exponent.mathml)
        return _Box([item], mathml, base.width + 0.75 * exponent.width)

    def root(self, inner: _Box) -> _Box:
        return _Box([_span("root", inner.html)])  # Browsers give MathML's roots other widths.

    def function(self, name: str, fenced: _Box, starred: bool) -> _Box:
        item = _span("led", _span("", name, "<sup>∗</sup>" * starred), fenced.html)
        mathml = _LINE.function(name, fenced.mathml, starred)
        return _Box([item], mathml, _width(name) + fenced.width)


def _span(kind: str, *parts: str) -> str:
    opening = f'<span class="{kind}">' if kind else "<span>"
    return f"{opening}{''.join(parts)}</span>"


def _width(text: str) -> float:
    return sum(
        1 if unicodedata.east_asian_width(c) in "WF" else 0.8 if c.isupper() or c in "mw" else 0.5
        for c in text
    )
