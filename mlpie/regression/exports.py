"""Every form in which a model can be copied or downloaded.

The forms that compute keep the absolute value inside log and sqrt even where the page leaves
it out, so that they equal ``Model.predict`` on any input.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mlpie.errors import InputError
from mlpie.formula import var
from mlpie.regression.classes import AnyModel, model_from_json, responses, steps_of
from mlpie.regression.data import Variable
from mlpie.regression.explain.uncertainty import Uncertainty
from mlpie.regression.source_code import to_python, to_sympy
from mlpie.regression.spreadsheet import to_spreadsheet
from mlpie.stored import Format

FORMAT = Format("model", 2, "mlpie-model")


@dataclass(frozen=True)
class Form:
    label: str
    suffix: str
    write: Callable[[AnyModel, Sequence[Variable], str], str]  # Of model, variables and target.


def to_text(model: AnyModel, variables: Sequence[Variable], target: str) -> str:
    """What is predicted, as right-hand sides that ``Formula.parse`` reads back. One is a line."""
    return "\n".join(map(str, responses(model)))


def to_latex(model: AnyModel, variables: Sequence[Variable], target: str) -> str:
    sides = zip(model.outcome.labels(target), steps_of(model), strict=True)
    return " \\\\\n".join(f"{var(label).latex()} = {step.whole.latex()}" for label, step in sides)


def to_mathml(model: AnyModel, variables: Sequence[Variable], target: str) -> str:
    """What is predicted. Several classes are the rows of one table."""
    elements = [formula.mathml() for formula in responses(model)]
    if len(elements) > 1:
        rows = (re.sub("</?math[^>]*>", "", element) for element in elements)
        table = "".join(f"<mtr><mtd>{row}</mtd></mtr>" for row in rows)
        elements = [f'<math display="block"><mtable>{table}</mtable></math>']
    return elements[0].replace("<math ", '<math xmlns="http://www.w3.org/1998/Math/MathML" ', 1)


def to_json(
    model: AnyModel,
    variables: Sequence[Variable],
    target: str,
    uncertainty: Uncertainty | None = None,
) -> str:
    record = {
        "target": target,
        "text": to_text(model, variables, target),
        "model": model.to_json(),
        "variables": [variable.to_json() for variable in model.uses(variables)],
        "intervals": uncertainty and uncertainty.to_json(),
    }
    return json.dumps(FORMAT.stamp(record), indent=2, ensure_ascii=False) + "\n"


def from_json(text: str | bytes) -> tuple[AnyModel, list[Variable], str]:
    """Read back what ``to_json`` wrote: the model, its variables and its target."""
    try:
        record = FORMAT.check(json.loads(text))
        model = model_from_json(record["model"])
        variables = [Variable.from_json(variable) for variable in record["variables"]]
        model.predict({variable.name: [1.0] for variable in variables})
        return model, variables, str(record["target"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            "This is not a model saved by this or an earlier version of ML-PIE."
        ) from error


FORMS = {
    "text": Form("Text", ".txt", to_text),
    "latex": Form("LaTeX", ".tex", to_latex),
    "mathml": Form("MathML", ".mml", to_mathml),
    "python": Form("Python", ".py", to_python),
    "sympy": Form("SymPy", "_sympy.py", to_sympy),
    "spreadsheet": Form("Spreadsheet", "_spreadsheet.txt", to_spreadsheet),
    "json": Form("JSON", ".json", to_json),
}
