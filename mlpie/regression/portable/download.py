"""The way from a user's DataFrame, dict or text file to the inputs of a downloaded model."""

import csv
import io
import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from mlpie.regression.portable.cells import Cell, as_cell, find_name, tidy
from mlpie.regression.portable.inputs import InputColumn, Inputs, OpenQuestion, gather_inputs
from mlpie.regression.portable.notation import ColumnNotation, Readout, read_distinct
from mlpie.regression.portable.rows import (
    Row,
    cut_footer,
    describes_columns,
    filled,
    has_names,
    is_remark,
    is_rule,
    is_subtotal,
)


def inputs_from(
    table: Any, inputs: Sequence[InputColumn], saved: Mapping[str, str], options: Mapping[str, Any]
) -> Inputs:
    """``saved`` is how the fitted file was saved. Whatever is doubtful becomes a warning."""
    if isinstance(table, str | os.PathLike):
        told = options.get("encoding")
        text = _read_text(Path(table), [told] if told else ["utf-8", saved["encoding"] or "utf-8"])
        names, usual = [needed.column for needed in inputs], saved["separator"] or ","
        starts = {separator: _split(text[:20_000], separator) for separator in usual + "\t;|, "}
        fitting = (s for s, rows in starts.items() if any(has_names(r, names) for _, r in rows))
        options = {"separator": next(fitting, usual), **options}
        table = read_columns(text, inputs, options["separator"], saved["comment"])
    keys = {tidy(key): key for key in table.keys()}  # noqa: SIM118  (A Series has keys too.)

    def column(name: str) -> Any:
        others = [key for key in keys if key == name or all(key != i.column for i in inputs)]
        if (found := find_name(name, others)) is None:
            raise KeyError(name)
        values = table[keys[found]]
        return np.atleast_1d(np.asarray(values, None if hasattr(values, "dtype") else object))

    def read(needed: InputColumn) -> tuple[Readout, list[Cell]]:
        values, notation = column(needed.column), needed.notation
        plain = isinstance(notation, ColumnNotation) and notation.takes_plain_numbers
        if plain and values.dtype.kind in "fiub":
            return Readout(np.where(np.isinf(values), np.nan, values.astype(float)), []), []
        places: dict[Cell, int] = {}
        codes = [places.setdefault(as_cell(value), len(places)) for value in values]
        return read_distinct(notation, list(places), np.array(codes, np.intp)), list(places)[:500]

    rows = len(column(inputs[0].column if inputs else next(iter(keys))))
    try:
        result = gather_inputs(inputs, read, np.arange(1, rows + 1), "row", options)
    except OpenQuestion as question:
        raise ValueError(f"{question} Pass {question.option}= to predict.") from None
    for sentence in (*result.problems, *result.notes):
        warnings.warn(sentence, stacklevel=3)
    return result


def _read_text(path: Path, encodings: Iterable[str]) -> str:
    """As in ML-PIE, the fitted file's encoding is the answer where a file is not UTF-8."""
    for encoding in encodings:
        with suppress(UnicodeError):
            return path.read_bytes().decode(encoding).removeprefix("\ufeff")
    raise ValueError("The file is not such text. Pass encoding= or, for a workbook, a DataFrame.")


def _split(text: str, separator: str) -> list[Row]:
    lines = (line.strip(" ") for line in io.StringIO(text, newline=""))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [(reader.line_num, cells) for cells in reader if filled(cells)]


def read_columns(
    text: str, inputs: Sequence[InputColumn], separator: str, comment: str
) -> dict[str, Any]:
    """The columns of a text file, without its titles, comments, units and totals."""
    names, rows = [needed.column for needed in inputs], _split(text, separator)
    top = next((i for i, (_, cells) in enumerate(rows) if has_names(cells, names)), None)
    if top is None and names:
        raise ValueError(f"No line has the columns {names}, separated by {separator!r}.")
    header = [tidy(cell) for cell in rows[top or 0][1]]
    header = header[header[0] == "#" and separator == " " :]
    levels = {name for needed in inputs for name in getattr(needed.notation, "levels", ())}
    body = [
        (line, cells)
        for line, cells in rows[(top or 0) + 1 :]
        if cells != rows[top or 0][1] and not is_subtotal(cells) and not is_rule(cells)
        if cells[0] in levels or not re.match(comment or "(?!)", tidy(cells[0]))
    ]
    numbers = [needed.column for needed in inputs if isinstance(needed.notation, ColumnNotation)]
    numeric = {header.index(find_name(name, header) or name) for name in numbers}
    described = []
    while len(body) > 1 and describes_columns(body[0][1], numeric):
        described.append(body.pop(0)[1])
    body = [
        (line, cells)
        for line, cells in body
        if cells not in described and (len(cells) == len(header) or not is_remark(cells, numeric))
    ]
    cut_footer(body, numeric)
    for line, cells in body:
        if len(filled(cells[len(header) :])) or (separator == " " and len(cells) < len(header)):
            raise ValueError(f"Line {line} has {len(cells)} cells, and the header {len(header)}.")
    padded = [[*cells, *[""] * len(header)] for _, cells in body]
    return {name: [cells[header.index(name)] for cells in padded] for name in header}
