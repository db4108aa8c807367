"""Spell a formula as a person would: flat sums that lead with a plus, one fraction, powers."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache, reduce

from mlpie.formula.operators import OPERATORS, RAISED
from mlpie.formula.tree import Formula, const

Signed = tuple[bool, Formula]  # Whether to negate, and what.


@lru_cache(maxsize=4096)
def neaten(formula: Formula, operators: tuple[str, ...]) -> Signed:
    """Return the formula, or its negative if that is neater, with no more nodes than before.

    Squares and cubes are brought in only if they are among the ``operators``.

    >>> negated, neat = neaten(Formula.parse("-3 - (x / y * x - -2 * z)"), ("square",))
    >>> negated, str(neat)
    (True, 'x^2 / y + 2 * z + 3')
    """
    negated, neat = _signed(formula, operators)
    return (negated, neat) if neat.size <= formula.size else (False, formula)


def _signed(node: Formula, operators: Collection[str]) -> Signed:
    if not node.args:
        return (True, const(-node.value)) if node.value < 0 else (False, node)
    if node.op in ("add", "sub"):
        return _sum(node, operators)
    if node.op in ("mul", "div"):
        return _product(node, operators)
    args = [_signed(arg, operators) for arg in node.args]
    if parity := OPERATORS[node.op].parity:
        return args[0][0] and parity == "odd", node.with_args([args[0][1]])
    pairs = zip(args, node.args, strict=True)
    return False, node.with_args([old if negated else new for (negated, new), old in pairs])


def _operands(node: Formula, family: tuple[str, str], inverse: bool = False) -> Iterator[Signed]:
    """The terms of a sum or the factors of a product, and whether each is taken inversely."""
    if node.op in family:
        yield from _operands(node.args[0], family, inverse)
        yield from _operands(node.args[1], family, inverse != (node.op == family[1]))
    else:
        yield inverse, node


def _sum(node: Formula, operators: Collection[str]) -> Signed:
    terms = []
    for minus, term in _operands(node, ("add", "sub")):
        negated, neat = _signed(term, operators)
        terms.append((minus != negated, neat))
    terms.sort(key=lambda term: term[1].op == "const")
    flip = all(minus for minus, _ in terms)
    _, total = terms.pop(next(i for i, (minus, _) in enumerate(terms) if minus == flip))
    for minus, term in terms:
        total = Formula("add" if minus == flip else "sub", (total, term))
    return flip, total


def _product(node: Formula, operators: Collection[str]) -> Signed:
    flip, coefficient = False, 1.0
    exponents: dict[Formula, int] = {}
    for divides, factor in _operands(node, ("mul", "div")):
        negated, neat = _signed(factor, operators)
        flip ^= negated
        if neat.op == "const" and neat.value:
            coefficient = coefficient / neat.value if divides else coefficient * neat.value
        else:
            power = RAISED.get(neat.op, 1)
            whole = power == 1 or neat.args[0].op in RAISED
            base, power = (neat, 1) if whole else (neat.args[0], power)
            exponents[base] = exponents.get(base, 0) + (-power if divides else power)
    if not 0 < coefficient < math.inf:
        return False, node
    return flip, write_product(coefficient, exponents, operators)


def write_product(
    coefficient: float, exponents: Mapping[Formula, int], operators: Collection[str] = RAISED
) -> Formula:
    """One fraction, with the coefficient first and the smaller factors before the larger."""

    def side(sign: int) -> list[Formula]:
        powers = {base: sign * power for base, power in exponents.items() if sign * power > 0}
        factors = []
        for power in dict.fromkeys(powers.values()):  # x² · y² is (x · y)², a node less.
            same = [base for base in powers if powers[base] == power]
            factors += same if power == 1 else [_raised(_multiplied(same), power, operators)]
        return sorted(factors, key=lambda factor: factor.size)

    above, below = side(1), side(-1)
    top = _multiplied([const(coefficient)] * (coefficient != 1 or not above) + above)
    return Formula("div", (top, _multiplied(below))) if below else top


def _raised(base: Formula, exponent: int, operators: Collection[str]) -> Formula:
    for op, power in RAISED.items():
        if exponent % power == 0 and op in operators:
            return Formula(op, (_raised(base, exponent // power, operators),))
    return base if exponent == 1 else _multiplied([base, _raised(base, exponent - 1, operators)])


def _multiplied(factors: list[Formula]) -> Formula:
    return reduce(lambda a, b: Formula("mul", (a, b)), factors)
