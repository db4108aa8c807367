"""Random formulas for the kernels. These run as plain Python here, on arrays of records."""

import numpy as np

from mlpie.formula import OPERATORS, Formula, const, var
from mlpie.formula.compiled.nodes import decode, encode
from mlpie.formula.operators import TABLE_OPERATORS

NAMES = ["a", "b", "c"]
X = np.random.default_rng(0).uniform([[0.5], [-2], [1]], [[3], [2], [9]], (3, 12))
COLUMNS = dict(zip(NAMES, X, strict=True))


def formulas(count, operators=TABLE_OPERATORS, depth=3):
    """Formulas with many constants, whose values are moderate and not all the same."""
    rng = np.random.default_rng(1)

    def grow(depth):
        if not depth or rng.random() < 0.1:
            return var(str(rng.choice(NAMES)))
        op = str(rng.choice([*operators, "add", "mul"]))
        args = [grow(depth - 1) for _ in range(OPERATORS[op].arity)]
        if op == "pow":
            args[1] = const(rng.uniform(-2, 3))
        elif len(args) == 2 and rng.random() < 0.6:
            args[rng.integers(2)] = const(rng.uniform(-3, 3))
        return Formula(op, tuple(args))

    while count:
        formula = grow(depth)
        moderate = all(np.all(abs(node.evaluate(COLUMNS)) < 1e3) for node in formula.walk())
        if moderate and np.ptp(formula.evaluate(COLUMNS)) > 1e-3:
            count -= 1
            yield formula


def as_tree(formula):
    if isinstance(formula, str):
        formula = Formula.parse(formula)
    return encode(formula, {name: i for i, name in enumerate(NAMES)}).view(np.recarray)


def as_formula(tree):
    return decode(tree, [var(name) for name in NAMES])
