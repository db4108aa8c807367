"""What a reader should know about how a model came to be. Light enough for the web process."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.model import Model, numbers_of
from mlpie.regression.promises import limits_of
from mlpie.regression.settings import SearchSettings

FEW_ROWS = 20
_MOST_NAMED = 8
_PLAINLY = 3.0  # Standard errors by which the data must go against a promised direction,
_OUTSIDE = 0.05  # or the share of the rows that must lie outside the promised bounds.
_STEEPLY = 0.3  # About the least correlation that counts in a part of a column's range.
_MOST_ROWS = 20_000  # In a test of a direction.
_ERRORS = {
    "absolute": "Errors are absolute: a miss of the same size counts alike on every row.",
    "relative": "Errors are relative: a miss counts in proportion to the value.",
    "robust": "Errors are robust: rows far from the formula count less than in least squares.",
}


def remarks(model: Model, train: Data, suggested: bool = True) -> list[str]:
    """How errors counted, which rows were set aside, and whether the data show anything."""
    sentences = [_set_aside(model, train)] if model.outliers else []
    if not model.outliers and train.outcome.kind == "number":
        sentences.append(_ERRORS[model.loss.name])
    if suggested and not model.whole.variables:
        sentences.append(
            f"Nothing beats the mean: no formula predicts “{train.target}” better than one "
            "number does, by more than chance would allow."
        )
    if train.rows < FEW_ROWS:
        fitted = sum(number not in model.fixed for number in numbers_of(model.whole))
        sentences.append(
            f"There are only {train.rows} rows, and {fitted or 'no'} fitted "
            f"number{'s' * (fitted != 1)}. So few rows can bear out a simple law, but many other "
            "formulas would fit them too, and they say nothing of what lies beyond their range."
        )
    return sentences


def _set_aside(model: Model, train: Data) -> str:
    places = [place for place in model.outliers if place < train.rows]
    shown = train.take(np.array(places[:_MOST_NAMED], np.intp))
    numbers = np.array(places) + 1 if shown.lines is None else shown.lines
    cases = zip(numbers, shown.y, model.predict(shown.columns), strict=False)
    named = [f"row {number} ({y:.4g}, where {f:.3g} is expected)" for number, y, f in cases]
    named += [f"{len(places) - _MOST_NAMED} more"] * (len(places) > _MOST_NAMED)
    listed = f"{', '.join(named[:-1])} and {named[-1]}" if len(named) > 1 else named[0]
    lies, was, it = ("lies", "was", "it") if len(places) == 1 else ("lie", "were", "them")
    if model.loss.name == "relative" and not train.y[places].any():
        return f"{_ERRORS['relative']} A zero has none, so {listed} {was} left out of the fit."
    return (
        f"Errors are robust: {listed} {lies} far from the rest and {was} left out of the fit. "
        f"Check {it} for a mistyped cell. The other rows' errors are {model.loss.name}."
    )


def contradictions(settings: SearchSettings, train: Data) -> list[str]:
    """A sentence for each promise that the rows plainly go against."""
    sentences, columns = [], train.columns
    for name, low, _ in limits_of(settings, train) if train.outcome.kind != "class" else ():
        if name is None:
            continue
        others = [values for other, values in columns.items() if other != name]
        sign, rises = (1, ("rises", "falls")) if low == 0 else (-1, ("falls", "rises"))
        if (where := _falling(columns[name], sign * train.y, others)) is not None:
            sentences.append(
                f"You promised that “{train.target}” {rises[0]} with “{name}”, but in the data it "
                f"plainly {rises[1]}{where}, also with the other columns held fixed."
            )
    for bound, side, sign in ((settings.lowest, "below", -1), (settings.highest, "above", 1)):
        if bound is not None and train.outcome.kind == "number":
            share = np.mean(sign * (train.y - bound) > 0)
            sentences += [
                f"You promised no prediction {side} {bound:g}, but “{train.target}” is {side} "
                f"that on {share:.0%} of the rows."
            ] * bool(share > _OUTSIDE)
    return sentences


def _falling(x: Array, y: Array, others: list[Array]) -> str | None:
    """Where y plainly falls as x rises: "" for overall, or a third of the rows in words."""

    def falls(rows: Any, bar: float) -> bool:
        return all(_t(x[rows], y[rows], [v[rows] for v in held]) < -bar for held in ([], others))

    if falls(slice(None), _PLAINLY):
        return ""
    for low, high in pairwise(np.quantile(x, np.linspace(0, 1, 4))):
        rows = (low <= x) & (x <= high)
        if falls(rows, max(_PLAINLY + 1, _STEEPLY * math.sqrt(min(rows.sum(), _MOST_ROWS)))):
            return f" between {low:.3g} and {high:.3g}"
    return None


def _t(x: Array, y: Array, held: list[Array]) -> float:
    """Student's t of x in a linear regression of y's ranks, beside the columns ``held``."""
    stride = 1 + len(y) // _MOST_ROWS
    ranks = [np.searchsorted(np.sort(v[::stride]), v[::stride]) / len(y) for v in (x, y, *held)]
    design = np.column_stack([np.ones(len(ranks[0])), *ranks[2:]])
    both = np.column_stack(ranks[:2])
    u, v = (both - design @ np.linalg.lstsq(design, both)[0]).T
    freedom, lengths = len(u) - design.shape[1] - 1, math.sqrt((u @ u) * (v @ v))
    if freedom < 1 or lengths < 1e-12:
        return 0.0
    correlation = float(u @ v) / lengths
    return correlation * math.sqrt(freedom / max(1 - correlation**2, 1e-12))
