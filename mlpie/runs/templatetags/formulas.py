"""Formulas and numbers in templates."""

from typing import Any

from django import template
from django.utils.safestring import SafeString, mark_safe

from mlpie.formula import Formula, Shown, as_shown
from mlpie.formula.printing.page import to_html
from mlpie.formula.tree import shown_from_json
from mlpie.preference.corrections import STANCES
from mlpie.regression.explain import wording
from mlpie.runs.wiring import ModelWiring

register = template.Library()


@register.filter
def mathml(model: Formula | Shown) -> SafeString:
    return mark_safe("".join(map(to_html, as_shown(model))))


@register.filter
def stored_mathml(data: list[Any]) -> SafeString:
    """For a model as a pair or a candidate stores it."""
    return mathml(shown_from_json(data))


@register.filter
def rounded_mathml(data: list[Any]) -> SafeString:
    """For a candidate, whose constants have every digit."""
    return mathml(tuple(formula.rounded(4) for formula in shown_from_json(data)))


@register.filter
def score(value: float | None) -> str:
    return "undefined" if value is None else wording.score(value)


@register.filter
def amount(value: float | None) -> str:
    """An error or another quantity of any magnitude, to three significant digits."""
    if value is None:
        return "undefined"
    text = f"{float(f'{value:.3g}'):,.0f}" if 100 <= abs(value) < 1e9 else f"{value:#.3g}"
    return text.replace("-", "−")


@register.filter
def wired(data: list[Any], wiring: ModelWiring) -> SafeString:
    """For a stored model, with each formula's output named."""
    return wiring.mathml(shown_from_json(data))


@register.filter
def reward(value: float | None) -> str:
    return "–" if value in (None, "") else f"{value:z,.2f}".replace("-", "−")


@register.simple_tag
def trait_stances() -> list[tuple[str, str]]:
    return list(STANCES.items())


@register.filter
def duration(seconds: float) -> str:
    """No more exactly than it can be known."""
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 1.5 * length:
            return f"about {round(seconds / length):,} {unit}s"
    return f"about {5 * round(seconds / 5)} seconds" if seconds >= 5 else "a few seconds"
