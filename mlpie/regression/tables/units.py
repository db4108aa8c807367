"""Read units with pint, as headers, instruments and people spell them.

Pint takes a third of a second to load, so it is loaded by the first unit that is read.
"""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from mlpie.errors import InputError
from mlpie.regression.data import Data
from mlpie.regression.portable.cells import Cell, quoted, tidy
from mlpie.regression.portable.rows import filled
from mlpie.regression.tables.column import Column
from mlpie.regression.unit import Unit, split_unit

_LONGEST = 40
_CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW"}
# What pint lacks. No rate turns one currency into another, so each is a dimension.
_DEFINITIONS = [
    *(f"{code} = [{code}]" for code in (*_CURRENCIES.values(), "CHF", "CNY", "CAD", "AUD")),
    "mpg = mile / gallon",
    "bpm = 1 / minute",
    "ppb = 1e-9",
    "acidity = [acidity]",
]
# Usual spellings that pint lacks, or takes for something rare: its Nm is a yarn count.
_SPELLINGS = {
    r"(?i:°|\bdeg(?:rees?)?)[ ._]?([CF])\b": r"deg\1",
    r"\bNm\b": "N*m",
    r"\bpH\b": "acidity",
    r"\bAU\b": "au",
    r"\bpct\b": "percent",
    r"\b(?:y|yrs)\b": "year",
    r"\bsq\.? ?(ft|m|km|mi|in)\b": r"\1^2",
    r"\bdollars?\b": "USD",
    r"\beuros?\b": "EUR",
    r"^in (?=\S{2})": "",
    r"^(?:per |/)": "1/",
    r"^(?:[-–]|none|unitless)$": "1",
    r"(?<=[^\W\d])[.⋅·](?=[^\W\d])|(?<=\d)[.⋅·](?=[^\W\d])": "*",
    r"\*\*": "^",
    r"(?<=[^\W\d_])(-?\d)(?![\w.])": r"^\1",  # As in W m-2.
}
_FACTOR = r"(^|/) ?(10+) ?(?=[^\W\d])"  # As in mg/100 mL.
_EXPONENT = r"(?<=[^\d^ ]) ?\^ ?(?:-?\d(?:\.\d+)?|\(-?\d/[1-9]\))(?![\d ]*\^|\d)"
_USUAL = (
    r"[-–1]|[(\[].*[)\]]|.{0,6}[/%°$€£²³].{0,6}|[kMcmµμn]?(m[23]?|g|s|[lL]|W|Wh|J|N|V|A|Pa|Hz|mol)"
    r"|K|h|min|sec|bar|psi|ppm|rpm|deg ?[CF]?|ft|lbs?|USD|EUR|GBP|days|years"
)
_TEMPERATURE = r"(?i).*(temp|dew).*|T(?:[ _]\w+|\d*|max|min|avg|air)"


@cache
def _registry() -> Any:
    registry = import_module("pint").UnitRegistry()
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


def unit_for(name: str, symbol: str) -> Unit | None:
    """The unit ``symbol`` of the column ``name``, or None if it is not known.

    The name tells a temperature's C and F from the coulomb and the farad.
    """
    symbol = tidy(symbol)
    if symbol in ("C", "F") and re.fullmatch(_TEMPERATURE, split_unit(name)[0]):
        symbol = "°" + symbol
    return _read(symbol) or (_read(symbol.lower()) if len(symbol) > 2 else None)


def are_units(cells: Sequence[Cell]) -> bool:
    """Short words must be usual units, as pint also knows a, b and y."""
    texts = filled(cells)
    usual = [text for text in texts if re.fullmatch(_USUAL, text)]
    rare = (text for text in texts if text not in usual and len(text) > 2 and unit_for("", text))
    return len(usual) > len(texts) / 2 or len(usual) + len(list(rare)) > len(texts) / 2


def declared_unit(name: str, symbol: str) -> Unit | None:
    """The unit that a user gave a column; an empty one is none. Raises InputError if unknown."""
    if not symbol.strip():
        return None
    if (unit := unit_for(name, symbol)) is None:
        raise InputError(
            f"The unit {quoted(symbol)} of “{name}” is not known. "
            "Write one such as kg, m/s^2, °C or USD, or 1 for a pure number."
        )
    return unit


def with_units(data: Data, units: Mapping[str, str]) -> Data:
    """``data`` with the ``units`` that a user gave its columns and its target, by name."""
    numeric = {v.name for v in data.variables if v.level is None and v.origin is None}
    if unknown := sorted(set(units) - numeric - {data.target}):
        raise InputError(f"There is no column of numbers {quoted(unknown[0])} to give a unit.")
    read = {name: declared_unit(name, symbol) for name, symbol in units.items()}
    variables = tuple(replace(v, unit=read.get(v.name, v.unit)) for v in data.variables)
    return replace(data, variables=variables, target_unit=read.get(data.target, data.target_unit))


def with_unit(column: Column, in_line: str = "") -> Column:
    """Give a numeric column the unit that its cells, the line of units or its header state."""
    if column.kind != "number":
        return column
    if column.notation.affix == "%":  # The cells were read as fractions.
        return replace(column, unit=Unit("1"))
    if column.notation.kind == "duration":
        minutes = column.notation.clock == "m:s"
        time = (("time", 1.0),)
        return replace(column, unit=Unit("min", time, 60.0) if minutes else Unit("h", time, 3600.0))
    symbol = column.notation.affix or in_line or split_unit(column.name)[1]
    if not symbol or re.fullmatch(r"[\d\s.,/-]{2,}|[02-9]", symbol):  # A year or a range.
        return column
    if unit := unit_for(column.name, symbol):
        return replace(column, unit=unit)
    note = f"{quoted(symbol)} is not a known unit, so “{column.name}” has a unit of its own."
    return replace(column, notes=(*column.notes, note))


@lru_cache(maxsize=1024)
def _read(symbol: str) -> Unit | None:
    if len(symbol) > _LONGEST:
        return None
    text = unicodedata.normalize("NFKC", symbol.replace("º", "°")).replace("−", "-")
    text = re.sub(r"^([$€£]) ?(1[,0]+)$", r"\2 \1", text).replace(",", "")
    text = re.sub(r"^(?:US)?\$|[$€£¥₹₩]", lambda sign: _CURRENCIES[sign[0][-1]], text)
    for spelling, meant in _SPELLINGS.items():
        text = re.sub(spelling, meant, text)
    factor = math.prod(float(n) ** (-1 if below else 1) for below, n in re.findall(_FACTOR, text))
    text = re.sub(_FACTOR, r"\1", text)
    # Pint would work out any arithmetic, however long that takes.
    if not re.fullmatch(r"1|(1 ?/)?(?:[^\W\d]|[ */()%‰°]|2O)+", re.sub(_EXPONENT, "", text)):
        return None
    registry = _registry()
    try:
        unit = registry.parse_units(text)
        zero, one = (registry.Quantity(n, unit).to_base_units() for n in (0.0, 1.0))
    except Exception:  # Pint's parser raises errors of many kinds, even assertions.
        return None
    if zero.magnitude:
        return Unit(symbol, ((str(unit), 1.0),), affine=True)
    dimensions = sorted((base.strip("[]"), float(n)) for base, n in one.dimensionality.items())
    return Unit(symbol, tuple(dimensions), float(one.magnitude) * factor)
