"""The curve of a model's prediction along each column, over the rows."""

from datetime import date

import numpy as np

from mlpie.formula.operators import Array
from mlpie.regression.explain.charts import MOST_DOTS, Axis, Chart, Series, binned
from mlpie.regression.explain.effects import Effects
from mlpie.regression.explain.inputs import FEW_VALUES, Input
from mlpie.regression.explain.uncertainty import CONSTANT_LEVEL, Uncertainty
from mlpie.regression.tables.encoding import EPOCH


def curve(effects: Effects, varied: Input, uncertainty: Uncertainty | None) -> Chart:
    """The other columns stay at the typical case. Each row is moved there too, and keeps its own
    error, so the dots scatter around the curve as the rows do around the model.
    """
    fit = effects.fit
    x = varied.seen if varied.levels else effects.stretch(varied, *varied.seen[[0, -1]])
    predicted = effects.predict({varied: x})
    shift = 0
    across = Axis.fitting(_titled(varied.label, varied.unit), varied.values)
    if varied.levels:
        across = Axis(varied.label, ticks=varied.levels)
    elif varied.kind == "date":
        shift = (date.fromisoformat(str(varied.variables[0].origin)) - EPOCH).days
        across = Axis(varied.label, "date")
    several = len(predicted) > 1
    names = fit.outcome.classes if several else ("",)
    series = [
        Series.of("levels" if varied.levels else "line", x + shift, y, name)
        for y, name in zip(predicted, names, strict=True)
    ]
    if several:
        return Chart(varied.label, across, Axis("Chance", "percent"), series)
    at, moved = _moved_rows(effects, varied)
    series.insert(0, Series.of("dots", at + shift, moved))
    if uncertainty:
        low, high = uncertainty.confidence(effects.columns({varied: x}), CONSTANT_LEVEL)
        if not fit.chances:  # A band that the rows hardly determine must not flatten the curve.
            bottom, top = np.quantile(np.r_[moved, predicted[0]], [0, 1])
            room = (top - bottom) / 4
            floor = max(bottom - room, bottom / 2) if bottom > 0 else bottom - room
            low, high = np.maximum(low, floor), np.minimum(high, top + room)
        series[:0] = _bands(x + shift, low, high, bool(varied.levels))
    if fit.chances:
        up = Axis(f"Chance of {fit.outcome.events(fit.target)[0]}", "percent")
    else:
        up = Axis.fitting(_titled(fit.target, fit.unit), np.r_[moved, predicted[0]])
    return Chart(varied.label, across, up, series)


def _titled(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit else label


def _bands(x: Array, low: Array, high: Array, apart: bool) -> list[Series]:
    if not apart:
        return [Series.band(x, low, high)]
    return [
        Series.band([at - 0.25, at + 0.25], [bottom] * 2, [top] * 2)
        for at, bottom, top in zip(x, low, high, strict=True)
    ]


def _moved_rows(effects: Effects, varied: Input) -> tuple[Array, Array]:
    """Partial residuals. A single yes or no shows little, so those are averaged in bins."""
    fit, x = effects.fit, varied.values
    y, own = fit.sample.y, fit.fitted[0]
    typical = effects.predict({varied: x})
    kept = np.flatnonzero(effects.plausible(typical) & np.isfinite(own))
    x, y, own, on_curve = x[kept], y[kept], own[kept], typical[0, kept]
    if fit.chances:
        apart = bool(varied.levels) or len(varied.seen) <= FEW_VALUES
        x, y, own, on_curve = binned(x, [x, y, own, on_curve], apart)
        link = fit.outcome.link
        y, own = np.clip(y, 0.005, 0.995), np.clip(own, 0.005, 0.995)
        return x, fit.outcome.predict(link(on_curve) + link(y) - link(own))
    with np.errstate(all="ignore"):
        in_proportion = fit.outcome.kind == "count" or fit.errors == "relative"
        moved = on_curve * (y / own) if in_proportion else on_curve + (y - own)
    rng = np.random.default_rng(0)
    if varied.levels:
        x = x + rng.uniform(-0.2, 0.2, len(x))
    shown = rng.permutation(len(x))[:MOST_DOTS]
    return x[shown], moved[shown]
