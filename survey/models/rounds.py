"""What a participant does in one part of a study."""

from django.db import models
from django.db.models.signals import post_delete
from django.utils import timezone

from mlpie.runs.models import Answer, Run
from survey.models.participant import Participant
from survey.models.parts import Rival, StudyPart, remove_run

# The purposes of pairs that teach nothing.
ATTENTION, REPEAT, VALIDATION = "attention", "repeat", "validation"


class Round(models.Model):
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="rounds")
    position = models.PositiveSmallIntegerField(help_text="1 for the first part that they saw.")
    part = models.ForeignKey(StudyPart, models.CASCADE, related_name="rounds")
    run = models.OneToOneField(Run, models.CASCADE, related_name="round")
    started_at = models.DateTimeField("started", default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["participant", "position"], name="one_round_a_position")
        ]

    def __str__(self) -> str:
        return f"{self.participant} on {self.part}"


class BlindItem(models.Model):
    """The person's own model at percentile ``tau``, against the baseline of closest accuracy.

    Both are stored as they were shown. A round whose search failed has no items.
    """

    round = models.ForeignKey(Round, models.CASCADE, related_name="items")
    position = models.PositiveSmallIntegerField(help_text="In the order of asking, from 1.")
    tau = models.PositiveSmallIntegerField("τ")
    rival = models.CharField(max_length=10, choices=Rival)
    own = models.JSONField()
    other = models.JSONField()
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
    answered_at = models.DateTimeField("answered", null=True)
    think_ms = models.PositiveIntegerField("thinking time (ms)", null=True)
    wait_ms = models.PositiveIntegerField("waiting time (ms)", null=True)
    blurs = models.PositiveIntegerField("times the page lost focus", default=0)

    class Meta:
        ordering = ["round_id", "position"]
        constraints = [
            models.UniqueConstraint(fields=["round", "position"], name="one_item_a_position")
        ]

    def __str__(self) -> str:
        return f"τ = {self.tau} against {self.get_rival_display()}"


post_delete.connect(remove_run, Round)
