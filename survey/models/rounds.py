"""What a participant does in one part of a study."""

from typing import Any

from django.db import models
from django.db.models.signals import post_delete, pre_delete
from django.utils import timezone

from mlpie.runs.models import Answer, Pair, Run
from survey.models.participant import Participant
from survey.models.parts import Condition, StudyPart, remove_run
from survey.models.study import Rival
from survey.stimuli.comprehension import KINDS

# The purposes of pairs that teach nothing.
ATTENTION, REPEAT, VALIDATION = "attention", "repeat", "validation"
OWN = "own"  # The source of a person's own model.


class Round(models.Model):
    """It has a ``run`` unless its part has no search."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="rounds")
    position = models.PositiveSmallIntegerField(help_text="1 for the first part that they saw.")
    part = models.ForeignKey(StudyPart, models.CASCADE, related_name="rounds")
    condition = models.ForeignKey(Condition, models.CASCADE, related_name="rounds")
    run = models.OneToOneField(Run, models.CASCADE, null=True, related_name="round")
    donor = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        related_name="borrowers",
        help_text="The other person's round whose front is the yoked rival.",
    )
    prepared = models.BooleanField(default=False, help_text="Its last pairs and tasks are made.")
    started_at = models.DateTimeField("started", default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["participant", "position"], name="one_round_a_position")
        ]

    def __str__(self) -> str:
        return f"{self.participant} on {self.part}"


class DealtItem(models.Model):
    """Something that is made before it is asked, and answered at most once."""

    position = models.PositiveSmallIntegerField(help_text="In the order of asking, from 1.")
    answered_at = models.DateTimeField("answered", null=True)
    think_ms = models.PositiveIntegerField("thinking time (ms)", null=True)
    wait_ms = models.PositiveIntegerField("waiting time (ms)", null=True)
    blurs = models.PositiveIntegerField("times the page lost focus", default=0)

    class Meta:
        abstract = True


class BlindItem(DealtItem):
    """A person's own model against a rival's of about the same quality, stored as shown.

    A round whose search failed has no items.
    """

    round = models.ForeignKey(Round, models.CASCADE, related_name="items")
    tau = models.PositiveSmallIntegerField("τ")
    rival = models.CharField(max_length=10, choices=Rival)
    own = models.JSONField()
    other = models.JSONField(help_text="Empty once the person whose model it was has withdrawn.")
    own_whole = models.JSONField(default=list, help_text="With any intercept and slope not shown.")
    other_whole = models.JSONField(default=list)
    own_seen = models.PositiveIntegerField(null=True, help_text="Times it had been shown before.")
    other_seen = models.PositiveIntegerField(null=True)
    own_r2 = models.FloatField(
        null=True, help_text="On the training rows, by which the two were matched."
    )
    other_r2 = models.FloatField(null=True)
    own_test_r2 = models.FloatField(null=True, help_text="Empty if it is undefined.")
    other_test_r2 = models.FloatField(null=True)
    own_reward = models.FloatField(null=True, help_text="A robot's, in place of the R².")
    other_reward = models.FloatField(null=True)
    own_side = models.CharField(max_length=5, choices=Answer.Choice.choices[:2])
    identical = models.BooleanField(help_text="The two read the same, so it was not asked.")
    choice = models.CharField(max_length=5, choices=Answer.Choice, blank=True)

    class Meta:
        ordering = ["round_id", "position"]
        constraints = [
            models.UniqueConstraint(fields=["round", "position"], name="one_item_a_position")
        ]

    def __str__(self) -> str:
        return f"τ = {self.tau} against {self.get_rival_display()}"

    @property
    def sides(self) -> tuple[Any, Any]:
        return (self.own, self.other) if self.own_side == "left" else (self.other, self.own)


class ListedPair(DealtItem):
    """Two of the researcher's own formulas, as they were shown."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="listed_pairs")
    left = models.JSONField()
    right = models.JSONField()
    left_group = models.CharField(max_length=100, blank=True)
    right_group = models.CharField(max_length=100, blank=True)
    choice = models.CharField(max_length=5, choices=Answer.Choice, blank=True)

    class Meta:
        ordering = ["round_id", "position"]
        constraints = [
            models.UniqueConstraint(fields=["round", "position"], name="one_pair_a_position")
        ]

    def __str__(self) -> str:
        return f"Pair {self.position}"

    @property
    def sides(self) -> tuple[Any, Any]:
        return self.left, self.right


class ComprehensionTask(DealtItem):
    """A question about one formula, which the server marks. No page is told the ``solution``."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="tasks")
    set = models.PositiveSmallIntegerField(help_text="A set is about two matched formulas. From 1.")
    kind = models.CharField(max_length=20, choices=KINDS)
    source = models.CharField(
        max_length=100, help_text="OWN, a rival, or a listed formula's group."
    )
    rival = models.CharField(max_length=10, choices=Rival, blank=True, help_text="That of its set.")
    formula = models.JSONField(help_text="Empty once the person whose model it was has withdrawn.")
    seen = models.PositiveIntegerField(help_text="Times it had been shown before its set.")
    content = models.JSONField(help_text="A TaskContent.")
    solution = models.PositiveSmallIntegerField(help_text="The index of the right option.")
    response = models.PositiveSmallIntegerField(null=True, help_text="That of the chosen one.")
    confidence = models.PositiveSmallIntegerField(null=True, help_text="From 1 to 4.")

    class Meta:
        ordering = ["round_id", "position"]
        constraints = [
            models.UniqueConstraint(fields=["round", "position"], name="one_task_a_position")
        ]

    def __str__(self) -> str:
        return self.get_kind_display()


class FixedPrediction(models.Model):
    """What size and φ say of a pair, to measure an estimator against: 1 for the left, ½ or 0."""

    pair = models.OneToOneField(Pair, models.CASCADE, primary_key=True, related_name="fixed")
    size = models.FloatField()
    phi = models.FloatField()

    def __str__(self) -> str:
        return str(self.pair)


def _take_back_models(instance: Round, **_: Any) -> None:
    """Others keep the answers that they gave about this person's models, but not the models."""
    lent = {"round__donor": instance, "rival": Rival.YOKED}
    items, tasks = BlindItem.objects.filter(**lent), ComprehensionTask.objects.filter(**lent)
    items.filter(answered_at=None).delete()
    items.update(other=[], other_whole=[], other_r2=None, other_test_r2=None, other_reward=None)
    tasks.filter(answered_at=None).delete()
    tasks.exclude(source=OWN).update(formula=[], content={})


pre_delete.connect(_take_back_models, Round)
post_delete.connect(remove_run, Round)
