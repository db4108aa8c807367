import secrets
import uuid
from datetime import timedelta
from functools import cached_property
from itertools import dropwhile
from typing import NamedTuple, Self

from django.db import models
from django.db.models import Case, Q, Value, When
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import get_random_string

from survey.models.parts import Condition
from survey.models.study import Study

# The steps that queries ask for.
WAITING, COMPARING, SURVEY, DONE, SCREENED = "waiting", "comparing", "survey", "done", "screened"
STATUSES = ("completed", "in progress", "dropped out", "screened out")
COMPLETED, IN_PROGRESS, DROPPED_OUT, SCREENED_OUT = STATUSES


class Stop(NamedTuple):
    """A place on a participant's route: a step of the flow, in their round at ``position``."""

    step: str
    position: int
    part: int | None = None  # The id of that round's part, if the step is within one.
    condition: int | None = None  # That of its condition, unless it is the participant's own.


def new_code() -> str:
    return "P" + get_random_string(9, "23456789BCDFGHJKMNPQRSTVWXZ")


def new_seed() -> int:
    return secrets.randbelow(2**31)


class Participants(models.QuerySet["Participant"]):
    def with_status(self, study: Study) -> Self:
        """Each gets a ``status`` out of STATUSES."""
        given_up = timezone.now() - timedelta(minutes=study.patience_minutes)
        cases = (
            When(step=DONE, then=Value(COMPLETED)),
            When(step=SCREENED, then=Value(SCREENED_OUT)),
            When(seen_at__gt=given_up, then=Value(IN_PROGRESS)),
        )
        return self.annotate(status=Case(*cases, default=Value(DROPPED_OUT)))

    def holding_a_place(self, study: Study) -> Self:
        """Those who count towards the quota and the balance."""
        return self.with_status(study).filter(status__in=(COMPLETED, IN_PROGRESS))


class Participant(models.Model):
    """Someone who has consented. Deleting the row deletes all that came from them."""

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
    condition = models.ForeignKey(
        Condition,
        models.CASCADE,
        related_name="participants",
        help_text="Their first, if they take all.",
    )
    condition_order = models.PositiveSmallIntegerField(default=0, help_text="If they take all.")
    order = models.PositiveSmallIntegerField(help_text="Which order of the parts, from 0.")
    number = models.PositiveIntegerField(
        default=0, help_text="Their turn in their condition, by which stimuli are dealt evenly."
    )
    seed = models.PositiveIntegerField(default=new_seed)
    consented_at = models.DateTimeField("consented", default=timezone.now)
    consent_version = models.CharField(max_length=12)
    responses = models.JSONField(
        default=dict, help_text='By question key, as "q1", or with the round, as "q3.2".'
    )
    route = models.JSONField(default=list, help_text="All their stops, laid out at consent.")
    step = models.CharField(max_length=20, default="practice")
    practised = models.PositiveSmallIntegerField(default=0)
    position = models.PositiveSmallIntegerField(default=1, help_text="Their current round's.")
    seen_at = models.DateTimeField("last seen", default=timezone.now)
    seated = models.BooleanField(
        default=False, db_index=True, help_text="They hold one of the server's seats."
    )
    queued_at = models.DateTimeField(null=True, help_text="When they last began to wait for one.")
    waited_ms = models.PositiveBigIntegerField("time in the waiting room (ms)", default=0)
    finished_at = models.DateTimeField("finished", null=True)
    finished_with = models.UUIDField(null=True, editable=False, help_text="The key that was used.")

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

    @classmethod
    def with_key(cls, key: uuid.UUID) -> "Participant":
        """Whoever has that personal link or guest link. Raises DoesNotExist.

        Every request begins here, and the ORM took a quarter of a crowd's time to write this SQL.
        """
        guest = "SELECT participant_id FROM survey_guestlink WHERE token = %s"
        people = f"SELECT * FROM survey_participant WHERE token = %s OR id = ({guest})"
        for who in cls.objects.raw(people, [key.hex, key.hex]):
            studies = "SELECT * FROM survey_study WHERE id = %s"
            for study in Study.objects.raw(studies, [who.study_id.hex]):
                who.key, who.study = key, study
                return who
        raise cls.DoesNotExist

    @cached_property
    def key(self) -> uuid.UUID:
        """The secret by which this visitor came."""
        return self.token

    @property
    def guest(self) -> bool:
        """Whether this visitor has shown no more than the recruiter's id, which is no secret."""
        return self.key != self.token

    @property
    def link(self) -> str:
        """The path that takes them to their current step, on any device."""
        return reverse("take", args=[self.key])

    @property
    def stops(self) -> list[Stop]:
        """Their current stop, and all that lie ahead."""
        route, here = [Stop(*stop) for stop in self.route], (self.step, self.position)
        return list(dropwhile(lambda stop: stop[:2] != here, route))

    def move(self, origin: str, **changes: object) -> bool:
        """Apply ``changes`` if they are still at the step ``origin`` in this round: another tab
        may have gone on. This copy is then up to date either way.
        """
        rows = Participant.objects.filter(pk=self.pk, step=origin, position=self.position)
        if moved := rows.update(**changes):
            vars(self).update(changes)
        else:
            self.refresh_from_db(fields=["step", "position", *changes])
        return bool(moved)


class GuestLink(models.Model):
    """Lets someone go on from another device by their recruiter's id alone.

    It cannot withdraw them, and shows the completion code only if the study was completed by it.
    """

    token = models.UUIDField(primary_key=True, editable=False)
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="guest_links")

    def __str__(self) -> str:
        return str(self.participant)
