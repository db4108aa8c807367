"""The addresses at which recruiters learn that someone has finished."""

import re
from urllib.parse import parse_qs, unquote, urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator

# What recruiters' and survey tools' manuals write where a value belongs.
_PLACEHOLDER = re.compile(r"[{}<>\[\]]|%\w+%|=(?:[Xx]{3,}|CODE|YOUR\w*)(?:&|$)")


def mended(url: str) -> str:
    """With ``{id}`` in place of whatever stands for the id in SONA's address."""
    url = re.sub(r"(?i)\{+id\}+|%7Bid%7D", "{id}", url)
    if "webstudy_credit" in url.lower() and "survey_code=" not in url.lower():
        url += "&survey_code="
    return re.sub(r"(?i)(?<=[?&]survey_code=)[^&#]*", "{id}", url)


def check_address(url: str) -> None:
    """Raises ValidationError for an address at which nobody would get credit."""
    filled = url.replace("{id}", "id")
    if left := _PLACEHOLDER.search(unquote(filled)):
        raise ValidationError(
            f"This still has a placeholder, at “{left[0].strip('=&')}”. Write the real value, "
            "or {id} for the participant's id."
        )
    URLValidator(["https", "http"])(filled)


def code_in(url: str) -> str:
    """Prolific's address holds the completion code."""
    return parse_qs(urlsplit(url).query).get("cc", [""])[0]
