"""The parts of an assessment as HTML, which the result page and the report share."""

from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mlpie.formula import Formula
from mlpie.formula.printing.page import to_html
from mlpie.regression.explain import calculator, wording
from mlpie.regression.explain.charts import Chart
from mlpie.regression.portable.cells import counted, listed


@cache
def templates(draw: Callable[[Chart], Markup]) -> Environment:
    """Every value is escaped. ``draw`` gives the element that shows a chart."""
    environment = Environment(
        loader=PackageLoader("mlpie.regression.explain"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = [wording.number, wording.percent, wording.score, wording.share, counted, listed]
    environment.filters |= {helper.__name__: helper for helper in helpers}
    environment.filters |= {"typeset": _typeset, "draw": draw}
    environment.globals |= {"stops": calculator.stops, "field_text": calculator.field_text}
    return environment


def parts(draw: Callable[[Chart], Markup]) -> Any:
    """The macros of parts.html, as functions that return Markup."""
    return templates(draw).get_template("parts.html").module


def _typeset(formula: Formula, equal_to: str | None = None) -> Markup:
    return Markup(to_html(formula, equal_to))
