"""The parts of a study's protocol, and the searches that its blind survey compares with."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models.signals import post_delete

from mlpie.control.solution import spec_of
from mlpie.loop.pacing import Pacing
from mlpie.preference.settings import ESTIMATORS, PAIR_CHOICES, EstimatorSettings
from mlpie.problems.robots.spec import RobotSpec
from mlpie.problems.tables.problem import explain
from mlpie.problems.tables.spec import HELD_OUT, TableSpec
from mlpie.regression.settings import SearchSettings
from mlpie.regression.tables.cells import counted
from mlpie.runs.models import Dataset, Run
from mlpie.runs.spec import RunSpec
from mlpie.runs.wiring import Wiring
from survey.models.study import Study, between

# With these, an answer releases about 25 ms of search, and the finish takes a second or two.
USUAL_BUDGETS = {"default": 60_000, "thesis": 10_000}


class Rival(models.TextChoices):
    """The fixed measures of readability. The values name estimators."""

    SIZE = "size", "size"
    PHI = "phi", "φ"


class Question(models.Model):
    """A background question. A participant may always leave it unanswered."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="questions")
    text = models.CharField("question", max_length=300)
    options = models.TextField(
        max_length=4000, blank=True, help_text="One on each line. With none, the answer is typed."
    )

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text

    @property
    def option_list(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self.options.splitlines()))))


class StudyTable(models.Model):
    """What one part of a study is about: a ``dataset`` and its columns, or else a ``robot``."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="tables")
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, related_name="study_tables")
    robot = models.JSONField(null=True, help_text="The spec of a search for controllers.")
    name = models.CharField(max_length=255, help_text="Participants see it.")
    introduction = models.TextField(
        max_length=5000, blank=True, help_text="What participants read before this table's pairs."
    )
    target = models.TextField()
    features = models.JSONField(default=list)
    meanings = models.JSONField(default=dict, help_text="What each column means.")
    legend = models.JSONField(default=dict, help_text="What each variable means; set on opening.")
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

    @cached_property
    def robot_spec(self) -> RobotSpec:
        assert self.robot is not None
        return RobotSpec(spec_of(self.robot))

    @cached_property
    def wiring(self) -> Wiring:
        return self.robot_spec.wiring if self.robot else Wiring()

    @property
    def summary(self) -> str:
        if not self.robot:
            return f"{self.target} from {counted(len(self.features), 'column')}"
        search = self.robot_spec.search
        return f"{search.task.label}: {search.evaluations:,} controllers for each person"

    def introduce(self, legend: dict[str, str]) -> dict[str, Any]:
        """For the page before its pairs: the "legend", and a "diagram" of where its names lie."""
        names = self.wiring.examples(legend) if self.robot else sorted(legend)
        return {
            "legend": [(name, legend[name]) for name in names],
            "diagram": self.wiring.diagram(names),
        }

    def explain_variables(self) -> dict[str, str]:
        """The legend. Raises InputError if the columns do not suit the table."""
        if self.dataset is None:
            return self.robot_spec.legend()
        variables = self.dataset.table.check(self.target, self.features)
        return {v.name: explain(v, self.meanings.get(v.column, "")) for v in variables}

    @property
    def target_meaning(self) -> str:
        return self.meanings.get(self.target, "")

    def spec(self, condition: "Condition", seed: int, rival: str = "") -> RunSpec:
        """For a participant's run or, with a ``rival``, a baseline: only the estimator differs."""
        estimator = EstimatorSettings.from_json({"name": rival} if rival else condition.estimator)
        if self.robot:
            return self.robot_spec.spec(estimator, seed, asking=not rival)
        search = SearchSettings.from_json(condition.search, stored=True)
        task = TableSpec(self.target, tuple(self.features), None, self.study.seed, search)
        return task.spec(estimator, condition.pacing, seed, asking=not rival)

    def describe(self) -> dict[str, Any]:
        if self.dataset is None:
            about = {"name": self.name, "introduction": self.introduction, "robot": self.robot}
            return {**about, "pacing": asdict(self.robot_spec.pacing)}
        names = ("name", "introduction", "target", "features", "meanings")
        about = {name: getattr(self, name) for name in names}
        return {**about, "rows": self.dataset.rows, "held_out": HELD_OUT}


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
            "pacing": asdict(self.pacing),
        }


class Baseline(models.Model):
    """A search without a person. Conditions that search alike share one run."""

    table = models.ForeignKey(StudyTable, models.CASCADE, related_name="baselines")
    condition = models.ForeignKey(Condition, models.CASCADE, related_name="baselines")
    rival = models.CharField(max_length=10, choices=Rival)
    run = models.ForeignKey(Run, models.CASCADE, related_name="baselines")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["table", "condition", "rival"], name="one_baseline")
        ]

    def __str__(self) -> str:
        return f"{self.table}, by {self.get_rival_display()}"


def remove_run(instance: Any, **_: Any) -> None:
    """A receiver for post_delete. A study's runs have no owner, so nothing else deletes them."""
    Run.objects.filter(pk=instance.run_id).delete()


post_delete.connect(remove_run, Baseline)
