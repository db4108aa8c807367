"""Read numbers as people write them: 1,234.5 and 1.234,5 and (12) and $5 and 40 %."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from mlpie.regression.tables.cells import Cell, tidy

CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|JPY)"
_WRITTEN = (
    rf"(?P<sign>[-+]?) ?(?P<prefix>{CURRENCY})? ?(?P<inner>[-+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?:[eE](?P<exponent>[-+]?[0-9]{1,4}))?"
    rf"(?P<after>[-)]?) ?(?P<suffix>{CURRENCY}|%|(?:°|[^\W\d_]){{1,8}}[23]?(?:/[^\W\d_]+[23]?)?)?"
)
_SIGNS = str.maketrans("−–’", "--'")
_GRAMMARS = {  # By decimal mark. Groups have three digits, or two as in India.
    ".": r"([0-9]*|[1-9][0-9]{0,2}(([,' ][0-9]{3})+|(,[0-9]{2})+,[0-9]{3}))(\.[0-9]*)?",
    ",": r"([0-9]*|[1-9][0-9]{0,2}([.' ][0-9]{3})+)(,[0-9]*)?",
}
_FORTRAN_EXPONENT = r"(?<=[0-9.])[dD](?=[-+][0-9]+$)|(?<=\.[0-9])[dD](?=[0-9]+$)"


class Written(NamedTuple):
    readings: dict[str, float]  # Its value under each decimal mark that it allows.
    affix: str  # What stands beside it, such as "kg" or "%".


@lru_cache(maxsize=4096)
def parse_number(text: str) -> Written | None:
    if re.fullmatch(r"-?[0-9]+\.(?![0-9]{3}$)[0-9]+", text):  # The usual case, quickly.
        return Written({".": float(text)}, "")
    text = unicodedata.normalize("NFKC", tidy(text)).translate(_SIGNS)
    text = re.sub(_FORTRAN_EXPONENT, "e", text)
    bracketed = text.startswith("(") and text.endswith(")")
    match = re.fullmatch(_WRITTEN, text[1:-1] if bracketed else text)
    if not match or (match["prefix"] and match["suffix"]):
        return None
    signs = "()" * bracketed + match["sign"] + match["inner"] + match["after"]
    if signs not in ("", "+", "-", "()"):
        return None
    affix = match["prefix"] or match["suffix"] or ""
    sign = "-" * (signs in ("-", "()"))
    exponent = int(match["exponent"] or 0) - 2 * (affix == "%")
    readings = {}
    for mark, grammar in _GRAMMARS.items():
        if re.fullmatch(grammar, match["digits"]):
            digits = re.sub(f"[^0-9{mark}]", "", match["digits"]).replace(",", ".")
            readings[mark] = float(f"{sign}{digits}e{exponent}")
    return Written(readings, affix) if readings else None


def is_number(cell: Cell) -> bool:
    return isinstance(cell, float) or parse_number(cell) is not None


def shown_mark(cell: Cell) -> str | None:
    """The decimal mark of a number that can be read in one way only."""
    written = parse_number(cell) if isinstance(cell, str) else None
    return next(iter(written.readings)) if written and len(written.readings) == 1 else None
