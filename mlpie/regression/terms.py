"""The terms of a formula, and what makes two terms the same."""

import math
from collections.abc import Mapping

import numpy as np

from mlpie.formula import Formula, const
from mlpie.formula.operators import Array
from mlpie.formula.tree import joined


def split_weight(term: Formula) -> tuple[Formula, float]:
    """A term without the number that multiplies it, and that number; NaN if there is none.

    The 1 of 1 / x is no such number.
    """
    factors = list(term.parts("mul", "div"))
    numbers = [each.value for below, each in factors if each.op == "const" and not below]
    above = [each for below, each in factors if each.op != "const" and not below]
    if not (numbers and term.variables) or (numbers == [1] and not above):
        return term, math.nan
    bare = joined("mul", above or [const(1)])
    if divisors := [each for below, each in factors if below]:
        bare = Formula("div", (bare, joined("mul", divisors)))
    return bare, math.prod(numbers)


def shape_of(node: Formula) -> str:
    """A text that is equal for terms that differ only in their numbers, signs or order."""
    if node.op in ("add", "sub"):
        return f"sum{sorted(shape_of(term) for _, term in node.parts('add', 'sub'))}"
    if node.op in ("mul", "div"):
        factors = [(below, each) for below, each in node.parts("mul", "div") if each.variables]
        shapes = sorted("/" * below + shape_of(each) for below, each in factors)
        return shapes[0] if len(shapes) == 1 else f"product{shapes}"
    return f"{node.op}{[node.name, *map(shape_of, node.args)]}"


def has_term(formula: Formula, term: Formula, weight: float, columns: Mapping[str, Array]) -> bool:
    """Whether on these rows the formula adds ``weight`` times the term, or with NaN any."""
    wanted = term.evaluate(columns)
    for negated, own in formula.parts("add", "sub"):
        if set(own.variables) == set(term.variables):
            values = own.evaluate(columns) * (-1 if negated else 1)
            factor = values @ wanted / (wanted @ wanted) if math.isnan(weight) else weight
            if np.allclose(values, factor * wanted, rtol=1e-6, atol=1e-9 * np.abs(values).max()):
                return True
    return False
