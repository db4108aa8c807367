"""The pages' texts in a study's language, with its own in place of any."""

import re
from collections.abc import Mapping
from functools import cache

from django.utils import translation

from mlpie.errors import InputError
from survey.wording.texts import TEXTS

LANGUAGES = {
    "en": "English",
    "it": "Italiano (model-translated)",
    "de": "Deutsch (model-translated)",
    "es": "Español (model-translated)",
}
ENGLISH = {key: text for group in TEXTS.values() for key, text in group.items()}
LONGEST = 1000

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@cache
def translated(text: str, language: str) -> str:
    """One of the product's own texts. The language of numbers and dates stays as it is."""
    with translation.override(language):
        return translation.gettext(text)


class Wording:
    """Called with a key of the catalogue, it gives plain text, never HTML."""

    def __init__(self, language: str = "en", own: Mapping[str, str] | None = None) -> None:
        self.language, self.own = language, own or {}

    def __call__(self, key: str, /, **values: object) -> str:
        """A placeholder that has no value stays, for the page's script to fill."""
        text = self.own.get(key) or translated(ENGLISH[key], self.language)
        return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


def check_override(key: str, text: str) -> None:
    """Raises InputError unless ``text`` can stand in for that of the catalogue."""
    if key not in ENGLISH:
        raise InputError(f"There is no text “{key}”.")
    if not isinstance(text, str) or len(text) > LONGEST:
        raise InputError(f"A text has at most {LONGEST:,} characters.")
    wanted, given = (set(_PLACEHOLDER.findall(each)) for each in (ENGLISH[key], text))
    if missing := sorted(wanted - given):
        raise InputError(f"This text needs {{{missing[0]}}}, which the page fills in.")
    if unknown := sorted(given - wanted):
        raise InputError(f"The page has nothing to fill in for {{{unknown[0]}}}.")
