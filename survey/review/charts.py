"""Charts as the JSON that static/js/review.js draws."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from survey.review.statistics import IntervalEstimate

LONGEST = 36

Chart = dict[str, Any]
Series = Mapping[
    str, Sequence[IntervalEstimate | None]
]  # For each name, a point or a gap at each label.


def chart(
    kind: str, x_title: str, y_title: str, labels: Sequence[str], series: Series, **options: Any
) -> Chart:
    """``kind`` is points, lines, or rows for points that lie on their side.

    The options are ``percent``, a ``reference`` value, and ``dots``: values to strew at each label.
    """
    return {
        "kind": kind,
        "x": x_title,
        "y": y_title,
        "labels": [_text(label) for label in labels],
        "series": [
            {"name": _text(name), "points": [point and vars(point) for point in points]}
            for name, points in series.items()
        ],
        **options,
    }


def _text(words: str) -> str:
    """Plotly reads tags and links in text, and gives a long name the room of the chart itself.

    Names often differ only at their ends, so the middle goes.
    """
    short = words if len(words) <= LONGEST else f"{words[: LONGEST // 2]}…{words[-LONGEST // 2 :]}"
    return escape(short, quote=False)
