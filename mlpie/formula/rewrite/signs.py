"""Move minus signs between a sum and its terms. No value changes, not even in its last digit."""

from collections.abc import Callable, Iterator
from itertools import count

from mlpie.formula.rewrite.neaten import negative
from mlpie.formula.tree import Formula

_OTHER = {"add": "sub", "sub": "add"}


def plain_signs(formula: Formula) -> Formula:
    """No term that is added or subtracted begins with a negative number.

    >>> str(plain_signs(Formula.parse("1 + -2 * x - -3")))
    '1 - 2 * x + 3'
    """
    return _turned(formula, lambda op, number: number < 0)


def sign_spellings(formula: Formula) -> Iterator[Formula]:
    """Every way to write it with ``a + -2 * x`` for ``a - 2 * x``, or the reverse.

    It comes first as it is, then with only plus signs, and then with only minus signs.
    """
    yield formula
    yield _turned(formula, lambda op, number: op == "sub")
    yield _turned(formula, lambda op, number: op == "add")
    sums = sum(node.op in _OTHER and _lead(node.args[1]) is not None for node in formula.walk())
    for chosen in range(1, 2**sums):
        yield _turned_by_bits(formula, chosen)


def _turned_by_bits(formula: Formula, chosen: int) -> Formula:
    places = count()
    return _turned(formula, lambda op, number: bool(chosen >> next(places) & 1))


def _turned(node: Formula, wanted: Callable[[str, float], bool]) -> Formula:
    """``wanted`` is told each sum's operator and the number that its second term begins with."""
    if not node.args:
        return node
    args = [_turned(arg, wanted) for arg in node.args]
    if node.op in _OTHER and (number := _lead(args[1])) is not None and wanted(node.op, number):
        return Formula(_OTHER[node.op], (args[0], negative(args[1])))
    return node.with_args(args)


def _lead(term: Formula) -> float | None:
    while term.op in ("mul", "div"):
        term = term.args[0]
    return term.value if term.op == "const" else None
