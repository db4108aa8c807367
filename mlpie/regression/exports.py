"""Every form in which a model can be copied or downloaded.

The forms that compute keep the absolute value inside log and sqrt even where the page leaves
it out, so that they equal ``Model.predict`` on any input.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mlpie.errors import InputError
from mlpie.formula import var
from mlpie.regression.data import Variable
from mlpie.regression.model import Model
from mlpie.regression.source_code import to_python, to_sympy
from mlpie.regression.spreadsheet import to_spreadsheet

JSON_FORMAT = "mlpie-model"
JSON_VERSION = 2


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
