"""The choices that settle what a file leaves open."""

from collections.abc import Mapping
from typing import Any

from mlpie.errors import InputError
from mlpie.options import NAME, Choice, OrNone, Part, Whole, option
from mlpie.regression.tables.limits import MAX_ROWS

# For each option, its values and how a page would offer them.
CHOICES = {
    "decimal": {".": "A point: 1,234.5", ",": "A comma: 1.234,5"},
    "date_order": {"dmy": "Day first: 31/01/2024", "mdy": "Month first: 01/31/2024"},
    "percent": {"points": "20 means 20%", "fraction": "0.2 means 20%"},
    "clock": {"h:m": "Hours and minutes", "m:s": "Minutes and seconds"},
    "separator": {"\t": "Tabs", ";": "Semicolons", "|": "Bars", ",": "Commas", " ": "Spaces"},
    "encoding": {
        "utf-8": "UTF-8",
        "cp1252": "Western European (Windows)",
        "utf-16": "Unicode text (UTF-16)",
        "utf-16-le": "UTF-16 without a byte-order mark",
        "cp1250": "Central European (Windows)",
        "cp1251": "Cyrillic (Windows)",
        "mac-roman": "Western European (Mac)",
        "gb18030": "Chinese (GB 18030)",
        "cp932": "Japanese (Shift JIS)",
        "cp949": "Korean (Windows)",
    },
}


class AmbiguousTable(InputError):
    """The file can be read in several ways. Read it again with ``option`` set.

    ``choices`` maps each value of the option to a label for people.
    """

    def __init__(self, message: str, option: str, choices: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.option = option
        self.choices = dict(CHOICES[option] if choices is None else choices)

    def __reduce__(self) -> tuple[type, tuple[str, str, dict[str, str]]]:
        return type(self), (str(self), self.option, self.choices)


def _menu(name: str, help: str, label: str) -> Any:
    domain = OrNone(Choice.labelled(CHOICES[name]))
    return option(None, help, domain, label=label, unset="As the file suggests")


class Options(Part, kw_only=False):
    """How to read a file. What is None is taken from the file itself."""

    sheet: str | None = option(
        None, "The workbook's sheet.", OrNone(NAME), label="Name of the sheet"
    )
    decimal: str | None = _menu("decimal", "The decimal mark.", "The decimal mark is")
    date_order: str | None = _menu("date_order", "Day or month first.", "Dates are written")
    separator: str | None = _menu("separator", "Between columns.", "Columns are separated by")
    encoding: str | None = _menu("encoding", "Of the text.", "Text encoding")
    header: int | None = option(
        None,
        "The line with the names; 0 if there is none.",
        OrNone(Whole(0, MAX_ROWS)),
        label="Line of the column names",
        flag="LINE",
    )
    percent: str | None = _menu(
        "percent", "Whether 20% is 20 or 0.2 without its sign.", "Without its % sign"
    )
    clock: str | None = _menu(
        "clock", "Whether 12:34 is hours or minutes.", "A time such as 12:34 is"
    )


class NewRowOptions(Options):
    """How to read rows to predict for. What is None is as in the fit, or else as in the file."""

    unknown_levels: str | None = option(
        None,
        "What a category counts as that the fit never saw.",
        OrNone(
            Choice.labelled({"average": "The average of the known ones", "none": "None of them"})
        ),
        label="An unknown category counts as",
        unset="A gap: no prediction",
    )
