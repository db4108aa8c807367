"""The search on a table, the scores of its formulas, and the baselines beside them."""

from dataclasses import asdict
from typing import Any

from django.dispatch import receiver

from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.problems.tables.problem import ScoredFormula, TableProblem, explain
from mlpie.regression.engine import RegressionEngine, warm_up
from mlpie.regression.report import Scores, shown_model
from mlpie.runs.worker.solver import Solver
from mlpie.search.engine import Candidate, Engine
from mlpie.stored import State
from mlpie.work.process import warming_up


class TableSolver(TableProblem, Solver):
    def engine(self, state: State | None, threads: int) -> Engine:
        return RegressionEngine(self.train, self.spec.search, self.run.spec.seed, threads, state)

    def legend(self) -> dict[str, str]:
        legend = {}
        for variable, values in zip(self.train.variables, self.train.x, strict=True):
            line = explain(variable, self.dataset.meanings.get(variable.column, ""))
            legend[variable.name] = line or f"a column, from {values.min():g} to {values.max():g}"
        return legend

    def score(self, formulas: Shown, found: Candidate | None) -> ScoredFormula:
        unseen = self.test or self.train
        model = shown_model(self.spec.search.model(formulas[0], self.train), self.train, unseen)
        train, test = (Scores.of(d, model.predict(d.columns)) for d in (self.train, unseen))
        if train.r2 is None:
            raise InputError("The formula's errors are too large to measure.")
        return ScoredFormula(
            formulas=[model.whole.to_json()],
            size=model.formula.size,
            quality=train.r2,
            checked=test.r2 if self.test else None,
            model=model.to_json(),
            pole=model.crosses_pole(self.train),
            train=asdict(train),
            test=asdict(test),
        )


@receiver(warming_up)
def compile_search(interactive: bool, **_: Any) -> None:
    if interactive:
        warm_up()
