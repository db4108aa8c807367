"""The part of a new run's form that is about the person's taste."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db.models import F

from mlpie.preference.settings import (
    EstimatorSettings,
)
from mlpie.regression.portable.cells import counted
from mlpie.runs.fields import option_field


class EstimatorForm(forms.Form):
    taste = forms.ChoiceField(label="Taste to start from", required=False)
    estimator = option_field(EstimatorSettings, "name")
    pair_choice = option_field(EstimatorSettings, "pair_choice")
    encoding = option_field(EstimatorSettings, "encoding")
    warm_up = option_field(EstimatorSettings, "warm_up")

    def __init__(self, owner: Any, data: Any = None) -> None:
        super().__init__(data)
        tastes = owner.tastes.defer("data").annotate(answers=F("data__answers"))
        self.tastes = {str(saved.pk): saved for saved in tastes}
        names = [
            (key, f"{each} ({counted(each.answers, 'answer')}, {naturaltime(each.updated_at)})")
            for key, each in self.tastes.items()
        ]
        self.set_choices("taste", [("", "None: learn it afresh"), *names])
        self.initial["taste"] = str(default.pk) if (default := owner.tastes.default()) else ""

    def set_choices(self, name: str, choices: Iterable[tuple[str, Any]]) -> None:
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
