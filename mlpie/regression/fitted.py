"""A model with all that predicting needs and none of its rows, as it is saved and loaded."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.formula.operators import Array
from mlpie.regression import exports
from mlpie.regression.classes import AnyModel, responses, steps_of
from mlpie.regression.data import Variable
from mlpie.regression.explain.uncertainty import PREDICTION_LEVEL, Uncertainty
from mlpie.regression.predictions import predict_file
from mlpie.regression.tables.frames import frame_columns
from mlpie.stored import write_file

MAX_BYTES = 20_000_000


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """It predicts a number, an expected count, the probability of yes, or one for each class.

    ``rows`` are a DataFrame or a dict of columns, which are found by name and read as the fit read
    its own. ``options`` are those of ``NewRowOptions``. Every note on the rows is a warning, and a
    missing value or an unknown category raises InputError.
    """

    model: AnyModel
    variables: Sequence[Variable]
    target: str
    uncertainty: Uncertainty | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        """In the order of the columns of ``predict``; for yes or no, the second is yes."""
        return self.model.outcome.classes

    def predict(self, rows: Any, **options: Any) -> Array:
        return self.model.predict(self.inputs(rows, **options))

    def predict_interval(self, rows: Any, level: float = PREDICTION_LEVEL, **options: Any) -> Array:
        """For each row, the two limits within which the target falls with the chance ``level``.

        They take the formula's form as given. For yes or no they are the probability's limits.
        """
        return self.limits(self.inputs(rows, **options), level)

    def predict_file(
        self, source: str | Path, destination: str | Path, **options: Any
    ) -> list[str]:
        """Write the rows of a table's file as CSV with predictions added, and return notes."""
        parts = self.model, self.variables, self.target
        return predict_file(*parts, source, destination, uncertainty=self.uncertainty, **options)

    def inputs(self, rows: Any, **options: Any) -> dict[str, Array]:
        """The values of the model's variables, by name."""
        frame = named_columns(pd.DataFrame(rows))
        values = frame_columns(frame, self.model.uses(self.variables), **options)
        return values or {"": np.zeros(len(frame))}  # A constant still has a value for each row.

    def limits(self, inputs: Mapping[str, Array], level: float) -> Array:
        if self.uncertainty is None:
            raise InputError(
                "This model has no intervals: it has several classes, it was fitted to no more "
                "rows than it has constants, or it was saved without them."
            )
        return np.column_stack(self.uncertainty.interval(inputs, level))

    def sympy(self) -> Any:
        """What ``predict`` computes, over real symbols. For several classes it is a list."""
        expressions = [formula.sympy() for formula in responses(self.model)]
        return expressions if len(expressions) > 1 else expressions[0]

    def latex(self) -> str:
        """What ``predict`` computes. For several classes it has a line for each."""
        return r" \\ ".join(formula.latex() for formula in responses(self.model))

    def save(self, path: str | PathLike[str]) -> None:
        """As the JSON that ``load_model`` and ``mlpie predict`` read."""
        text = exports.to_json(self.model, self.variables, self.target, self.uncertainty)
        write_file(Path(path).parent, Path(path).name, text.encode())

    def _equations(self) -> Iterator[tuple[str, Formula]]:
        formulas = (step.whole for step in steps_of(self.model))
        return zip(self.model.outcome.labels(self.target), formulas, strict=True)

    def __repr__(self) -> str:
        return "\n".join(f"{label} = {formula}" for label, formula in self._equations())

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{escape(label)} = {formula.mathml().replace('block', 'inline', 1)}</p>"
            for label, formula in self._equations()
        )


def load_model(path: str | PathLike[str]) -> FittedModel:
    """Read a model that the app, `mlpie fit` or an estimator saved as JSON. Raises InputError."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    model, variables, target = exports.from_json(content)
    if (intervals := json.loads(content).get("intervals")) is None:
        return FittedModel(model, variables, target)
    try:
        uncertainty = Uncertainty.from_json(intervals, steps_of(model)[0], model.outcome)
        uncertainty.interval({variable.name: [1.0] for variable in variables})
    except (ValueError, LookupError, TypeError, ArithmeticError) as error:
        raise InputError(f"The intervals in {path} are damaged.") from error
    return FittedModel(model, variables, target, uncertainty)


def named_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with texts as its columns' names: column 3 is x3, as it is in an array."""
    return frame.rename(
        columns=lambda name: f"x{name}" if isinstance(name, int | np.integer) else str(name)
    )
