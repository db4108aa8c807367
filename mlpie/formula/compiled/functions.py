"""The value and the derivative of each function of the table, on one number."""

import math

from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import EXP, LOG, NAMES
from mlpie.formula.operators import PROTECTION

PLOG, SIN, COS, TANH = map(NAMES.index, ("plog", "sin", "cos", "tanh"))


@kernel
def value(op: int, u: float) -> float:
    if op == EXP:
        return math.exp(u)
    if op in (LOG, PLOG):
        return math.log(abs(u) + PROTECTION * (op == PLOG))
    if op == SIN:
        return math.sin(u)
    if op == COS:
        return math.cos(u)
    if op == TANH:
        return math.tanh(u)
    return math.nan


@kernel
def slope(op: int, factor: float, u: float, result: float) -> float:
    """``factor`` times the derivative at ``u``, where the function's value is ``result``."""
    if op == EXP:
        return factor * result
    if op in (LOG, PLOG):
        return factor / (u + math.copysign(PROTECTION * (op == PLOG), u))
    if op == SIN:
        return factor * math.cos(u)
    if op == COS:
        return -factor * math.sin(u)
    if op == TANH:
        return factor * (1 - result * result)
    return math.nan
