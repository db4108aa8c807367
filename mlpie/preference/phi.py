"""The two fixed proxies of readability: size, and φ of Virgolin et al. (2020)."""

from collections.abc import Sequence

from mlpie.formula import OPERATORS, Formula, as_shown

Model = Formula | Sequence[Formula]

# What φ takes off, in tenths, so that equal scores are exactly equal.
NODE, OPERATOR, FUNCTION, CHAIN = 2, 5, 34, 45


def size(model: Model) -> int:
    """The number of nodes in all the model's formulas."""
    return sum(formula.size for formula in as_shown(model))


def phi(model: Model) -> float:
    """79.1 − 0.2·nodes − 0.5·operators − 3.4·non-arithmetic operators − 4.5·chain.

    Higher is more readable. The chain is the most non-arithmetic operators on one path from the
    root to a leaf. Of several formulas, each has its own deductions.

    >>> phi(Formula.parse("x0 + log(x1)"))
    69.4
    """
    tenths = 791
    for formula in as_shown(model):
        parts, chain = _deductions(formula)
        tenths -= parts + CHAIN * chain
    return tenths / 10


def _deductions(node: Formula) -> tuple[int, int]:
    if not node.args:
        return NODE, 0
    parts, chain = NODE + OPERATOR, 0
    for arg in node.args:
        more, below = _deductions(arg)
        parts += more
        chain = max(chain, below)
    return (parts, chain) if OPERATORS[node.op].arithmetic else (parts + FUNCTION, chain + 1)
