"""What every analysis provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from mlpie.control.engine import ControlEngine
from mlpie.control.spec import Spec
from mlpie.control.tasks.base import Agent
from mlpie.control.tasks.voxels.task import Voxels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Values = dict[str, Any]


class Measured(NamedTuple):
    """What was measured of one search. A ``group`` is the searches that differ only in seed."""

    group: str
    seed: int
    values: Values


class SearchAnalysis(ABC):
    title: ClassVar[str]
    note: ClassVar[str]  # How to read it.
    former_note: ClassVar[str] = ""  # For results that release 0.1 stored, if they mean another.
    columns: ClassVar[dict[str, tuple[str, str]]]  # The heading and the format of some values.

    def fits(self, spec: Spec) -> bool:
        return isinstance(spec.task, Voxels)

    @abstractmethod
    def measure(self, engine: ControlEngine) -> Values:
        """JSON, with a number or None for each column. The search must have a result."""

    def draw(self, figure: Figure, entries: Sequence[Measured]) -> None:
        """Fill the figure, if there is something to see."""
        return

    def cells(self, entries: Sequence[Measured]) -> list[str]:
        """Each column's median over the entries that have a value, as text."""
        texts = []
        for name, (_, form) in self.columns.items():
            known = [each.values[name] for each in entries if each.values[name] is not None]
            texts.append(format(median(known), form) if known else "–")
        return texts


def grouped(entries: Sequence[Measured]) -> dict[str, list[Measured]]:
    groups: dict[str, list[Measured]] = {}
    for entry in entries:
        groups.setdefault(entry.group, []).append(entry)
    return groups


def champion(engine: ControlEngine) -> tuple[Voxels, Agent]:
    """The task and the best robot of a search on voxels."""
    task, best = engine.spec.task, engine.best()
    assert isinstance(task, Voxels) and best is not None
    return task, engine.solution(best).agent
