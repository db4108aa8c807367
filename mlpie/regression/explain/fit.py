"""A model together with the rows that it was fitted to, and the words for its predictions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mlpie.formula.operators import Array
from mlpie.regression.classes import AnyModel, chained, step_rows, steps_of
from mlpie.regression.data import Data, label_of
from mlpie.regression.explain.wording import digits_for, number, percent, with_unit
from mlpie.regression.model import Model
from mlpie.regression.outcome import Outcome

SAMPLE_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class ModelOnRows:
    """Predictions have the shape (outputs, rows): one output for each class, or else one."""

    model: AnyModel
    train: Data

    @property
    def outcome(self) -> Outcome:
        return self.train.outcome

    @cached_property
    def steps(self) -> list[ModelOnRows]:
        """A fit for each formula of the model."""
        if self.outcome.kind != "class":
            return [self]
        rows = step_rows(self.rows(self.train, self.train.rows))
        return list(map(ModelOnRows, steps_of(self.model), rows))

    @property
    def only(self) -> Model:
        """The model of a fit that has one formula."""
        (model,) = steps_of(self.model)
        return model

    @property
    def errors(self) -> str:
        """The name of the loss that it was fitted by."""
        return steps_of(self.model)[0].loss.name

    @property
    def outliers(self) -> list[int]:
        """The places of the training rows that were set aside."""
        return [] if self.outcome.kind == "class" else list(self.only.outliers)

    @property
    def count(self) -> int:
        """The rows that were fitted."""
        return self.train.rows - len(self.outliers)

    @cached_property
    def variables(self) -> set[str]:
        return {name for step in steps_of(self.model) for name in step.whole.variables}

    def rows(self, data: Data, most: int) -> Data:
        """A sample of ``data`` with only the model's columns, so the others can stay on disk.

        Of the training rows, it has none that was set aside.
        """
        used = {v.column for v in data.variables if v.name in self.variables}
        places = [place for place, v in enumerate(data.variables) if v.column in used]
        drawn = replace(data, x=np.arange(float(data.rows))[None])
        if data is self.train and self.outliers:
            drawn = drawn.take(np.delete(np.arange(data.rows), self.outliers))
        drawn = drawn.sample(most)
        variables = tuple(data.variables[place] for place in places)
        return replace(
            drawn, variables=variables, x=data.x[np.ix_(places, drawn.x[0].astype(np.intp))]
        )

    @cached_property
    def sample(self) -> Data:
        return self.rows(self.train, SAMPLE_ROWS)

    @cached_property
    def fitted(self) -> Array:
        """The predictions for ``sample``."""
        return self.predict_rows(self.sample)

    def link(self, columns: Mapping[str, ArrayLike]) -> Array:
        """The formulas' own values: log-odds, the logarithm of a count, or the number itself."""
        shape = np.broadcast_shapes((1,), *map(np.shape, columns.values()))
        values = (step.whole.evaluate(columns) for step in steps_of(self.model))
        return np.array([np.broadcast_to(each, shape) for each in values])

    def predict(self, columns: Mapping[str, ArrayLike]) -> Array:
        respond = chained if self.outcome.kind == "class" else self.outcome.predict
        return respond(self.link(columns))

    def predict_rows(self, data: Data) -> Array:
        predicted = self.predict(data.columns)
        return np.broadcast_to(predicted, (len(predicted), data.rows))

    def predict_for_scores(self, data: Data) -> Array:
        """In the shape that ``Outcome.deviance`` takes."""
        predicted = self.predict_rows(data)
        return predicted.T if self.outcome.kind == "class" else predicted[0]

    @property
    def chances(self) -> bool:
        """Whether the predictions are probabilities."""
        return bool(self.outcome.classes)

    @property
    def target(self) -> str:
        return label_of(self.train.target, self.train.target_unit)

    @property
    def unit(self) -> str:
        unit = self.train.target_unit
        return unit.symbol if unit and unit.symbol != "1" else ""

    @property
    def labels(self) -> list[str]:
        """What each formula gives."""
        return self.outcome.labels(self.target)

    @property
    def reading(self) -> str:
        """How the formulas' values become a prediction, unless they are one."""
        if self.outcome.kind == "class":
            return (
                "The first formula weighs its class against all others, and each later one against "
                f"those that are left. The last class is {self.outcome.classes[-1]}."
            )
        return {
            "count": f"{self.target} is taken as a count. The expected count is exp(formula).",
            "yes-no": "The chance is 1 / (1 + exp(−log-odds)), so log-odds of 0 are 50%.",
        }.get(self.outcome.kind, "")

    def subject(self, output: int = 0) -> str:
        if not self.chances:
            return f"the predicted {self.target}"
        name = self.outcome.classes[output if self.outcome.kind == "class" else 1]
        return f"the predicted chance that {self.target} is {name}"

    def words(self, value: float, span: float = 0.0, unit: bool = True) -> str:
        """A prediction, with the digits that show a change of ``span``."""
        if self.chances:
            return percent(value)
        return with_unit(number(value, digits_for(value, span / 10)), self.unit if unit else "")

    def change_words(self, change: float) -> str:
        if self.chances:
            points = round(100 * change, 1)
            return f"{'+' * bool(points > 0)}{number(points, 2)} percentage points"
        return "+" * bool(change > 0) + self.words(change)
