"""The form that starts a run on a table."""

from dataclasses import replace
from typing import Any

from django import forms

from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.problems.tables.spec import PACINGS, TableSpec
from mlpie.regression.examples import EXAMPLES
from mlpie.regression.settings import DEFAULT_OPERATORS, SearchSettings
from mlpie.runs.fields import option_field
from mlpie.runs.forms import EstimatorForm
from mlpie.runs.models import Dataset, Run

EFFORTS = [(1, "Normal"), (10, "10 times as long"), (100, "100 times as long")]
GRAMMAR = "<f> ::= <const> | <f> + <const> * <term>\n<term> ::= <var> | log(<var>)"


class TableRunForm(EstimatorForm):
    target = forms.ChoiceField(label="What should the formula predict?")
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
        self.dataset = dataset
        columns = dataset.table.columns
        every = [(column.name, column.name) for column in columns]
        self.set_choices("features", every)
        self.set_choices("required", every)
        self.set_choices("target", every)
        numeric = [column for column in columns if column.kind == "number"]
        self.set_choices("weights", [("", "None"), *((c.name, c.name) for c in numeric)])
        likely = [column for column in numeric if column.default] or numeric or columns
        target = EXAMPLES[dataset.example].target if dataset.example else likely[-1].name
        # The page leaves out whichever column is the target, so it is ticked like the rest.
        self.initial.update(target=target, features=dataset.table.default_features())
        for index, column in enumerate(columns):
            self.fields[f"meaning{index}"] = forms.CharField(
                initial=dataset.meanings.get(column.name, ""),
                max_length=200,
                required=False,
                widget=forms.TextInput({"aria-label": f"What {column.name} means"}),
            )

    def columns(self) -> list[dict[str, Any]]:
        used, required = (self[name].value() or () for name in ("features", "required"))
        return [
            {
                "column": column,
                "used": column.name in used,
                "required": column.name in required,
                "meaning": self[f"meaning{index}"],
            }
            for index, column in enumerate(self.dataset.table.columns)
        ]

    def start_run(self, asking: bool) -> Run:
        """Call this on a valid form. Raises InputError if the choices do not suit the table."""
        data, dataset = self.cleaned_data, self.dataset
        task = self._task()
        variables = dataset.table.check(task.target, task.features, task.weights)
        sources = {variable.name: variable.column for variable in variables}
        task.search.usable(sources)
        typed: list[Shown] = [(task.search.read(data["start"], sources),)] if data["start"] else []
        if task.search.grammar and task.search.language(sources).has_one_shape:
            asking = False  # There would be no pair to ask about.
        pacing = PACINGS["grammar" if task.search.grammar else data["preset"]]
        pacing = replace(pacing, budget=pacing.budget * data["effort"])
        spec = task.spec(self.estimator_settings(), pacing, data["seed"], asking)
        meanings = {row["column"].name: data[row["meaning"].name] for row in self.columns()}
        Dataset.objects.filter(pk=dataset.pk).update(meanings=meanings)
        title = f"{task.target} in {dataset.title}"
        return Run.start(spec, typed, owner=dataset.owner, dataset=dataset, title=title)

    def _task(self) -> TableSpec:
        data = self.cleaned_data
        apart = (data["target"], data["weights"])
        required = [name for name in data["required"] if name not in apart]
        wanted = {*data["features"], *required}.difference(apart)
        if not wanted:
            raise InputError("Tick at least one column, besides the one to predict.")
        # The thesis has its own operators, unless others were chosen on purpose.
        as_offered = data["preset"] == "thesis" and "operators" not in self.changed_data
        grammar = data["grammar"] if data["grammar"].strip() else ""
        search = SearchSettings(
            preset=data["preset"],
            operators=() if as_offered or grammar else data["operators"],
            max_size=data["max_size"],
            max_nesting=data["max_nesting"],
            required=tuple(required),
            grammar=grammar,
        )
        features = tuple(name for name in self.dataset.table.names if name in wanted)
        return TableSpec(data["target"], features, data["weights"] or None, data["seed"], search)
