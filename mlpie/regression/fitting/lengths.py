"""The prior over formulas: what each part takes to state, and so must earn by its fit."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.fitting.form import Lengths
from mlpie.regression.fitting.judge import Metrics

LAW = 0.01  # A loss below this may be a law's.
LEAST_EXPONENT = 0.003

_MOST_ROWS = 2500.0
_STRICTER = 0.15  # The share by which a suggestion counts its form's length more.
_LEAST_LOSS = 0.003  # A closer fit pays as large a share of its loss as one with this.
_LAW_NUMBERS, _RULE_NUMBERS = 3, 7  # A close fit with the first is a law, and with the second not.
_LAW_ROWS, _RULE_ROWS = 40, 20  # Likewise. Some odd formula fits any few smooth rows.


class _Price(NamedTuple):
    """The share of the deviance that a suggestion must explain, for what there is to read."""

    free: float
    each: float  # Beyond that,
    doubling: float  # and twice as much if there are so many beyond it.

    def of(self, amount: ArrayLike) -> Array:
        beyond = np.maximum(np.subtract(amount, self.free), 0)
        return self.each * beyond * (1 + beyond / self.doubling)


_NODES, _ODDNESS = _Price(15, 0.0003, 8), _Price(4, 0.0015, 10)
_PLAIN = 0.25  # The share of the price of its nodes that a plain sum pays.


def lengths_for(data: Data, rows: float) -> Lengths:
    """One more weighted column costs a little less than under BIC, and all else costs more.

    The values were chosen on public tables, by held-out error and by reading the formulas.
    """
    columns = len({variable.column for variable in data.variables})
    units = [data.target_unit, *(variable.unit for variable in data.variables)]
    declared = any(unit and not unit.affine for unit in units)
    plain = (
        1 + rows / _MOST_ROWS
    ) ** -0.8  # Plain terms are no ornaments: all rows count for them.
    return Lengths(
        number=plain * 0.04 * math.log(rows),
        level=plain * 0.35,
        dimensional=1.5 * declared,
        term=plain * 0.1,
        variable=plain * 0.3 * math.log(columns),
        repeat=0.8,
        interaction=1.7,
        in_product=0.6,
        power=1.1,
        inner=1.5,
        outer=3.0,
        bracket=1.8,
        saturation=3.1,
        function=1.8,
        periodic=7.0,
        nesting=2.5,
        pole=3.0,
        sign=2.0 / columns,  # With many columns, only far corners lose it.
        curve=1.0,
        pair=0.9,
        reuse=0.9,
        spread=1.2,
        shape=1.1,
        unusual=1.8,
        buried=2.3,
        nested=2.5,
        tangle=10.0,
        odd_law=0.4 + 0.6 * _unproven(rows),
        most_rows=_MOST_ROWS,
        overshoot=4.0,
        leverage=14.0,
        wave=0.06,
    )


def burden(metrics: Metrics, size: ArrayLike, rows: float) -> Array:
    """What a suggestion adds to the score of a formula with so many nodes.

    Where no formula is the true one, enough rows bear out ever more detail. The search follows
    that, so that the front offers it, but the suggestion stops where it is not worth the reading.
    """
    loss = metrics["loss"]
    empirical = (metrics["numbers"] - _LAW_NUMBERS) / (_RULE_NUMBERS - _LAW_NUMBERS)
    share = np.clip(np.maximum(empirical, loss / LAW - 0.5), _unproven(rows), 1)
    odd = metrics["oddness"]
    price = share * (_NODES.of(size) * np.minimum(_PLAIN + odd / 8, 1.25) + _ODDNESS.of(odd))
    return _STRICTER * metrics["length"] + np.log1p(price / np.maximum(loss, _LEAST_LOSS))


def _unproven(rows: float) -> float:
    return min(max((_LAW_ROWS - rows) / (_LAW_ROWS - _RULE_ROWS), 0.0), 1.0)
