"""An assessment to take away: as one HTML file, or as text."""

import base64
import textwrap
from collections.abc import Mapping, Sequence
from datetime import date
from importlib.metadata import version

from markupsafe import Markup

from mlpie.assets import STATIC
from mlpie.regression.explain.assessment import Assessment
from mlpie.regression.explain.charts import Chart
from mlpie.regression.explain.figures import image_address
from mlpie.regression.explain.markup import templates
from mlpie.regression.explain.wording import number, share

_SHEETS = ("base", "formulas", "explanation")
_FONT = "fonts/stix-two-math.woff2"
_WIDTH = 100


def report_html(
    assessment: Assessment,
    title: str,
    notes: Sequence[str] = (),
    settings: Sequence[tuple[str, str]] = (),
    meanings: Mapping[str, str] | None = None,
    steering: Sequence[str] = (),
) -> str:
    """It has no script and loads nothing. ``notes`` tell of the data and what was left out,
    ``meanings`` is by column, and ``steering`` tells what a person did.
    """
    style = "".join((STATIC / f"css/{name}.css").read_text("utf-8") for name in _SHEETS)
    font = base64.b64encode((STATIC / _FONT).read_bytes()).decode()
    return (
        templates(_image)
        .get_template("report.html")
        .render(
            assessment=assessment,
            title=title,
            notes=notes,
            settings=settings,
            steering=steering,
            meanings=meanings or {},
            style=Markup(style.replace(f"../{_FONT}", f"data:font/woff2;base64,{font}")),
            version=version("mlpie"),
            today=date.today(),
        )
    )


def _image(chart: Chart) -> Markup:
    return Markup('<img src="{}" alt="{}">').format(image_address(chart), chart.description)


def summary(assessment: Assessment) -> str:
    """The formula, its meaning, its constants and its checks, for a terminal or a notebook."""
    explanation, performance = assessment.explanation, assessment.performance
    lines = [f"{equation.label} = {equation.formula}" for equation in explanation.equations]
    meaning = [" ".join(each.text for each in told) for told in explanation.columns.values()]
    overview = [explanation.overview.text] if explanation.overview else []
    lines += _section(
        "What it means",
        [explanation.key, *assessment.remarks, *overview, *meaning, explanation.basis],
    )
    trust = [assessment.fitted_score]
    if performance and assessment.trial:
        scored = f"{assessment.trial.how} {assessment.verdict}"
        trust = [scored, assessment.closeness, performance.cost * bool(meaning)]
    trust += [finding.text for finding in assessment.findings]
    if assessment.choices:
        chosen = ", ".join(f"{each.column} {share(each.share)}" for each in assessment.choices)
        trust.append(f"How often searches on resampled rows chose each column: {chosen}.")
    lines += _section("Can you trust it?", trust)
    for equation in explanation.equations:
        rows = [("Constant", "Value", "Std. error", "95% interval", "")]
        rows += [
            (each.name, number(each.value, 6), each.error_words, each.interval, each.unit)
            for each in equation.estimates
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["", f"{equation.label} = {equation.named}"]
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, textwrap.fill(explanation.assumptions, _WIDTH)])


def _section(title: str, paragraphs: Sequence[str]) -> list[str]:
    filled = (
        textwrap.fill(text, _WIDTH, initial_indent="- ", subsequent_indent="  ")
        for text in paragraphs
        if text
    )
    return ["", title, *filled]
