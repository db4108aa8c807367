"""What a formula is: the tree, its operators, and how it is parsed, printed and evaluated."""

from mlpie.formula.node import Level
from mlpie.formula.operators import OPERATORS, Operator
from mlpie.formula.tree import Formula, Shown, as_shown, category, const, power, var

__all__ = [
    "OPERATORS",
    "Formula",
    "Level",
    "Operator",
    "Shown",
    "as_shown",
    "category",
    "const",
    "power",
    "var",
]
