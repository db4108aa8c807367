"""The form on a study's page that says how many participants an effect needs."""

from dataclasses import dataclass
from typing import Any

from django import forms

from mlpie.errors import InputError
from survey.models import Study
from survey.models.study import usual_pool
from survey.review import power
from survey.review.records import Records

MEASURES = {
    "accuracy": "Accuracy on own models, less that on rivals",
    "preference": "Preference for own models, above 50%",
}


@dataclass(frozen=True)
class SampleSize:
    people: int | None  # In all conditions together. None if no number is enough.
    effect: float
    measure: str
    basis: str


class SizeForm(forms.Form):
    effect = forms.FloatField(
        label="Effect, in percentage points", min_value=1, max_value=50, initial=10
    )

    def __init__(self, user: Any, study: Study, data: Any) -> None:
        super().__init__(data)
        self.study, self.searches = study, sum(part.searched for part in study.parts.all())
        offered = {"accuracy": study.task_sets, "preference": study.blind_survey}
        self.measures = {k: v for k, v in MEASURES.items() if offered[k] and self.searches}
        self.pilots: dict[str, tuple[str, Records]] = {}
        for pilot in user.studies.exclude(status=Study.Status.DRAFT).defer("protocol"):
            self.pilots[str(pilot.pk)] = f"the participants of “{pilot}”", Records(pilot)
            self.pilots[f"{pilot.pk}+"] = (
                f"all who took “{pilot}”, test runs included",
                Records(pilot, True),
            )
        pilots = [(key, f"As {words}") for key, (words, _) in self.pilots.items()]
        self.fields["measure"] = forms.ChoiceField(label="What to detect", choices=self.measures)
        self.fields["pilot"] = forms.ChoiceField(
            label="People vary", choices=[("", "As simulated people"), *pilots], required=False
        )

    def answer(self) -> SampleSize | None:
        """For what was asked or, at first, for the usual effect. A poor pilot is a form error."""
        if not self.measures or (self.is_bound and not self.is_valid()):
            return None
        usual: dict[str, Any] = {"measure": next(iter(self.measures)), "effect": 10, "pilot": ""}
        asked, study = self.cleaned_data if self.is_bound else usual, self.study
        variation = power.simulated(study, asked["measure"], self.searches)
        basis = "simulated people"
        if asked["pilot"]:
            basis, records = self.pilots[asked["pilot"]]
            try:
                variation = power.in_pilot(records, asked["measure"], variation)
            except InputError as error:
                self.add_error("pilot", str(error))
                return None
        groups = 1 if study.within else max(study.conditions.count(), 1)

        def pool(people: int) -> int:
            return study.baseline_seeds or usual_pool(people * groups)

        each = power.needed(asked["effect"] / 100, variation, pool)
        return SampleSize(each and each * groups, asked["effect"], asked["measure"], basis)
