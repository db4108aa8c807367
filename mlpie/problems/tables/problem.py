"""Regression on a table, as a problem of the app."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from mlpie.errors import InputError
from mlpie.formula import Shown, var
from mlpie.formula.rewrite.signs import plain_signs
from mlpie.problems.tables.assessments import (
    Evidence,
    explanation_of,
    page_parts,
    remembered_contradictions,
)
from mlpie.problems.tables.forms import BoundsForm
from mlpie.problems.tables.spec import TableSpec
from mlpie.problems.tables.tasks import TryPromise
from mlpie.regression.classes import for_each_step, model_from_json, step_rows
from mlpie.regression.cross_validation import CrossValidation
from mlpie.regression.data import Data, Variable
from mlpie.regression.explain.assessment import Assessment, Trial
from mlpie.regression.explain.evidence import RESAMPLES, Comparison, Stability
from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.explain.fit import ModelOnRows
from mlpie.regression.explain.linearised import Linearised
from mlpie.regression.explain.settings import setting_rows
from mlpie.regression.exports import FORMS, to_json
from mlpie.regression.model import Model, require_finite
from mlpie.regression.outcome import NUMBER, Outcome
from mlpie.regression.portable.cells import counted
from mlpie.regression.promises import check_promises, in_words, nothing_found
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import SearchSettings, members, sources_of
from mlpie.regression.spreadsheet import spreadsheet_key
from mlpie.regression.tables import limits
from mlpie.runs.models import Dataset, Run
from mlpie.runs.models.files import derived, remove
from mlpie.runs.problem import Download, Problem, ScoredModel
from mlpie.runs.reports import listings
from mlpie.runs.wiring import ModelWiring
from mlpie.search.limit import Limit
from mlpie.search.steering import Step, steered

MARKED_ROWS = 20_000  # On a larger table a pair keeps all its bars, and no click scans the rows.


def explain(variable: Variable, meaning: str) -> str:
    """A variable's line in a legend, given what its column means. It may be empty."""
    how = variable.meaning  # How it comes from the column, unless it is the column itself.
    return f"{how} ({meaning})" if how and meaning else how or meaning


@dataclass(frozen=True, kw_only=True)
class ScoredFormula(ScoredModel):
    model: dict[str, Any]  # A Model, as JSON.
    pole: bool  # Whether it has one between the training rows.
    train: dict[str, Any]  # Scores, as JSON.
    test: dict[str, Any]
    before_refit: dict[str, Any] | None = None  # The model that ``test`` scores, if not this one.


class TableProblem(Problem, name="table"):
    scored_class = ScoredFormula
    template = "tables/result.html"
    home = "home"
    noun = "formula"
    quality_noun = "Accuracy"

    def __init__(self, run: Run) -> None:
        assert run.dataset is not None
        self.run = run
        self.dataset: Dataset = run.dataset
        self.spec = spec = TableSpec.from_json(run.spec.task, stored=True)
        choice = json.dumps(spec.rows_key())
        # Runs on the same columns and split, such as all those of a study, share these files.
        self.folder = self.dataset.folder / hashlib.sha256(choice.encode()).hexdigest()[:24]

    @property
    def outcome(self) -> Outcome:
        return NUMBER if self.spec.outcome == "number" else self.train.outcome

    @cached_property
    def search(self) -> SearchSettings:
        """The spec's settings, as the person has steered them since."""
        return steered(self.spec.search, self.run.steps())

    @property
    def columns(self) -> list[str]:
        """Those that a formula may still use."""
        columns = dict.fromkeys(variable.column for variable in self.train.variables)
        return [column for column in columns if column not in self.search.forbidden]

    @property
    def rules(self) -> str:
        """A text that changes with each step that allows other formulas."""
        return ",".join(str(step.number) for step in self.run.steps() if step.redirects)

    @property
    def measure(self) -> str:
        return "R²" if self.spec.outcome == "number" else "deviance explained"

    @property
    def quality_label(self) -> str:
        return f"{self.outcome.measure} on training rows"

    @property
    def checked_label(self) -> str:
        return f"{self.outcome.measure} on held-out rows"

    @cached_property
    def train(self) -> Data:
        return derived(self.folder, self._split, lambda folder: Data.load(folder / "train"))

    @cached_property
    def test(self) -> Data | None:
        """The held-out rows, unless the run is cross-validated."""
        if self.spec.fits_all_rows:
            return None
        return derived(self.folder, self._split, lambda folder: Data.load(folder / "test"))

    @cached_property
    def all_rows(self) -> Data:
        """For a model that was refitted."""
        if self.test is None:
            return self.train
        joined = partial(self.train.followed_by, self.test)
        return derived(self.folder / "all", lambda folder: joined().save(folder), Data.load)

    @property
    def wiring(self) -> ModelWiring:
        return ModelWiring(tuple(self.outcome.legend(self.spec.target)))

    def _split(self, folder: Path) -> None:
        train, test = self.spec.split(self.dataset.table, self.dataset.folder)
        train.save(folder / "train")
        if test:
            test.save(folder / "test")

    def present(self, formulas: Shown) -> Shown:
        if self.spec.search.grammar:
            formulas = tuple(map(plain_signs, formulas))
        if self.train.rows > MARKED_ROWS:
            return formulas
        return tuple(formula.marked(self.train.columns) for formula in formulas)

    def read(self, text: str) -> Shown:
        if not self.run.slices:
            raise InputError("The search has not begun yet. Try again in a moment.")
        sources = {variable.name: variable.column for variable in self.train.variables}
        steps = step_rows(self.train)
        texts = text.split(";") if len(steps) > 1 else [text]
        read = SearchSpace(self.search, sources).read
        formulas = for_each_step(tuple(map(read, texts)), len(steps))
        for formula, rows in zip(formulas, steps, strict=True):
            require_finite(formula, rows)
        return formulas

    def limit(self, steps: Sequence[Step]) -> Limit:
        return steered(self.spec.search, steps).limit

    def check_steps(self, steps: Sequence[Step]) -> None:
        search = steered(self.spec.search, steps)
        if any(step.redirects for step in steps):
            if not self.run.slices:
                raise InputError("The search has not begun yet. Try again in a moment.")
            SearchSpace(search, sources_of(self.train.variables)).usable()
            check_promises(search, self.outcome, self.train.y)

    def editable(self, card: ScoredFormula) -> bool:
        """A model that was refitted to all rows is not, as the held-out ones would steer it."""
        own = self.spec.search.method == "default" and self.outcome.kind != "class"
        return own and not card.before_refit

    def expected(self, card: ScoredFormula) -> float:
        """The quality of an editable model on new rows, as the training rows suggest it.

        A number that was fixed counts as fitted, since it was chosen with the same rows in view.
        """
        model = Model.from_json(card.model)
        exponents = {node.args[1].value for node in model.whole.walk() if node.op == "pow"}
        model = replace(model, fixed=tuple(x for x in model.fixed if x == 1 or x in exponents))
        return Linearised(ModelOnRows(model, self.train)).left_out

    def downloads(self, card: ScoredFormula) -> dict[str, Download]:
        rows = self.all_rows if card.before_refit else self.train
        parts = model_from_json(card.model), rows.variables, rows.target
        builders: dict[str, Any] = {n: partial(form.write, *parts) for n, form in FORMS.items()}
        builders["json"] = lambda: to_json(*parts, self.explanation(card).uncertainty)
        return {
            name: Download(form.label, f"model{form.suffix}", builders[name])
            for name, form in FORMS.items()
        }

    def explanation(self, card: ScoredFormula) -> Explanation:
        rows = self.all_rows if card.before_refit else self.train
        return explanation_of(self.folder, card.model, rows)

    def trial(self, card: ScoredFormula, validation: CrossValidation | None) -> Trial | None:
        """The model on the held-out rows, or the cross-validated search at the model's size."""
        how = self.spec.hold_out.sentence(self.train, self.test)
        if self.test is None:
            return Trial(*validation.predicted(self.train, card.size), how) if validation else None
        tried = explanation_of(self.folder, card.before_refit or card.model, self.train)
        return Trial.held_out(tried, self.test, how)

    def assessment(
        self,
        card: ScoredFormula,
        trial: Trial | None,
        comparison: Comparison | None,
        stability: Stability | None,
    ) -> Assessment:
        listed = next((each for each in listings(self.run) if each.card.key == card.key), None)
        suggested = bool(listed and listed.suggested)
        own = bool(self.search.grammar or (listed and listed.typed))
        return Assessment(self.explanation(card), trial, comparison, stability, suggested, own)

    @property
    def notes(self) -> list[str]:
        """On how the table was read, and what was left out."""
        second_file = self.test.notes if self.test else ()
        return list(dict.fromkeys([*self.dataset.table.notes, *self.train.notes, *second_file]))

    @property
    def settings(self) -> list[tuple[str, str]]:
        run, prior = self.run, self.run.spec.estimator.prior
        taste = [("Taste to start from", counted(prior.answers, "answer"))] if prior else []
        return [
            ("Table", self.dataset.title),
            *((f"Read with {name}", str(value)) for name, value in self.dataset.options.items()),
            *setting_rows(self.spec),
            ("Seed of the search", str(run.spec.seed)),
            ("Budget", counted(run.budget, "formula")),
            *setting_rows(run.spec.estimator)[:1],
            *taste,
        ]

    def page(self, card: ScoredFormula | None) -> dict[str, Any]:
        context = {"limits": limits, "grammar": self.spec.search.grammar, "settings": self.settings}
        context |= self._promises() if self.run.slices else {}
        if card is None:
            return context | {"waiting": context.get("trying")}
        evidence = Evidence.ordered(self.run, self.spec.cross_validate, self.rules)
        trial = self.trial(card, evidence.validation)
        assessment = self.assessment(card, trial, evidence.comparison, evidence.finished_stability)
        return context | {
            "parts": page_parts(assessment, self.dataset.meanings),
            "verdict": assessment.verdict,
            "evidence": evidence,
            "resamples": RESAMPLES,
            "waiting": evidence.pending or context.get("trying"),
            "names": [str(var(name)) for name in self.train.names[:12]],
            "cells": spreadsheet_key(model_from_json(card.model), self.train.variables),
            "notes": self.notes,
            "editable": self.editable(card),
        }

    def _promises(self) -> dict[str, Any]:
        trial, sources = self.run.tasks.of(TryPromise).last(), sources_of(self.train.variables)
        # One that has just logged its step is awaited too, as this copy of the run lacks the step.
        fresh = trial and trial.arguments["logged"] == self.run.logged
        return {
            "trying": trial and (trial.pending or (fresh and not trial.error)),
            "refusal": trial.error if trial and fresh else "",
            "nothing_found": nothing_found(self.search),
            "directed": [name for name in self.columns if len(members(name, sources)) == 1],
            "promised": in_words(self.search),
            "bounds": BoundsForm(initial=vars(self.search), auto_id="bound-%s"),
            "contradictions": remembered_contradictions(self.folder, self.search, self.train),
        }


@receiver(post_delete, sender=Run)
def _drop_splits_later(instance: Run, **_: Any) -> None:
    if instance.dataset_id:
        transaction.on_commit(partial(_drop_unused_splits, instance.dataset_id))


def _drop_unused_splits(dataset_id: UUID) -> None:
    unused = set(Dataset(pk=dataset_id).folder.glob("[0-9a-f]" * 24))
    runs = Run.objects.filter(dataset=dataset_id).select_related("dataset", "setup").iterator(20)
    for run in takewhile(lambda _: unused, runs):
        unused.discard(TableProblem(run).folder)
    for folder in unused:
        remove(folder)
