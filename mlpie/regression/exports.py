"""Every form in which a model can be copied or downloaded.

The forms that compute keep the absolute value inside log and sqrt even where the page leaves
it out, so that they equal ``Model.predict`` on any input.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

from mlpie.errors import InputError
from mlpie.formula import var
from mlpie.formula.printing.code import SPREADSHEET, to_code
from mlpie.regression.data import Variable
from mlpie.regression.model import Model
from mlpie.regression.source_code import to_python, to_sympy
from mlpie.regression.tables.cells import column_letters, level_key
from mlpie.regression.tables.encoding import matching_keys

JSON_FORMAT = "mlpie-model"
JSON_VERSION = 1


@dataclass(frozen=True)
class Form:
    label: str
    suffix: str
    media_type: str
    write: Callable[[Model, Sequence[Variable], str], str]  # Of model, variables and target.


def to_text(model: Model, variables: Sequence[Variable], target: str) -> str:
    """The right-hand side alone, which ``Formula.parse`` reads back."""
    return str(model.whole)


def to_latex(model: Model, variables: Sequence[Variable], target: str) -> str:
    return f"{var(target).latex()} = {model.whole.latex()}"


def to_mathml(model: Model, variables: Sequence[Variable], target: str) -> str:
    namespace = 'xmlns="http://www.w3.org/1998/Math/MathML"'
    return model.whole.mathml().replace("<math ", f"<math {namespace} ", 1)


def spreadsheet_key(model: Model, variables: Sequence[Variable]) -> dict[str, str]:
    """The column that each cell of the spreadsheet formula stands for, such as {"B2": "age"}."""
    return {cell: column for column, cell in _cells(model, variables).items()}


def _cells(model: Model, variables: Sequence[Variable]) -> dict[str, str]:
    """By column, the cell of its first value in the user's sheet."""
    columns = list(dict.fromkeys(variable.column for variable in variables))
    return {
        v.column: column_letters(columns.index(v.column) if v.position is None else v.position)
        + str(v.first_row)
        for v in model.uses(variables)
    }


def to_spreadsheet(model: Model, variables: Sequence[Variable], target: str) -> str:
    """For the first row of the user's own sheet, to be filled down."""
    cells, used = _cells(model, variables), model.uses(variables)
    symbols = {variable.name: _cell_code(variable, cells[variable.column]) for variable in used}
    code = to_code(model.marked().whole, SPREADSHEET, symbols)
    # A spreadsheet takes an empty cell for zero, and would give a wrong number without a word.
    numbers = [cells[variable.column] for variable in used if variable.level is None]
    texts = [cell for cell in cells.values() if cell not in numbers]
    counts = [f"{f}({', '.join(c)})" for f, c in (("COUNT", numbers), ("COUNTA", texts)) if c]
    return f"=IF({' + '.join(counts)} = {len(cells)}, {code}, NA())" if cells else f"={code}"


def _cell_code(variable: Variable, cell: str) -> str:
    if variable.origin is not None:
        origin = date.fromisoformat(variable.origin)
        return f"({cell} - DATE({origin.year}, {origin.month}, {origin.day}))"
    if variable.level is None:
        return cell
    keys = {level_key(level, variable.match_case) for level in (variable.level, *variable.levels)}
    text = f"TRIM({cell})" if variable.match_case else f"LOWER(TRIM({cell}))"
    literals = [key.replace('"', '""') for key in sorted(keys & matching_keys(variable))]
    tests = [f'EXACT({text}, "{literal}")' for literal in literals]
    return f"IF({tests[0] if len(tests) == 1 else 'OR(' + ', '.join(tests) + ')'}, 1, 0)"


def to_json(model: Model, variables: Sequence[Variable], target: str) -> str:
    record = {
        "format": JSON_FORMAT,
        "version": JSON_VERSION,
        "target": target,
        "text": str(model.whole),
        "model": model.to_json(),
        "variables": [variable.to_json() for variable in model.uses(variables)],
    }
    return json.dumps(record, indent=2, ensure_ascii=False) + "\n"


def from_json(text: str) -> tuple[Model, list[Variable], str]:
    """Read back what ``to_json`` wrote: the model, its variables and its target."""
    try:
        record = json.loads(text)
        if record["format"] == JSON_FORMAT and record["version"] <= JSON_VERSION:
            model = Model.from_json(record["model"])
            variables = [Variable.from_json(variable) for variable in record["variables"]]
            model.predict({variable.name: [1.0] for variable in variables})
            return model, variables, str(record["target"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise InputError("This is not a model saved by this or an earlier version of ML-PIE.")


FORMS = {
    "text": Form("Text", ".txt", "text/plain", to_text),
    "latex": Form("LaTeX", ".tex", "application/x-tex", to_latex),
    "mathml": Form("MathML", ".mml", "application/mathml+xml", to_mathml),
    "python": Form("Python", ".py", "text/x-python", to_python),
    "sympy": Form("SymPy", "_sympy.py", "text/x-python", to_sympy),
    "spreadsheet": Form("Spreadsheet", "_spreadsheet.txt", "text/plain", to_spreadsheet),
    "json": Form("JSON", ".json", "application/json", to_json),
}
