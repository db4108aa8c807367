"""The part of a new run's form that is about the person's taste."""

from collections.abc import Iterable
from typing import Any

from django import forms

from mlpie.preference.settings import (
    ENCODINGS,
    ESTIMATORS,
    PAIR_CHOICES,
    WARM_UPS,
    EstimatorSettings,
)


class EstimatorForm(forms.Form):
    taste = forms.ChoiceField(label="Taste to start from", required=False)
    estimator = forms.ChoiceField(
        label="Readability",
        choices=ESTIMATORS,
        help_text="Only the Bayesian one starts from a saved taste, and saves yours.",
    )
    pair_choice = forms.ChoiceField(
        label="Choice of pairs", choices={"": "The usual one", **PAIR_CHOICES}, required=False
    )
    encoding = forms.ChoiceField(label="The neural network's input", choices=ENCODINGS)
    warm_up = forms.ChoiceField(label="The neural network's warm-up", choices=WARM_UPS)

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
