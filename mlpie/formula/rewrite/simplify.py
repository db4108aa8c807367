"""Rewrite a formula with fewer nodes, and the same value wherever it is defined.

Sums and products are flattened, so that equal terms and factors meet wherever they stand.
Constants that are folded may differ in their last digits from the order of the original tree.
"""

import math
from collections import Counter
from operator import attrgetter

import numpy as np

from mlpie.formula.operators import OPERATORS, RAISED, ROOTS_AND_POWERS, Array
from mlpie.formula.rewrite.neaten import write_product
from mlpie.formula.tree import Formula, const, joined, power

_ONE = const(1)
_UNDONE = {("sqrt", "square"): "abs", ("square", "sqrt"): "abs", ("exp", "log"): "abs"}

# A product: its coefficient, and the exponent of each factor.
Product = tuple[float, Counter[Formula]]


def simplify(formula: Formula) -> Formula:
    """The result is never larger, and is ``formula`` itself if nothing can be saved.

    It may use operators that the formula does not: ``x * x`` becomes ``x^2``.

    >>> str(simplify(Formula.parse("x * y + z - z + 2 * y * x")))
    '3 * x * y'
    """
    while (simpler := _step(formula)) != formula:
        formula = simpler
    return formula


def _step(node: Formula) -> Formula:
    if not node.args:
        return node
    node = node.with_args([_step(arg) for arg in node.args])
    if (node.op, node.args[0]) == ("sub", const(0)):
        node = Formula("mul", (const(-1), node.args[1]))
    try:
        rewritten = _rewrite(node)
    except ArithmeticError:  # Its constants divide by zero or overflow.
        return node
    finite = all(math.isfinite(sum(each.pooled, each.value)) for each in rewritten.walk())
    return rewritten if finite and rewritten.size < node.size else node


def _rewrite(node: Formula) -> Formula:
    op, first = node.op, node.args[0]
    if all(arg.op == "const" for arg in node.args):
        return const(float(node.evaluate({})))
    if len(node.categories) == 1 and all(arg.levels or arg.op == "const" for arg in node.args):
        table = node.categories[0]
        return table.with_values(node.evaluate(_each_level(table)).tolist())
    if op in ("add", "sub"):
        return _write_sum(_terms(node))
    if op in ("mul", "div"):
        return min(_write_product(_factors(node)), _write_sum(_terms(node)), key=attrgetter("size"))
    if op in ("max", "min"):
        return _extreme(node)
    if op == "pdiv":
        return _protected_quotient(*node.args)
    if OPERATORS[op].parity == "even" and first.op == "abs":
        return node.with_args(first.args)
    if op == "abs" and _never_negative(first):
        return first
    if OPERATORS[op].exponent and first.op == "less":  # 0 and 1 are their own powers.
        return first
    if op == "pow" and node.args[1].value in (0, *ROOTS_AND_POWERS, 1):
        return power(first, node.args[1].value) if node.args[1].value else _ONE
    if (op, first.op) == ("log", "exp"):
        return first.args[0]
    if (op, first.op) in _UNDONE:
        return Formula(_UNDONE[op, first.op], first.args)
    return node


def _never_negative(node: Formula) -> bool:
    return bool(node.args) and OPERATORS[node.op].never_negative


def _each_level(table: Formula) -> dict[str, Array]:
    """Columns with one row for each level of a category."""
    return dict(zip(table.variables, np.eye(len(table.levels)), strict=True))


def _key(formula: Formula) -> str:
    """Equal for formulas that differ only in the order of commuting arguments."""
    keys = [_key(arg) for arg in formula.args]
    if keys and OPERATORS[formula.op].commutes:
        keys.sort()
    return f"{formula.op}({formula.name!r}{formula.value}{formula.levels}{','.join(keys)})"


def _protected_quotient(top: Formula, bottom: Formula) -> Formula:
    if top == const(0) or bottom == _ONE:
        return top
    return _ONE if _key(top) == _key(bottom) else Formula("pdiv", (top, bottom))


def _extreme(node: Formula) -> Formula:
    """Each argument of nested maximums, or of nested minimums, once; and one constant."""

    args = [arg for _, arg in node.parts(node.op)]
    distinct = list({_key(arg): arg for arg in args if arg.op != "const"}.values())
    if values := [arg.value for arg in args if arg.op == "const"]:
        bound = max(values) if node.op == "max" else min(values)
        above = bound <= 0 and any(map(_never_negative, distinct))
        if not (above and node.op == "max"):
            distinct.append(const(bound))
    return joined(node.op, distinct)


def _factors(node: Formula) -> Product:
    coefficient, exponents, seen = 1.0, Counter[Formula](), dict[str, Formula]()
    stack = [(node, 1)]
    while stack:
        each, exponent = stack.pop()
        if each.op in ("mul", "div"):
            stack += [
                (each.args[1], exponent if each.op == "mul" else -exponent),
                (each.args[0], exponent),
            ]
        elif each.op in RAISED and abs(exponent) == 1 and each.args[0].op not in ("mul", "div"):
            stack.append((each.args[0], exponent * RAISED[each.op]))
        elif each.op == "const":
            weight = each.value ** abs(exponent)
            coefficient = coefficient * weight if exponent > 0 else coefficient / weight
        else:
            exponents[seen.setdefault(_key(each), each)] += exponent
    return coefficient, Counter(
        {factor: exponent for factor, exponent in exponents.items() if exponent}
    )


def _write_product(product: Product) -> Formula:
    return write_product(*product) if product[0] else const(0)


def _terms(node: Formula) -> list[Product]:
    """The terms of a sum, with like ones gathered. A constant factor is multiplied out."""
    gathered: dict[frozenset[tuple[str, int]], Product] = {}
    stack = [(node, 1.0)]
    while stack:
        each, weight = stack.pop()
        if each.op in ("add", "sub"):
            sign = 1 if each.op == "add" else -1
            stack += [(each.args[1], sign * weight), (each.args[0], weight)]
            continue
        coefficient, exponents = _factors(each)
        if list(exponents.values()) == [1] and next(iter(exponents)).op in ("add", "sub"):
            stack.append((next(iter(exponents)), weight * coefficient))
            continue
        like = frozenset((_key(factor), exponent) for factor, exponent in exponents.items())
        before, exponents = gathered.get(like, (0.0, exponents))
        gathered[like] = before + weight * coefficient, exponents
    return [term for term in gathered.values() if term[0]]


def _write_sum(terms: list[Product]) -> Formula:
    """The sum as it stands or with its commonest factor taken out, whichever is smaller."""
    if not terms:
        return const(0)
    # A leading minus would cost a factor of -1, and a constant reads best at the end.
    ordered = sorted(terms, key=lambda term: (term[0] < 0, not term[1]))
    plain = _write_product(ordered[0])
    for coefficient, exponents in ordered[1:]:
        term = _write_product((abs(coefficient), exponents))
        plain = Formula("sub" if coefficient < 0 else "add", (plain, term))

    shared = Counter(pair for _, exponents in terms for pair in exponents.items())
    saving = {pair: (count - 1) * (pair[0].size + 1) for pair, count in shared.items()}
    if not any(saving.values()):
        return plain
    factor, exponent = max(saving, key=saving.__getitem__)
    inside = [
        (coefficient, Counter({f: p for f, p in exponents.items() if f != factor}))
        for coefficient, exponents in terms
        if exponents[factor] == exponent
    ]
    exponents = Counter({_write_sum(inside): 1})
    exponents[factor] += exponent
    rest = [term for term in terms if term[1][factor] != exponent]
    return min(plain, _write_sum([(1.0, exponents), *rest]), key=attrgetter("size"))
