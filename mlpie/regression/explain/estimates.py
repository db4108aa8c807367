"""A formula's fitted constants under short names, each with its interval."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from mlpie.formula import Formula, var
from mlpie.regression.dimensions import constant_units
from mlpie.regression.explain.constants import Constant, constants_of
from mlpie.regression.explain.linearised import Linearised
from mlpie.regression.explain.uncertainty import CONSTANT_LEVEL, Uncertainty
from mlpie.regression.explain.wording import digits_for, number
from mlpie.regression.portable.cells import listed


@dataclass(frozen=True)
class Estimate:
    """``error`` is the standard error. It is None if the rows cannot tell this constant from
    another, or are no more than the constants. The interval is ``value`` ± ``reach``.
    """

    name: str
    value: float
    error: float | None
    reach: float | None
    unit: str

    def words(self, value: float) -> str:
        return number(value, digits_for(value, (self.reach or abs(value) / 1e6) / 3))

    @property
    def error_words(self) -> str:
        return "" if self.error is None else number(self.error)

    @property
    def interval(self) -> str:
        if self.reach is None:
            return "not determined"
        return f"{self.words(self.value - self.reach)} to {self.words(self.value + self.reach)}"


def estimates(
    linear: Linearised, uncertainty: Uncertainty | None
) -> tuple[Formula, list[Estimate]]:
    """The formula with a name in place of each fitted constant, and what the names stand for."""
    fit = linear.fit
    constants = constants_of(fit.only)
    taken = {name.rstrip("0123456789") for name in fit.only.whole.names if name[-1:].isdigit()}
    letter = next((each for each in "ckbq" if each not in taken), "constant ")
    numbers = itertools.count(1)
    names = [
        _level_name(each) if each.node.levels else f"{letter}{next(numbers)}" if each.fitted else ""
        for each in constants
    ]
    found, units = [], constant_units(fit.only.whole, fit.train)
    for free, place in enumerate(linear.free):
        error = reach = None
        if uncertainty and linear.determined[free]:
            error = float(uncertainty.standard_errors[free])
            reach = error * uncertainty.critical(CONSTANT_LEVEL)
        found.append(Estimate(names[place], constants[place].value, error, reach, units[place]))
    plain = (name for name, each in zip(names, constants, strict=True) if not each.node.levels)
    return _named(fit.only.whole, plain), found


def _level_name(constant: Constant) -> str:
    return f"{constant.node.name}: {listed(constant.node.pooled[constant.value])}"


def _named(node: Formula, names: Iterator[str]) -> Formula:
    if node.op == "const":
        return var(name) if (name := next(names)) else node
    return var(node.name) if node.levels else node.with_args([_named(a, names) for a in node.args])
