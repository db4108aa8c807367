"""Read numbers as people write them: 1,234.5 and 1.234,5 and (12) and $5 and 40 %."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from mlpie.formula.operators import Array
from mlpie.regression.tables.cells import Cell, tidy

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|JPY)"
_WRITTEN = (
    rf"(?P<sign>[-+]?) ?(?P<prefix>{_CURRENCY})? ?(?P<inner>[-+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?:[eE](?P<exponent>[-+]?[0-9]{1,4}))?"
    rf"(?P<after>[-)]?) ?(?P<suffix>{_CURRENCY}|%|(?:°|[^\W\d_]){{1,8}}[23]?(?:/[^\W\d_]+[23]?)?)?"
)
_SIGNS = str.maketrans("−–’", "--'")
_GRAMMARS = {  # By decimal mark. Groups have three digits, or two as in India.
    ".": r"([0-9]*|[1-9][0-9]{0,2}(([,' ][0-9]{3})+|(,[0-9]{2})+,[0-9]{3}))(\.[0-9]*)?",
    ",": r"([0-9]*|[1-9][0-9]{0,2}([.' ][0-9]{3})+)(,[0-9]*)?",
}
_TWO_WAYS = r"(?<![\d.,])[1-9]\d{0,2}[%s]\d{3}(?![\d.,eE])"


class Written(NamedTuple):
    readings: dict[str, float]  # Its value under each decimal mark that it allows.
    unit: str


@lru_cache(maxsize=4096)
def parse_number(text: str) -> Written | None:
    if re.fullmatch(r"-?[0-9]+\.(?![0-9]{3}$)[0-9]+", text):  # The usual case, quickly.
        return Written({".": float(text)}, "")
    text = unicodedata.normalize("NFKC", tidy(text)).translate(_SIGNS)
    bracketed = text.startswith("(") and text.endswith(")")
    match = re.fullmatch(_WRITTEN, text[1:-1] if bracketed else text)
    if not match or (match["prefix"] and match["suffix"]):
        return None
    signs = "()" * bracketed + match["sign"] + match["inner"] + match["after"]
    if signs not in ("", "+", "-", "()"):
        return None
    unit = match["prefix"] or match["suffix"] or ""
    sign = "-" * (signs in ("-", "()"))
    exponent = int(match["exponent"] or 0) - 2 * (unit == "%")
    readings = {}
    for mark, grammar in _GRAMMARS.items():
        if re.fullmatch(grammar, match["digits"]):
            digits = re.sub(f"[^0-9{mark}]", "", match["digits"]).replace(",", ".")
            readings[mark] = float(f"{sign}{digits}e{exponent}")
    return Written(readings, unit) if readings else None


def is_number(cell: Cell) -> bool:
    return isinstance(cell, float) or parse_number(cell) is not None


def _written(cells: Iterable[Cell]) -> list[Written]:
    parsed = (parse_number(cell) for cell in cells if isinstance(cell, str))
    return [written for written in parsed if written]


def shown_mark(cells: Iterable[Cell]) -> str | None:
    """The decimal mark of most cells that can be read in one way only."""
    marks = Counter(mark for w in _written(cells) if len(w.readings) == 1 for mark in w.readings)
    return marks.most_common(1)[0][0] if marks else None


def shared_unit(sample: Sequence[Cell]) -> str:
    """The unit that may be dropped from a column's numbers.

    Other units must stand on nearly all of them, as the k of "5k" beside "900" is no unit.
    """
    units = Counter(written.unit for written in _written(sample))
    for unit, count in units.most_common(2):
        optional = unit == "%" or re.fullmatch(_CURRENCY, unit)
        if unit and (optional or count >= 0.9 * sum(map(is_number, sample))):
            return unit
    return ""


def two_way_number(cells: Sequence[Cell], marks: str) -> int | None:
    """The place of the first cell such as 1,234, whose one of ``marks`` could be either kind."""
    pattern = re.compile(_TWO_WAYS % marks)
    for place, cell in enumerate(cells):
        if isinstance(cell, str) and pattern.search(cell) and parse_number(cell):
            return place
    return None


def mark_by_zeros(sample: Sequence[Cell]) -> str | None:
    """With 950 beside 1,230 the comma groups thousands: decimals would be 950,000 or 1,23."""
    texts = [cell for cell in sample if isinstance(cell, str) and parse_number(cell)]
    if any(re.fullmatch(r"[^\d.,]*[1-9]\d{0,2}[^\d.,]*", text) for text in texts):
        for mark, other in (".,", ",."):
            if any(re.search(rf"[{other}]\d\d0(?!\d)", text) for text in texts):
                return mark
    return None


def _plain_numbers(cells: Sequence[Any]) -> Array | None:
    """The quick way, for texts that Python reads as they stand."""
    try:
        return None if "_" in "".join(cells) else np.array(cells, np.float64)
    except (TypeError, ValueError):
        return None


def to_numbers(cells: Sequence[Cell], mark: str, unit: str) -> Array:
    """The cells' values, with NaN for each that is not a finite number."""

    def convert(cell: Cell) -> float:
        if isinstance(cell, float):
            return cell
        if other not in cell and "_" not in cell:  # Python would read 1_2 as 12.
            try:
                return float(cell.replace(",", "."))
            except ValueError:
                pass
        written = parse_number(cell)
        if written is None or written.unit not in ("", unit):
            return math.nan
        return written.readings[mark if mark in written.readings else other]

    other = "," if mark == "." else "."
    values = _plain_numbers(cells) if mark == "." else None
    if values is None:
        values = np.fromiter(map(convert, cells), np.float64, len(cells))
    values[np.isinf(values)] = np.nan
    return values
