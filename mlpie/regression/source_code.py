"""A model as Python source that stands alone. Users' text enters it only as string literals."""

import textwrap
from collections.abc import Iterable, Sequence

from mlpie.formula.printing.code import NUMPY, SYMPY, to_code
from mlpie.formula.printing.names import identifiers
from mlpie.regression.data import Variable
from mlpie.regression.model import Model
from mlpie.regression.tables.cells import INVISIBLE, MISSING
from mlpie.regression.tables.encoding import matching_keys

_PREDICT = '''\
"""A formula found with ML-PIE. It needs NumPy alone."""

import re
import unicodedata
{imports}
import numpy as np

TARGET = {target!r}
COLUMNS = {columns!r}


def predict(table):
    """Predict TARGET for each row of a DataFrame, or of a dict of columns, that has COLUMNS.

    The columns hold raw values, in any order. A row with a missing value gives NaN.
    """
{inputs}
    with np.errstate(all="ignore"):
        return {code}
'''

_COLUMN = f'''
def _tidy(value):
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    text = re.sub(r"{INVISIBLE}", "", str(value))
    return " ".join(unicodedata.normalize("NFC", text).split())


def _column(table, name):
    for key in [name] if name in table else table:
        if _tidy(key) == name:
            values = table[key]
            return np.atleast_1d(np.asarray(values, None if hasattr(values, "dtype") else object))
    raise KeyError(name)
'''

_NUMBER = r'''
def _number(table, name, unit="", decimal="."):
    """Text is read as the table had it, as in "$1,234.50". What is no number is NaN."""

    def read(value):
        if not isinstance(value, str):
            return np.nan if value is None or _tidy(value).lower() in _MISSING else float(value)
        text = unicodedata.normalize("NFKC", _tidy(value)).replace("−", "-").replace("–", "-")
        scale = 100 if unit == "%" and unit in text else 1
        text = text.replace(unit, "").strip()
        text = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", text)
        text = re.sub(rf"(?!\{decimal})[.,'’ ](?=(\d\d,)*\d{{3}}(?!\d))", "", text)
        try:
            return float(text.replace(",", ".")) / scale
        except ValueError:
            return np.nan

    values = _column(table, name)
    if values.dtype.kind not in "fiub":
        values = np.array([read(value) for value in values])
    return np.where(np.isinf(values), np.nan, values.astype(float))
'''

_INDICATOR = '''
def _indicator(table, name, texts, match_case=False, literal=()):
    """1 where the column has one of the texts, NaN where it is missing, and otherwise 0."""

    def indicate(value):
        text = "" if value is None else _tidy(value)
        if text.lower() in _MISSING and text not in literal:
            return np.nan
        return float((text if match_case else text.lower()) in texts)

    return np.array([indicate(value) for value in _column(table, name)])
'''

_DAYS = '''
def _days(table, name, origin, formats=()):
    """The days since the origin. A date with a time zone counts in UTC."""

    def count(value):
        text = _tidy(value)
        if value is None or text.lower() in _MISSING:
            return np.nan
        for form in formats:
            try:
                moment = datetime.strptime(text, form)
                break
            except ValueError:
                continue
        else:
            moment = datetime.fromisoformat(text)
        since = moment.replace(tzinfo=None) - datetime.fromisoformat(origin)
        return (since - (moment.utcoffset() or timedelta())) / timedelta(days=1)

    return np.array([count(value) for value in _column(table, name)])
'''

_RESERVED = ("table", "_number", "_indicator", "_days")


def to_python(model: Model, variables: Sequence[Variable], target: str) -> str:
    used = model.uses(variables)
    symbols = identifiers([variable.name for variable in used], _RESERVED)
    calls = [_call(variable) for variable in used]
    inputs = [f"    {symbols[v.name]} = {call}" for v, call in zip(used, calls, strict=True)]
    code = to_code(model.marked().whole, NUMPY, symbols)
    if not used:
        inputs = ["    rows = len(_column(table, next(iter(table))))"]
        code = f"np.full(rows, {code}, dtype=float)"
    helpers = {"_number": _NUMBER, "_indicator": _INDICATOR, "_days": _DAYS}
    needed = [source for name, source in helpers.items() if any(c.startswith(name) for c in calls)]
    main = _PREDICT.format(
        imports="from datetime import datetime, timedelta\n" * (_DAYS in needed),
        target=target,
        columns=list(dict.fromkeys(variable.column for variable in used)),
        inputs="\n".join(inputs),
        code=code,
    )
    markers = f"\n_MISSING = {_set(MISSING)}\n"
    return "\n".join([main, markers, _COLUMN, *needed])


def _set(texts: Iterable[str]) -> str:
    items = ", ".join(map(repr, sorted(texts)))
    return "{\n" + textwrap.indent(textwrap.fill(items, 90, break_on_hyphens=False), "    ") + "\n}"


def _call(variable: Variable) -> str:
    start = f"table, {variable.column!r}"
    if variable.origin is not None:
        formats = f", {list(variable.date_formats)!r}" * bool(variable.date_formats)
        return f"_days({start}, {variable.origin!r}{formats})"
    if variable.level is None:
        unit = f", unit={variable.affix!r}" * bool(variable.affix)
        decimal = f", decimal={variable.decimal!r}" * (variable.decimal != ".")
        return f"_number({start}{unit}{decimal})"
    literal = [level for level in variable.levels if level.lower() in MISSING]
    options = ", match_case=True" * variable.match_case + f", literal={literal!r}" * bool(literal)
    return f"_indicator({start}, {sorted(matching_keys(variable))!r}{options})"


def to_sympy(model: Model, variables: Sequence[Variable], target: str) -> str:
    """Source that defines ``expression`` over real symbols named as the variables."""
    used = model.uses(variables)
    symbols = identifiers([v.name for v in used], ("expression", "meanings", "target"))
    lines = ['"""A formula found with ML-PIE."""', "", "import sympy", ""]
    lines += [f"{symbols[v.name]} = sympy.Symbol({v.name!r}, real=True)" for v in used]
    lines.append(f"target = sympy.Symbol({target!r}, real=True)")
    if meanings := [f"    {symbols[v.name]}: {v.meaning!r}," for v in used if v.meaning]:
        lines += ["meanings = {", *meanings, "}"]
    whole = model.marked().whole
    code = to_code(whole, SYMPY, symbols)
    lines += ["", f"expression = {code if used else f'sympy.S({code})'}", ""]
    return "\n".join(lines)
