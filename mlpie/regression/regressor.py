"""Symbolic regression as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.estimator import SymbolicEstimator, parameters
from mlpie.regression.estimator_rows import in_fixed_order
from mlpie.regression.outcome import Outcome

_Parameters: Any = parameters(outcome="number")


class SymbolicRegressor(RegressorMixin, _Parameters, SymbolicEstimator):
    __doc__ = f"""Predicts a number, or with ``outcome="count"`` an expected count.

    {SymbolicEstimator.__doc__}"""

    def predict(self, X: ArrayLike, index: int | None = None, **options: Any) -> Array:
        """``options`` say how cells of text are read, as for ``FittedModel``."""
        return self._entry(index).model.predict(self._inputs(X, index, options))

    def _with_target(self, rows: Data, y: NDArray[Any], fitting: bool) -> Data:
        values = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        if self.outcome not in ("number", "count"):
            raise InputError(
                'The outcome is "number" or "count". SymbolicClassifier takes classes.'
            )
        if self.outcome == "count" and (values.min() < 0 or (fitting and not values.any())):
            raise InputError("Counts cannot be negative, nor all be zero.")
        rows = replace(rows, y=np.ascontiguousarray(values), outcome=Outcome(self.outcome))
        return in_fixed_order(rows) if fitting else rows
