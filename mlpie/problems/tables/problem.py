"""Regression on a table, as a problem of the app."""

import hashlib
import json
from dataclasses import asdict
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from mlpie.errors import InputError
from mlpie.formula import Shown, var
from mlpie.formula.rewrite.signs import plain_signs
from mlpie.problems.tables.spec import HELD_OUT, TableTask
from mlpie.regression.data import Data, Variable
from mlpie.regression.exports import FORMS, spreadsheet_key
from mlpie.regression.model import Model
from mlpie.regression.report import Points, Scores, shown_model
from mlpie.regression.tables import limits
from mlpie.runs.models import Chore, Dataset, Run
from mlpie.runs.models.files import write_once
from mlpie.runs.problem import Download, Problem
from mlpie.search.engine import Candidate, Engine
from mlpie.stored import State

MEASURE_YARDSTICKS = "tables.fit-baselines"
MARKED_ROWS = 20_000  # On a larger table a pair keeps all its bars, and no click scans the rows.


def explain(variable: Variable, meaning: str) -> str:
    """A variable's line in a legend, given what its column means. It may be empty."""
    how = variable.meaning  # How it comes from the column, unless it is the column itself.
    return f"{how} ({meaning})" if how and meaning else how or meaning


class TableProblem(Problem):
    template = "tables/result.html"
    home = "home"
    noun = "formula"
    quality_noun = "Accuracy"
    quality_label = "R² on training rows"
    checked_label = "R² on held-out rows"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        assert run.dataset is not None
        self.dataset: Dataset = run.dataset
        self.task = task = TableTask.from_json(run.spec.task, stored=True)
        choice = json.dumps([task.target, task.features, task.weights, task.split_seed])
        # Runs on the same columns and split, such as all those of a study, share these files.
        self.folder = self.dataset.folder / hashlib.sha256(choice.encode()).hexdigest()[:24]

    @cached_property
    def train(self) -> Data:
        write_once(self.folder, self._split)
        return Data.load(self.folder / "train")

    @cached_property
    def test(self) -> Data:
        write_once(self.folder, self._split)
        return Data.load(self.folder / "test")

    def _split(self, folder: Path) -> None:
        task = self.task
        data = self.dataset.table.prepare(task.target, task.features, task.weights)
        train, test = data.split(task.split_seed, HELD_OUT)
        train.save(folder / "train")
        test.save(folder / "test")

    @classmethod
    def warm_up(cls, interactive: bool) -> None:
        if interactive:
            import_module("mlpie.regression.engine").warm_up()
        else:
            import_module("mlpie.regression.tables.reader")

    def engine(self, state: State | None, threads: int) -> Engine:
        from mlpie.regression.engine import RegressionEngine

        return RegressionEngine(self.train, self.task.search, self.run.spec.seed, threads, state)

    def legend(self) -> dict[str, str]:
        legend = {}
        for variable, values in zip(self.train.variables, self.train.x, strict=True):
            line = explain(variable, self.dataset.meanings.get(variable.column, ""))
            legend[variable.name] = line or f"a column, from {values.min():g} to {values.max():g}"
        return legend

    def present(self, formulas: Shown) -> Shown:
        if self.task.search.grammar:
            formulas = tuple(map(plain_signs, formulas))
        if self.train.rows > MARKED_ROWS:
            return formulas
        return tuple(formula.marked(self.train.columns) for formula in formulas)

    def score(self, formulas: Shown, found: Candidate | None) -> dict[str, Any]:
        model = shown_model(self.task.search.model(formulas[0], self.train), self.train, self.test)
        train, test = (Scores.of(d, model.predict(d.columns)) for d in (self.train, self.test))
        if train.r2 is None:
            raise InputError("The formula's errors are too large to measure.")
        return {
            "formulas": [model.whole.to_json()],
            "size": model.formula.size,
            "quality": train.r2,
            "checked": test.r2,
            "model": model.to_json(),
            "pole": model.crosses_pole(self.train),
            "train": asdict(train),
            "test": asdict(test),
        }

    def read(self, text: str) -> Shown:
        if not self.run.slices:
            raise InputError("The search has not begun yet. Try again in a moment.")
        sources = {variable.name: variable.column for variable in self.train.variables}
        formula = self.task.search.read(text, sources)
        Model.fit(formula, self.train)
        return (formula,)

    def downloads(self, card: dict[str, Any]) -> dict[str, Download]:
        parts = Model.from_json(card["model"]), self.train.variables, self.train.target
        return {
            name: Download(form.label, f"model{form.suffix}", form.write(*parts))
            for name, form in FORMS.items()
        }

    def page(self, card: dict[str, Any] | None) -> dict[str, Any]:
        if card is None:
            return {"limits": limits}
        model = Model.from_json(card["model"])
        chore = self.run.chores.filter(function=MEASURE_YARDSTICKS).first()
        chore = chore or Chore.order(MEASURE_YARDSTICKS, run=self.run)
        return {
            "target_name": self.train.target,
            "names": [str(var(name)) for name in self.train.names[:12]],
            "points": asdict(Points.of(model, self.test)),
            "grammar": self.task.search.grammar,
            "cells": spreadsheet_key(model, self.train.variables),
            "yardsticks": chore,
            "waiting": chore.pending,
            "notes": [*self.dataset.table.notes, *self.train.notes],
            "limits": limits,
        }
