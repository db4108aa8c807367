"""Spell a formula as a person would: a sum of weighted terms, one fraction, plain powers."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from mlpie.formula.operators import OPERATORS, RAISED, ROOTS_AND_POWERS
from mlpie.formula.tree import Formula, const, joined, power

_SUMS = ("add", "sub")
_MOST_REPEATS = 200  # A whole power beyond this is not written out as a product.

Signed = tuple[bool, Formula]  # Whether to negate, and what.
Product = tuple[float, dict[Formula, float]]  # A coefficient, and the exponent of each factor.


def tidy(
    formula: Formula, operators: Collection[str] = OPERATORS, positive: Collection[str] = ()
) -> Formula:
    """The same value with no more nodes, in the spelling of a textbook.

    Weights lead their terms, constants that can be merged are, and a category's table takes in
    its weight and the intercept. Powers are brought in only if they are among the ``operators``.
    Roots merge with other powers of the ``positive`` variables, which are above zero on all rows.

    >>> str(tidy(Formula.parse("-4 + 2 * (a * sqrt(a) - 3 * b)"), positive=["a"]))
    '2 * abs(a)^(3/2) - 6 * b - 4'
    """
    return _Speller(operators, positive).plain(formula)


@lru_cache(maxsize=4096)
def neaten(formula: Formula, operators: tuple[str, ...]) -> Signed:
    """As ``tidy``, but it gives the formula's negative if that is neater.

    >>> negated, neat = neaten(Formula.parse("-3 - (x / y * x - -2 * z)"), ("square",))
    >>> negated, str(neat)
    (True, 'x^2 / y + 2 * z + 3')
    """
    return _Speller(operators, ()).signed(formula)


@dataclass(frozen=True)
class _Speller:
    operators: Collection[str]
    positive: Collection[str]

    def plain(self, node: Formula) -> Formula:
        negated, neat = self.signed(node)
        neat = negative(neat) if negated else neat
        return neat if neat.size <= node.size else node

    def signed(self, node: Formula) -> Signed:
        """Never larger than ``node``."""
        negated, neat = self._signed(node)
        if neat.size <= node.size:
            return negated, neat
        return False, node.with_args([self.plain(arg) for arg in node.args])

    def _signed(self, node: Formula) -> Signed:
        if not node.args:
            values = [node.value, *node.pooled]
            return (True, negative(node)) if min(values) < 0 == max(0, *values) else (False, node)
        family, parity = OPERATORS[node.op].family, OPERATORS[node.op].parity
        if family == "sum":
            return self._sum(node)
        if node.op in ("mul", "div", "pow") or (
            node.op in ROOTS_AND_POWERS.values() and self._real
        ):
            return self._product(node)
        if parity:
            negated, neat = self.signed(node.args[0])
            return negated and parity == "odd", node.with_args([neat])
        if node.op == "exp" and self._real and (raised := _as_power(self.plain(node.args[0]))):
            return self.signed(raised)
        return False, node.with_args([self.plain(arg) for arg in node.args])

    @property
    def _real(self) -> bool:
        """Whether any exponent may be written."""
        return "pow" in self.operators

    def _sum(self, node: Formula) -> Signed:
        terms, intercept = [], 0.0
        for minus, operand in node.parts(*_SUMS):
            negated, neat = self.signed(operand)
            for inner, term in neat.parts(*_SUMS):
                inner ^= minus != negated
                if term.op == "const":
                    intercept += -term.value if inner else term.value
                else:
                    terms.append((inner, term))
        if tables := [place for place, (_, term) in enumerate(terms) if term.levels]:
            minus, table = terms[tables[0]]
            terms[tables[0]] = False, affine(table, -1 if minus else 1, intercept)
        elif intercept or not terms:
            terms.append((intercept < 0, const(abs(intercept))))
        if not math.isfinite(intercept):
            return False, node
        flip = all(minus for minus, _ in terms)
        _, total = terms.pop(next(i for i, (minus, _) in enumerate(terms) if minus == flip))
        for minus, term in terms:
            total = Formula("add" if minus == flip else "sub", (total, term))
        return flip, total

    def _product(self, node: Formula) -> Signed:
        try:
            coefficient, exponents = self._factors(node)
        except ArithmeticError:  # Its constants divide by zero or overflow.
            return False, node
        if not 0 < abs(coefficient) < math.inf:
            return False, node if coefficient else const(0)
        weight = abs(coefficient)
        once = [base for base, exponent in exponents.items() if exponent == 1]
        if table := next((base for base in once if base.levels), None):
            scaled = affine(table, weight, 0.0)
            if scaled == table or scaled not in exponents:
                exponents = {scaled if b == table else b: p for b, p in exponents.items()}
                weight = 1.0
        product = write_product(weight, exponents, self.operators)
        if weight != 1 and len(exponents) == len(once) == 1 and once[0].op in _SUMS:
            negated, spread = self._sum(_weighted(once[0], weight))
            if spread.size <= product.size:
                return negated != (coefficient < 0), spread
        return coefficient < 0, product

    def _factors(self, node: Formula) -> Product:
        if node.op in ("mul", "div"):
            (coefficient, exponents), (weight, more) = map(self._factors, node.args)
            sign = 1 if node.op == "mul" else -1
            for base, exponent in more.items():
                exponents[base] = _simple(exponents.get(base, 0) + sign * exponent)
            coefficient = coefficient * weight if sign > 0 else coefficient / weight
            return coefficient, {base: p for base, p in exponents.items() if p}
        if node.op == "pow" or (node.op in ROOTS_AND_POWERS.values() and self._real):
            return self._raised(node)
        negated, neat = self.signed(node)
        sign = -1 if negated else 1
        if neat.op == "const":
            return sign * neat.value, {}
        if neat.op in RAISED and neat.args[0].op not in RAISED:
            return sign, {neat.args[0]: RAISED[neat.op]}
        return sign, {neat: 1}

    def _raised(self, node: Formula) -> Product:
        exponent = _exponent(node)
        coefficient, exponents = self._factors(node.args[0])
        if exponent % 1 == 0:
            return coefficient**exponent, self._merged(exponents, exponent)
        weight = abs(coefficient) ** exponent
        if len(exponents) < 2 and all(b.op == "var" and b.name in self.positive for b in exponents):
            return weight, self._merged(exponents, exponent)
        # A root of a product stays whole, as in √(l/g).
        whole = power(write_product(1.0, exponents, self.operators), abs(exponent))
        return weight, {whole: math.copysign(1, exponent)}

    def _merged(self, exponents: Mapping[Formula, float], outer: float) -> dict[Formula, float]:
        """The factors raised to ``outer``, with a power of a root as one power."""
        merged: dict[Formula, float] = defaultdict(float)
        for base, exponent in exponents.items():
            exponent = _simple(exponent * outer)
            if base.op in ("sqrt", "pow") and abs(exponent) != 1:
                inner, total = base.args[0], _simple(_exponent(base) * abs(exponent))
                unsigned = Formula("abs", (inner,)) if total % 2 == 1 else inner
                base, exponent = power(unsigned, total), math.copysign(1, exponent)
            merged[base] += exponent
        return {base: exponent for base, exponent in merged.items() if exponent}


def _exponent(node: Formula) -> float:
    return OPERATORS[node.op].exponent or node.args[1].value


def _simple(exponent: float) -> float:
    """Without the rounding error of 1/3 + 1/6 or of 0.1 + 0.2."""
    near = float(Fraction(exponent).limit_denominator(1000))
    return near if math.isclose(near, exponent, rel_tol=1e-14, abs_tol=1e-14) else exponent


def affine(number: Formula, factor: float, offset: float) -> Formula:
    """A constant or a category's table, times ``factor`` and plus ``offset``."""
    if not number.levels:
        return const(factor * number.value + offset)
    return number.with_values([factor * level.value + offset for level in number.levels])


def _weighted(node: Formula, weight: float) -> Formula:
    """Each term of a sum, multiplied."""
    if node.op in _SUMS:
        return node.with_args([_weighted(arg, weight) for arg in node.args])
    return Formula("mul", (const(weight), node))


def negative(node: Formula) -> Formula:
    """Minus the formula, with the sign on its first number."""
    if node.op == "const":
        return const(-node.value)
    if node.levels:
        return affine(node, -1, 0.0)
    if node.op in _SUMS:
        other = "sub" if node.op == "add" else "add"
        return Formula(other, (negative(node.args[0]), node.args[1]))
    if node.op in ("mul", "div"):
        return node.with_args([negative(node.args[0]), node.args[1]])
    return Formula("mul", (const(-1), node))


def with_plain_signs(node: Formula) -> Formula:
    """The same value to the last bit, with weights first and no sign after another.

    >>> str(with_plain_signs(Formula.parse("x - -4.6 + y * -2")))
    'x + 4.6 - 2 * y'
    """
    args = [with_plain_signs(arg) for arg in node.args]
    if node.op == "mul" and args[1].op == "const":
        args.reverse()
    if node.op in _SUMS:
        _, leading = next(args[1].parts("mul"))
        if leading.op == "const" and leading.value < 0:
            return Formula("sub" if node.op == "add" else "add", (args[0], negative(args[1])))
    return node.with_args(args) if args else node


def _as_power(exponent: Formula) -> Formula | None:
    """What exp(``exponent``) is, if the exponent is p · ln|u|."""
    if exponent.op == "mul" and [arg.op for arg in exponent.args] == ["const", "log"]:
        p, (base,) = exponent.args[0].value, exponent.args[1].args
        return power(Formula("abs", (base,)) if p % 2 == 1 else base, p)
    return None


def write_product(
    coefficient: float, exponents: Mapping[Formula, float], operators: Collection[str] = RAISED
) -> Formula:
    """One fraction, with the coefficient first and the smaller factors before the larger."""

    def side(sign: int) -> list[Formula]:
        powers = {base: sign * p for base, p in exponents.items() if sign * p > 0}
        factors = []
        for p in dict.fromkeys(powers.values()):  # x² · y² is (x · y)², a node less.
            same = [base for base in powers if powers[base] == p]
            factors += same if p == 1 else [_write_power(joined("mul", same), p, operators)]
        return sorted(factors, key=lambda factor: (not factor.levels, factor.size))

    above, below = side(1), side(-1)
    top = joined("mul", [const(coefficient)] * (coefficient != 1 or not above) + above)
    return Formula("div", (top, joined("mul", below))) if below else top


def _write_power(base: Formula, exponent: float, operators: Collection[str]) -> Formula:
    if ROOTS_AND_POWERS.get(exponent) in operators or exponent == 1:
        return power(base, exponent)
    if "pow" in operators or exponent % 1 or exponent > _MOST_REPEATS:
        return Formula("pow", (base, const(exponent)))
    for op, p in RAISED.items():
        if exponent % p == 0 and op in operators:
            return Formula(op, (_write_power(base, exponent // p, operators),))
    return joined("mul", [base, _write_power(base, exponent - 1, operators)])
