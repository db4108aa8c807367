"""The kinds of target, each with its link and its likelihood, as in a generalised linear model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, xlogy

from mlpie.formula import Formula, const
from mlpie.formula.operators import Array

KINDS = {
    "number": "A number",
    "count": "A count",
    "yes-no": "Yes or no",
    "class": "One of several classes",
}
SURE = 1e-15  # In a likelihood, no probability is nearer to 0 or 1, and no expected count to 0.


@dataclass(frozen=True)
class Outcome:
    """What a target is, and so what a formula gives and how its errors count.

    ======  ==========================  ==============  =====================
    kind    ``Data.y``                  the formula     a prediction
    ======  ==========================  ==============  =====================
    number  the number                  the number      the number
    count   the count                   its logarithm   the expected count
    yes-no  1 for ``classes[1]``, or 0  the log-odds    the probability of 1
    class   the place in ``classes``    see classes.py  a row of probabilities
    ======  ==========================  ==============  =====================
    """

    kind: str = "number"
    classes: tuple[str, ...] = ()

    @property
    def measure(self) -> str:
        """The name of what ``explained`` gives."""
        return "R²" if self.kind == "number" else "Deviance explained"

    def labels(self, target: str) -> list[str]:
        """What each formula of a model gives, for the left of its equals sign."""
        if self.classes:
            events = self.events(target)[: len(self.classes) - 1]
            return [f"log-odds of {each if each == target else f'[{each}]'}" for each in events]
        return [f"log({target})" if self.kind == "count" else target]

    def legend(self, target: str) -> dict[str, str]:
        """What each of ``labels`` means, unless it is the target itself."""
        odds = "the higher, the likelier; 0 is an even chance"
        later = f"{odds}, if it is none of the classes before"
        first = {"number": "", "count": "the logarithm of the expected count"}.get(self.kind, odds)
        labels = self.labels(target) if first else []
        return {label: later if place else first for place, label in enumerate(labels)}

    def predicted(self, target: str) -> list[str]:
        """What each column of predictions holds."""
        return [f"chance of {event}" for event in self.events(target)] or [target]

    def events(self, target: str) -> list[str]:
        """What has each predicted probability."""
        if self.kind != "yes-no":
            return [f"{target} = {name}" for name in self.classes]
        return [target if self.classes[1] in ("yes", "True") else f"{target} = {self.classes[1]}"]

    def predict(self, linked: Array) -> Array:
        """The predictions, from a formula's values."""
        with np.errstate(over="ignore"):
            inverse = {"count": np.exp, "yes-no": expit}.get(self.kind)
            return inverse(linked) if inverse else linked

    def link(self, predicted: ArrayLike) -> Array:
        """The inverse of ``predict``."""
        if self.kind == "yes-no":
            return logit(np.clip(predicted, SURE, 1 - SURE))
        return np.log(np.maximum(predicted, SURE)) if self.kind == "count" else np.array(predicted)

    def response(self, formula: Formula, against: bool = False) -> Formula:
        """``predict`` as a formula; or, ``against``, the probability of no."""
        if self.kind == "yes-no":
            odds = Formula("exp", (formula if against else Formula("mul", (const(-1), formula)),))
            return Formula("div", (const(1), Formula("add", (const(1), odds))))
        return Formula("exp", (formula,)) if self.kind == "count" else formula

    def variance(self, predicted: Array) -> Array:
        """Of the target, up to a common factor. It is also the slope of ``predict``."""
        if self.kind == "yes-no":
            return predicted * (1 - predicted)
        return predicted if self.kind == "count" else np.ones_like(predicted)

    def deviance(self, y: Array, predicted: Array) -> Array:
        """For each row, twice the log-likelihood that it lacks of a perfect prediction's."""
        with np.errstate(all="ignore"):
            if self.kind == "number":
                return np.square(y - predicted)
            if self.kind == "count":
                expected = np.maximum(predicted, SURE)
                return 2 * (xlogy(y, y / expected) - y + expected)
            if self.kind == "yes-no":
                right = np.where(y == 1, predicted, 1 - predicted)
            else:
                right = predicted[np.arange(len(y)), y.astype(np.intp)]
            return -2 * np.log(np.maximum(right, SURE))

    def baseline(self, y: Array, weights: Array | None = None) -> Array:
        """The predictions that use no column: the mean, or each class's share."""
        if self.kind != "class":
            return np.full(len(y), np.average(y, weights=weights))
        totals = np.bincount(y.astype(np.intp), weights, len(self.classes))
        return np.tile(totals / totals.sum(), (len(y), 1))

    def explained(self, y: Array, predicted: Array, weights: Array | None = None) -> float:
        """The share of the baseline's deviance that is explained. For a number it is R²."""
        own, null = (
            float(np.average(self.deviance(y, each), weights=weights))
            for each in (predicted, self.baseline(y, weights))
        )
        return 1 - own / null if null else float(own == 0)

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "classes": list(self.classes)}

    @staticmethod
    def from_json(data: Mapping[str, Any] | None) -> Outcome:
        """What was stored without an outcome is a number."""
        if data is None:
            return NUMBER
        if data["kind"] not in KINDS:
            raise ValueError(f"There is no outcome {data['kind']!r}.")
        return Outcome(data["kind"], tuple(map(str, data["classes"])))


NUMBER = Outcome()
COUNT = Outcome("count")
YES_NO = Outcome("yes-no", ("no", "yes"))
