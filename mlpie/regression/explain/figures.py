"""Charts drawn with Matplotlib, for the report and for notebooks."""

import base64
import io
import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from mlpie.regression.explain.charts import Axis, Chart
from mlpie.regression.explain.wording import number
from mlpie.regression.portable.cells import shortened

ACCENT, MUTED = "#0b62a8", "#58616b"
PANEL = (3.4, 2.6)  # Inches.
PANELS_A_ROW = 3
_STYLE: Any = {
    "font.size": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # A name may hold two dollar signs.
    "svg.fonttype": "none",  # The reader's fonts have every script.
    "svg.hashsalt": "mlpie",
}


def figure(charts: Sequence[Chart]) -> Figure:
    """One panel for each chart."""
    across = min(len(charts), PANELS_A_ROW) or 1
    down = math.ceil(len(charts) / across) or 1
    with mpl.rc_context(_STYLE):
        drawn = Figure(figsize=(PANEL[0] * across, PANEL[1] * down), layout="constrained")
        for place, chart in enumerate(charts, 1):
            _draw(chart, drawn.add_subplot(down, across, place))
    return drawn


def image_address(chart: Chart) -> str:
    """The chart as an SVG image in a ``data:`` address."""
    file = io.BytesIO()
    with mpl.rc_context(_STYLE):
        nothing = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure([chart]).savefig(file, format="svg", metadata=nothing)
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()


def _draw(chart: Chart, axes: Axes) -> None:
    names = list(dict.fromkeys(series.name for series in chart.series if series.name))
    legend = {}
    for series in chart.series:
        x, y = series.x, series.y
        colour = f"C{names.index(series.name)}" if series.name else ACCENT
        if series.mark == "band":
            axes.fill(x, y, color=colour, alpha=0.18, linewidth=0)
        elif series.mark == "guide":
            axes.plot(x, y, "--", color=MUTED, linewidth=0.8)
        elif series.mark == "dots":
            opacity = 0.3 if len(x) > 50 else 0.8
            axes.plot(x, y, ".", color=MUTED, alpha=opacity, markersize=6, markeredgewidth=0)
        else:
            style = "D" if series.mark == "levels" else "-"
            (legend[series.name],) = axes.plot(x, y, style, color=colour, markersize=5)
    if names:
        labels = [shortened(name, 24) for name in names]
        axes.legend([legend[name] for name in names], labels, frameon=False)
    for axis, drawn, scale in [
        (chart.x, axes.xaxis, axes.set_xscale),
        (chart.y, axes.yaxis, axes.set_yscale),
    ]:
        scale("log" if axis.scale == "log" else "linear")
        _label(axis, drawn)


def _label(axis: Axis, drawn: mpl.axis.Axis) -> None:
    drawn.set_label_text(shortened(axis.title, 40))
    if axis.ticks:
        slant: dict[str, Any] = (
            {"rotation": 40, "ha": "right"} if len("".join(axis.ticks)) > 30 else {}
        )
        drawn.set_ticks(range(len(axis.ticks)), [shortened(t, 14) for t in axis.ticks], **slant)
    elif axis.scale == "date":
        drawn.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
        drawn.set_major_formatter(ConciseDateFormatter(locator))
    elif axis.scale == "percent":
        drawn.set_major_formatter(PercentFormatter(1))
    else:
        if axis.scale == "linear":
            drawn.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        else:
            drawn.minorticks_off()
        drawn.set_major_formatter(FuncFormatter(lambda value, _: number(value, 8)))
