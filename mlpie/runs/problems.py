"""What the app needs to know of each kind of problem. A new kind is one line in PROBLEMS."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.utils.module_loading import import_string

from mlpie.formula import Shown
from mlpie.search.engine import Engine, State

if TYPE_CHECKING:
    from mlpie.runs.models import Run

PROBLEMS = {
    "table": "mlpie.runs.tables.problem.TableProblem",
}


@dataclass(frozen=True)
class Download:
    label: str
    suffix: str
    text: str


class Problem(ABC):
    """One run's problem. The web process makes these too, so heavy imports stay in the methods
    that only workers call: ``warm_up``, ``engine``, ``legend``, ``present`` and ``score``.
    """

    template: str  # Extends runs/result.html.
    quality_label: str
    checked_label: str  # For the quality on cases that the search never saw.

    def __init__(self, run: Run) -> None:
        self.run = run

    @classmethod
    @abstractmethod
    def warm_up(cls, interactive: bool) -> None:
        """Load what a person would otherwise wait for."""

    @abstractmethod
    def engine(self, state: State | None, threads: int) -> Engine: ...

    @abstractmethod
    def legend(self) -> dict[str, str]:
        """What each variable means."""

    def present(self, formulas: Shown) -> Shown:
        """The same formulas, as a pair shows them."""
        return formulas

    @abstractmethod
    def score(self, formulas: Shown, detail: dict[str, Any]) -> dict[str, Any]:
        """The data of a scorecard: "formulas", "size", "quality", "checked", and the problem's
        own. ``detail`` is the candidate's, or empty for a typed model. May raise InputError.
        """

    @abstractmethod
    def read(self, text: str) -> Shown:
        """A person's own model. Raises InputError."""

    @abstractmethod
    def downloads(self, card: dict[str, Any]) -> dict[str, Download]: ...

    @abstractmethod
    def page(self, card: dict[str, Any] | None) -> dict[str, Any]:
        """The problem's own context for the result page. With "waiting", the page looks again."""


def problem_of(run: Run) -> Problem:
    return import_string(PROBLEMS[run.spec.problem])(run)


def problem_classes() -> list[type[Problem]]:
    return [import_string(path) for path in PROBLEMS.values()]
