"""The choices that settle what a file leaves open."""

from collections.abc import Mapping
from dataclasses import dataclass

from mlpie.errors import InputError

# For each option, its values and how a page would offer them.
CHOICES = {
    "decimal": {".": "A point: 1,234.5", ",": "A comma: 1.234,5"},
    "date_order": {"dmy": "Day first: 31/01/2024", "mdy": "Month first: 01/31/2024"},
    "separator": {"\t": "Tabs", ";": "Semicolons", "|": "Bars", ",": "Commas", " ": "Spaces"},
    "encoding": {
        "utf-8": "UTF-8",
        "cp1252": "Western European (Windows)",
        "utf-16": "Unicode text (UTF-16)",
        "cp1250": "Central European (Windows)",
        "cp1251": "Cyrillic (Windows)",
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


@dataclass(frozen=True)
class Options:
    """What is None is taken from the file. ``header`` is a line number, or 0 for no header."""

    sheet: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: int | None = None

    def __post_init__(self) -> None:
        for option, choices in CHOICES.items():
            if getattr(self, option) not in (None, *choices):
                allowed = ", ".join(map(repr, choices))
                raise InputError(f"The {option.replace('_', ' ')} must be one of {allowed}.")
