"""Read dates as days since 1970, and durations and times of day as seconds."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

from mlpie.regression.portable.cells import Cell, tidy

EPOCH = date(1970, 1, 1)
FIRST_YEAR = 1969  # Of the century in which a year of two digits lies, as in C and Python.
DAY = 86_400  # Seconds.

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:letters]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for letters in (3, 4, None)
}
_YEAR, _LONG_YEAR = r"(?P<year>\d{4}|\d\d)", r"(?P<year>[12]\d{3})"
_NAME = r"(?P<name>[a-z]{3,9})\.?"
_DAY_FORMS = [
    re.compile(form, re.ASCII | re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<first>\d\d?)([-/])(?P<second>\d\d?)\2{_YEAR}",
        rf"(?P<day>\d\d?)\.?[-/ ]?{_NAME}[-/ ]?{_YEAR}",
        rf"{_NAME} (?P<day>\d\d?),? {_LONG_YEAR}",
        rf"{_LONG_YEAR}(?:[-/]| ?M)(?P<month>\d\d)",
        rf"(?P<month>\d\d?)[-/]{_LONG_YEAR}",
        rf"{_NAME}(?:[-/ ]| ?'){_YEAR}",
        rf"{_LONG_YEAR}[- ]{_NAME}",
        rf"{_LONG_YEAR}[-/ :]?Q(?P<quarter>[1-4])",
        rf"Q(?P<quarter>[1-4])(?:[-/ ]| ?'){_YEAR}",
        rf"(?P<quarter>[1-4])Q[- ]?{_YEAR}",
    )
]
_PLAIN_NUMBER = re.compile(r"-?\d*[.,]?\d*")
_ISO = re.compile(r"\d{4}-(?:\d\d-\d\d|W\d\d)")
_TIME_AT_END = re.compile(r"(.*?\d),?[ :](\d\d?:\d\d.*?)(?: ?(?:UTC|GMT|Z))?")
_CLOCK = re.compile(
    r"(?:(-?\d+) days?,? \+?)?(-?)(\d{1,6}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?(?: ?([ap])\.?m\.?)?",
    re.ASCII | re.IGNORECASE,
)
_COUNT = r"(\d{1,9}(?:\.\d+)?) ?"
_IN_WORDS = re.compile(  # As in 1h 30min, or PT1H30M.
    rf"P?(?:{_COUNT}d(?:ays?)? ?)?T?(?:{_COUNT}h(?:rs?|ours?)? ?)?"
    rf"(?:{_COUNT}m(?:ins?)? ?)?(?:{_COUNT}s(?:ecs?)?)?",
    re.ASCII | re.IGNORECASE,
)


def parse_duration(text: str, clock: str = "h:m") -> float | None:
    """The seconds of a tidy text. With ``clock`` "m:s", 12:34 is minutes and seconds."""
    if match := _CLOCK.fullmatch(text):
        days, sign, first, second, third, fraction, half = match.groups()
        parts = [int(first), int(second), int(third or 0)]
        if half:
            parts[0] = parts[0] % 12 + 12 * (half.lower() == "p")
        elif third is None and (fraction or clock == "m:s"):
            parts = [0, *parts[:2]]
        seconds = 3600 * parts[0] + 60 * parts[1] + parts[2] + float(f"0.{(fraction or '')[1:]}")
        return int(days or 0) * DAY + (-seconds if sign else seconds)
    if (match := _IN_WORDS.fullmatch(text)) and any(match.groups()):
        lengths = zip(match.groups(), (DAY, 3600, 60, 1), strict=True)
        return sum(float(count or 0) * length for count, length in lengths)
    return None


@lru_cache(maxsize=100_000)
def _parse_day(text: str, order: str, first_year: int) -> int | None:
    for form in _DAY_FORMS:
        if match := form.fullmatch(text):
            parts = match.groupdict()
            if "first" in parts:
                meant = ("day", "month") if order == "dmy" else ("month", "day")
                parts |= zip(meant, (parts["first"], parts["second"]), strict=True)
            year = int(parts["year"])
            if len(parts["year"]) == 2:
                year = first_year + (year - first_year) % 100
            month = int(parts.get("month", 0)) or _MONTHS.get(parts.get("name", "").lower())
            month = month or 3 * int(parts.get("quarter", 0)) - 2
            with suppress(ValueError):
                return (date(year, month, int(parts.get("day", 1))) - EPOCH).days
    return None


def parse_date(text: str, order: str, first_year: int = FIRST_YEAR) -> float | None:
    """The days of a tidy text, taking 01/02/2024 in the ``order`` "dmy" or "mdy".

    A month or a quarter counts as its first day, and a moment with a time zone counts in UTC.
    """
    if len(text) > 40:
        return None
    if _ISO.match(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            since = moment.replace(tzinfo=None) - datetime(1970, 1, 1)
            return (since - (moment.utcoffset() or timedelta())) / timedelta(days=1)
    timed = _TIME_AT_END.fullmatch(text) if ":" in text else None
    day = _parse_day(timed[1] if timed else text, order, first_year)
    seconds = parse_duration(timed[2]) if timed else 0
    if day is None or seconds is None or seconds > DAY:
        return None
    return (day * DAY + seconds) / DAY


def is_date(cell: Cell) -> bool:
    if isinstance(cell, float) or _PLAIN_NUMBER.fullmatch(cell):
        return False
    return any(parse_date(tidy(cell), order) is not None for order in ("dmy", "mdy"))


def is_duration(cell: Cell) -> bool:
    return isinstance(cell, str) and parse_duration(tidy(cell)) is not None
