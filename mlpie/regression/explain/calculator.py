"""One case, worked through a model term by term."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from mlpie.errors import InputError
from mlpie.regression.explain.effects import Effects
from mlpie.regression.explain.inputs import Input
from mlpie.regression.explain.terms import Term
from mlpie.regression.explain.uncertainty import PREDICTION_LEVEL, Uncertainty
from mlpie.regression.explain.wording import digits_for, number, percent
from mlpie.regression.portable.cells import quoted

STOPS = 60


@dataclass(frozen=True)
class Worked:
    """One formula of a model: what it gives, each term with its value, and their ``total``."""

    label: str
    terms: list[tuple[Term, str]]
    total: str


@dataclass(frozen=True)
class Calculation:
    steps: list[Worked]
    results: list[str]
    warnings: list[str]


def field_text(each: Input, value: float) -> str:
    """A value as a form's field holds it, and as ``read_case`` reads it."""
    if each.kind == "date":
        return each.day(value).isoformat()
    return f"{value:.12g}"


def stops(each: Input, typical: float) -> list[str]:
    """The values at which a slider stops: over the whole range, and closer where rows are."""
    low, high = each.seen[[0, -1]]
    grid = each.grid(low, high, STOPS)
    whole = not np.any(each.seen % 1)
    values = {each.plain(round(value) if whole else value) for value in grid[1:-1]}
    inside = sorted({low, typical, high, *(value for value in values if low < value < high)})
    return list(dict.fromkeys(field_text(each, value) for value in inside))


def read_case(inputs: Sequence[Input], texts: Sequence[str]) -> dict[Input, float]:
    """Each input's value, from the text typed for it. Raises InputError if one does not fit."""
    case = {}
    for each, text in zip(inputs, [*texts, *[""] * len(inputs)], strict=False):
        try:
            is_date = each.kind == "date"
            value = float((date.fromisoformat(text) - each.day(0)).days if is_date else text)
        except ValueError:
            value = np.nan
        if not np.isfinite(value) or (each.levels and value not in range(len(each.levels))):
            raise InputError(f"{quoted(each.label)} needs a {each.kind}.")
        case[each] = value
    return case


def calculate(
    effects: Effects,
    terms: Sequence[Sequence[Term]],
    uncertainty: Uncertainty | None,
    case: Mapping[Input, float],
) -> Calculation:
    """``terms`` are those of each formula, and ``case`` changes the typical one."""
    fit, columns = effects.fit, effects.columns(case)
    steps = []
    for label, parts, total in zip(fit.labels, terms, fit.link(columns)[:, 0], strict=True):
        values = [(term, term.formula.evaluate(columns).item()) for term in parts]
        # Terms that nearly cancel need more digits to add up.
        fine = abs(total) / 1000 if parts[0].sign == "+" else 0.0
        written = [(term, number(value, digits_for(value, fine, 4))) for term, value in values]
        steps.append(Worked(label, written, number(total, 4)))
    results = [
        f"{fit.subject(output)} is {fit.words(value, abs(value) / 100)}"
        for output, value in enumerate(fit.predict(columns)[:, 0])
    ]
    if uncertainty:
        low, high = (float(limit[0]) for limit in uncertainty.interval(columns))
        kind = "interval" if fit.chances else "prediction interval"
        between = f"{fit.words(low, high - low, False)} to {fit.words(high, high - low)}"
        results[0] += f", with a {percent(PREDICTION_LEVEL)} {kind} of {between}"
    warnings = [
        f"{quoted(each.label)} is outside the fitted range, {each.range_words}."
        for each, value in case.items()
        if not each.levels and not _within(each, value)
    ]
    return Calculation(steps, [f"{text[0].upper()}{text[1:]}." for text in results], warnings)


def _within(each: Input, value: float) -> bool:
    """As the fields hold them, dates have no time of day and numbers have twelve digits."""
    low, high = each.seen[[0, -1]]
    slack = low % 1 if each.kind == "date" else 1e-11 * max(abs(low), abs(high))
    return bool(low - slack <= value <= high + slack)
