"""Predictions for a new file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlpie.csv_files import csv_cell, csv_line
from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.classes import AnyModel
from mlpie.regression.data import Variable
from mlpie.regression.explain.uncertainty import PREDICTION_LEVEL, Uncertainty
from mlpie.regression.portable.cells import counted, on_lines, tidy
from mlpie.regression.portable.numbers import is_number
from mlpie.regression.tables.column_cells import Cells, text_bytes
from mlpie.regression.tables.conventions import Conventions
from mlpie.regression.tables.grid import Grid
from mlpie.regression.tables.new_rows import read_inputs, read_new_grid
from mlpie.regression.tables.options import NewRowOptions

_WRITTEN_CELLS = 1_000_000  # At a time.


def predict_file(
    model: AnyModel,
    variables: Sequence[Variable],
    target: str,
    source: str | Path,
    destination: str | Path,
    *,
    filename: str | None = None,
    uncertainty: Uncertainty | None = None,
    **options: Any,
) -> list[str]:
    """Write the rows of ``source`` as CSV with columns of predictions added, and return notes.

    ``source`` needs only the columns that the model uses, in any order. ``options`` are those
    of ``NewRowOptions``. A row without a finite prediction gets empty cells. With the
    model's ``uncertainty``, the limits of a 90% interval follow the prediction.
    """
    chosen, used = NewRowOptions(**options), model.uses(variables)
    grid = read_new_grid(source, filename, used, chosen)
    inputs = read_inputs(grid, used, chosen)
    if not inputs.complete.any():
        raise InputError(" ".join(["No row can be predicted.", *inputs.problems]))
    every = inputs.values or {"": np.zeros(len(grid.lines))}  # A constant needs no column.
    predicted = np.where(inputs.complete, np.atleast_2d(model.predict(every).T), np.nan)
    finite = np.asarray(np.isfinite(predicted).all(axis=0))
    headings = [f"predicted {name}" for name in model.outcome.predicted(target)]
    added = dict(zip(headings, predicted, strict=True))
    notes = [f"Predicted {np.count_nonzero(finite):,} of {counted(len(finite), 'row')}."]
    notes += inputs.problems
    if len(lines := grid.lines[inputs.complete & ~finite]):
        notes.append(f"The formula has no finite value on {on_lines(lines)}.")
    if uncertainty:
        level = f"{PREDICTION_LEVEL:.0%}"
        for side, limit in zip(
            ("lower", "upper"), uncertainty.interval(inputs.values), strict=True
        ):
            added[f"{side} {level} limit"] = np.where(finite, limit, np.nan)
        notes.append(f"The {level} intervals take the formula’s form as given.")
    # The file keeps its conventions, so that the spreadsheet that wrote it can open the result.
    mark = Conventions.of(grid, chosen).decimal
    if not mark and grid.source.separator != ",":
        mark = max((variable.notation.decimal for variable in used), key=",".__eq__, default=".")
    commas = mark == "," and bool(grid.source.separator)
    _write(Path(destination), grid, added, "," if commas else ".")
    return [*notes, *inputs.notes, *grid.notes]


def _write(path: Path, grid: Grid, added: Mapping[str, Array], mark: str) -> None:
    separator = ";" if grid.source.separator == ";" or mark == "," else ","
    header = [tidy(c) if isinstance(c, float) else c for c in grid.header]
    header = header if any(header) else list(grid.names)
    for heading in added:
        while heading in header:
            heading += " (new)"
        header.append(heading)
    rows = slice(0, 0)
    with path.open("wb") as file:
        file.write(csv_line(header, separator).encode("utf-8-sig"))
        for batch in grid.batches(_WRITTEN_CELLS // len(header)):
            rows = slice(rows.stop, rows.stop + len(batch[0]))
            texts = [_written(cells, mark, separator) for cells in batch]
            for values in (values[rows] for values in added.values()):
                numbers = pa.array(map(repr, values.tolist()), pa.string())
                texts.append(
                    pc.if_else(np.isfinite(values), pc.replace_substring(numbers, ".", mark), "")
                )
            texts[-1] = pc.binary_join_element_wise(texts[-1], "\r\n", "")
            file.write(text_bytes(pc.binary_join_element_wise(*texts, separator))[1])


def _written(cells: Cells, mark: str, separator: str) -> pa.StringArray:
    """The cells as they stand in a CSV file. Plain numbers need no care."""
    texts, others = cells.texts, np.ones(len(cells), bool)
    if cells.numbers is not None or any(map(is_number, cells.take(slice(10)).tolist())):
        others = np.isnan(cells.plain_numbers(mark))
    if others.any():
        distinct, places = cells.take(np.flatnonzero(others)).distinct()
        safe = pa.array([csv_cell(cell, separator) for cell in distinct], pa.string())
        texts = pc.replace_with_mask(texts, others, safe.take(places))
    if cells.numbers is None:
        return texts
    return pc.if_else(np.isnan(cells.numbers), texts, pa.array(cells.numbers).cast(pa.string()))
