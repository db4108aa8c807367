"""Two owners, or two tabs, who edit the same thing keep each other's changes.

A form carries a digest of each field as its page showed it. A field that only the other changed
keeps their value. One that both changed is an error, which shows theirs and keeps what was typed.
"""

import hashlib
from collections.abc import Callable
from typing import Any

from django import forms
from django.http import QueryDict

SHOWN = "shown"  # The hidden input, with one "name:digest" for each field.


def merged(make: Callable[[Any], forms.Form], data: QueryDict | None) -> tuple[Any, list[str]]:
    """The form that ``make`` gives for the merged data, and the digests for its page."""
    stored = make(None)
    now = {field.name: _digest(field) for field in stored}
    marks = [f"{name}:{digest}" for name, digest in now.items()]
    if data is None:
        return stored, marks
    shown = dict(mark.partition(":")[::2] for mark in data.getlist(SHOWN))
    data, clashes = data.copy(), []
    for field in make(data):
        before, typed = shown.get(field.name, now[field.name]), _digest(field)
        if before != now[field.name] and typed == before:
            data.setlist(field.name, _texts(stored[field.name]))
        elif now[field.name] not in (before, typed):
            clashes.append(stored[field.name])
    form = make(data)
    for field in clashes:
        form.add_error(
            field.name,
            "Someone else changed this while you were editing. Save again to replace theirs, "
            f"which is: {', '.join(_texts(field)) or '(empty)'}",
        )
    return form, marks


def _texts(field: forms.BoundField) -> list[str]:
    """Its value, as a browser would send it."""
    value = field.value()
    values = value if isinstance(value, list | tuple) else [value]
    return [str(each) for each in values if each is not None and each is not False and each != ""]


def _digest(field: forms.BoundField) -> str:
    lines = sorted(text.strip().splitlines() for text in _texts(field))
    return hashlib.sha256(repr(lines).encode()).hexdigest()[:12]
