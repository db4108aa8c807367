"""Find the names of a table's columns among the comments above it."""

import re
from collections.abc import Iterable, Sequence

from mlpie.regression.portable.cells import tidy
from mlpie.regression.portable.rows import Row, filled, sort_of
from mlpie.regression.tables.source import Comment
from mlpie.regression.tables.units import are_units

_NEAREST = 6  # A header on one line is among so many comments above the table.
_PROSE = {"the", "is", "are", "was", "were", "of", "by", "from", "with", "and", "follows", "here"}
_NUMBERED = re.compile(r"(?:\((\d+)\)|\[(\d+)\]|(\d+)[:)])(.+)")  # As in 2:mass.
_LISTED = re.compile(r"(?i)(?:col(?:umn|\.)? ?)?\(?(\d+)(?:( ?[:.)=-])\s*|\s+)(\D.*)")


def commented_header(comments: Iterable[Comment], first: Row) -> list[Row]:
    """The header of the table that starts with the ``first`` row, and any line of units."""
    above, width = [comment for comment in comments if comment.line < first[0]], len(first[1])
    lines = [(line, _unnumbered(cells)) for line, _, cells in above[-_NEAREST:]]
    listing, listed = _listed(above, width)
    fitting = [
        (line, cells)
        for line, cells in lines
        if len(cells) == width
        and line not in listing
        and sum(sort_of(cell) == "text" for cell in cells) > width / 2
        and any(re.search(r"\w", text) for text in filled(cells))
    ]
    if listed and not any(line > listing[-1] for line, _ in fitting):
        return [(listing[-1], listed)]
    fitting = [row for row in fitting if _PROSE.isdisjoint(map(tidy, row[1]))] or fitting
    both = len(fitting) > 1 and fitting[-2][0] + 1 == fitting[-1][0] and are_units(fitting[-1][1])
    return [*fitting[-1 - both :]]


def _unnumbered(cells: Sequence[str]) -> Sequence[str]:
    found = [match for match in map(_NUMBERED.fullmatch, cells) if match]
    numbers = [int(match[1] or match[2] or match[3]) for match in found]
    return [match[4] for match in found] if numbers == [*range(1, len(cells) + 1)] else cells


def _listed(comments: Sequence[Comment], width: int) -> tuple[list[int], list[str]]:
    """The lines and names of a list with a comment for each column, as in "Column 2: mass"."""
    lines: list[int] = []
    names: list[str] = []
    for line, text, _ in comments:
        if not (match := _LISTED.fullmatch(text)):
            continue
        if match[1] == "1" and len(names) != width:
            lines, names = [], []
        if match[1] == str(len(names) + 1):
            # With no sign after the number, a word is the name, and a description follows it.
            name = match[3] if match[2] else re.sub(r"\s[^[]*", " ", match[3], count=1)
            lines, names = [*lines, line], [*names, name]
    return (lines, names) if len(names) == width > 1 else ([], [])
