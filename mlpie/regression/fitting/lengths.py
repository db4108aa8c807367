"""The prior over formulas: what each part takes to state, and so must earn by its fit."""

import math

from mlpie.regression.data import Data
from mlpie.regression.fitting.judge import Lengths

_MOST_ROWS = 700.0


def lengths_for(data: Data, rows: float) -> Lengths:
    """One more weighted column costs about as much as under BIC, and all else costs more.

    The values were chosen on public tables, by held-out error and by reading the formulas.
    """
    columns = len({variable.column for variable in data.variables})
    declared = data.target_unit is not None or any(v.unit for v in data.variables)
    plain = (
        1 + rows / _MOST_ROWS
    ) ** -0.8  # Plain terms are no ornaments: all rows count for them.
    return Lengths(
        number=plain * 0.09 * math.log(rows),
        level=plain * 0.7,
        dimensional=1.5 * declared,
        term=plain * 0.2,
        variable=plain * 0.45 * math.log(columns),
        repeat=0.8,
        interaction=1.7,
        power=1.1,
        inner=1.5,
        outer=3.0,
        bracket=1.8,
        function=1.8,
        periodic=7.0,
        nesting=2.5,
        pole=3.0,
        sign=min(3.5, 7 / columns),  # With many columns, only far corners lose it.
        most_rows=_MOST_ROWS,
        overshoot=3.0,
        wave=0.06,
    )
