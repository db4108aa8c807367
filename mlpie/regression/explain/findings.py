"""What a reader should know before relying on a model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from mlpie.regression.data import Data
from mlpie.regression.dimensions import unsound
from mlpie.regression.explain.fit import SAMPLE_ROWS, ModelOnRows
from mlpie.regression.explain.inputs import inputs_of
from mlpie.regression.explain.linearised import Linearised
from mlpie.regression.explain.wording import percent
from mlpie.regression.portable.cells import counted, listed, on_lines, quoted

LEVERAGE = 0.5  # A row that decides more of its own prediction than this, in a table of some size.
OUTSIDE = 0.1  # Of the held-out rows. A random split leaves a few beyond the fitted range anyway.
_EXACT = 1e-9


@dataclass(frozen=True)
class Finding:
    """A ``serious`` one stands beside the formula."""

    text: str
    serious: bool = False


def dominating_rows(linear: Linearised) -> NDArray[np.intp]:
    """The places in ``linear.data`` of the rows that the constants hang on, the strongest first.

    Leaving one out would move the constants past the edge of their 50% confidence region (Cook,
    1977), or the row lies so far from all others that the formula has to pass through it.
    """
    leverage, rank = linear.leverage, linear.rank
    number = linear.fit.outcome.kind == "number"
    scale = linear.scale if number else max(linear.scale, 1.0)
    size = 1.0 if linear.fit.errors == "relative" else np.abs(linear.data.y).max()
    if linear.freedom < 3 or not rank or (number and scale <= _EXACT * size):
        return np.empty(0, np.intp)
    rest = np.maximum(1 - leverage, 1e-6)
    distance = np.square(linear.pulls / scale) * leverage / rest**2 / rank
    lonely = leverage > max(LEVERAGE, 6 * rank / linear.counts.sum())
    rows = np.flatnonzero((distance > max(stats.f.ppf(0.5, rank, linear.freedom), 0.5)) | lonely)
    return rows[np.argsort(-distance[rows])]


def domination(linear: Linearised) -> list[Finding]:
    rows, lines = dominating_rows(linear), linear.data.lines
    if not len(rows):
        return []
    where = "" if lines is None else f" ({on_lines(lines[rows])})"
    if lines is None and linear.data.rows == linear.fit.train.rows:
        where = f" (at {listed(rows)}, counting the fitted rows from 0)"
    verb, them = ("dominates", "it") if len(rows) == 1 else ("dominate", "them")
    text = (
        f"{counted(len(rows), 'row')} {verb} the fit{where}: the constants hang on {them} "
        f"far more than on the others. Check {them} for mistakes."
    )
    return [Finding(text)]


def extrapolation(fit: ModelOnRows, test: Data) -> list[Finding]:
    new = fit.rows(test, SAMPLE_ROWS)
    outside = {
        own.column: (other.values < own.seen[0]) | (other.values > own.seen[-1])
        for own, other in zip(inputs_of(fit.sample), inputs_of(new), strict=True)
        if not own.levels
    }
    columns = [quoted(name) for name, rows in outside.items() if rows.mean() > OUTSIDE]
    if not columns:
        return []
    share = float(np.any(list(outside.values()), axis=0).mean())
    text = (
        f"{'All' if share == 1 else percent(share)} of the held-out rows lie outside the fitted "
        f"range of {listed(columns)}, so the score shows how the formula extrapolates."
    )
    return [Finding(text)]


def poles(fit: ModelOnRows) -> list[Finding]:
    text = (
        "This formula divides by a value, or takes its logarithm, that is positive on some rows "
        "and negative on others. A new row in between can get a wild prediction."
    )
    crossing = any(step.only.crosses_pole(step.sample) for step in fit.steps if step.variables)
    return [Finding(text, serious=True)] * crossing


def units(fit: ModelOnRows) -> list[Finding]:
    """For a form of the user's own. A search leaves a weight out only if the rows pin it to 1."""
    places = [text for step in fit.steps for text in unsound(step.only.whole, step.train)]
    if not places:
        return []
    return [Finding(f"It is not sound in its units. {' '.join(list(dict.fromkeys(places))[:2])}")]
