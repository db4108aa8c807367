"""Estimates, times and addresses in the review's templates."""

from typing import Any

from django import template
from django.utils.html import format_html

from survey.review.statistics import IntervalEstimate
from survey.review.views.common import address
from survey.taking.flow import STEPS

register = template.Library()
register.simple_tag(address)

NOTHING = "–"


@register.filter
def step_label(name: str) -> str:
    return STEPS[name].label


@register.filter
def percent(value: float | None) -> str:
    return NOTHING if value is None else f"{100 * value:z.0f}%".replace("-", "−")


@register.filter
def share(estimate: IntervalEstimate | None) -> str:
    """As "62% (51 to 72)"."""
    return _interval(estimate, "z.0f", "%")


@register.filter
def points(estimate: IntervalEstimate | None) -> str:
    """A difference between shares, in percentage points."""
    return _interval(estimate, "+z.1f", "")


@register.filter
def seconds(estimate: IntervalEstimate | None, sign: str = "") -> str:
    return _interval(estimate, f"{sign}z.1f", " s", scale=1)


@register.filter
def p_value(estimate: IntervalEstimate | None) -> str:
    if not estimate or estimate.p is None:
        return NOTHING
    return "< 0.001" if estimate.p < 0.001 else f"{estimate.p:.3f}"


@register.filter
def duration(ms: float | None) -> str:
    if ms is None:
        return NOTHING
    if ms < 1000:
        return f"{ms:.0f} ms"
    return f"{ms / 1000:.1f} s" if ms < 120_000 else f"{ms / 60_000:,.0f} min"


@register.filter
def foreseen(answer: Any) -> str:
    """The side that the estimator favoured, and how strongly."""
    left = answer.pair.prediction
    if left is None or left == 0.5:
        return NOTHING if left is None else "Even"
    side = "left" if left > 0.5 else "right"
    missed = " (they chose the other)" * (answer.choice not in (side, "tie"))
    return f"{max(left, 1 - left):.0%} for the {side}{missed}"


def _interval(estimate: IntervalEstimate | None, form: str, unit: str, scale: int = 100) -> str:
    if not estimate:
        return NOTHING
    value, low, high = (
        None if each is None else format(scale * each, form).replace("-", "−")
        for each in (estimate.value, estimate.low, estimate.high)
    )
    if low is None:
        return f"{value}{unit}"
    return format_html('{}{} <span class="muted">({} to {})</span>', value, unit, low, high)
