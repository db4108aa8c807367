"""Let a model's numbers be simple where the data cannot tell the difference."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlpie.formula import Formula
from mlpie.regression.data import Data
from mlpie.regression.fitting.fitter import Fit
from mlpie.regression.model import Model, numbers_of, with_numbers

_ALIKE = 3.0  # The squared standard errors within which two levels share a number.
_NEAR = 2.5  # The standard errors within which a number is taken for a simple one,
_SHARP = 0.03  # if such an error is at most this share of it, and of the gap to the next one.
_FREEZING = {"°C": 273.15, "°F": 459.67}


def snapped(fit: Fit, data: Data) -> Model:
    """With alike levels pooled, and with whole numbers, halves and quarters ``fixed``.

    The other numbers are then to be fitted again.
    """
    model = fit.found.model
    ordered = {category.name for category in data.categories if category.ordered}
    zeros = [_FREEZING.get(v.unit.symbol) for v in data.variables if v.unit and v.unit.affine]
    numbers, fixed, place = numbers_of(model.formula), list(model.fixed), 0
    for node in model.formula.walk():
        if node.levels:
            places = slice(place, place := place + len(node.pooled))
            numbers[places] = _pooled(node, fit.reach[places].tolist(), node.name in ordered)
        elif node.op == "const":
            simple = next(_simple(node.value, float(fit.errors[place]), zeros), None)
            if simple is not None:
                fixed.append(simple)
                numbers[place] = simple
            place += 1
    return replace(model, formula=with_numbers(model.formula, iter(numbers)), fixed=tuple(fixed))


def _simple(value: float, error: float, zeros: list[float | None]) -> Iterator[float]:
    """Whether a weight is 0 or 1 is for the search to say, since that changes the form."""
    for zero in filter(None, zeros):
        if abs(value - zero) < _NEAR * error < zero / 4:
            yield zero
    for parts in (1, 2, 4) if math.isfinite(value) else ():
        simple = round(value * parts) / parts
        sharp = error <= _SHARP * min(abs(value), 1 / parts)
        if sharp and abs(value - simple) <= _NEAR * error and abs(simple) not in (0, 1):
            yield simple


def _pooled(table: Formula, errors: list[float], ordered: bool) -> list[float]:
    """The table's numbers, with the nearest two merged for as long as they are alike (Ward, 1963).

    In an ordered category, only neighbours merge. A number with no error is given, and stays.
    """
    values, given = np.array([*table.pooled]), np.isnan(errors)
    known = np.array(errors)[~given]
    if not (known.size and 0 < known.min() <= (unit := known.max()) < math.inf):
        return values.tolist()
    weights = (unit / np.where(given, np.median(known), errors)) ** 2
    groups = [[k] for k in (range(len(values)) if ordered else np.argsort(values))]
    while len(groups) > 1:
        means = np.array([np.average(values[group], weights=weights[group]) for group in groups])
        variances = np.array([1 / weights[group].sum() for group in groups])
        distances = (np.diff(means) / unit) ** 2 / (variances[1:] + variances[:-1])
        if distances[first := int(distances.argmin())] > _ALIKE:
            break
        groups[first : first + 2] = [groups[first] + groups[first + 1]]
    for group in groups:
        lead = [k for k in group if given[k]][:1] or group
        values[group] = np.average(values[lead], weights=weights[lead])
    return values.tolist()
