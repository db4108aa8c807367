"""What the two scikit-learn estimators share: the search, and what they show of its models."""

import io
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, estimator_html_repr
from sklearn.utils.validation import check_is_fitted, validate_data

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.loop.fixed_taste import readability_for
from mlpie.loop.unattended import Budget
from mlpie.options import parameters_of
from mlpie.progress import progress_bar
from mlpie.regression.classes import steps_of
from mlpie.regression.data import Data, check_weights
from mlpie.regression.engine import warm_up
from mlpie.regression.estimator_rows import array_inputs, one_for_each, rows_of_array, rows_of_frame
from mlpie.regression.explain.assessment import Assessment
from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.explain.figures import figure
from mlpie.regression.explain.gathering import assess, short_search
from mlpie.regression.explain.report import report_html, summary
from mlpie.regression.explain.settings import setting_rows
from mlpie.regression.explain.uncertainty import PREDICTION_LEVEL
from mlpie.regression.fitted import FittedModel, named_columns
from mlpie.regression.front import Front, FrontEntry
from mlpie.regression.hold_out import HoldOut
from mlpie.regression.portable.cells import counted
from mlpie.regression.remarks import remarks
from mlpie.regression.searching import PREPARING, doubts, engine_for, found_front, require_keepable
from mlpie.regression.settings import SearchSettings
from mlpie.regression.tables.frames import frame_columns
from mlpie.regression.tables.units import with_units
from mlpie.search.grammar.bnf import text_of
from mlpie.stored import pack, unpack, write_file


def parameters(**more: Any) -> Any:
    """The base class that stores an estimator's parameters."""
    return parameters_of(
        Budget,
        SearchSettings,
        evaluations=100_000,
        units=None,
        taste="size",
        unknown_levels=None,
        warm_start=False,
        n_jobs=None,
        random_state=None,
        verbose=None,
        **more,
    )


class Summary(str):
    """A text that a notebook shows as it is, and not in quotes."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(self)}</pre>'


class SymbolicEstimator(BaseEstimator, ABC):
    """Finds a front of formulas from readable to accurate, and predicts with a suggested one.

    In every method, ``index`` selects another model of the front.

    Parameters
    ----------
    evaluations, seconds : the budget of one ``fit``, whichever runs out first. Either may be
        None. Without ``seconds``, the same ``random_state`` gives the same result.
    operators, max_size, required, errors, increasing, ... : the options of ``SearchSettings``.
        The columns of an array are named x0, x1, ...
    units : a unit for each of some columns, such as {"mass": "kg"}, or "off" to allow any sum.
    grammar : rules in BNF, or the path of their file, that fix the form of the whole model.
    taste : what counts as readable: "size", "phi", a ``Taste`` or the path of a saved one.
    unknown_levels : what a category that ``fit`` never saw counts as: "average" or "none" of the
        known ones. With None it is refused.
    warm_start : whether ``fit`` goes on from the last one. On the same rows, no model of the
        front is lost unless it is beaten; on other rows, its formulas are fitted anew.
    n_jobs : threads; -1 is one for each core. The result does not depend on it.
    verbose : whether a long wait shows its progress. With None, it does in a notebook or a
        terminal, and a log is told only of compiling.

    Attributes
    ----------
    front_ : the ``Front``.
    model_ : the suggested model.
    variables_ : how each variable of the formulas comes from a column.
    evaluations_ : all that the search has spent, over warm starts on the same rows.
    """

    _problem: str  # The rows and the settings of the last fit,
    _seed: int  # and what a warm start on the same needs.
    _state: bytes

    @abstractmethod
    def _with_target(self, rows: Data, y: NDArray[Any], fitting: bool) -> Data:
        """``rows`` with the user's target and its outcome."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """A DataFrame may have text, category and date columns. Nothing needs scaling.

        Rows with equal ``groups``, such as those of one patient, do not count as independent.
        """
        budget, settings = Budget.from_attributes(self), self._settings()
        readability = readability_for(self.taste)
        train = self._training_rows(X, y, sample_weight, groups)
        problem = train.digest() + repr(settings)
        earlier = self.front_ if self.warm_start and hasattr(self, "front_") else None
        resumed = earlier is not None and problem == self._problem
        seed = self._seed if resumed else int(check_random_state(self.random_state).randint(2**31))
        state = unpack(self._state) if resumed else None
        with progress_bar(self.verbose) as show:
            show(PREPARING, None)
            warm_up()
            require_keepable(train, settings, seed, state)
            engine = engine_for(train, settings, seed, effective_n_jobs(self.n_jobs), state)
            for entry in earlier if earlier and not resumed else ():
                with suppress(InputError):  # The new rows or settings may rule a formula out.
                    engine.add(tuple(step.formula for step in steps_of(entry.model)))
            budget.spend(engine, readability, lambda share: show("Searching", share))
        self.front_: Front = found_front(engine, readability, train, settings)
        for sentence in doubts(self.front_, train, settings):
            warnings.warn(sentence, stacklevel=2)
        self.model_ = self._entry(None).model
        self.variables_ = train.variables
        self.evaluations_ = engine.evaluations
        self._train, self._problem, self._seed = train, problem, seed
        self._state = pack(engine.state())
        if (first := steps_of(self.model_)[0]).outliers:
            warnings.warn(remarks(first, train)[0], stacklevel=2)
        return self

    def export(self, index: int | None = None) -> FittedModel:
        """A model of the front on its own, without the search and the training rows."""
        model = self._entry(index).model
        uncertainty = Explanation(model, self._train).uncertainty
        return FittedModel(model, self.variables_, self._train.target, uncertainty)

    def save(self, path: str | PathLike[str], index: int | None = None) -> None:
        """Write the JSON that ``mlpie.load_model`` and `mlpie predict` read."""
        self.export(index).save(path)

    def predict_interval(
        self,
        X: ArrayLike,
        level: float = PREDICTION_LEVEL,
        index: int | None = None,
        **options: Any,
    ) -> Array:
        """For each row, the two limits within which the target falls with the chance ``level``.

        They take the formula's form as given. For yes or no they are the probability's limits.
        """
        return self.export(index).limits(self._inputs(X, index, options), level)

    def sympy(self, index: int | None = None) -> Any:
        """The model that predicts, over real symbols that are named like the variables."""
        return self._bare(index).sympy()

    def latex(self, index: int | None = None) -> str:
        """The model that predicts."""
        return self._bare(index).latex()

    def summary(self, X: Any = None, y: Any = None, index: int | None = None) -> Summary:
        """What the model means, its constants with their intervals, and its checks.

        Give rows that ``fit`` never saw as ``X`` and ``y``, to have it scored beside baselines.
        """
        return Summary(summary(self._assessment(X, y, index)))

    def plot(self, X: Any = None, y: Any = None, index: int | None = None) -> Figure:
        """A curve for each column, and how well it predicts ``y``, or else its own rows."""
        assessment = self._assessment(X, y, index)
        drawn: Any = figure([*assessment.explanation.curves, *assessment.charts])
        drawn._repr_png_ = partial(_png, drawn)  # Without pyplot, a notebook would not draw it.
        return drawn

    def report(
        self, path: str | PathLike[str], X: Any = None, y: Any = None, index: int | None = None
    ) -> None:
        """Write the summary and the plots as one HTML file. It also searches on resampled rows."""
        assessment = self._assessment(X, y, index, resample=True)
        settings = [
            *setting_rows(self._settings()),
            ("Budget", counted(self.evaluations_, "formula")),
            ("random_state", str(self.random_state)),
        ]
        notes = [*doubts(self.front_, self._train, self._settings()), *self._train.notes]
        html = report_html(assessment, self._train.target, notes, settings)
        write_file(Path(path).parent, Path(path).name, html.encode())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "front_")

    def _repr_html_(self) -> str:
        model = self._bare(None)._repr_html_() if self.__sklearn_is_fitted__() else ""
        return model + estimator_html_repr(self)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _settings(self) -> SearchSettings:
        units = self.units if isinstance(self.units, str) else "on"
        return SearchSettings.from_attributes(self, grammar=text_of(self.grammar), units=units)

    def _entry(self, index: int | None) -> FrontEntry:
        check_is_fitted(self)
        return self.front_[self.front_.suggested if index is None else index]

    def _bare(self, index: int | None) -> FittedModel:
        return FittedModel(self._entry(index).model, self.variables_, self._train.target)

    def _training_rows(self, X: Any, y: Any, weights: Any, groups: Any) -> Data:
        name = getattr(y, "name", None)
        if isinstance(X, pd.DataFrame):
            frame = named_columns(X)
            has_texts = any(isinstance(column, str) for column in X.columns)
            validate_data(self, frame if has_texts else X, y, skip_check_array=True)
            self._columns: list[str] | None = list(frame.columns)
            rows = rows_of_frame(frame)
        else:
            x, y = validate_data(self, X, y, dtype=np.float64)
            self._columns, rows = None, rows_of_array(x)
        rows = replace(
            rows, target=name if isinstance(name, str) and name not in rows.names else "y"
        )
        if isinstance(self.units, Mapping):
            rows = with_units(rows, self.units)
        if groups is not None:
            rows = replace(rows, groups=pd.factorize(one_for_each(groups, rows), sort=True)[0])
        if weights is not None:
            rows = replace(rows, weights=check_weights(weights, rows.rows))
        return self._with_target(rows, one_for_each(y, rows), fitting=True)

    def _inputs(self, X: Any, index: int | None, options: Mapping[str, Any]) -> dict[str, Array]:
        """A DataFrame's columns are found by name, and it needs only those that the model uses."""
        bare, names = self._bare(index), self._columns
        frame = named_columns(X) if isinstance(X, pd.DataFrame) else None
        if names is None and (frame is None or not set(frame.columns) <= set(self._train.names)):
            x = validate_data(self, X, dtype=np.float64, reset=False)
            return array_inputs(x, self.variables_, bare.model.uses(self.variables_))
        if frame is None:
            cells = validate_data(self, X, dtype=None, reset=False, ensure_all_finite=False)
            frame = pd.DataFrame(cells, columns=names).infer_objects()
        return bare.inputs(frame, **{"unknown_levels": self.unknown_levels, **options})

    def _assessment(self, X: Any, y: Any, index: int | None, resample: bool = False) -> Assessment:
        model, train, test = self._entry(index).model, self._train, None
        if X is not None:
            frame = named_columns(X) if isinstance(X, pd.DataFrame) else None
            if frame is None:
                frame = pd.DataFrame(X, columns=self._columns or train.names).infer_objects()
            values = frame_columns(frame, train.variables, unknown_levels=self.unknown_levels)
            x = np.array([values[name] for name in train.names])
            lines = np.arange(len(frame)) + 1
            rows = replace(
                train, x=x, y=np.zeros(len(frame)), weights=None, groups=None, lines=lines
            )
            test = self._with_target(rows, one_for_each(y, rows), fitting=False)
        threads = effective_n_jobs(self.n_jobs)
        search = short_search(self._settings(), self.evaluations_, threads) if resample else None
        with progress_bar(self.verbose) as show:
            show("Explaining", 0.0)
            report = partial(show, "Searching on resampled rows")
            return assess(model, train, test, HoldOut("given"), search, report)


def _png(drawn: Figure) -> bytes:
    drawn.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()
