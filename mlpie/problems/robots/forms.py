"""The form that starts a job."""

import math
from dataclasses import replace
from typing import Any

from django import forms
from django.conf import settings

from mlpie.control.spec import Spec
from mlpie.errors import InputError
from mlpie.options import OptionError
from mlpie.preference.settings import EstimatorSettings
from mlpie.preference.taste import Taste
from mlpie.problems.robots.fields import PartFields
from mlpie.problems.robots.spec import MOST_SEEDS, RobotSpec, limit_of, start_job, taste_of
from mlpie.runs.forms import EstimatorForm
from mlpie.runs.models import Job
from mlpie.runs.steering import LimitForm
from mlpie.runs.templatetags.formulas import duration
from mlpie.work.leases import BACKGROUND, GPU
from mlpie.work.models import Worker

EARLIER = "earlier"


class JobForm(EstimatorForm, LimitForm):
    title = forms.CharField(label="Name", max_length=200)
    seeds = forms.IntegerField(
        label="Repeats",
        min_value=1,
        max_value=MOST_SEEDS,
        initial=1,
        help_text="Each has its own seed. Comparing two jobs takes four or more.",
    )
    seed = forms.IntegerField(
        label="First seed",
        min_value=0,
        max_value=2**31 - 1,
        initial=0,
        help_text="Decides the search's random choices.",
    )
    gpu = forms.BooleanField(
        label="Run it on the GPU workers",
        required=False,
        help_text="Only workers on the gpu queue will take it.",
    )

    def __init__(self, owner: Any, title: str, start: Spec, data: Any = None) -> None:
        super().__init__(owner, data)
        self.owner = owner
        self.initial["title"] = title
        self.name_measure("reward")
        self.parts = PartFields(self, "", Spec, start.to_json())
        self.missing = start.task.missing()
        self.gpu_offered = Worker.alive(GPU).exists()
        self._earlier_prior: Taste | None = None
        self._earlier_taste: Any = None

    def start_like(self, job: Job) -> None:
        """Offer that job's repeats, first seed, limit and taste, which stays as it was then."""
        first = job.runs.earliest("created_at").spec
        estimator, self._earlier_taste = first.estimator, first.task.get("taste")
        self.initial.update(seeds=job.runs.count(), seed=first.seed, taste="")
        self.offer(limit_of(job))
        self.initial["gpu"] = first.task["gpu"] and self.gpu_offered
        if first.asking or estimator.name != "size":
            names = ("pair_choice", "encoding", "warm_up")
            self.initial.update({name: getattr(estimator, name) for name in names})
            self.initial["estimator"] = estimator.name
        kept = self._earlier_taste[0] in self.tastes if self._earlier_taste else bool(self.tastes)
        self.taste_forgotten = bool(estimator.prior) and not kept
        if estimator.prior and kept:
            self._earlier_prior, self.initial["taste"] = estimator.prior, EARLIER
            words = f"As in that job: {taste_of(replace(first, asking=False))}"
            self.set_choices("taste", [(EARLIER, words), *self["taste"].field.widget.choices])

    def clean(self) -> None:
        paths: dict[str, str] = {}
        self.options = self.parts.read("", paths)
        for hidden in {*self.parts.every_name()} - {*paths.values()}:
            self.errors.pop(hidden, None)
        if self.errors:
            return
        try:
            self.search = Spec.from_json(self.options)
        except OptionError as error:
            name = paths.get(error.field)
            self.add_error(name, error.cause if name else str(error))
        except InputError as error:
            self.add_error(None, str(error))

    def estimate(self) -> str:
        """How long a valid form's job will take, in words."""
        if (missing := self.search.task.missing()) and not self.missing:
            return missing  # The page has no notice of it.
        data = self.cleaned_data
        seconds = data["seeds"] * self.search.evaluations * self.search.seconds_each
        workers = Worker.alive(BACKGROUND).count() if settings.REDIS_URL else 0
        cores = max(settings.CORES, workers)
        # A core takes a whole pack of robots at a time.
        at_once = min(self.search.generation, self.search.evaluations) * data["seeds"]
        cores = min(cores, math.ceil(at_once / self.search.task.pack))
        if data["gpu"]:
            return f"One CPU core would take {duration(seconds)}. A GPU's pace shows as it runs."
        return f"It will take {duration(seconds / cores)} on {cores} idle core{'s' * (cores > 1)}."

    def start_job(self, asking: bool) -> Job:
        """Start a valid form's job, with a run for each seed. Raises InputError."""
        data, estimator = self.cleaned_data, self.estimator_settings()
        saved = self.tastes.get(data["taste"])
        taste = (str(saved.pk), str(saved)) if saved else None
        if data["taste"] == EARLIER and estimator.name == "bayes":
            estimator, taste = replace(estimator, prior=self._earlier_prior), self._earlier_taste
        if asking and data["seeds"] > 1:
            raise InputError("You can steer one search at a time. Set the repeats to 1.")
        # With nothing to learn from, readable means short, as it does on the command line.
        if not self.search.readable or (estimator.learns and not (asking or estimator.prior)):
            estimator = EstimatorSettings("size")
        spec = RobotSpec(self.search, data["gpu"], taste if estimator.prior else None).spec(
            estimator, data["seed"], asking
        )
        return start_job(self.owner, data["title"], spec, data["seeds"], self.limit())
