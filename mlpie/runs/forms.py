"""The part of a new run's form that is about the person's taste."""

from collections.abc import Iterable
from typing import Any

from django import forms

from mlpie.preference.settings import (
    EstimatorSettings,
)
from mlpie.runs.fields import option_field


class EstimatorForm(forms.Form):
    taste = forms.ChoiceField(label="Taste to start from", required=False)
    estimator = option_field(EstimatorSettings, "name")
    pair_choice = option_field(EstimatorSettings, "pair_choice")
    encoding = option_field(EstimatorSettings, "encoding")
    warm_up = option_field(EstimatorSettings, "warm_up")

    def __init__(self, owner: Any, data: Any = None) -> None:
        super().__init__(data)
        self.tastes = {str(saved.pk): saved for saved in owner.tastes.defer("data")}
        names = [(key, saved.name) for key, saved in self.tastes.items()]
        self.set_choices("taste", [("", "None: learn it afresh"), *names])
        self.initial["taste"] = next((k for k, saved in self.tastes.items() if saved.personal), "")

    def set_choices(self, name: str, choices: Iterable[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = list(choices)

    def estimator_settings(self) -> EstimatorSettings:
        data = self.cleaned_data
        saved = self.tastes.get(data["taste"]) if data["estimator"] == "bayes" else None
        prior = saved.taste if saved else None
        return EstimatorSettings(
            data["estimator"], data["encoding"], data["warm_up"], data["pair_choice"], prior
        )
