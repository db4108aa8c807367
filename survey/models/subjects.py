"""What a part of a study can be about. Each kind of problem has one class here."""

from abc import ABC, abstractmethod
from dataclasses import asdict
from typing import Any

from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.robots.spec import RobotSpec
from mlpie.problems.tables.problem import explain
from mlpie.problems.tables.spec import TableSpec
from mlpie.regression import hold_out
from mlpie.regression.model import Model
from mlpie.regression.portable.cells import counted
from mlpie.regression.report import Scores
from mlpie.runs.spec import RunSpec
from mlpie.runs.wiring import Wiring
from mlpie.search.engine import Candidate


class Subject(ABC):
    """Reads the ``spec`` of a StudyPart."""

    seats = 1  # What one person's search costs the server.
    wiring = Wiring()

    def __init__(self, part: Any) -> None:
        self.part = part

    @abstractmethod
    def summary(self) -> str: ...

    @abstractmethod
    def legend(self) -> dict[str, str]:
        """What each variable means. Raises InputError if the spec cannot be searched."""

    @abstractmethod
    def search(self, taste: EstimatorSettings, condition: Any, seed: int, asking: bool) -> RunSpec:
        """A search in that Condition, for a participant or, without ``asking``, a baseline."""

    @abstractmethod
    def scores(self, problem: Any, model: Candidate) -> dict[str, float | None]:
        """By the ends of the names of a BlindItem's fields."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Its entries in the protocol."""


class TableSubject(Subject):
    def summary(self) -> str:
        spec = self.part.spec
        return f"{spec['target']} from {counted(len(spec['features']), 'column')}"

    def legend(self) -> dict[str, str]:
        part = self.part
        variables = part.dataset.table.check(part.spec["target"], part.spec["features"])
        return {v.name: explain(v, part.meanings.get(v.column, "")) for v in variables}

    def search(self, taste: EstimatorSettings, condition: Any, seed: int, asking: bool) -> RunSpec:
        shared = {"split_seed": self.part.study.seed, "search": condition.search}
        spec = TableSpec.from_json(self.part.spec | shared, stored=True)
        return spec.spec(taste, condition.pacing, seed, asking)

    def scores(self, problem: Any, model: Candidate) -> dict[str, float | None]:
        whole = Model(model.formulas[0], model.detail["intercept"], model.detail["slope"])
        held_out = Scores.of(problem.test, whole.predict(problem.test.columns))
        return {"r2": model.quality, "test_r2": held_out.r2}

    def describe(self) -> dict[str, Any]:
        about = {"meanings": self.part.meanings, "rows": self.part.dataset.rows}
        return {**self.part.spec, **about, "held_out": hold_out.SHARE}


class RobotSubject(Subject):
    seats = 5

    def __init__(self, part: Any) -> None:
        self.spec = RobotSpec.from_json(part.spec)
        self.wiring = self.spec.wiring

    def summary(self) -> str:
        search = self.spec.search
        return f"{search.task.label}: {search.evaluations:,} controllers for each person"

    def legend(self) -> dict[str, str]:
        return self.spec.legend()

    def search(self, taste: EstimatorSettings, condition: Any, seed: int, asking: bool) -> RunSpec:
        return self.spec.spec(taste, seed, asking)

    def scores(self, problem: Any, model: Candidate) -> dict[str, float | None]:
        return {"reward": model.quality}

    def describe(self) -> dict[str, Any]:
        return {"robot": self.spec.search.to_json(), "pacing": asdict(self.spec.pacing)}


SUBJECTS: dict[str, type[Subject]] = {"table": TableSubject, "robot": RobotSubject}
