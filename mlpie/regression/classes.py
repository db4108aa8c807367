"""Several classes, as a chain of yes/no models: this class or not, and if not, the next or not.

The likelihood of the classes is the product of the steps' likelihoods, so fitting each step to
its own rows fits the whole (Fox, 2016, calls them nested dichotomies).
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlpie.errors import InputError
from mlpie.formula import Formula, Shown
from mlpie.formula.operators import Array
from mlpie.formula.tree import joined
from mlpie.regression.data import Data, Variable
from mlpie.regression.model import Model
from mlpie.regression.outcome import YES_NO, Outcome
from mlpie.search.engine import Candidate

_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class ClassModel:
    """Step k gives the log-odds of ``outcome.classes[k]`` against the classes after it."""

    steps: tuple[Model, ...]
    outcome: Outcome

    def predict(self, columns: Mapping[str, ArrayLike]) -> Array:
        """The probabilities, with a row for each row of ``columns`` and a column for each class."""
        shape = np.shape(next(iter(columns.values()), 0.0))
        odds = [np.broadcast_to(step.whole.evaluate(columns), shape) for step in self.steps]
        return chained(np.array(odds)).T

    def uses(self, variables: Sequence[Variable]) -> list[Variable]:
        names = {name for step in self.steps for name in step.whole.variables}
        return [variable for variable in variables if variable.name in names]

    def to_json(self) -> dict[str, Any]:
        return {"steps": [s.to_json() for s in self.steps], "outcome": self.outcome.to_json()}


AnyModel = Model | ClassModel


def model_from_json(data: Mapping[str, Any]) -> AnyModel:
    if "steps" not in data:
        return Model.from_json(data)
    model = ClassModel(
        tuple(map(Model.from_json, data["steps"])), Outcome.from_json(data["outcome"])
    )
    if len(model.outcome.classes) != len(model.steps) + 1:
        raise ValueError("A model has one step fewer than it has classes.")
    return model


def model_of(candidate: Candidate, outcome: Outcome) -> AnyModel:
    """The model that a search has found."""
    steps = steps_of_candidate(candidate) if outcome.kind == "class" else (candidate,)
    return from_steps([Model.of(step) for step in steps], outcome)


def steps_of_candidate(candidate: Candidate) -> tuple[Candidate, ...]:
    return tuple(map(Candidate.from_json, candidate.detail["steps"]))


def size_of(model: AnyModel) -> int:
    """The nodes of its formulas."""
    return sum(step.formula.size for step in steps_of(model))


def responses(
    model: AnyModel, through: Callable[[Formula], Formula] = lambda whole: whole
) -> list[Formula]:
    """What ``predict`` computes, as formulas: one, or each class's probability.

    Each step's formula goes ``through`` a rewriting first.
    """
    wholes = [through(step.whole) for step in steps_of(model)]
    if model.outcome.kind != "class":
        return [model.outcome.response(wholes[0])]
    passed = [YES_NO.response(whole, against=True) for whole in wholes]
    paths = [[*passed[:k], YES_NO.response(whole)] for k, whole in enumerate(wholes)] + [passed]
    return [joined("mul", path) for path in paths]


def steps_of(model: AnyModel) -> tuple[Model, ...]:
    """The models of one formula each that make up a model."""
    return model.steps if isinstance(model, ClassModel) else (model,)


def for_each_step(formulas: Shown, steps: int) -> Shown:
    """A person's own formulas. One alone is the form of every step."""
    if len(formulas) not in (1, steps):
        raise InputError(f"Give one formula for all the classes, or {steps} with ; between them.")
    return formulas * (steps // len(formulas))


def from_steps(steps: Sequence[Model], outcome: Outcome) -> AnyModel:
    return ClassModel(tuple(steps), outcome) if outcome.kind == "class" else steps[0]


def step_rows(data: Data) -> list[Data]:
    """The rows that each of ``steps_of`` is fitted to: for classes, as yes/no rows."""
    if data.outcome.kind != "class":
        return [data]
    classes, steps = data.outcome.classes, []
    for place, label in enumerate(classes[:-1]):
        rows = data.take(np.flatnonzero(data.y >= place)) if place else data
        outcome = Outcome("yes-no", (" or ".join(classes[place + 1 :]), label))
        steps.append(replace(rows, y=1.0 * (rows.y == place), outcome=outcome))
    return steps


def chained(odds: Array) -> Array:
    """The classes' probabilities from the steps' log-odds, both along the first axis."""
    sure = np.ones_like(odds[:1])
    reached = np.cumprod(np.concatenate([sure, YES_NO.predict(-odds)]), axis=0)
    return reached * np.concatenate([YES_NO.predict(odds), sure])


def in_chain_order(train: Data, test: Data | None = None) -> tuple[Data, Data | None]:
    """The rows with their classes reordered: first what a line best tells from the others.

    A class that lies between two others would need a longer formula until one of them is gone.
    """
    if train.outcome.kind != "class":
        return train, test
    sample, left, order = train.sample(_SAMPLE_ROWS), [*range(len(train.outcome.classes))], []
    while len(left) > 2:
        rows = sample.take(np.flatnonzero(np.isin(sample.y, left)))
        shares = _linearly_explained(rows.x, 1.0 * (rows.y[:, None] == left))
        order.append(left.pop(int(np.argmax(shares.round(6)))))
    order += left
    outcome = Outcome("class", tuple(train.outcome.classes[place] for place in order))

    def relabelled(data: Data) -> Data:
        return replace(
            data, y=np.argsort(order)[data.y.astype(np.intp)].astype(np.float64), outcome=outcome
        )

    return relabelled(train), test and relabelled(test)


def _linearly_explained(x: Array, targets: Array) -> Array:
    if not len(targets):
        return np.zeros(targets.shape[1])
    x = x.T / np.maximum(np.abs(x).max(axis=1), np.finfo(float).tiny)
    x, targets = x - x.mean(axis=0), targets - targets.mean(axis=0)
    fitted = x @ np.linalg.lstsq(x, targets)[0]
    return np.sum(fitted**2, axis=0) / np.maximum(np.sum(targets**2, axis=0), 1e-9)
