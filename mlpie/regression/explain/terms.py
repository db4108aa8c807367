"""A formula taken apart into the terms that it adds, or the factors that it multiplies."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mlpie.formula import Formula
from mlpie.formula.operators import Array

_SIGNS = {"add": "+−", "mul": "×÷"}


@dataclass(frozen=True)
class Term:
    """``sign`` is one of + − × ÷. ``share`` is the term's part in how the rows' predictions differ:
    its mean distance from its own mean, over the sum of these for all terms. A factor is measured
    by its logarithm, and a constant has no share.
    """

    sign: str
    formula: Formula
    share: float


def terms_of(formula: Formula, columns: Mapping[str, Array]) -> list[Term]:
    join = "add" if formula.op in ("add", "sub") else "mul"
    parts = list(formula.parts(join, "sub" if join == "add" else "div"))
    spreads = [_spread(part.evaluate(columns), join) for _, part in parts]
    total = sum(spreads) or 1.0
    signs = _SIGNS[join if len(parts) > 1 else "add"]
    return [
        Term(signs[inverted], part, spread / total)
        for (inverted, part), spread in zip(parts, spreads, strict=True)
    ]


def _spread(values: Array, join: str) -> float:
    with np.errstate(all="ignore"):
        values = np.log(np.abs(values)) if join == "mul" else values
        finite = np.atleast_1d(values)[np.atleast_1d(np.isfinite(values))]
        varies = finite.size and finite.min() < finite.max()
        return float(np.abs(finite - finite.mean()).mean()) if varies else 0.0
