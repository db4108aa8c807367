"""Random formulas, distributed as in the thesis's experiments."""

from collections.abc import Sequence

import numpy as np

from mlpie.formula.operators import OPERATORS
from mlpie.formula.tree import Formula, const, var


def random_formula(
    rng: np.random.Generator,
    variables: Sequence[str],
    operators: Sequence[str],
    max_depth: int = 4,
) -> Formula:
    """A node is a leaf with probability 0.01 + (depth / max_depth)³.

    A leaf is any one of the variables or, as often as each of them, a constant in [-5, 5].
    """

    def grow(depth: int) -> Formula:
        if depth == max_depth or rng.random() < 0.01 + (depth / max_depth) ** 3:
            leaf = int(rng.integers(len(variables) + 1))
            if leaf < len(variables):
                return var(variables[leaf])
            return const(round(rng.uniform(-5, 5), 2))
        operator = OPERATORS[operators[int(rng.integers(len(operators)))]]
        if operator.name == "pow":
            return Formula("pow", (grow(depth + 1), const(round(rng.uniform(-3, 3), 1))))
        return Formula(operator.name, tuple(grow(depth + 1) for _ in range(operator.arity)))

    return grow(0)
