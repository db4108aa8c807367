"""Formulas for the chances of classes, as a scikit-learn estimator."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.classes import in_chain_order
from mlpie.regression.data import Data
from mlpie.regression.estimator import SymbolicEstimator, parameters
from mlpie.regression.estimator_rows import in_fixed_order
from mlpie.regression.outcome import Outcome
from mlpie.regression.portable.cells import quoted
from mlpie.regression.target import require_learnable

_Parameters: Any = parameters()


class SymbolicClassifier(ClassifierMixin, _Parameters, SymbolicEstimator):
    __doc__ = f"""Predicts classes. For two, the formula gives the log-odds of ``classes_[1]``.

    For more, it has a formula for each class but the last: the log-odds of that class against
    those after it in ``model_.outcome.classes``.

    {SymbolicEstimator.__doc__}"""

    classes_: NDArray[Any]
    _places: NDArray[Any]  # Of each of them in the model's own order.

    def predict(self, X: ArrayLike, index: int | None = None, **options: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X, index, **options).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: ArrayLike, index: int | None = None, **options: Any) -> Array:
        """A row for each row of ``X``, and a column for each of ``classes_``."""
        chances = self._entry(index).model.predict(self._inputs(X, index, options))
        if chances.ndim == 1:
            return np.column_stack([1 - chances, chances])
        return chances[:, self._places]

    def sympy(self, index: int | None = None) -> Any:
        """The probability of ``classes_[1]``, or for more classes a list with that of each."""
        found = super().sympy(index)
        return [found[place] for place in self._places] if isinstance(found, list) else found

    def _with_target(self, rows: Data, y: NDArray[Any], fitting: bool) -> Data:
        check_classification_targets(y)
        if not fitting:
            if ((places := pd.Index(self.classes_).get_indexer(pd.Index(y))) < 0).any():
                raise InputError(f"The fit never saw the class {quoted(y[places.argmin()])}.")
            return replace(rows, y=self._places[places].astype(np.float64))
        present = y if rows.weights is None else y[rows.weights > 0]
        self.classes_ = np.unique(present)
        labels = tuple(map(str, self.classes_))
        if len(labels) < 2:
            raise InputError(
                f"y has only one class, {quoted(labels[0])}: there is nothing to tell apart."
            )
        outcome = Outcome("yes-no" if len(labels) == 2 else "class", labels)
        rows = replace(
            rows, y=np.searchsorted(self.classes_, y).astype(np.float64), outcome=outcome
        )
        rows = in_chain_order(in_fixed_order(rows))[0]
        self._places = np.array([rows.outcome.classes.index(label) for label in labels])
        try:
            require_learnable(rows.outcome, rows.y, rows.target)
        except InputError as error:  # One fold of a cross-validation must not end it.
            warnings.warn(str(error), stacklevel=4)
        return rows
