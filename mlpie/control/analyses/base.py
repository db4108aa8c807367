"""What every analysis provides."""

from __future__ import annotations

import io
from abc import ABC, abstractmethod
from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from mlpie.control.spec import Spec
from mlpie.control.tasks.base import Agent
from mlpie.control.tasks.voxels.task import Voxels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mlpie.control.engine import ControlEngine

Values = dict[str, Any]


class Entry(NamedTuple):
    """What was measured of one search. A ``group`` is the searches that differ only in seed."""

    group: str
    seed: int
    values: Values


class Analysis(ABC):
    title: ClassVar[str]
    note: ClassVar[str]  # How to read it.
    columns: ClassVar[dict[str, tuple[str, str]]]  # The heading and the format of some values.

    def fits(self, spec: Spec) -> bool:
        return isinstance(spec.task, Voxels)

    @abstractmethod
    def measure(self, engine: ControlEngine) -> Values:
        """JSON, with a number or None for each column. The search must have a result."""

    def draw(self, figure: Figure, entries: Sequence[Entry]) -> None:
        """Fill the figure, if there is something to see."""
        return

    def picture(self, entries: Sequence[Entry]) -> bytes | None:
        """A PNG file."""
        from matplotlib.figure import Figure

        figure, file = Figure(dpi=110, layout="constrained"), io.BytesIO()
        self.draw(figure, entries)
        if not figure.axes:
            return None
        figure.savefig(file, format="png")
        return file.getvalue()

    def cells(self, entries: Sequence[Entry]) -> list[str]:
        """Each column's median over the entries that have a value, as text."""
        texts = []
        for name, (_, form) in self.columns.items():
            known = [each.values[name] for each in entries if each.values[name] is not None]
            texts.append(format(median(known), form) if known else "–")
        return texts


def grouped(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.group, []).append(entry)
    return groups


def champion(engine: ControlEngine) -> tuple[Voxels, Agent]:
    """The task and the best robot of a search on voxels."""
    task, best = engine.spec.task, engine.best()
    assert isinstance(task, Voxels) and best is not None
    return task, engine.solution(best).agent
