"""A model as a formula for the user's own sheet.

A spreadsheet keeps a cell as a number or as text, by its language and by how the file was opened,
so the formula takes both. Where it cannot be sure of a cell it gives #N/A, and never a guess.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from mlpie.formula import Formula, const, var
from mlpie.formula.printing.code import SPREADSHEET, number, to_code
from mlpie.regression.classes import AnyModel, responses
from mlpie.regression.data import Variable
from mlpie.regression.portable.cells import column_letters
from mlpie.regression.portable.dates import DAY, EPOCH, parse_date, parse_duration
from mlpie.regression.portable.notation import ColumnNotation, Levels
from mlpie.regression.portable.numbers import parse_number

_SERIAL_1970 = (EPOCH - date(1899, 12, 30)).days
_SPACES = ('"\xa0"', '"\u202f"', "CHAR(10)")  # TRIM leaves no-break spaces and line breaks.
_OWN_DECIMAL_MARK = "MID(1 / 2, 2, 1)"  # In whatever language the spreadsheet has.


class _Code(NamedTuple):
    value: str  # It needs no brackets.
    check: str  # True if the cell can be read.


def spreadsheet_key(model: AnyModel, variables: Sequence[Variable]) -> dict[str, str]:
    """The column that each cell of the spreadsheet formula stands for, such as {"B2": "age"}."""
    return {cell: column for column, cell in _cells(model, variables).items()}


def _cells(model: AnyModel, variables: Sequence[Variable]) -> dict[str, str]:
    """By column, the cell of its first value in the user's sheet."""
    columns = list(dict.fromkeys(variable.column for variable in variables))
    cells = {}
    for v in model.uses(variables):
        letters = column_letters(columns.index(v.column) if v.position is None else v.position)
        row = v.file.first_row
        cells[v.column] = f"{letters}{row}" if row else f"INDEX({letters}:{letters}, ROW())"
    return cells


def to_spreadsheet(model: AnyModel, variables: Sequence[Variable], target: str) -> str:
    """For the first row of the user's own sheet, to be filled down. Each class has a cell."""
    cells = _cells(model, variables)
    codes = {v.name: _code(v, cells[v.column]) for v in model.uses(variables)}
    symbols = {name: code.value for name, code in codes.items()}
    through = _bounded if model.outcome.classes else Formula.marked
    by_name = {variable.name: variable for variable in variables}

    def with_lookups(node: Formula) -> Formula:
        """Spelt out, a table of many levels would pass a spreadsheet's 8,192 characters."""
        if not node.levels:
            return node.with_args([with_lookups(arg) for arg in node.args])
        source = by_name[node.levels[0].indicator]
        values = {str(by_name[level.indicator].level): level.value for level in node.levels}
        code = _looked_up(cells[source.column], source.known_levels, values)
        symbols[code] = code
        return var(code)

    trees = [with_lookups(each) for each in responses(model, through)]
    formulas = [to_code(tree, SPREADSHEET, symbols) for tree in trees]
    checks = ", ".join(dict.fromkeys(code.check for code in codes.values()))
    return "\t".join(f"=IF(AND({checks}), {f}, NA())" if codes else f"={f}" for f in formulas)


def _bounded(odds: Formula) -> Formula:
    """A spreadsheet's EXP gives an error where NumPy's gives infinity."""
    return Formula("min", (Formula("max", (odds.marked(), const(-700))), const(700)))


def _code(variable: Variable, cell: str) -> _Code:
    notation = variable.notation
    if variable.level is not None:
        levels = variable.known_levels
        matches = _looked_up(cell, levels, dict.fromkeys(variable.levels, 1))
        return _Code(_looked_up(cell, levels, {variable.level: 1}), f"{matches} = 1")
    if variable.origin is not None:
        origin, day = date.fromisoformat(variable.origin), _date(cell, notation)
        return day._replace(
            value=f"({day.value} - DATE({origin.year}, {origin.month}, {origin.day}))"
        )
    if notation.kind == "duration":
        per_day = DAY // (60 if notation.clock == "m:s" else 3600)
        check = f'OR(ISNUMBER({cell}), ISNUMBER(FIND(":", {cell})))'
        return _Code(f"(IF(ISNUMBER({cell}), {cell}, VALUE({cell})) * {per_day})", check)
    return _number(cell, notation)


def _number(cell: str, notation: ColumnNotation) -> _Code:
    is_percentage = f'LEFT(CELL("format", {cell})) = "P"'
    if notation.percent == "points" and notation.affix != "%":
        return _Code(f"({cell} * IF({is_percentage}, 100, 1))", f"ISNUMBER({cell})")
    if not notation.affix and notation.decimal == ".":
        return _Code(cell, f"ISNUMBER({cell})")
    group = "." if notation.decimal == "," else ","
    text, typed, sure, written = cell, cell, "TRUE", _grouped_well(cell, group)
    for dropped in filter(None, (notation.affix, group, "\xa0", " ")):
        text = f'SUBSTITUTE({text}, {_literal(dropped)}, "")'
    read = f'VALUE(SUBSTITUTE({text}, "{notation.decimal}", {_OWN_DECIMAL_MARK}))'
    if notation.affix == "%":
        read, written = f"{read} / 100", f'AND({written}, RIGHT(TRIM({cell})) = "%")'
        if notation.percent == "points":
            typed = f"{cell} / IF({is_percentage}, 1, 100)"
        elif not notation.percent:
            sure = f"IF(ABS({cell}) < 1, TRUE, {is_percentage})"
    check = f'IF(ISNUMBER({cell}), {sure}, IF({cell} = "", FALSE, {written}))'
    return _Code(f"IF(ISNUMBER({cell}), {typed}, {read})", check)


def _grouped_well(cell: str, group: str) -> str:
    """Whether any thousands separator has three digits after it, so that it may be dropped."""
    place = f'FIND("{group}", {cell})'
    return f"IF(ISNUMBER({place}), ISNUMBER(VALUE(MID({cell}, {place} + 3, 1))), TRUE)"


def _date(cell: str, notation: ColumnNotation) -> _Code:
    """Text can be read if it is like 31/01/2024."""
    if not notation.date_order:
        return _Code(cell, f"ISNUMBER({cell})")
    day, month = f"LEFT({cell}, 2)", f"MID({cell}, 4, 2)"
    if notation.date_order == "mdy":
        day, month = month, day
    read = f"DATE(RIGHT({cell}, 4), {month}, {day})"
    check = f"IF(LEN({cell}) = 10, MONTH({read}) = VALUE({month}), FALSE)"
    return _Code(f"IF(ISNUMBER({cell}), {cell}, {read})", f"IF(ISNUMBER({cell}), TRUE, {check})")


def _looked_up(cell: str, levels: Levels, values: Mapping[str, float]) -> str:
    """The value of the cell's level, whether the cell has it as text or as a number, or else 0."""
    by_place = {levels.read(level): value for level, value in values.items() if value}
    keys = {key: place for key, place in sorted(levels.places.items()) if place in by_place}
    if not keys:
        return "0"

    def summed(matches: str, places: Iterable[int]) -> str:
        weights = [by_place[place] for place in places]
        factor = "1" if set(weights) == {1} else _array(map(number, weights))
        return f"SUMPRODUCT({matches} * {factor})"

    text = cell
    for space in _SPACES if any(" " in key for key in keys) else _SPACES[:1]:
        text = f'SUBSTITUTE({text}, {space}, " ")'
    text = f"TRIM({text})" if levels.match_case else f"LOWER(TRIM({text}))"
    as_text = summed(f"EXACT({text}, {_array(map(_literal, keys))})", keys.values())
    typed = sorted({(n, place) for key, place in keys.items() if (n := _as_typed(key)) is not None})
    if not typed:
        return as_text
    near = f"(ABS({cell} - {_array(number(n) for n, _ in typed)}) < 1E-9)"
    as_number = summed(near, (place for _, place in typed))
    return f"IF(OR(ISNUMBER({cell}), ISLOGICAL({cell})), {as_number}, {as_text})"


def _array(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"


def _as_typed(key: str) -> float | None:
    """The number that a spreadsheet may make of a level's text."""
    if key.lower() in ("true", "false"):
        return float(key.lower() == "true")
    if (written := parse_number(key)) and written.affix in ("", "%"):
        return next(iter(written.readings.values()))
    if ":" in key and (seconds := parse_duration(key)) is not None:
        return seconds / DAY
    days = {parse_date(key, order) for order in ("dmy", "mdy")} - {None}
    return (days.pop() or 0) + _SERIAL_1970 if len(days) == 1 else None


def _literal(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
