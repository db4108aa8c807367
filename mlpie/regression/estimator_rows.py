"""The rows that an estimator is given, as a search takes them."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.data import Data, Variable
from mlpie.regression.portable.inputs import range_notes
from mlpie.regression.tables.frames import frame_columns, frame_variables

MOST_REPEATS = 100_000


def rows_of_array(x: Array) -> Data:
    """With no target yet. Messages count the rows from 1."""
    return replace(Data.from_arrays(x, np.zeros(len(x))), lines=np.arange(len(x)) + 1).spanned()


def rows_of_frame(frame: pd.DataFrame) -> Data:
    if not (variables := frame_variables(frame)):
        raise InputError("None of the columns can be used.")
    columns = frame_columns(frame, variables)
    x = np.array([columns[variable.name] for variable in variables])
    return replace(rows_of_array(x.T), variables=tuple(variables))


def one_for_each(values: Any, rows: Data) -> NDArray[Any]:
    """A target or the groups, as an array with no missing value."""
    array = column_or_1d(check_array(values, ensure_2d=False, dtype=None), warn=True)
    check_consistent_length(array, rows.y)
    return array


def array_inputs(x: Array, every: Sequence[Variable], used: Sequence[Variable]) -> dict[str, Array]:
    """The array's columns by name. It warns of ``used`` values outside the fitted range."""
    inputs, numbers = (
        {v.name: row for v, row in zip(every, x.T, strict=True)},
        np.arange(len(x)) + 1,
    )
    for variable in used:
        for note in range_notes(
            variable.name, inputs[variable.name], variable.span, numbers, "row"
        ):
            warnings.warn(note, stacklevel=4)
    return inputs


def in_fixed_order(rows: Data) -> Data:
    """The rows in an order that depends on their values alone, with whole weights as repeats.

    So a weight of two is exactly a repeated row, as scikit-learn requires.
    """
    frame = pd.DataFrame(dict(enumerate([*rows.x, rows.y])), copy=False)
    order = np.argsort(pd.util.hash_pandas_object(frame, index=False).to_numpy(), kind="stable")
    if (weights := rows.weights) is None:
        return rows.take(order)
    if np.any(weights % 1) or weights.sum() > max(MOST_REPEATS, rows.rows):
        return rows.take(order[weights[order] > 0])
    return replace(rows, weights=None).take(order.repeat(weights[order].astype(np.intp)))
