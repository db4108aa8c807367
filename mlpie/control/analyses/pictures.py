"""Analyses as PNG files. The web process leaves this module, and so Matplotlib, alone."""

import io
from collections.abc import Sequence

from matplotlib.figure import Figure

from mlpie.control.analyses.base import Measured, SearchAnalysis


def picture_of(analysis: SearchAnalysis, entries: Sequence[Measured]) -> bytes | None:
    figure, file = Figure(dpi=110, layout="constrained"), io.BytesIO()
    analysis.draw(figure, entries)
    if not figure.axes:
        return None
    figure.savefig(file, format="png")
    return file.getvalue()
