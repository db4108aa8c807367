"""Single cells: how their text is tidied, compared, quoted in messages and written out safely."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

Cell = str | float  # Only a workbook or a DataFrame has cells that are numbers already.

# In lower case. These mean "no value" in any column.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "\\n", "?", "-", "--", "–", "—", "."}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# These do so among numbers and dates, but could be the name of a category.
MISSING_NUMBER = MISSING | {"none", "nil", "missing", "unknown", "nd", "n.d.", "k.a.", "..", "..."}

YES = frozenset({"yes", "y", "true", "t", "ja", "oui", "si", "sí", "sim", "wahr", "vrai"})
NO = frozenset({"no", "n", "false", "f", "nein", "non", "não", "nee", "falsch", "faux"})

# Terminal colours, control characters, invisible spaces, and halves of surrogate pairs.
INVISIBLE = r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff\ud800-\udfff]"
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_SIGNED_NUMBER = r"[-+][$€£]?[0-9., \xa0]*([0-9][eE][-+]?[0-9]+)?[%€]?"


def tidy(cell: object) -> str:
    """The cell's text on one line, with single spaces and one spelling of each accent."""
    text = repr(float(cell)).removesuffix(".0") if isinstance(cell, float) else str(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", re.sub(INVISIBLE, "", text))
    return " ".join(text.split())


def level_key(text: str, match_case: bool) -> str:
    """Tidy texts with the same key are the same category."""
    return text if match_case else text.lower()


def shortened(cell: object, most: int = 60) -> str:
    text = tidy(cell)
    return text if len(text) <= most else text[: most - 1] + "…"


def quoted(cell: object) -> str:
    return f"“{shortened(cell)}”"


def listed(words: Sequence[object] | NDArray[Any], most: int = 6) -> str:
    """Join words as a sentence does.

    >>> listed([1, 2, 3]), listed([1, 2, 3, 4], most=2)
    ('1, 2 and 3', '1, 2 and 2 more')
    """
    texts = [str(word) for word in words[:most]]
    if len(words) > most:
        texts.append(f"{len(words) - most:,} more")
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def on_lines(lines: Sequence[int] | NDArray[Any]) -> str:
    return f"line{'s' * (len(lines) != 1)} {listed(lines)}"


def column_letters(position: int) -> str:
    """A spreadsheet's name for a column: 0 is A and 26 is AA."""
    rest, letter = divmod(position, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + letter)


def guard_cell(text: str) -> str:
    """Make text safe in a CSV file: a spreadsheet must not run it as a formula.

    Such text gets an apostrophe before it. Signed numbers stay as they are.
    """
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return "'" + text if risky and not re.fullmatch(_SIGNED_NUMBER, text.strip()) else text
