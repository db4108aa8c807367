"""The form for a part that is made of the researcher's own formulas."""

from typing import Any

from django import forms

from mlpie.errors import InputError
from survey.design.forms import Lines, PartForm
from survey.models import Study, StudyPart
from survey.models.study import between
from survey.models.subjects import USUAL_RANGE
from survey.stimuli.listing import read_listing
from survey.wording import stock
from survey.wording.wording import translated

MOST_PAIRS = 300
LARGEST_END = 1e12


def new_listing(study: Study) -> StudyPart:
    """Not yet saved."""
    spec = {"formulas": "", "ranges": {}, "pairs": 20}
    name = translated(stock.FORMULAS, study.language)
    return StudyPart(study=study, problem="formulas", spec=spec, name=name)


def check_range(name: str, low: float, high: float) -> None:
    if not -LARGEST_END <= low < high <= LARGEST_END or high - low < 1e-9 * max(-low, high, 1e-9):
        raise InputError(f"The range of {name} must rise, and lie within ±{LARGEST_END:g}.")


class ListedForm(PartForm):
    formulas = Lines(
        strip=False,
        widget=forms.Textarea({"rows": 10, "class": "code", "spellcheck": "false", "wrap": "off"}),
        help_text="One on each line, or a pair on each line with a semicolon between. For groups, "
        "start with the header formula,group or left,right,left_group,right_group.",
    )
    pairs = forms.IntegerField(
        label="Pairs for each person",
        validators=between(0, MOST_PAIRS),
        help_text="At most as many as there are. With 0, the part has only tasks.",
    )

    def __init__(self, user: Any, part: StudyPart, data: Any) -> None:
        super().__init__(user, part, data, initial=part.spec)
        self.known = read_listing(part.spec["formulas"]).variables if part.pk else []
        for name in self.known:
            low, high = part.spec["ranges"].get(name, USUAL_RANGE)
            key, meaning = name.encode().hex(), part.meanings.get(name, "")
            self.fields[f"low{key}"] = forms.FloatField(label=f"Least {name}", initial=low)
            self.fields[f"high{key}"] = forms.FloatField(label=f"Most {name}", initial=high)
            self.fields[f"meaning{key}"] = forms.CharField(
                label=f"What {name} means", initial=meaning, max_length=200, required=False
            )

    def variables(self) -> list[tuple[str, list[forms.BoundField]]]:
        """Each stored variable's fields: its least, its most and its meaning."""
        parts = ("low", "high", "meaning")
        return [(name, [self[each + name.encode().hex()] for each in parts]) for name in self.known]

    def clean_formulas(self) -> str:
        try:
            read_listing(self.cleaned_data["formulas"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["formulas"]

    def clean(self) -> None:
        if self.errors:
            return
        data, part = self.cleaned_data, self.instance
        names, ranges, part.meanings = read_listing(data["formulas"]).variables, {}, {}
        for name, fields in self.variables():
            if name in names:
                *ranges[name], part.meanings[name] = (data[field.name] for field in fields)
                try:
                    check_range(name, *ranges[name])
                except InputError as error:
                    self.add_error(fields[1].name, str(error))
        part.spec = {"formulas": data["formulas"], "ranges": ranges, "pairs": data["pairs"]}
        self.has_new_variables = bool(set(names) - set(self.known))
