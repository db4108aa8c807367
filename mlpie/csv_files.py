"""Write CSV files in which users' text stays text, whichever separator a spreadsheet assumes."""

import re
from collections.abc import Iterable

# A signed number, perhaps with a unit, up to the end of the cell: -3 °C computes nothing.
_NUMBER = (
    r"[-+][$€£]?(?:[0-9., \xa0]*[0-9](?:[eE][-+]?[0-9]+)?"
    r"[ \xa0]?(?:[%€$°²³]|[^\W\d](?:/(?=[^\W\d]))?)*|[., ]*) *(?:[;\t\r\n]|\Z)"
)
_FORMULA = rf'(?=[ \xa0\u3000"]*(?!{_NUMBER})[-=+@＝＋－＠])'
# A spreadsheet that assumes another separator starts a cell at that one, quoted or not.
_RISKS = {
    separator: re.compile(rf"^(?=[\t\r])|(?:^|(?<=[{other}\t\r\n])){_FORMULA}")
    for separator, other in (",;", ";,")
}


def csv_cell(value: object, separator: str = ",") -> str:
    """A cell as it stands in the file. An apostrophe precedes what would run as a formula.

    >>> [csv_cell(value) for value in ("=A1", "x;=1+1;", "-3 °C", "a, b", -2.5, None)]
    ["'=A1", "x;'=1+1;", '-3 °C', '"a, b"', '-2.5', '']
    """
    if not isinstance(value, str) or value.isalnum():
        return "" if value is None else str(value)
    text = _RISKS[separator].sub("'", value)
    special = separator in text or '"' in text or "\n" in text or "\r" in text
    return '"' + text.replace('"', '""') + '"' if special else text


def csv_line(row: Iterable[object], separator: str = ",") -> str:
    return separator.join(csv_cell(value, separator) for value in row) + "\r\n"
