"""Symbolic regression as a scikit-learn estimator."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from mlpie.errors import InputError
from mlpie.formula import const
from mlpie.formula.operators import Array
from mlpie.loop.fixed_taste import readability_for
from mlpie.loop.unattended import Budget
from mlpie.options import parameters_of
from mlpie.regression.data import Data
from mlpie.regression.engine import RegressionEngine, warm_up
from mlpie.regression.front import Entry, Front
from mlpie.regression.measures import mean, r2
from mlpie.regression.settings import SearchSettings
from mlpie.regression.tables.frames import frame_columns, frame_variables
from mlpie.search.engine import Candidate
from mlpie.search.grammar.bnf import text_of
from mlpie.stored import pack, unpack

_Parameters: Any = parameters_of(
    Budget,
    SearchSettings,
    evaluations=100_000,
    taste="size",
    warm_start=False,
    n_jobs=None,
    random_state=None,
)


class SymbolicRegressor(RegressorMixin, _Parameters, BaseEstimator):
    """Finds a front of formulas from readable to accurate, and predicts with a suggested one.

    Parameters
    ----------
    evaluations, seconds : the budget of one ``fit``, whichever runs out first. Either may be
        None. Without ``seconds``, the same ``random_state`` gives the same result.
    operators, max_size, max_depth, max_nesting, nested, required, forbidden, start, preset,
    population : as in ``SearchSettings``. The columns of an array are named x0, x1, ...
    grammar : rules in BNF, or the path of their file, that fix the form of the whole model.
    taste : what counts as readable: "size", "phi", a ``Taste`` or the path of a saved one.
    warm_start : whether ``fit`` goes on from the last one. On the same rows, no model of the
        front is lost unless it is beaten; on other rows, its formulas are fitted anew.
    n_jobs : threads; -1 is one for each core. The result does not depend on it.

    Attributes
    ----------
    front_ : the ``Front``. Its index selects a model in ``predict``, ``sympy`` and ``latex``.
    model_ : the suggested ``Model``.
    variables_ : how each variable of the formulas comes from a column.
    evaluations_ : all that the search has spent, over warm starts on the same rows.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A DataFrame may have text, category and date columns. Nothing needs scaling."""
        budget = Budget.from_attributes(self)
        settings = SearchSettings.from_attributes(self, grammar=text_of(self.grammar))
        readability = readability_for(self.taste)
        train = _distinct(self._read(X, y, sample_weight))
        warm_up()
        problem = train.digest() + repr(settings)
        earlier = self.front_ if self.warm_start and hasattr(self, "front_") else None
        resumed = earlier is not None and problem == self._problem
        seed = self._seed if resumed else int(check_random_state(self.random_state).randint(2**31))
        state = unpack(self._state) if resumed else None
        engine = RegressionEngine(train, settings, seed, effective_n_jobs(self.n_jobs), state)
        for entry in earlier if earlier and not resumed else ():
            with suppress(InputError):  # The new rows or settings may rule a formula out.
                engine.add((entry.model.formula,))
        budget.spend(engine, readability)

        candidates = engine.front(readability)
        floor = earlier[earlier.suggested].train_r2 if earlier and resumed else -np.inf
        skipped = sum(candidate.quality < floor for candidate in candidates[:-1])
        suggested = skipped + engine.suggest(candidates[skipped:])
        self.front_: Front = Front.of(candidates or [_flat(train, settings)], suggested, train)
        self.model_ = self.front_[suggested].model
        self.variables_ = train.variables
        self.evaluations_ = engine.evaluations
        self._problem: str = problem
        self._seed: int = seed
        self._state: bytes = pack(engine.state())
        return self

    def predict(self, X: ArrayLike, index: int | None = None) -> Array:
        """A DataFrame's columns are found by name, and it needs only those that the model uses."""
        model = self._entry(index).model
        if not hasattr(self, "feature_names_in_"):
            x = validate_data(self, X, dtype=np.float64, reset=False).T
            return model.predict({v.name: row for v, row in zip(self.variables_, x, strict=True)})
        if not _is_named(X):
            cells = validate_data(self, X, dtype=None, reset=False, ensure_all_finite=False)
            X = pd.DataFrame(cells, columns=self.feature_names_in_).infer_objects()
        assert isinstance(X, pd.DataFrame)
        columns = frame_columns(X, model.uses(self.variables_))
        for name, values in columns.items():
            if np.isnan(values).any():
                raise InputError(f"“{name}” contains NaN, infinity or a value that is not known.")
        return np.broadcast_to(model.predict(columns), len(X)).copy()

    def sympy(self, index: int | None = None) -> Any:
        """The whole model, with all its digits, over symbols that are named like the variables."""
        return self._entry(index).model.whole.sympy()

    def latex(self, index: int | None = None) -> str:
        """The whole model, with the digits that matter."""
        return self._entry(index).shown.whole.latex()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "front_")

    def _entry(self, index: int | None) -> Entry:
        check_is_fitted(self)
        return self.front_[self.front_.suggested if index is None else index]

    def _read(self, X: Any, y: Any, weights: ArrayLike | None) -> Data:
        if not _is_named(X):
            X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
            return Data.from_arrays(X, y, getattr(self, "feature_names_in_", None), weights)
        validate_data(self, X, y, skip_check_array=True)
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=np.float64), warn=True)
        variables = frame_variables(X)
        if not variables:
            raise InputError("None of the columns can be used.")
        columns = frame_columns(X, variables)
        x = np.array([columns[variable.name] for variable in variables])
        return replace(Data.from_arrays(x.T, y, weights=weights), variables=tuple(variables))


def _is_named(X: object) -> bool:
    return isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)


def _distinct(data: Data) -> Data:
    """Equal rows become one with their total weight, in an order that depends on values alone.

    So a weight of two is exactly a repeated row, as scikit-learn requires.
    """
    frame = pd.DataFrame(dict(enumerate([*data.x, data.y])), copy=False)
    hashes = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    _, first, groups = np.unique(hashes, return_index=True, return_inverse=True)
    return replace(data.take(first), weights=np.bincount(groups, data.weights).astype(np.float64))


def _flat(train: Data, settings: SearchSettings) -> Candidate:
    """The mean, for columns from which no formula can be made."""
    if settings.grammar:
        raise InputError("No formula of the grammar within the limits is finite on every row.")
    if settings.required:
        raise InputError("No formula with the required columns was found within the limits.")
    level = mean(train.y, train.weights)
    quality = r2(train.y, np.full(train.rows, level), train.weights)
    return Candidate((const(0),), quality, 0.0, {"intercept": level, "slope": 0.0})
