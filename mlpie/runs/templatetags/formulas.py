"""Formulas and numbers in templates."""

from typing import Any

from django import template
from django.utils.safestring import SafeString, mark_safe

from mlpie.formula import Formula, Shown, as_shown
from mlpie.formula.mathml import to_mathml
from mlpie.formula.tree import shown_from_json

register = template.Library()


@register.filter
def mathml(model: Formula | Shown) -> SafeString:
    return mark_safe("".join(formula.mathml() for formula in as_shown(model)))


@register.filter
def stored_mathml(data: list[Any]) -> SafeString:
    """For a model as a pair or a candidate stores it."""
    return mathml(shown_from_json(data))


@register.filter
def equation(data: Any, name: str) -> SafeString:
    """For one stored formula, as "name = formula"."""
    return mark_safe(to_mathml(Formula.from_json(data), name))


@register.filter
def score(value: float | None) -> str:
    """An R², to three places."""
    if value is None:
        return "undefined"
    return (f"{value:.3f}" if abs(value) < 1000 else f"{value:.2g}").replace("-", "−")


@register.filter
def amount(value: float | None) -> str:
    """An error or another quantity of any magnitude, to three significant digits."""
    if value is None:
        return "undefined"
    text = f"{float(f'{value:.3g}'):,.0f}" if 100 <= abs(value) < 1e9 else f"{value:#.3g}"
    return text.replace("-", "−")
