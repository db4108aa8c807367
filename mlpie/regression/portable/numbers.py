"""Read numbers as people write them: 1,234.5 and 1.234,5 and (12) and $5 and 40 %."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from mlpie.regression.portable.cells import Cell, tidy

CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|JPY)"
_ONE_WAY = re.compile(r"-?[0-9]+([.,])(?![0-9]{3}$)[0-9]+")
_WRITTEN = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<prefix>{CURRENCY})? ?(?P<inner>[-+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)"
    r"(?:(?:[eE]|[dD](?=[-+0])|(?<=\d{3})[dD])(?P<exponent>[-+]?[0-9]{1,4}))?"  # D is Fortran's.
    rf"(?P<after>[-)]?) ?(?P<suffix>{CURRENCY}|%|(?:°|[^\W\d_]){{1,8}}[23]?(?:/[^\W\d_]+[23]?)?)?"
)
_SIGNS = str.maketrans("−–’", "--'")
_GRAMMARS = {  # By decimal mark. Groups have three digits, or two as in India.
    ".": (
        re.compile(r"([0-9]*|[1-9][0-9]{0,2}(([,' ][0-9]{3})+|(,[0-9]{2})+,[0-9]{3}))(\.[0-9]*)?"),
        str.maketrans("", "", ",' "),
    ),
    ",": (
        re.compile(r"([0-9]*|[1-9][0-9]{0,2}([.' ][0-9]{3})+)(,[0-9]*)?"),
        str.maketrans(",", ".", ".' "),
    ),
}


class Written(NamedTuple):
    readings: dict[str, float]  # Its value under each decimal mark that it allows.
    affix: str  # What stands beside it, such as "kg" or "%".


@lru_cache(maxsize=32_768)
def parse_number(text: str) -> Written | None:
    if plain := _ONE_WAY.fullmatch(text):  # The usual case, quickly.
        return Written({plain[1]: float(text.replace(",", "."))}, "")
    text = tidy(text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    bracketed = text.startswith("(") and text.endswith(")")
    match = _WRITTEN.fullmatch(text[1:-1] if bracketed else text)
    if not match or (match["prefix"] and match["suffix"]):
        return None
    signs = "()" * bracketed + match["sign"] + match["inner"] + match["after"]
    if signs not in ("", "+", "-", "()"):
        return None
    affix = match["prefix"] or match["suffix"] or ""
    sign = "-" * (signs in ("-", "()"))
    exponent = int(match["exponent"] or 0) - 2 * (affix == "%")
    readings = {
        mark: float(f"{sign}{match['digits'].translate(ungrouped)}e{exponent}")
        for mark, (grammar, ungrouped) in _GRAMMARS.items()
        if grammar.fullmatch(match["digits"])
    }
    return Written(readings, affix) if readings else None


def is_number(cell: Cell) -> bool:
    return isinstance(cell, float) or parse_number(cell) is not None


def shown_mark(cell: Cell) -> str | None:
    """The decimal mark of a number that can be read in one way only."""
    written = parse_number(cell) if isinstance(cell, str) else None
    return next(iter(written.readings)) if written and len(written.readings) == 1 else None
