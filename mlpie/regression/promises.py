"""What a person promises of every model: directions, and bounds on the prediction."""

import math
from typing import NamedTuple

import numpy as np

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.outcome import Outcome
from mlpie.regression.portable.cells import listed
from mlpie.regression.settings import SearchSettings, members, sources_of


class Bounds(NamedTuple):
    """Bounds on a formula's slope by a variable or, with no name, on the formula itself."""

    name: str | None
    low: float
    high: float


def limits_of(settings: SearchSettings, data: Data) -> list[Bounds]:
    sources = sources_of(data.variables)
    limits = [
        Bounds(name, *slopes)
        for columns, slopes in (
            (settings.increasing, (0.0, math.inf)),
            (settings.decreasing, (-math.inf, 0.0)),
        )
        for column in columns
        for name in members(column, sources)
    ]
    least, most = data.outcome.predict(np.array([-math.inf, math.inf]))
    low, high = (
        float(data.outcome.link(bound)) if bound is not None and least < bound < most else endless
        for bound, endless in ((settings.lowest, -math.inf), (settings.highest, math.inf))
    )
    return limits + [Bounds(None, low, high)] * (math.isfinite(low) or math.isfinite(high))


def check_promises(settings: SearchSettings, outcome: Outcome, y: Array) -> None:
    """Raise InputError if no formula for a target with these values can keep the promises."""
    lowest, highest = settings.lowest, settings.highest
    if outcome.kind == "class":
        if settings.increasing or settings.decreasing or (lowest, highest) != (None, None):
            raise InputError("A model of several classes has no one prediction to promise about.")
        return
    least, most = outcome.predict(np.array([-math.inf, math.inf]))
    if (lowest is not None and lowest >= most) or (highest is not None and highest <= least):
        what = (
            "a probability is between 0 and 1" if outcome.classes else "a count's mean is above 0"
        )
        raise InputError(f"No formula can keep that bound: {what}.")
    if outcome.classes:
        return
    low, high = np.nanmin(y), np.nanmax(y)
    if (lowest is not None and lowest > high) or (highest is not None and highest < low):
        raise InputError(
            f"No formula can keep that bound and fit the data: every row breaks it, as the target "
            f"goes from {low:g} to {high:g}."
        )


def in_words(settings: SearchSettings) -> str:
    """Completes "the prediction ...", and is "" if nothing is promised."""
    ways = {"falls": settings.increasing, "rises": settings.decreasing}
    sides = {"below": settings.lowest, "above": settings.highest}
    said = [f"never {way} as {name} rises" for way, names in ways.items() for name in names]
    said += [f"is never {side} {x:.12g}" for side, x in sides.items() if x is not None]
    return listed(said, len(said)) if said else ""
