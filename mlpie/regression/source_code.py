"""A model as Python source that stands alone. Users' text enters it only as string literals."""

import ast
from collections.abc import Sequence
from dataclasses import MISSING, asdict, fields, is_dataclass
from functools import cache
from importlib.resources import files

from mlpie.formula import Formula
from mlpie.formula.printing.code import NUMPY, SYMPY, to_code
from mlpie.formula.printing.names import identifiers
from mlpie.regression.classes import AnyModel, responses
from mlpie.regression.data import FileFormat, Variable
from mlpie.regression.tables.encoding import inputs_of

_PORTABLE = ("cells", "numbers", "dates", "notation", "rows", "inputs", "download")
_RESERVED = ("table", "options", "inputs", "inputs_from", "INPUTS", "FILE", "PREDICTS")
_MODULE = '''\
"""A formula found with ML-PIE. It needs NumPy alone."""

{imports}

TARGET = {target!r}
COLUMNS = {columns!r}
PREDICTS = {predicts!r}


def predict(table, **options):
    """Give PREDICTS for each row of a DataFrame, a dict of columns, or the text file at a path.

    It needs COLUMNS, in any order, with raw values. They are read as the fit read its own. A row
    with a missing value or an unknown category gives NaN, and a warning says why.

    Options: decimal, date_order, percent, unknown_levels, separator and encoding.
    """
    inputs = inputs_from(table, INPUTS, FILE, options)
{variables}
    with np.errstate(all="ignore"):
        return {code}


# All the rest reads the raw cells. It is ML-PIE's own code, so the two agree.

{rules}


FILE = {file!r}
INPUTS = [
{inputs}]
'''


def to_python(model: AnyModel, variables: Sequence[Variable], target: str) -> str:
    used = model.uses(variables)
    symbols = identifiers([variable.name for variable in used], _RESERVED)
    codes = [
        f"np.where(inputs.complete, {to_code(formula, NUMPY, symbols)}, np.nan)"
        for formula in responses(model, Formula.marked)
    ]
    imports, rules = _portable_source()
    saved = asdict(variables[0].file if variables else FileFormat())
    return _MODULE.format(
        imports=imports,
        target=target,
        columns=list(dict.fromkeys(variable.column for variable in used)),
        variables="\n".join(f"    {symbols[v.name]} = inputs.values[{v.name!r}]" for v in used),
        predicts=model.outcome.predicted(target),
        code=codes[0] if len(codes) == 1 else f"np.column_stack([{', '.join(codes)}])",
        rules=rules,
        file={key: value for key, value in saved.items() if isinstance(value, str)},
        inputs="".join(f"    {_constructor(each)},\n" for each in inputs_of(used)),
    )


@cache
def _portable_source() -> tuple[str, str]:
    """The imports that the rules for cells need, and their modules end to end."""
    package = files("mlpie.regression.portable")
    imports, bodies = set(), []
    for source in ((package / f"{name}.py").read_text("utf-8") for name in _PORTABLE):
        found = [n for n in ast.parse(source).body if isinstance(n, ast.Import | ast.ImportFrom)]
        starts = ((ast.unparse(node).rpartition("import ")[0], node.names) for node in found)
        imports |= {
            f"{start}import {ast.unparse(name)}"
            for start, names in starts
            for name in names
            if "mlpie" not in start
        }
        bodies.append("\n".join(source.split("\n")[found[-1].end_lineno :]).strip())
    ordered = sorted(imports, key=lambda line: (line.startswith("from"), line))
    return "\n".join(ordered), "\n\n\n".join(bodies)


def _constructor(value: object) -> str:
    """Code that makes a dataclass again, without the arguments that have their defaults."""
    if not is_dataclass(value):
        return repr(value)
    given = ((field, getattr(value, field.name)) for field in fields(value))
    arguments = [
        _constructor(item) if field.default is MISSING else f"{field.name}={item!r}"
        for field, item in given
        if item != field.default
    ]
    return f"{type(value).__name__}({', '.join(arguments)})"


def to_sympy(model: AnyModel, variables: Sequence[Variable], target: str) -> str:
    """Source that defines ``expression`` over real symbols named as the variables."""
    used = model.uses(variables)
    symbols = identifiers([v.name for v in used], ("expression", "meanings", "target", "predicts"))
    lines = ['"""A formula found with ML-PIE."""', "", "import sympy", ""]
    lines += [f"{symbols[v.name]} = sympy.Symbol({v.name!r}, real=True)" for v in used]
    lines.append(f"target = sympy.Symbol({target!r}, real=True)")
    if meanings := [f"    {symbols[v.name]}: {v.meaning!r}," for v in used if v.meaning]:
        lines += ["meanings = {", *meanings, "}"]
    codes = [to_code(formula, SYMPY, symbols) for formula in responses(model, Formula.marked)]
    code = codes[0] if len(codes) == 1 else f"sympy.Tuple({', '.join(codes)})"
    if model.outcome.classes:
        lines.append(f"predicts = {model.outcome.predicted(target)!r}")
    lines += ["", f"expression = {code if used else f'sympy.S({code})'}", ""]
    return "\n".join(lines)
