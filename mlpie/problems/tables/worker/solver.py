"""The search on a table, and the scores of its formulas."""

from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from django.dispatch import receiver

from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.problems.tables.problem import ScoredFormula, TableProblem, explain
from mlpie.problems.tables.tasks import Refit
from mlpie.regression.classes import (
    AnyModel,
    from_steps,
    model_from_json,
    model_of,
    size_of,
    step_rows,
    steps_of,
)
from mlpie.regression.data import Data
from mlpie.regression.engine import warm_up
from mlpie.regression.polish import rounded
from mlpie.regression.portable.cells import counted
from mlpie.regression.report import Scores
from mlpie.regression.searching import TableEngine, engine_for, refit
from mlpie.runs.models import BackgroundTask
from mlpie.runs.worker.scoring import store_card
from mlpie.runs.worker.solver import Solver
from mlpie.runs.worker.states import stored_state
from mlpie.search.engine import Candidate, Engine
from mlpie.search.readability import by_size
from mlpie.stored import State, unpack
from mlpie.work.process import warming_up
from mlpie.work.registry import perform


class TableSolver(TableProblem, Solver):
    def engine(self, state: State | None, threads: int) -> Engine:
        return engine_for(self.train, self.spec.search, self.run.spec.seed, threads, state)

    def legend(self) -> dict[str, str]:
        legend = self.train.outcome.legend(self.train.target)
        for variable, values in zip(self.train.variables, self.train.x, strict=True):
            line = explain(variable, self.dataset.meanings.get(variable.column, ""))
            legend[variable.name] = line or f"a column, from {values.min():g} to {values.max():g}"
        for category in self.train.categories:
            meaning = self.dataset.meanings.get(category.name) or "a category"
            legend[category.name] = f"{meaning}: each level stands for the number in its table"
        return legend

    def score(self, formulas: Shown, found: Candidate | None) -> ScoredFormula:
        train = self.train
        found = found or self._typed_engine.assess(formulas, by_size)
        return self.scored(model_of(found, train.outcome), train)

    @cached_property
    def _typed_engine(self) -> TableEngine:
        """The run's own engine, which fits a typed formula as it fits the others."""
        return engine_for(self.train, self.spec.search, self.run.spec.seed, 1, self.engine_state())

    def engine_state(self) -> State | None:
        """As of the run's latest slice."""
        stored = stored_state(self.run)
        return unpack(stored)["engine"] if stored else None

    def scored(self, exact: AnyModel, fitted: Data) -> ScoredFormula:
        """The model as it is shown and downloaded, rounded, with its scores.

        Held-out rows can only keep digits and absolute-value bars that would otherwise be dropped.
        """
        unseen = self.test or fitted
        rows = list(zip(step_rows(fitted), step_rows(unseen), strict=True))
        steps = [
            rounded(step, self.search, *(both := [each for each in sides if each.rows])).marked(
                *both
            )
            for step, sides in zip(steps_of(exact), rows, strict=True)
        ]
        model = from_steps(steps, fitted.outcome)
        train, test = (Scores.of(each, model.predict(each.columns)) for each in (fitted, unseen))
        if train.explained is None:
            raise InputError("The formula's errors are too large to measure.")
        return ScoredFormula(
            formulas=[step.whole.to_json() for step in steps],
            size=size_of(model),
            quality=train.explained,
            checked=test.explained if self.test else None,
            model=model.to_json(),
            pole=any(step.crosses_pole(fitted) for step in steps),
            train=asdict(train),
            test=asdict(test),
        )


@perform.register
def refit_to_all_rows(wanted: Refit, task: BackgroundTask) -> None:
    solver = TableSolver(run := task.own_run)
    card, rows = run.scorecards.get(key=wanted.source).model, solver.all_rows
    refitted = solver.scored(refit(model_from_json(card.model), rows, solver.search), rows)
    origin = f"Refitted to all {counted(rows.rows, 'row')}"
    before = {"checked": card.checked, "test": card.test, "before_refit": card.model}
    store_card(run, replace(refitted, origin=origin, **before), wanted.key)


@receiver(warming_up)
def compile_search(interactive: bool, **_: Any) -> None:
    if interactive:
        warm_up()
