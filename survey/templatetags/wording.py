"""A participant's texts in templates, in the wording of the page's ``study``."""

from typing import Any

from django import template
from django.template.defaultfilters import linebreaks_filter
from django.utils.safestring import SafeString
from django.utils.translation import get_language_from_request

from survey.models import Study
from survey.taking.public import for_participant
from survey.wording.markdown import from_markdown
from survey.wording.wording import Wording

register = template.Library()


def _wording(context: template.Context) -> Wording:
    study = context.get("study") or getattr(context.get("dialogue"), "study", None)
    if study:
        return study.say
    # A participant whose study is not known, or is gone, reads their browser's language.
    request = context.get("request")
    if request and for_participant(request.path):
        return Wording(get_language_from_request(request))
    return Wording()


@register.simple_tag(takes_context=True)
def say(context: template.Context, key: str, **values: Any) -> str:
    return _wording(context)(key, **values)


@register.simple_tag(takes_context=True)
def page_language(context: template.Context) -> str:
    return _wording(context).language


@register.filter
def rich(text: str, study: Study) -> SafeString:
    """The first protocol's texts were plain, and people consented to them as such."""
    return linebreaks_filter(text) if study.version == 1 else from_markdown(text)
