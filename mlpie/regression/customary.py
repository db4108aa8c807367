"""Write a fitted model's numbers as people state them. No value changes.

The search gives each formula its fewest nodes. That leaves the level of a second category open,
puts 1e-110 before exp(0.13 · year), and hides a logistic curve's ceiling.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from mlpie.formula import Formula, const
from mlpie.formula.rewrite.neaten import affine
from mlpie.regression.model import Model

Ranges = Mapping[str, tuple[float, float]]

_FAR = 7.0  # An exponential is counted from its column's start if it is this far from 0 there.


def customary(model: Model, ranges: Ranges, years: Collection[str]) -> Model:
    """With reference levels, with K / (1 + A · exp(u)), and with ``years`` counted from the first.

    The numbers that are set by convention become ``fixed``.
    """
    if not any(n.op == "exp" or n.levels or n.name in years for n in model.formula.walk()):
        return model
    writer = _Writer(ranges, years)
    try:
        formula = writer.written(model.formula)
    except ArithmeticError:
        return model
    return replace(model, formula=formula, fixed=tuple(dict.fromkeys([*model.fixed, *writer.set])))


class _Writer:
    def __init__(self, ranges: Ranges, years: Collection[str]) -> None:
        self.ranges, self.years = ranges, years
        self.set: list[float] = []

    def written(self, node: Formula) -> Formula:
        weight, rest = self._weighed(node)
        return _times(weight, self._referenced(rest, "mul"))

    def _weighed(self, node: Formula) -> tuple[float, Formula]:
        """A weight and a formula, whose product is the node."""
        if node.op in ("mul", "div"):
            (weight, first), (other, last) = map(self._weighed, node.args)
            if node.op == "div" and (logistic := self._from_one(last)):
                other, last = other * logistic[0], logistic[1]
            weight = weight * other if node.op == "mul" else weight / other
            return weight, node.with_args((first, last))
        if node.op == "exp":
            start, inner = self._from_start(node.args[0], _FAR)
            return math.exp(start), node.with_args([self._referenced(inner, "add")])
        if node.op in ("add", "sub"):
            return 1.0, self._referenced(self._sum(node), "add")
        return 1.0, node.with_args([*map(self.written, node.args)])

    def _sum(self, node: Formula) -> Formula:
        """Its intercept becomes the value in the first year."""
        terms = [*node.parts("add", "sub")]
        level = next((k for k, (_, t) in enumerate(terms) if t.op == "const" or t.levels), None)
        dated = any(term.op == "mul" and term.args[1].name in self.years for _, term in terms)
        if level is None or not dated:
            return node.with_args([*map(self.written, node.args)])
        start, counted = self._from_start(node, math.inf)
        terms = [*counted.parts("add", "sub")]
        minus, intercept = terms.pop(level)
        total = affine(intercept, -1.0 if minus else 1.0, start)
        for minus, term in terms:
            total = Formula("sub" if minus else "add", (total, term))
        return total

    def _from_start(self, node: Formula, far: float) -> tuple[float, Formula]:
        """A number and a formula, whose sum is the node. Years count from the first, as does
        any column far from zero whose term is more than ``far`` there.
        """
        if node.op in ("add", "sub"):
            (start, first), (other, last) = (self._from_start(arg, far) for arg in node.args)
            return start + (other if node.op == "add" else -other), node.with_args((first, last))
        if node.op == "mul" and [arg.op for arg in node.args] == ["const", "var"]:
            rate, column = node.args
            low, high = self.ranges.get(column.name, (0.0, 0.0))
            wanted = column.name in self.years or abs(rate.value * low) > far
            if wanted and high > low > high - low:
                step = 10.0 ** round(math.log10((high - low) / 4))
                # With three digits, as pairs round to so many.
                self.set.append(origin := float(f"{math.ceil(low / step) * step:.3g}"))
                since = Formula("sub", (column, const(origin)))
                return rate.value * origin, node.with_args((rate, since))
        return 0.0, self.written(node)

    def _from_one(self, node: Formula) -> tuple[float, Formula] | None:
        """c and 1 + exp(u) / c, if the node is exp(u) + c."""
        if node.op != "add" or node.args[1].op != "const" or node.args[1].value <= 0:
            return None
        curve, ceiling = node.args[0], node.args[1].value
        weighted = curve.op == "mul" and curve.args[0].op == "const"
        if (curve.args[1] if weighted else curve).op != "exp":
            return None
        self.set.append(1.0)
        return ceiling, Formula("add", (const(1), _times(1 / ceiling, curve)))

    def _referenced(self, node: Formula, op: str) -> Formula:
        """Of the tables that are added or multiplied, all but the first begin with 0 or with 1."""
        family = (op, "sub" if op == "add" else "div")
        tables = [part for inverted, part in node.parts(*family) if part.levels and not inverted]
        for table in tables[1:]:
            first, neutral = table.levels[0].value, float(op == "mul")
            own = [v - first if op == "add" else v / first for _, v, _ in table.levels]
            lead = affine(tables[0], 1.0, first) if op == "add" else affine(tables[0], first, 0.0)
            new = {table: table.with_values(own), tables[0]: lead}
            node, tables[0] = _replaced(node, new, family), new[tables[0]]
            self.set.append(neutral)
        return node


def _replaced(node: Formula, new: Mapping[Formula, Formula], family: tuple[str, str]) -> Formula:
    if node.op in family:
        return node.with_args([_replaced(arg, new, family) for arg in node.args])
    return new.get(node, node)


def _times(weight: float, node: Formula) -> Formula:
    """With the weight in the number or the table that leads the product, if one does."""
    if weight == 1:
        return node
    if not 0 < weight < math.inf:
        raise ArithmeticError
    if node.op in ("mul", "div"):
        return node.with_args((_times(weight, node.args[0]), node.args[1]))
    if node.levels or node.op == "const":
        return affine(node, weight, 0.0)
    return Formula("mul", (const(weight), node))
