"""From new rows to the values of a model's variables: the one route to every prediction."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.regression.portable.cells import Cell, counted, listed, on_lines, quoted, tidy
from mlpie.regression.portable.dates import parse_date
from mlpie.regression.portable.notation import (
    UNKNOWN_LEVEL,
    ColumnNotation,
    Fault,
    Levels,
    Readout,
)
from mlpie.regression.portable.numbers import parse_number, shown_mark

_CONVENTIONS = ("decimal", "date_order", "percent")
_CONTRARY_CELLS = 3  # So many against a convention, and none for it, are no slips.
_MARGIN = 0.1  # Of the fitted range. New rows from the same source fall a little outside it.


class OpenQuestion(ValueError):
    """New rows can be read in several ways, until ``option`` is given."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


@dataclass(frozen=True)
class InputColumn:
    """A column that a model needs, as the fit read it."""

    column: str
    notation: ColumnNotation | Levels
    variables: Mapping[str, str | None]  # Each that it gives, with its level if it has one.
    origin: float = 0.0  # Where the variable's zero lies.
    span: tuple[float, ...] = ()  # The variable's least and greatest value in the fit.

    def told(self, options: Mapping[str, Any]) -> "InputColumn":
        """With the conventions that the user states for the new rows, in place of the fit's."""
        if isinstance(self.notation, Levels):
            return self
        given = {key: options[key] for key in _CONVENTIONS if key in options}
        doubtful = "" if "decimal" in given else self.notation.doubtful
        if doubtful and options.get("separator") == ";":  # Such files often have decimal commas.
            doubtful = ",."
        return replace(self, notation=replace(self.notation, **given, doubtful=doubtful))


class Inputs(NamedTuple):
    """``values`` is by variable name. A row that is not ``complete`` has no prediction."""

    values: dict[str, NDArray[np.float64]]
    complete: NDArray[np.bool_]
    problems: list[str]  # A sentence for each reason why rows are not complete.
    notes: list[str]  # On rows that have a prediction which may not be trusted.


def gather_inputs(
    inputs: Sequence[InputColumn],
    read: Callable[[InputColumn], tuple[Readout, Sequence[Cell]]],
    lines: NDArray[np.int64],
    noun: str,
    options: Mapping[str, Any],
) -> Inputs:
    """``read`` gives a column's readout and a sample of its cells. Raises OpenQuestion.

    Messages call a row by ``noun`` and its number in ``lines``. With the option
    "unknown_levels", an unknown level counts as the "average" of the known ones, or as "none".
    """
    if options.get("unknown_levels", "none") not in ("average", "none"):
        raise ValueError('unknown_levels must be "average" or "none".')
    result = Inputs({}, np.ones(len(lines), bool), [], [])
    for needed in (each.told(options) for each in inputs):
        (values, faults), sample = read(needed)
        name, unknown = needed.column, np.zeros(len(lines), bool)
        explained = np.zeros(len(lines), bool)
        _refuse_other_convention(needed, sample, options)
        for fault, cells, rows in faults:
            what = (
                f"In “{name}”, {quoted(cells[0])} {fault.reason} ({on_lines(lines[rows], noun)})."
            )
            if others := [quoted(cell) for cell in cells[1:4]]:
                what += f" The same holds for {listed(others)}."
            explained[rows] = True
            if fault.option:
                first = f"In “{name}”, {quoted(cells[0])} on {noun} {lines[rows[0]]}"
                raise OpenQuestion(f"{first} {fault.reason}.", fault.option)
            if fault == Fault(UNKNOWN_LEVEL) and "unknown_levels" in options:
                unknown[rows] = True
                meant = "the average" if options["unknown_levels"] == "average" else "none"
                result.notes.append(f"{what} It counts as {meant} of the known ones.")
            else:
                result.problems.append(what)
        if (missing := np.isnan(values) & ~explained).any():
            result.problems.append(
                f"A value of “{name}” is missing ({on_lines(lines[missing], noun)})."
            )
        result.complete[np.isnan(values) & ~unknown] = False
        result.values.update(_variables(needed, values, unknown, options.get("unknown_levels")))
        for variable in needed.variables:
            result.notes.extend(
                range_notes(variable, result.values[variable], needed.span, lines, noun)
            )
    return result


def _variables(
    needed: InputColumn,
    values: NDArray[np.float64],
    unknown: NDArray[np.bool_],
    meaning: str | None,
) -> Iterator[tuple[str, NDArray[np.float64]]]:
    for name, level in needed.variables.items():
        if level is None or isinstance(needed.notation, ColumnNotation):
            yield name, values - needed.origin
            continue
        indicator = np.where(np.isnan(values), np.nan, values == needed.notation.read(level))
        indicator[unknown] = (meaning == "average") / len(needed.notation.levels)
        yield name, indicator


def _refuse_other_convention(
    needed: InputColumn, sample: Sequence[Cell], options: Mapping[str, Any]
) -> None:
    """A column that is plainly written in another way than the fit's needs the user's word."""
    notation = needed.notation
    if isinstance(notation, Levels) or notation.kind == "duration":
        return
    texts = [cell for cell in sample if isinstance(cell, str)]
    if notation.kind == "date":
        option, fitted, what = "date_order", notation.date_order, "date order"
        shown = [_shown_order(text) for text in texts]
    else:
        option, fitted, what = "decimal", notation.decimal, "decimal mark"
        shown = [shown_mark(text) for text in texts]
    contrary = [text for text, way in zip(texts, shown, strict=True) if way not in (None, fitted)]
    if not fitted or option in options or fitted in shown or len(contrary) < _CONTRARY_CELLS:
        return
    written = filter(None, map(parse_number, texts))
    if notation.kind == "date" or any(len(set(each.readings.values())) > 1 for each in written):
        raise OpenQuestion(
            f"In “{needed.column}”, {quoted(contrary[0])} has another {what} than the fitted "
            f"table showed. Say which {what} these rows have.",
            option,
        )


def _shown_order(text: str) -> str | None:
    possible = [order for order in ("dmy", "mdy") if parse_date(tidy(text), order) is not None]
    return possible[0] if len(possible) == 1 else None


def range_notes(
    name: str,
    values: NDArray[np.float64],
    span: tuple[float, ...],
    lines: NDArray[np.int64],
    noun: str,
) -> list[str]:
    """Point out values outside the fitted ``span``. Those far outside may be misread."""
    if not span:
        return []
    low, high = span
    width = high - low
    beyond = np.maximum(low - values, values - high)
    far = (beyond > width) | ((low > 0) & (values > 0) & (values < low / 100))
    notes = []
    for rows, how, advice in (
        (far, "far outside", "Check its unit and its decimal mark."),
        ((beyond > _MARGIN * width) & ~far, "outside", "The formula was not tested there."),
    ):
        if rows.any():
            notes.append(
                f"“{name}” is {how} the fitted range of {low:.6g} to {high:.6g} in "
                f"{counted(int(rows.sum()), 'row')}, as with {values[rows][0]:.6g} "
                f"({on_lines(lines[rows], noun)}). {advice}"
            )
    return notes
