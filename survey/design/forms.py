"""The forms that edit a draft. Each takes the researcher, the row and the data."""

from typing import Any

from django import forms
from django.utils.text import normalize_newlines

from mlpie.errors import InputError
from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.tables.spec import TableSpec
from mlpie.regression.settings import SearchSettings
from mlpie.runs.fields import option_field
from mlpie.runs.forms import EstimatorForm
from survey.models import Condition, Question, Study, StudyPart
from survey.models.parts import USUAL_BUDGETS
from survey.models.study import PROTOCOL_FIELDS

KEEP = "keep"
UNPROTECTED = {"pdiv": "div", "plog": "log"}


def unique_name(form: Any, siblings: Any) -> str:
    """Exports and charts tell tables and conditions apart by their names."""
    name = form.cleaned_data["name"]
    if siblings.exclude(pk=form.instance.pk).filter(name=name).exists():
        raise forms.ValidationError("This name is already in use in this study.")
    return name


class Lines(forms.CharField):
    """Browsers send CR LF, which would give an unchanged consent text a new version."""

    def to_python(self, value: Any) -> str:
        return normalize_newlines(super().to_python(value) or "")


class RowForm(forms.ModelForm):
    def __init__(self, user: Any, row: Any, data: Any, **more: Any) -> None:
        super().__init__(data, instance=row, **more)


class StudyForm(RowForm):
    class Meta:
        model = Study
        fields = PROTOCOL_FIELDS
        field_classes = {"instructions": Lines, "consent": Lines}


class QuestionForm(RowForm):
    class Meta:
        model = Question
        fields = ("text", "options")
        field_classes = {"options": Lines}
        widgets = {"options": forms.Textarea({"rows": 6})}


class PartForm(RowForm):
    class Meta:
        model = StudyPart
        field_classes = {"introduction": Lines}
        fields = ("name", "introduction")
        widgets = {"introduction": forms.Textarea({"rows": 4})}

    def clean_name(self) -> str:
        return unique_name(self, self.instance.study.parts)


class TableForm(PartForm):
    def __init__(self, user: Any, table: StudyPart, data: Any) -> None:
        super().__init__(user, table, data, initial=table.spec)
        assert table.dataset is not None
        self.usable = [column for column in table.dataset.table.columns if column.usable]
        names = [(column.name, column.name) for column in self.usable]
        self.fields["target"] = forms.ChoiceField(
            label="What the formulas predict", choices=[("", "Choose a column"), *names]
        )
        self.fields["features"] = forms.MultipleChoiceField(choices=names, required=False)
        for index, column in enumerate(self.usable):
            self.fields[f"meaning{index}"] = forms.CharField(
                label=f"What {column.name} means",
                initial=table.meanings.get(column.name, column.meaning),
                max_length=200,
                required=False,
            )

    def columns(self) -> list[tuple[str, bool, forms.BoundField]]:
        """Each column's name, whether it is ticked, and the field for its meaning."""
        used = self["features"].value() or ()
        return [(c.name, c.name in used, self[f"meaning{i}"]) for i, c in enumerate(self.usable)]

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        data["features"] = [name for name in data["features"] if name != data["target"]]
        self.instance.meanings = {name: data[field.name] for name, _, field in self.columns()}
        try:
            self.instance.dataset.table.check(data["target"], data["features"])
            self.instance.spec = TableSpec(data["target"], data["features"]).to_json()
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class ConditionForm(EstimatorForm):
    name = forms.CharField(max_length=100, help_text="Participants never see it.")
    preset = option_field(SearchSettings, "preset")
    operators = option_field(SearchSettings, "operators")
    max_size = option_field(SearchSettings, "max_size")
    max_nesting = option_field(SearchSettings, "max_nesting")
    budget = forms.IntegerField(
        label="Formulas to try",
        required=False,
        validators=Condition._meta.get_field("budget").validators,
        help_text=(
            f"For each person and table. Empty for the usual {USUAL_BUDGETS['default']:,}, or "
            f"{USUAL_BUDGETS['thesis']:,} for the thesis's. More makes participants wait longer."
        ),
    )

    def __init__(self, user: Any, condition: Condition, data: Any) -> None:
        super().__init__(user, data)
        self.instance = condition
        estimator = EstimatorSettings.from_json(condition.estimator, stored=True)
        search = SearchSettings.from_json(condition.search, stored=True)
        kept = [(KEEP, f"{condition.prior_name} (as copied)")] if estimator.prior else []
        saved = [(key, taste.name) for key, taste in self.tastes.items()]
        self.set_choices("taste", [("", "None: learn it afresh"), *kept, *saved])
        self.fields["estimator"].help_text = "Only the Bayesian one can start from a saved taste."
        usual_pairs = EstimatorSettings(estimator.name).pair_choice
        usual_operators = search.operators == SearchSettings(search.preset).operators
        usual_budget = condition.budget == USUAL_BUDGETS[search.preset]
        self.initial = {
            **vars(estimator),
            **vars(search),
            "name": condition.name,
            "estimator": estimator.name,
            "taste": KEEP if kept else "",
            # What is usual stays unsaid, so that it follows a change of estimator or method.
            "pair_choice": estimator.pair_choice.removeprefix(usual_pairs),
            "operators": [UNPROTECTED.get(o, o) for o in search.operators if not usual_operators],
            "budget": None if usual_budget else condition.budget,
        }

    def clean_name(self) -> str:
        return unique_name(self, self.instance.study.conditions)

    def clean(self) -> None:
        if self.errors:
            return
        data, condition = self.cleaned_data, self.instance
        if data["taste"] and data["estimator"] != "bayes":
            self.add_error("taste", "Only the Bayesian estimator can start from a saved taste.")
            return
        try:
            estimator = self.estimator_settings().to_json()
            limits = {name: data[name] for name in ("operators", "max_size", "max_nesting")}
            condition.search = SearchSettings(data["preset"], **limits).to_json()
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        if data["taste"] == KEEP:
            estimator["prior"] = condition.estimator["prior"]
        else:
            condition.prior_name = self.tastes[data["taste"]].name if data["taste"] else ""
        condition.name, condition.estimator = data["name"], estimator
        condition.prior_removed_at = None
        condition.budget = data["budget"] or USUAL_BUDGETS[data["preset"]]

    def save(self) -> None:
        self.instance.save()
