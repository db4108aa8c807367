"""Read dates, with or without a time of day, as days since 1970."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlpie.formula.operators import Array
from mlpie.regression.tables.cells import Cell, tidy

ISO = "ISO8601"  # The name that pandas gives to all spellings of that standard.

_SHAPE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d|\d{4}-\d\d$|(\d{1,2}[- ])?[A-Za-z]{3,9}[- ]\d"
_DAYS = [
    *(f"%Y{s}%m{s}%d" for s in "-/."),
    *(f"%{a}{s}%{b}{s}%{y}" for a, b in ("dm", "md") for s in "/-" for y in "Yy"),
    *("%d.%m.%Y", "%d.%m.%y", "%Y-%m", "%d-%b-%Y", "%d-%b-%y", "%b-%Y"),
    *(
        form.replace("M", m)
        for form in ("%d M %Y", "M %d, %Y", "M %d %Y", "M %Y")
        for m in ("%b", "%B")
    ),
]
_TIMES = [" %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_SAMPLE = 60
_YEAR_ONE = -719_162  # pandas also takes the year 0000, a placeholder that Python has no date for.


class Dates(NamedTuple):
    days: Array
    formats: tuple[str, ...]  # For strptime. ISO dates need none.


@lru_cache(maxsize=1024)
def _formats(text: str) -> tuple[str, ...]:
    """Every format that reads ``text``."""
    if len(text) > 40 or not re.match(_SHAPE, text):
        return ()
    with suppress(ValueError):
        datetime.fromisoformat(text)
        return (ISO,)
    found = []
    for form in (day + time for day in _DAYS for time in (_TIMES if ":" in text else [""])):
        if set(re.sub("%.", "", form)) <= set(text):  # Spares most of the slow trials.
            with suppress(ValueError):
                datetime.strptime(text, form)
                found.append(form)
    return tuple(found)


def is_date(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(_formats(tidy(cell)))


def order_of(formats: Sequence[str]) -> str | None:
    """Whether a format with the day and month in digits before the year has the day first."""
    orders = {"%d/%m": "dmy", "%d-%m": "dmy", "%m/%d": "mdy", "%m-%d": "mdy"}
    return next((orders[form[:5]] for form in formats if form[:5] in orders), None)


def days_since_epoch(moments: pd.Series) -> Array:
    """A moment with a time zone counts in UTC."""
    if moments.dt.tz is not None:
        moments = moments.dt.tz_convert(None)
    since = moments.to_numpy().astype("datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(since / np.timedelta64(1, "D"))


def to_dates(cells: Sequence[Cell], order: str) -> Dates:
    """Read the cells, taking 01/02/2024 in the given ``order``. What is no date is NaN."""
    texts = pd.Series([tidy(cell) for cell in cells], dtype=object)
    days = np.full(len(texts), np.nan)
    tried: list[str] = []
    used: list[str] = []
    while True:  # Each round finds the formats of some cells that are still unread.
        unread = texts[np.isnan(days) & (texts != "")]
        sample = unread.iloc[:: len(unread) // _SAMPLE + 1]
        found = dict.fromkeys(form for text in sample for form in _formats(text))
        fresh = [form for form in found if form not in tried and order_of([form]) in (None, order)]
        if not fresh:
            return Dates(days, tuple(form for form in used if form != ISO))
        tried.append(form := fresh[0])
        # Left alone, pandas also takes "now" and a bare year for dates.
        unread = unread[unread.str.match(_SHAPE)]
        read = days_since_epoch(pd.to_datetime(unread, format=form, errors="coerce", utc=True))
        days[unread.index] = np.where(read < _YEAR_ONE, np.nan, read)
        if not np.isnan(read).all():
            used.append(form)
