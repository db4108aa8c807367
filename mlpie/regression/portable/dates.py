"""Read dates as days since 1970, and durations and times of day as seconds."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

from mlpie.regression.portable.cells import Cell, tidy

EPOCH = date(1970, 1, 1)
FIRST_YEAR = 1969  # Of the century in which a year of two digits lies, as in C and Python.
DAY = 86_400  # Seconds.

# In English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:letters]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for letters in (3, 4, None)
    if name[:letters] != "jui"
}
_YEAR, _LONG_YEAR = r"(?P<year>\d{4}|\d\d)", r"(?P<year>[12]\d{3})"
_NAME = r"(?P<name>[a-zäçéû]{3,10})\.?"
_DAY_OF_MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_QUARTER = r"(?:Q|Qtr\.? ?|Quarter )(?P<quarter>[1-4])"
_WEEKDAY = re.compile(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_DAY_FORMS = [
    re.compile(form, re.ASCII | re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<first>\d\d?)([-/])(?P<second>\d\d?)\2{_YEAR}",
        rf"{_DAY_OF_MONTH}[-/ ]?{_NAME}[-/ ]?{_YEAR}",
        rf"{_NAME} {_DAY_OF_MONTH},? {_LONG_YEAR}",
        rf"{_LONG_YEAR}(?:[-/](?=\d\d)|[- ]?M)(?P<month>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d)",
        rf"(?P<month>\d\d?)[-/]{_LONG_YEAR}",
        rf"(?P<month>\d\d)\.{_LONG_YEAR}",
        rf"{_NAME}(?:[-/ _]|, | ?')?{_YEAR}",
        rf"{_LONG_YEAR}[-/ _]?{_NAME}",
        rf"{_YEAR}[-/ :._]?{_QUARTER}",
        rf"{_QUARTER}(?:[-/ ._]|, | ?'|(?=\d{{4}})){_YEAR}",
        rf"(?P<quarter>[1-4]) ?Q[- ]?{_YEAR}",
    )
]
# But for a month such as 03.2024, as no number is written with that zero.
_PLAIN_NUMBER = re.compile(r"(?!0[1-9]\.(19|20)\d\d$)-?\d*[.,]?\d*")
_YEAR_LAST = re.compile(r"(\w+ \d\d?) (\d\d:\d\d:\d\d)(?: UTC| GMT)? (\d{4})")  # As C writes it.
_ISO = re.compile(r"\d{4}-(?:\d\d-\d\d|W\d\d)")
_TIME_AT_END = re.compile(
    r"(.*?\d),?[ :](\d\d?:\d\d.*?) ?(?:UTC|GMT|Z)?(?:([-+])([01]?\d)(?::?([0-5]\d))?)?"
)
_CLOCK = re.compile(
    r"(?:(-?\d+)(?: days?,? \+?|d ?|[-. ](?=\d\d:\d\d:)))?(-?)(\d{1,6})"
    r"(?:[:h]([0-5]\d)(?::([0-5]\d))?([.,]\d+)?|(?= ?[ap]))(?: ?([ap])\.?m\.?|Z| Uhr| ?h)?",
    re.ASCII | re.IGNORECASE,
)
_COUNT = r"(\d{1,9}(?:\.\d+)?) ?"
_IN_WORDS = re.compile(  # As in 1h 30min, or PT1H30M.
    rf"P?(?:{_COUNT}d(?:ays?)?,? ?)?T?(?:{_COUNT}h(?:rs?|ours?)?,? ?)?"
    rf"(?:{_COUNT}m(?:ins?|inutes?)?,? ?)?(?:{_COUNT}s(?:ecs?|econds?)?)?",
    re.ASCII | re.IGNORECASE,
)


def parse_duration(text: str, clock: str = "h:m") -> float | None:
    """The seconds of a tidy text. With ``clock`` "m:s", 12:34 is minutes and seconds."""
    if match := _CLOCK.fullmatch(text):
        days, sign, first, second, third, fraction, half = match.groups()
        parts = [int(first), int(second or 0), int(third or 0)]
        if half and parts[0] > (23 if second else 12):
            return None
        if half:
            parts[0] = parts[0] % 12 + 12 * (half.lower() == "p")
        elif third is None and (fraction or clock == "m:s") and "h" not in text.lower():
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
    if len(text) > 50:
        return None
    if _ISO.match(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            since = moment.replace(tzinfo=None) - datetime(1970, 1, 1)
            return (since - (moment.utcoffset() or timedelta())) / timedelta(days=1)
    if text[:1].isalpha():
        text = _YEAR_LAST.sub(r"\1 \3 \2", _WEEKDAY.sub("", text))
    timed = _TIME_AT_END.fullmatch(text) if ":" in text else None
    day = _parse_day(timed[1] if timed else text, order, first_year)
    seconds = parse_duration(timed[2]) if timed else 0
    if day is None or seconds is None or seconds > DAY:
        return None
    if timed and timed[3]:
        seconds -= int(f"{timed[3]}1") * (3600 * int(timed[4]) + 60 * int(timed[5] or 0))
    return (day * DAY + seconds) / DAY


def is_date(cell: Cell) -> bool:
    if isinstance(cell, float) or _PLAIN_NUMBER.fullmatch(cell):
        return False
    return any(parse_date(tidy(cell), order) is not None for order in ("dmy", "mdy"))


def is_duration(cell: Cell) -> bool:
    return isinstance(cell, str) and parse_duration(tidy(cell)) is not None
