"""The form that starts a run on a table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from django import forms

from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.problems.tables.advice import (
    HOLD_OUTS,
    hold_out_label,
    likely_target,
    on_hold_out,
    on_outcome,
)
from mlpie.problems.tables.spec import PACINGS, TableSpec
from mlpie.regression.examples import EXAMPLES
from mlpie.regression.hold_out import HoldOut, HoldOuts, distinct
from mlpie.regression.outcome import KINDS
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import DEFAULT_OPERATORS, SearchSettings, sources_of
from mlpie.regression.tables.column import Column
from mlpie.regression.tables.limits import MAX_CATEGORIES
from mlpie.regression.tables.table import Table
from mlpie.runs.fields import option_field
from mlpie.runs.forms import EstimatorForm
from mlpie.runs.models import Dataset, Run
from mlpie.runs.steering import LimitForm

EFFORTS = [(1, "Normal"), (10, "10 times as long"), (100, "100 times as long")]
GRAMMAR = "<f> ::= <const> | <f> + <const> * <term>\n<term> ::= <var> | log(<var>)"
DIRECTIONS = {"": "No promise", "increasing": "Never falls", "decreasing": "Never rises"}
_FIRST_ROWS = 2000


@dataclass(frozen=True)
class ColumnRow:
    """A column's line of the form. ``coded`` is None unless its numbers could be labels."""

    column: Column
    used: bool
    required: bool
    coded: bool | None
    meaning: forms.BoundField
    unit: forms.BoundField | None
    direction: forms.BoundField | None


class BoundsForm(forms.Form):
    lowest = option_field(SearchSettings, "lowest", label="Never below", help_text="")
    highest = option_field(SearchSettings, "highest", label="Never above", help_text="")


class TableRunForm(EstimatorForm, BoundsForm, LimitForm):
    target = forms.ChoiceField(label="What should the formula predict?")
    outcome = option_field(TableSpec, "outcome", label="It is")
    hold_out = forms.ChoiceField(label="Rows to test it on", initial="auto")
    categories = forms.MultipleChoiceField(required=False)
    features = forms.MultipleChoiceField(required=False)
    required = forms.MultipleChoiceField(required=False)
    weights = forms.ChoiceField(
        label="Row weights",
        required=False,
        help_text="A row of weight 2 counts as two. The column stays out of the formula.",
    )
    operators = option_field(
        SearchSettings,
        "operators",
        initial=DEFAULT_OPERATORS,
        required=True,
        help_text="",
        error_messages={"required": "Choose at least one operator."},
    )
    loss = option_field(SearchSettings, "errors")
    units = option_field(SearchSettings, "units")
    max_size = option_field(SearchSettings, "max_size")
    max_nesting = option_field(SearchSettings, "max_nesting")
    start = forms.CharField(
        label="Start from your own formula",
        required=False,
        help_text="Use the columns' names, + - * / ^ and functions such as log(…) or max(…, …).",
    )
    grammar = option_field(
        SearchSettings,
        "grammar",
        widget=forms.Textarea(
            {"class": "code", "rows": 4, "spellcheck": "false", "placeholder": GRAMMAR}
        ),
        help_text="Rules in BNF, in place of the operators above. The first is the whole formula. "
        "Name columns, or write <var> for any column and <const> for a fitted number.",
    )
    effort = forms.TypedChoiceField(
        label="Length of the search",
        choices=EFFORTS,
        coerce=int,
        help_text="After your last answer, a normal search takes some seconds.",
    )
    preset = option_field(SearchSettings, "preset")
    seed = forms.IntegerField(
        min_value=0,
        max_value=2**31 - 1,
        initial=0,
        help_text="Decides the held-out rows and the search's random choices.",
    )

    def __init__(self, dataset: Dataset, data: Any = None) -> None:
        super().__init__(dataset.owner, data)
        self.dataset, table = dataset, dataset.table
        for name in ("target", "features", "required", "categories"):
            self.set_choices(name, zip(table.names, table.names, strict=True))
        numeric = [column.name for column in table.columns if column.kind == "number"]
        self.set_choices("weights", [("", "None"), *zip(numeric, numeric, strict=True)])
        target = EXAMPLES[dataset.example].target if dataset.example else likely_target(table)
        # What the user declared for the last run on this table still holds of it.
        last = dataset.runs.filter(owner=dataset.owner).first()
        before = TableSpec.from_json(last.spec.task, stored=True) if last else TableSpec(target)
        # The page leaves out whichever column is the target, so it is ticked like the rest.
        features, units = table.default_features(), dict(before.column_units)
        self.initial.update(target=target, features=features, categories=before.categories)
        for index, column in enumerate(table.columns):
            self.fields[f"meaning{index}"] = forms.CharField(
                initial=dataset.meanings.get(column.name, ""),
                max_length=200,
                required=False,
                widget=forms.TextInput({"aria-label": f"What {column.name} means"}),
            )
            if column.kind == "number":
                self.fields[f"unit{index}"] = forms.CharField(
                    label=f"The unit of {column.name}",
                    initial=units.get(column.name, _unit_of(column)),
                    max_length=100,
                    required=False,
                    widget=forms.TextInput({"aria-label": f"The unit of {column.name}"}),
                )
            if column.kind in ("number", "date", "yes/no"):
                self.fields[f"direction{index}"] = forms.ChoiceField(
                    label=f"The prediction as {column.name} rises",
                    choices=DIRECTIONS,
                    required=False,
                    widget=forms.Select({"aria-label": f"The prediction as {column.name} rises"}),
                )
        self._advise(target)

    def _advise(self, usual_target: str) -> None:
        """Say in each of two menus what "auto" comes to, and under it why."""
        table, target = self.dataset.table, self["target"].value()
        target = target if target in table.names else usual_target
        menus = {
            "outcome": (on_outcome, KINDS.items()),
            "hold_out": (on_hold_out, _hold_outs(table)),
        }
        for name, (advise, choices) in menus.items():
            advice = advise(table, target, self[name].value() or "auto")
            self.set_choices(name, [("auto", advice.automatic), *choices])
            self[name].help_text = self.fields[name].help_text = advice.sentence

    def columns(self) -> list[ColumnRow]:
        used, required, coded = (
            self[name].value() or () for name in ("features", "required", "categories")
        )
        table = self.dataset.table
        return [
            ColumnRow(
                column,
                column.name in used,
                column.name in required,
                column.name in coded if _may_be_codes(table, column) else None,
                self[f"meaning{index}"],
                self[f"unit{index}"] if column.kind == "number" else None,
                self[name] if (name := f"direction{index}") in self.fields else None,
            )
            for index, column in enumerate(table.columns)
        ]

    def table_spec(self, second_file: str = "") -> TableSpec:
        """What a valid form asks for. Raises InputError if that does not suit the table.

        ``second_file`` is a path from the dataset's folder.
        """
        data, table = self.cleaned_data, self.dataset.table
        apart = (data["target"], data["weights"])
        required = [name for name in data["required"] if name not in apart]
        wanted = {*data["features"], *required}.difference(apart)
        if not wanted:
            raise InputError("Tick at least one column, besides the one to predict.")
        # The thesis has its own operators, unless others were chosen on purpose.
        as_offered = data["preset"] == "thesis" and "operators" not in self.changed_data
        grammar = data["grammar"] if data["grammar"].strip() else ""
        directions = {
            row.column.name: data[row.direction.name]
            for row in self.columns()
            if row.direction is not None and row.column.name not in apart
        }
        search = SearchSettings(
            preset=data["preset"],
            operators=() if as_offered or grammar else data["operators"],
            max_size=data["max_size"],
            max_nesting=data["max_nesting"],
            required=tuple(required),
            grammar=grammar,
            errors=data["loss"],
            units=data["units"],
            increasing=tuple(name for name, way in directions.items() if way == "increasing"),
            decreasing=tuple(name for name, way in directions.items() if way == "decreasing"),
            lowest=data["lowest"],
            highest=data["highest"],
            **self.limit().to_json(),
        )
        categories = tuple(name for name in data["categories"] if name in wanted)
        typed_units = {
            row.column: data[row.unit.name] for row in self.columns() if row.unit is not None
        }
        spec = TableSpec(
            data["target"],
            tuple(name for name in table.names if name in wanted),
            data["weights"] or None,
            data["seed"],
            search,
            outcome=data["outcome"],
            hold_out=HoldOuts().read(f"file:{second_file}" if second_file else data["hold_out"]),
            column_units=tuple(
                (column.name, unit)
                for column, unit in typed_units.items()
                if unit != _unit_of(column) and column.name not in categories
            ),
            categories=categories,
        )
        return spec.resolved(table)

    def start_run(self, task: TableSpec, asking: bool, **fields: Any) -> Run:
        """Start the form's run. Raises InputError if the choices do not suit the table."""
        data, dataset = self.cleaned_data, self.dataset
        sources = sources_of(task.variables(dataset.table))
        space = SearchSpace(task.search, sources)
        space.usable()
        typed: list[Shown] = [(space.read(data["start"]),)] if data["start"] else []
        for (formula,) in typed:
            task.check_finite(dataset.table, formula)
        if task.search.grammar:
            task.check_grammar(dataset.table)
            asking &= not space.language().has_one_shape  # Or there is no pair to ask.
        pacing = PACINGS["grammar" if task.search.grammar else data["preset"]]
        pacing = replace(pacing, budget=pacing.budget * data["effort"])
        spec = task.spec(self.estimator_settings(), pacing, data["seed"], asking)
        meanings = {row.column.name: data[row.meaning.name] for row in self.columns()}
        Dataset.objects.filter(pk=dataset.pk).update(meanings=meanings)
        title = f"{task.target} in {dataset.title}"
        return Run.start(spec, typed, owner=dataset.owner, dataset=dataset, title=title, **fields)


def _unit_of(column: Column) -> str:
    return column.unit.symbol if column.unit else ""


def _may_be_codes(table: Table, column: Column) -> bool:
    if column.kind != "number" or not column.usable:
        return False
    first = table.values_of(column)[:_FIRST_ROWS]
    few = distinct(first) <= min(MAX_CATEGORIES, len(first) / 2)
    return column.looks_coded or (few and not np.any(first % 1 > 0))


def _hold_outs(table: Table) -> list[tuple[str, Any]]:
    """Any column may name groups, but only some can order the rows."""
    known = [column for column in table.columns if column.kind != "empty"]
    ordered = [column for column in known if column.kind in ("date", "number") or column.order]

    def by(kind: str, columns: list[Column]) -> list[tuple[str, str]]:
        each = (HoldOut(kind, column.name) for column in columns)
        return [(str(hold_out), hold_out_label(hold_out)) for hold_out in each]

    return [
        *((kind, HOLD_OUTS[kind]) for kind in ("random", "file")),
        ("By group", by("group", known)),
        ("By time", by("time", ordered)),
    ]
