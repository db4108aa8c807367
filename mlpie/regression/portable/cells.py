"""Single cells: how their text is tidied, compared and quoted in messages."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

Cell = str | float  # Only a workbook or a DataFrame has cells that are numbers already.

UNCALCULATED = "#UNCALCULATED!"  # Stands for a workbook's formula that has no saved value.

# In lower case. These mean "no value" in any column.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "\\n", "?", "-", "--", "–", "—", "."}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {UNCALCULATED.lower()}
)
# These do so among numbers and dates, but could be the name of a category.
MISSING_NUMBER = MISSING | {"none", "nil", "missing", "unknown", "nd", "n.d.", "k.a.", "..", "..."}

YES = frozenset({"yes", "y", "true", "t", "ja", "oui", "si", "sí", "sim", "wahr", "vrai"})
NO = frozenset({"no", "n", "false", "f", "nein", "non", "não", "nee", "falsch", "faux"})

# Terminal colours, control characters, invisible spaces, and halves of surrogate pairs.
INVISIBLE = r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff\ud800-\udfff]"


def as_cell(value: object) -> Cell:
    """A value from Python, NumPy, pandas or a workbook as a number or as text."""
    if isinstance(value, np.timedelta64):
        value = None if np.isnat(value) else timedelta(seconds=value / np.timedelta64(1, "s"))
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, int | float | np.integer | np.floating | Decimal):
        return float(value) if value == value else ""
    return "" if value is None else str(value).replace("\0", "").encode(errors="ignore").decode()


def tidy(cell: object) -> str:
    """The cell's text on one line, with single spaces and one spelling of each accent."""
    if isinstance(cell, str) and cell.isascii() and cell.isprintable() and " " not in cell:
        return cell
    text = repr(float(cell)).removesuffix(".0") if isinstance(cell, float) else str(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", re.sub(INVISIBLE, "", text))
    return " ".join(text.split())


def level_key(text: str, match_case: bool) -> str:
    """Tidy texts with the same key are the same category."""
    return text if match_case else text.lower()


def find_name(name: str, names: Sequence[str]) -> str | None:
    """The one of ``names`` that is ``name``, overlooking case, underscores and a # if need be."""

    def loose(text: str) -> str:
        return text.lower().replace("_", " ").lstrip("# ")

    wanted = tidy(name)
    if wanted in names:
        return wanted
    alike = [known for known in names if loose(known) == loose(wanted)]
    return alike[0] if len(alike) == 1 else None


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
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def on_lines(lines: Sequence[int] | NDArray[Any], noun: str = "line") -> str:
    return f"{noun}{'s' * (len(lines) != 1)} {listed(lines)}"


def column_letters(position: int) -> str:
    """A spreadsheet's name for a column: 0 is A and 26 is AA."""
    rest, letter = divmod(position, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + letter)
