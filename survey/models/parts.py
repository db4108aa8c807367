"""The parts of a study's protocol, and the searches that its blind survey compares with."""

from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models.signals import post_delete

from mlpie.loop.pacing import Pacing
from mlpie.preference.settings import ESTIMATORS, PAIR_CHOICES, EstimatorSettings
from mlpie.regression.settings import SearchSettings
from mlpie.runs.models import Dataset, Run
from mlpie.runs.spec import RunSpec
from survey.models.study import MARKDOWN, Rival, Study, between
from survey.models.subjects import SUBJECTS, SearchedSubject, Subject

# With these, an answer releases about 25 ms of search, and the finish takes a second or two.
USUAL_BUDGETS = {"default": 60_000, "thesis": 10_000}


class StudyPart(models.Model):
    """A stretch of a study that is about one problem, such as a table or a robot."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="parts")
    problem = models.CharField(max_length=20, default="table", help_text="A key of SUBJECTS.")
    spec = models.JSONField(default=dict, help_text="JSON that only that problem reads.")
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, related_name="study_parts")
    name = models.CharField(max_length=255, help_text="Participants see it.")
    introduction = models.TextField(
        max_length=5000, blank=True, help_text=f"What participants read first. {MARKDOWN}"
    )
    meanings = models.JSONField(default=dict, help_text="What each column means.")
    legend = models.JSONField(default=dict, help_text="What each variable means; set on opening.")
    outputs = models.JSONField(default=list, help_text="What a table's formulas give, if not it.")
    grids = models.JSONField(default=dict, help_text="The values that tasks give each variable.")
    fixed_pairs = models.JSONField(
        null=True, help_text="For attention checks and validation, once the baselines are found."
    )

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def ready(self) -> bool:
        return self.dataset is None or self.dataset.ready

    @property
    def holder(self) -> str:
        """For the owner of its table, who need not be an owner of the study."""
        owners = ", ".join(sorted(owner.username for owner in self.study.owners.all()))
        return f"the study “{self.study}” of {owners or 'a deleted account'}"

    @property
    def searched(self) -> bool:
        return issubclass(SUBJECTS[self.problem], SearchedSubject)

    @cached_property
    def subject(self) -> Subject:
        return SUBJECTS[self.problem](self)

    @property
    def searched_subject(self) -> SearchedSubject:
        assert isinstance(self.subject, SearchedSubject)
        return self.subject

    def search(self, condition: "Condition", seed: int, rival: str = "") -> RunSpec:
        """For a participant's run or, with a ``rival``, a baseline: only the estimator differs.

        A search finds other models if it is cut into other slices, so a baseline has those of
        someone who gives the least number of answers.
        """
        stored = {"name": rival} if rival else condition.estimator
        estimator = EstimatorSettings.from_json(stored, stored=True)
        spec = self.searched_subject.search(estimator, condition, seed, asking=not rival)
        answers = self.study.min_answers if rival else 0
        return replace(spec, pacing=replace(spec.pacing, mock_answers=answers))

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "introduction": self.introduction,
            "problem": self.problem,
            **self.subject.describe(),
        }


class Condition(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="conditions")
    name = models.CharField(max_length=100, help_text="Participants never see it.")
    estimator = models.JSONField(default=dict, help_text="EstimatorSettings, with any prior.")
    search = models.JSONField(default=dict, help_text="SearchSettings.")
    budget = models.PositiveIntegerField(
        default=USUAL_BUDGETS["default"], validators=between(2000, 2_000_000)
    )
    prior_name = models.CharField(max_length=300, blank=True)
    prior_removed_at = models.DateTimeField(
        null=True, help_text="When the prior was deleted, as someone in it had withdrawn."
    )

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def summary(self) -> str:
        estimator = EstimatorSettings.from_json(self.estimator, stored=True)
        start = f", starting from “{self.prior_name}”" if estimator.prior else ""
        method = "The thesis's" if self.search.get("preset") == "thesis" else "ML-PIE's"
        return (
            f"{ESTIMATORS[estimator.name]}{start}. {PAIR_CHOICES[estimator.pair_choice]}. "
            f"{method} search, of {self.budget:,} formulas."
        )

    @property
    def pacing(self) -> Pacing:
        budget = self.budget
        return Pacing(
            budget,
            head_start=budget // 10,
            per_answer=budget // 80,
            reserve=budget // 4,
            per_slice=min(max(budget // 15, 500), 4000),
        )

    def describe(self) -> dict[str, Any]:
        """It names the prior and does not hold it, since a withdrawal may have to delete that."""
        estimator = EstimatorSettings.from_json(self.estimator, stored=True)
        prior = estimator.prior and {
            "name": self.prior_name,
            "people": estimator.prior.people,
            "answers": estimator.prior.answers,
        }
        return {
            "name": self.name,
            "estimator": {**vars(estimator), "prior": prior},
            "search": SearchSettings.from_json(self.search, stored=True).to_json(),
            "budget": self.budget,
            "pacing": asdict(self.pacing),
        }


class Baseline(models.Model):
    """A search without a person. Conditions that search alike share one run.

    The one with no ``rival`` gives the pairs for checks and validation, and meets nobody's model.
    """

    part = models.ForeignKey(StudyPart, models.CASCADE, related_name="baselines")
    condition = models.ForeignKey(Condition, models.CASCADE, related_name="baselines")
    rival = models.CharField(max_length=10, choices=Rival, blank=True)
    seed = models.PositiveSmallIntegerField(default=0, help_text="Its place in the pool.")
    run = models.ForeignKey(Run, models.CASCADE, related_name="baselines")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["part", "condition", "rival", "seed"], name="one_baseline"
            )
        ]

    def __str__(self) -> str:
        return f"{self.part}, by {self.get_rival_display()}"


def remove_run(instance: Any, **_: Any) -> None:
    """A receiver for post_delete. A study's runs have no owner, so nothing else deletes them."""
    Run.objects.filter(pk=instance.run_id).delete()


post_delete.connect(remove_run, Baseline)
