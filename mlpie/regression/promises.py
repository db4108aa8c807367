"""What a person promises of every model: directions, and bounds on the prediction."""

import math
from typing import NamedTuple

import numpy as np

from mlpie.errors import InputError
from mlpie.formula.operators import Array, describe
from mlpie.regression.data import Data
from mlpie.regression.outcome import Outcome
from mlpie.regression.portable.cells import listed
from mlpie.regression.settings import SearchSettings, members, sources_of

_FEW_OPERATORS = 4  # So few may be why a promise cannot be kept.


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
    mean = np.nanmean(y)
    if (lowest is not None and lowest > mean) or (highest is not None and highest < mean):
        share = f"the share of “{outcome.classes[-1]}”" if outcome.classes else ""
        raise InputError(
            "No formula can keep that bound and fit the data, where "
            f"{share or 'the mean of the target'} is {mean:.4g}."
        )


def needs_trial(settings: SearchSettings) -> bool:
    """Whether only a search can tell if the promises can be kept, as no constant is allowed."""
    confined = settings.grammar or settings.kept or settings.required or settings.scaled
    return bool(confined and in_words(settings))


def nothing_found(settings: SearchSettings) -> str:
    """Why a search has no formula to show: all that it was asked for at once."""
    if not (promised := in_words(settings)):
        return "No formula was found within these limits. Loosen them or search longer."
    asked = ["has the grammar’s form"] * bool(settings.grammar)
    asked += [f"has the term {term}" for term in settings.kept]
    asked += [f"uses {column}" for column in settings.required]
    if not settings.grammar and len(settings.operators) <= _FEW_OPERATORS:
        asked.append(f"is built with only {describe(settings.operators)}")
    form = f"that {listed(asked, len(asked))}, and " if asked else ""
    return f"No formula was found {form}whose prediction {promised}."


def each_promise(settings: SearchSettings) -> list[SearchSettings]:
    """Settings that each make one of the promises, and nothing else."""
    return [
        *(SearchSettings(increasing=(column,)) for column in settings.increasing),
        *(SearchSettings(decreasing=(column,)) for column in settings.decreasing),
        *[SearchSettings(lowest=settings.lowest)] * (settings.lowest is not None),
        *[SearchSettings(highest=settings.highest)] * (settings.highest is not None),
    ]


def in_words(settings: SearchSettings) -> str:
    """Completes "the prediction ...", and is "" if nothing is promised."""
    ways = {"falls": settings.increasing, "rises": settings.decreasing}
    sides = {"below": settings.lowest, "above": settings.highest}
    said = [f"never {way} as {name} rises" for way, names in ways.items() for name in names]
    said += [f"is never {side} {x:.12g}" for side, x in sides.items() if x is not None]
    return listed(said, len(said)) if said else ""
