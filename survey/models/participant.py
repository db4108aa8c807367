import secrets
import uuid
from datetime import datetime, timedelta
from typing import Self

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import get_random_string

from survey.models.parts import Condition
from survey.models.study import Study


def new_code() -> str:
    return "P" + get_random_string(9, "23456789BCDFGHJKMNPQRSTVWXZ")


def new_seed() -> int:
    return secrets.randbelow(2**31)


class Participants(models.QuerySet["Participant"]):
    def holding_a_place(self, study: Study) -> Self:
        """Those who count towards the quota and the balance: all but the drop-outs."""
        return self.filter(Q(step=Participant.Step.DONE) | Q(seen_at__gt=_given_up(study)))

    def dropped_out(self, study: Study) -> Self:
        return self.exclude(step=Participant.Step.DONE).filter(seen_at__lte=_given_up(study))


def _given_up(study: Study) -> datetime:
    return timezone.now() - timedelta(minutes=study.patience_minutes)


class Participant(models.Model):
    """Someone who has consented. Deleting the row deletes all that came from them."""

    class Step(models.TextChoices):
        QUESTIONS = "questions", "Background questions"
        PRACTICE = "practice"
        WAITING = "waiting", "Waiting room"
        INTRODUCTION = "introduction", "A table's introduction"
        COMPARING = "comparing", "Comparisons"
        SURVEY = "survey", "Blind survey"
        DONE = "done", "Completed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    token = models.UUIDField(
        unique=True,
        default=uuid.uuid4,
        editable=False,
        help_text="The secret in their personal link. Never show or export it.",
    )
    code = models.CharField("pseudonym", max_length=10, unique=True, default=new_code)
    recruiter_id = models.CharField(max_length=200, blank=True)
    simulated = models.BooleanField(default=False, help_text="They came by the test link.")
    condition = models.ForeignKey(Condition, models.CASCADE, related_name="participants")
    order = models.PositiveSmallIntegerField(help_text="Which order of the tables, from 0.")
    seed = models.PositiveIntegerField(default=new_seed)
    consented_at = models.DateTimeField("consented", default=timezone.now)
    consent_version = models.CharField(max_length=12)
    background = models.JSONField(default=dict, help_text="By the protocol's question keys.")
    step = models.CharField(max_length=20, choices=Step, default=Step.PRACTICE)
    practised = models.PositiveSmallIntegerField(default=0)
    position = models.PositiveSmallIntegerField(default=1, help_text="Their current round's.")
    seen_at = models.DateTimeField("last seen", default=timezone.now)
    seated = models.BooleanField(
        default=False, db_index=True, help_text="They hold one of the server's seats."
    )
    queued_at = models.DateTimeField(null=True, help_text="When they last began to wait for one.")
    waited_ms = models.PositiveBigIntegerField("time in the waiting room (ms)", default=0)
    finished_at = models.DateTimeField("finished", null=True)

    objects = Participants.as_manager()

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["step", "seen_at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["study", "simulated", "recruiter_id"],
                condition=~Q(recruiter_id=""),
                name="one_participant_an_id",
            )
        ]

    def __str__(self) -> str:
        return self.code

    @property
    def link(self) -> str:
        """The path that takes them to their current step, on any device."""
        return reverse("take", args=[self.token])

    @property
    def page(self) -> str:
        """The path of their current step itself. Each page of pairs has its own."""
        if self.step == Participant.Step.PRACTICE:
            return reverse("practice", args=[self.token])
        if self.step == Participant.Step.COMPARING:
            return reverse("comparing", args=[self.token, self.position])
        if self.step == Participant.Step.SURVEY:
            return reverse("survey", args=[self.token, self.position])
        return self.link

    def move(self, origin: Step, **changes: object) -> bool:
        """Apply ``changes`` if they are still at ``origin`` in this round: another tab may have
        gone on. This copy is then up to date either way.
        """
        rows = Participant.objects.filter(pk=self.pk, step=origin, position=self.position)
        moved = rows.update(**changes)
        self.refresh_from_db(fields=["step", "position", *changes])
        return bool(moved)
