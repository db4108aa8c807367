"""When two models are the same to a reader."""

from functools import lru_cache

from mlpie.formula import Formula, Shown

_UNORDERED = ("max", "min")
_PLAIN_EXPONENTS = [half / 2 for half in range(9)]


@lru_cache(maxsize=16_384)
def shape(model: Shown) -> str:
    """Equal for models that differ only in their numbers, or in the order of terms and factors.

    The sign of each term counts, and so does a whole or half exponent up to 4.
    """
    return "; ".join(map(_sum, model))


def _sum(formula: Formula) -> str:
    terms = []
    for negative, term in formula.parts("add", "sub"):
        factors, weighted = [], False
        for below, factor in term.parts("mul", "div", "pdiv"):
            if factor.op == "const":
                negative ^= factor.value < 0
                weighted |= abs(factor.value) != 1
            else:
                factors.append("/" * below + _factor(factor))
        sign = "-" * (negative and bool(factors))
        terms.append(sign + "*".join(["c"] * (weighted or not factors) + sorted(factors)))
    return "+".join(sorted(terms))


def _factor(formula: Formula) -> str:
    if not formula.args:
        return repr(formula.name)
    inner = [_sum(arg) for arg in (formula.args if formula.op not in ("add", "sub") else [formula])]
    if formula.op == "pow" and abs(formula.args[1].value) in _PLAIN_EXPONENTS:
        inner[1] = repr(formula.args[1].value)
    name = "" if formula.op in ("add", "sub") else formula.op
    return f"{name}({','.join(sorted(inner) if name in _UNORDERED else inner)})"
