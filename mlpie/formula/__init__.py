"""What a formula is: the tree, its operators, and how it is parsed, printed and evaluated."""

from mlpie.formula.operators import OPERATORS, Operator
from mlpie.formula.tree import Formula, Shown, as_shown, const, var

__all__ = ["OPERATORS", "Formula", "Operator", "Shown", "as_shown", "const", "var"]
