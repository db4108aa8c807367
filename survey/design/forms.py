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
from survey.design.presets import retranslate
from survey.models import Condition, Question, Study, StudyPart
from survey.models.parts import USUAL_BUDGETS
from survey.models.questions import SETTINGS
from survey.models.study import PROTOCOL_FIELDS, Rival
from survey.stimuli.comprehension import KINDS
from survey.wording.texts import TEXTS
from survey.wording.wording import ENGLISH, LONGEST, check_override, translated

KEEP = "keep"
UNPROTECTED = {"pdiv": "div", "plog": "log"}


def unique_name(form: Any, siblings: Any) -> str:
    """Exports and charts tell parts and conditions apart by their names."""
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


def _boxes(label: str, choices: Any, help_text: str = "") -> forms.Field:
    boxes = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(
        label=label, choices=choices, widget=boxes, help_text=help_text
    )


class StudyForm(RowForm):
    rivals = _boxes(
        "Rivals",
        [
            (Rival.SIZE, "A search by size"),
            (Rival.PHI, "A search by φ"),
            (Rival.YOKED, "Another participant's own model"),
        ],
        "Another participant's tells “personal” from “better for everyone”.",
    )
    task_kinds = _boxes("Kinds of task", KINDS)

    class Meta:
        model = Study
        fields = tuple(name for name in PROTOCOL_FIELDS if name != "texts")
        field_classes = {"instructions": Lines, "consent": Lines}

    def save(self, commit: bool = True) -> Study:
        study = super().save(commit)
        if "language" in self.changed_data:
            retranslate(study, self.initial["language"])
        return study


class TextsForm(forms.Form):
    """A field for each text of the participants' pages. An empty one keeps the usual text."""

    def __init__(self, user: Any, study: Study, data: Any) -> None:
        super().__init__(data, initial=study.texts)
        self.study = study
        for key, english in ENGLISH.items():
            usual = translated(english, study.language)
            self.fields[key] = forms.CharField(label=usual, max_length=LONGEST, required=False)

    def groups(self) -> list[tuple[str, bool, list[forms.BoundField]]]:
        """Each heading, whether any of its texts is replaced, and its fields."""
        groups = {heading: [self[key] for key in keys] for heading, keys in TEXTS.items()}
        return [(name, any(f.value() for f in fields), fields) for name, fields in groups.items()]

    def clean(self) -> None:
        for key, text in list(self.cleaned_data.items()):
            try:
                if text:
                    check_override(key, text)
            except InputError as error:
                self.add_error(key, str(error))

    def save(self) -> None:
        self.study.texts = {key: text for key, text in self.cleaned_data.items() if text}
        self.study.save(update_fields=["texts"])


class QuestionForm(RowForm):
    class Meta:
        model = Question
        fields = (*SETTINGS, "part")
        field_classes = {"options": Lines, "eligible": Lines}
        widgets = {"options": forms.Textarea({"rows": 5}), "eligible": forms.Textarea({"rows": 3})}

    def __init__(self, user: Any, question: Question, data: Any) -> None:
        super().__init__(user, question, data)
        parts = question.study.parts.all()
        self.fields["part"] = forms.ModelChoiceField(
            parts, empty_label="Every part", required=False
        )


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
        self.fields["outcome"] = option_field(
            TableSpec, "outcome", initial="number", required=False
        )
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
            if not data["features"]:
                raise InputError("There is no column left for the formulas. Tick at least one.")
            chosen = {name: data[name] for name in ("target", "features", "outcome") if data[name]}
            spec = TableSpec.from_json(self.instance.spec | chosen)
            spec.variables(self.instance.dataset.table)
            self.instance.spec = spec.to_json()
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
            f"For each person and search. Empty for the usual {USUAL_BUDGETS['default']:,}, or "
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
