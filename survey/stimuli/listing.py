"""A researcher's own formulas, from the text of a file.

Without a header, a line has one formula, or a pair with a semicolon or a tab between the two.
With one, it is CSV with the columns ``formula`` and ``group``, or ``left``, ``right``,
``left_group`` and ``right_group``. Groups are optional, and other columns are ignored.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from mlpie.errors import InputError
from mlpie.formula import Formula

MOST_FORMULAS = 200
MOST_NODES = 150
MOST_CHARACTERS = 200_000
LONGEST_GROUP = 100

_SEPARATORS = ",;\t"
_WORDS = re.compile(r'[ "]*[^\W\d][\w ",;\t]*')
# What word processors make of them. A raised digit would otherwise be part of a name.
_AS_TYPED = str.maketrans({"²": "^2", "³": "^3", "–": "-", "—": "-"})
_NAMES = dict.fromkeys(["formulas", "equation", "expression"], "formula")
_NAMES |= dict.fromkeys(["label", "condition"], "group")


@dataclass(frozen=True)
class Listed:
    formula: Formula
    group: str


@dataclass(frozen=True)
class FormulaList:
    """``pairs`` index ``formulas``: those of the file or, if it has none, all across groups."""

    formulas: tuple[Listed, ...]
    pairs: tuple[tuple[int, int], ...]

    @property
    def variables(self) -> list[str]:
        leaves = (node for each in self.formulas for node in each.formula.walk())
        return sorted({leaf.name for leaf in leaves if leaf.op == "var"})


@lru_cache(maxsize=32)
def read_listing(text: str) -> FormulaList:
    """A researcher's list of formulas. Raises InputError, naming the first bad line."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The list may have at most {MOST_CHARACTERS:,} characters.")
    places: dict[Listed, int] = {}
    groups: dict[str, str] = {}  # In any letter case, as each was first spelt.
    rows: list[tuple[int, ...]] = []
    for number, cells in _rows(text):
        cells = [(each, groups.setdefault(group.casefold(), group)) for each, group in cells]
        try:
            row = tuple(places.setdefault(_listed(*cell), len(places)) for cell in cells)
            if len(row) > 2 or (rows and len(row) != len(rows[0])):
                raise InputError("Give one formula on every line, or two on every line.")
            if len(set(row)) < len(row):
                raise InputError("The two formulas of this pair are the same.")
            if len(places) > MOST_FORMULAS:
                raise InputError(f"A part may have at most {MOST_FORMULAS} formulas.")
        except InputError as error:
            raise InputError(f"Line {number}: {error}") from None
        rows.append(row)
    if not rows:
        raise InputError("There is no formula. Give one on each line, such as 2 * x + 1.")
    formulas = tuple(places)
    if len(rows[0]) == 2:
        return FormulaList(formulas, tuple(dict.fromkeys((a, b) for a, b in rows)))
    every = list(combinations(range(len(formulas)), 2))
    across = [(a, b) for a, b in every if formulas[a].group != formulas[b].group]
    return FormulaList(formulas, tuple(across or every))


def _listed(text: str, group: str) -> Listed:
    if not text:
        raise InputError("A formula is missing.")
    # As papers write it, "y = ...". A spreadsheet's text may start with an apostrophe.
    text = text.translate(_AS_TYPED)
    formula = Formula.parse(re.sub(r"^'?(?:\w+(?:\([\w, ]*\))?\s*)?=|^'", "", text))
    if formula.size > MOST_NODES:
        raise InputError(f"A formula may have at most {MOST_NODES} symbols.")
    if len(group) > LONGEST_GROUP:
        raise InputError(f"A group's name may have at most {LONGEST_GROUP} characters.")
    return Listed(formula, group)


def _rows(text: str) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """Each line's number, and its formulas with their groups."""
    numbered = enumerate(re.split("\r\n?|\n", text.replace("\xa0", " ")), 1)
    lines = [(n, line) for n, line in numbered if line.strip(f' "{_SEPARATORS}')]
    lines = [(n, line) for n, line in lines if not line.lstrip(' "').startswith(("#", "sep="))]
    for place, (number, line) in enumerate(lines):
        separator = max(_SEPARATORS, key=line.count)
        names = [re.sub("[ -]", "_", cell.lower()) for cell in _cells(number, line, separator)]
        names = [name if _NAMES.get(name) in names else _NAMES.get(name, name) for name in names]
        if "formula" in names or {"left", "right"} <= set(names):
            yield from _by_header(names, separator, lines[place + 1 :])
            return
    yield from _without_header(lines)


def _without_header(lines: list[tuple[int, str]]) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """A word that no other formula uses is a heading or a label, though it reads as a variable."""
    cells = (cell for _, line in lines for cell in re.split("[;\t]", line))
    used = {word for c in cells if not _WORDS.fullmatch(c) for word in re.findall(r"\w+", c)}
    for number, line in lines:
        separator = "\t" if "\t" in line.strip() else "," if '","' in line else ";"
        row = _cells(number, line, separator)
        for cell in row:
            if used and _WORDS.fullmatch(cell) and cell not in used:
                raise InputError(
                    f"Line {number}: “{cell[:100]}” looks like a heading or a label. Start with a "
                    "header that names the columns formula and group, or left and right."
                )
        yield number, [(cell, "") for cell in row]


def _by_header(
    names: list[str], separator: str, lines: list[tuple[int, str]]
) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    pairs = [("left", "left_group"), ("right", "right_group")]
    for number, line in lines:
        cells = _cells(number, line, separator)
        if len(cells) > len(names):
            raise InputError(
                f"Line {number}: It has more cells than the header. Write numbers with a decimal "
                "point, and put a cell in quotes if it holds the separator."
            )
        row = dict(zip(names, cells, strict=False))
        wanted = [("formula", "group")] if "formula" in names else pairs
        yield number, [(row.get(formula, ""), row.get(group, "")) for formula, group in wanted]


def _cells(number: int, line: str, separator: str) -> list[str]:
    """Up to the last that is not empty. A comma within brackets, as in max(a, b), parts none."""
    cells: list[str] = []
    try:
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True)):
            if cells and sum(map(cells[-1].count, "({")) > sum(map(cells[-1].count, ")}")):
                cells[-1] += separator + cell
            else:
                cells.append(cell)
    except csv.Error as error:
        raise InputError(f"Line {number}: It cannot be read ({error}).") from None
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]
