"""Split lines whose columns are separated, and perhaps aligned, by spaces."""

import re
from collections import Counter
from collections.abc import Sequence

from mlpie.regression.portable.dates import is_date, is_duration
from mlpie.regression.portable.numbers import is_number

# Fortran leaves no space before a minus sign when a number fills its field.
_WORD = re.compile(r'"(?:[^"]|"")*"(?!\S)|-?\d*\.\d+(?:[EeDd][-+]\d+)?(?=-\d*\.\d+[EeDd])|\S+')
_COMMENT = re.compile(r"\s#\s.*|(?<=\d)\s+#[a-z].*")
_STAMP = re.compile(r"(\d[-/.]\d+[-/.]\d+) (?=\d\d?:\d\d)")
# Other ways to find the cells of a line that has too many words.
_GROUPINGS = [
    re.compile(r'(?:"[^"]*"|\S+)(?: (?:\([^()]*\)|\[[^\[\]]*\])(?!\S))?'),  # With a unit.
    re.compile(r"\S+(?: \S+)*"),  # Between wider gaps.
]

Span = tuple[int, int]


def words(line: str) -> list[str]:
    return [_unquoted(word) for word in _WORD.findall(line)]


def _unquoted(word: str) -> str:
    return word[1:-1].replace('""', '"') if word[0] == word[-1] == '"' and word != '"' else word


class Alignment:
    """The columns that a file's first ``lines`` show, of which those in ``sample`` may be data.

    ``spans`` has the places in a line of each column, if the lines are aligned.
    """

    def __init__(self, lines: Sequence[str], sample: Sequence[str]) -> None:
        data = [line.expandtabs() for line in sample if _is_data(line)] or [*sample] or [""]
        header = next((line for line in reversed(lines) if not _is_data(line)), "").expandtabs()
        self.width = Counter(len(words(line)) for line in data).most_common(1)[0][0]
        # A date and a time under one name are one cell.
        self._stamped = len(words(header)) == self.width - 1 and all(map(_STAMP.search, data))
        self.width -= self._stamped
        self.spans: list[Span] = []
        if any("  " in line for line in data):
            spans = _spans([self._joined(line) for line in data], header)
            ragged = len(spans) > self.width and len({len(words(s)) for s in [header, *data]}) == 1
            if not ragged and all(_numbers(line[a:b]) < 2 for line in data for a, b in spans):
                self.spans, self.width = spans, len(spans)

    def split(self, line: str) -> list[str]:
        line = self._joined((_COMMENT.sub("", line) if "#" in line else line).expandtabs())
        cells = words(line) if '"' in line else line.split()
        if len(cells) == self.width and all(line[a:b].strip() for a, b in self.spans):
            return cells
        is_data = _is_data(line)
        if not is_data and len(cells) == self.width + 1 and cells[0].endswith(":"):
            return cells[1:]  # A header after a label, as in "Data: x y".
        for grouping in () if is_data else _GROUPINGS:
            if len(grouped := grouping.findall(line.rstrip())) == self.width:
                return [_unquoted(cell) for cell in grouped]
        return self._by_place(line, is_data) or words(line)

    def _joined(self, line: str) -> str:
        return _STAMP.sub(r"\1:", line) if self._stamped else line

    def _by_place(self, line: str, may_join: bool) -> list[str] | None:
        if not self.spans:
            return None
        cells: list[list[str]] = [[] for _ in self.spans]
        for word in _WORD.finditer(line):
            overlaps = [min(word.end(), b) - max(word.start(), a) for a, b in self.spans]
            cells[overlaps.index(max(overlaps))].append(_unquoted(word[0]))
        joined = [cell for cell in cells if len(cell) > 1]
        if joined and (not may_join or any(all(map(is_number, cell)) for cell in joined)):
            return None
        return [" ".join(cell) for cell in cells]


def _spans(data: Sequence[str], header: str) -> list[Span]:
    """The runs of places that some line fills. Texts one space apart under one name are one."""
    used = {i for line in data for word in _WORD.finditer(line) for i in range(*word.span())}
    outline = "".join("x" if i in used else " " for i in range(max(used, default=0) + 1))
    names = [word.span() for word in _WORD.finditer(header)]
    spans: list[Span] = []
    for start, end in (run.span() for run in re.finditer("x+", outline)):
        if spans and spans[-1][1] == start - 1:
            left = spans[-1][0]
            named = sum(a < end and b > left for a, b in names)
            if names and named < 2 and not any(_numbers(line[left:end]) for line in data):
                start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _numbers(text: str) -> int:
    return sum(map(is_number, words(text)))


def _is_data(line: str) -> bool:
    cells = words(line)
    values = sum(is_number(cell) or is_date(cell) or is_duration(cell) for cell in cells)
    return values > 0 and values >= len(cells) / 3
