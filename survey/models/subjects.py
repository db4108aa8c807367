"""What a part of a study can be about. Each kind of problem has one class here."""

from abc import ABC, abstractmethod
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.robots.spec import RobotSpec
from mlpie.problems.tables.problem import explain
from mlpie.problems.tables.spec import TableSpec
from mlpie.regression import hold_out
from mlpie.regression.classes import model_of, steps_of
from mlpie.regression.data import Variable, categories_of
from mlpie.regression.portable.cells import counted
from mlpie.runs.spec import RunSpec
from mlpie.runs.wiring import ModelWiring
from mlpie.search.engine import Candidate
from survey.stimuli.inputs import grid, grid_of
from survey.stimuli.listing import read_listing

USUAL_RANGE = (1, 10)  # Of a listed formula's variable.


class Subject(ABC):
    """Reads the ``spec`` of a StudyPart."""

    seats = 0  # What one person's search costs the server.
    wiring = ModelWiring()

    def __init__(self, part: Any) -> None:
        self.part = part

    @abstractmethod
    def summary(self) -> str: ...

    @abstractmethod
    def legend(self) -> dict[str, str]:
        """What each name means. Raises InputError if the spec cannot be used."""

    @abstractmethod
    def grids(self, problem: Any) -> dict[str, list[float]]:
        """The values that tasks give each variable. ``problem`` is that of a finished search."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Its entries in the protocol."""

    def examples(self, legend: dict[str, str]) -> list[str]:
        """The names that the introduction explains."""
        return sorted(legend)


class SearchedSubject(Subject):
    """One whose formulas come from a search, which each participant steers."""

    seats = 1

    @abstractmethod
    def search(self, taste: EstimatorSettings, condition: Any, seed: int, asking: bool) -> RunSpec:
        """A search in that Condition, for a participant or, without ``asking``, a baseline."""

    @abstractmethod
    def scores(self, problem: Any, model: Candidate) -> dict[str, float | None]:
        """By the ends of the names of a BlindItem's fields."""

    def outputs(self, problem: Any) -> dict[str, str]:
        """The labels of its formulas that only a search's rows tell, with their meanings."""
        return {}

    def settled(self, conditions: list[Any]) -> dict[str, Any]:
        """The spec to freeze. Raises InputError if one of the conditions cannot search with it."""
        self.search(EstimatorSettings(), conditions[0], 0, asking=True)
        return self.part.spec

    def whole(self, problem: Any, model: Candidate) -> Shown:
        """The model with any part that its search leaves out of pairs."""
        return model.formulas

    def shown(self, problem: Any, model: Candidate) -> Shown:
        """The model as the blind survey shows it."""
        return model.formulas


class TableSubject(SearchedSubject):
    def __init__(self, part: Any) -> None:
        self.part, self.wiring = part, ModelWiring(tuple(part.outputs))

    def outputs(self, problem: Any) -> dict[str, str]:
        return problem.train.outcome.legend(problem.train.target)

    def summary(self) -> str:
        spec = self.part.spec
        return f"{spec['target']} from {counted(len(spec['features']), 'column')}"

    def legend(self) -> dict[str, str]:
        part = self.part
        variables = TableSpec.from_json(part.spec, stored=True).variables(part.dataset.table)
        categories = {
            each.name: part.meanings.get(each.name, "") for each in categories_of(variables)
        }
        return {variable.name: self._meaning(variable) for variable in variables} | categories

    def _meaning(self, variable: Variable) -> str:
        say, meaning = self.part.study.say, self.part.meanings.get(variable.column, "")
        if variable.level is not None:
            how = say("indicator", column=variable.column, level=variable.level)
        elif variable.origin:
            how = say("days", origin=variable.origin, column=variable.column)
        else:
            return meaning if meaning == variable.meaning else explain(variable, meaning)
        return f"{how} ({meaning})" if meaning else how

    def examples(self, legend: dict[str, str]) -> list[str]:
        """A category stands for its indicators, which are named [category = level]."""
        return sorted(
            name
            for name in legend
            if name[1:].partition(" = ")[0] not in legend or " = " not in name
        )

    def search(self, taste: EstimatorSettings, condition: Any, seed: int, asking: bool) -> RunSpec:
        return self._spec(condition).spec(taste, condition.pacing, seed, asking)

    def settled(self, conditions: list[Any]) -> dict[str, Any]:
        """All conditions predict the same kind of outcome: a number, if the thesis's takes part."""
        table, specs = self.part.dataset.table, list(map(self._spec, conditions))
        deciding = min(specs, key=lambda spec: spec.search.preset != "thesis")
        outcome = deciding.resolved(table).outcome
        for spec in specs:
            replace(spec, outcome=outcome).variables(table)
        return self.part.spec | {"outcome": outcome}

    def _spec(self, condition: Any) -> TableSpec:
        shared = {"split_seed": self.part.study.seed, "search": condition.search}
        return TableSpec.from_json(self.part.spec | shared, stored=True)

    def grids(self, problem: Any) -> dict[str, list[float]]:
        return {
            name: grid_of(column) for name, column in problem.train.sample(2000).columns.items()
        }

    def whole(self, problem: Any, model: Candidate) -> Shown:
        return tuple(step.whole for step in steps_of(model_of(model, problem.train.outcome)))

    def shown(self, problem: Any, model: Candidate) -> Shown:
        """Whole, but under the thesis's method and the first protocol as it was published."""
        published = problem.spec.search.preset == "thesis" or self.part.study.version == 1
        return model.formulas if published else self.whole(problem, model)

    def scores(self, problem: Any, model: Candidate) -> dict[str, float | None]:
        scores: dict[str, float | None] = {"r2": model.quality}
        if test := problem.test:
            with np.errstate(all="ignore"):
                predicted = model_of(model, test.outcome).predict(test.columns)
                held_out = test.outcome.explained(test.y, predicted, test.weights)
            scores["test_r2"] = held_out if np.isfinite(held_out) else None
        return scores

    def describe(self) -> dict[str, Any]:
        dataset = self.part.dataset
        about = {"meanings": self.part.meanings, "table": dataset.title, "example": dataset.example}
        spec = {k: v for k, v in self.part.spec.items() if k not in ("search", "split_seed")}
        return {**spec, **about, "rows": dataset.rows, "held_out": hold_out.SHARE}


class RobotSubject(SearchedSubject):
    seats = 5

    def __init__(self, part: Any) -> None:
        stored = RobotSpec.from_json(part.spec)  # Baselines get the search that people steer.
        self.part, self.spec = part, replace(stored, search=stored.search.for_steering())
        self.wiring = self.spec.wiring

    def summary(self) -> str:
        search = self.spec.search
        return f"{search.task.label}: {search.evaluations:,} controllers for each person"

    def legend(self) -> dict[str, str]:
        legend = self.spec.legend()
        return {name: self.part.meanings.get(name) or usual for name, usual in legend.items()}

    def examples(self, legend: dict[str, str]) -> list[str]:
        return self.wiring.examples(legend)

    def search(self, taste: EstimatorSettings, condition: Any, seed: int, asking: bool) -> RunSpec:
        return self.spec.spec(taste, seed, asking)

    def grids(self, problem: Any) -> dict[str, list[float]]:
        return {name: grid(-1, 1) for name in self.legend() if name not in self.wiring.outputs}

    def scores(self, problem: Any, model: Candidate) -> dict[str, float | None]:
        return {"reward": model.quality}

    def describe(self) -> dict[str, Any]:
        search = {"robot": self.spec.search.to_json(), "pacing": asdict(self.spec.pacing)}
        return {**search, "meanings": self.part.meanings}


class ListedSubject(Subject):
    """The researcher's own formulas. Its spec has their text as "formulas", each variable's
    "ranges", and how many "pairs" each person gets.
    """

    def __init__(self, part: Any) -> None:
        self.part, self.listing = part, read_listing(part.spec["formulas"])
        self.pairs = min(part.spec["pairs"], len(self.listing.pairs))

    def summary(self) -> str:
        formulas = counted(len(self.listing.formulas), "formula")
        return f"{formulas} of your own: {counted(self.pairs, 'pair')} for each person, no search"

    def legend(self) -> dict[str, str]:
        if not (self.pairs or self.part.study.task_sets):
            raise InputError(f"“{self.part}” has neither pairs nor tasks. Give it one of them.")
        return {name: self.part.meanings.get(name, "") for name in self.listing.variables}

    def grids(self, problem: Any = None) -> dict[str, list[float]]:
        ranges = self.part.spec["ranges"]
        return {name: grid(*ranges.get(name, USUAL_RANGE)) for name in self.listing.variables}

    def describe(self) -> dict[str, Any]:
        return {**self.part.spec, "meanings": self.part.meanings}


SUBJECTS: dict[str, type[Subject]] = {
    "table": TableSubject,
    "robot": RobotSubject,
    "formulas": ListedSubject,
}
