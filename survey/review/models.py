"""What the review adds to a study's record. All of it goes when a participant withdraws."""

from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import F, Max, Q
from django.db.models.signals import post_delete, pre_delete
from django.utils import timezone

from mlpie.runs.models import BackgroundTask
from survey.models import Participant, Study

MAX_REASON = 500


class Decision(models.Model):
    """An entry in the audit log. The log only grows, and it alone says what is excluded."""

    class Subject(models.TextChoices):
        PERSON = "person"
        ANSWER = "answer"
        SURVEY = "survey", "Survey answer"
        PAIR = "pair", "Answer to your own pair"
        TASK = "task"

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="decisions")
    subject = models.CharField(max_length=10, choices=Subject)
    item = models.PositiveBigIntegerField(help_text="The id of that kind of row.")
    excludes = models.BooleanField(help_text="Otherwise it restores.")
    reason = models.CharField(max_length=MAX_REASON)
    researcher = models.CharField(max_length=150, help_text="A name, which outlives the account.")
    created_at = models.DateTimeField("decided", default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["subject", "item"])]

    def __str__(self) -> str:
        return f"{'Excluded' if self.excludes else 'Restored'} {self.subject} {self.item}"

    @classmethod
    def excluded(cls, subject: str) -> models.QuerySet[Any, Any]:
        """The ids whose latest decision excludes them.

        It has no join, for which PostgreSQL may choose a plan that is quadratic in the log.
        """
        entries = cls.objects.filter(subject=subject).values("item")
        latest = entries.alias(decision=Max("pk"), exclusion=Max("pk", filter=Q(excludes=True)))
        return latest.filter(decision=F("exclusion")).values("item")


class ReviewJob(models.Model):
    """An owner's latest export or pooling of a study, and whose data its task may hold."""

    class Kind(models.TextChoices):
        EXPORT = "export"
        POOL = "pool"

    task = models.OneToOneField(
        BackgroundTask, models.CASCADE, primary_key=True, related_name="job"
    )
    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    simulated = models.BooleanField(help_text="Simulated participants were asked for.")
    participants = models.ManyToManyField(Participant, related_name="jobs")

    def __str__(self) -> str:
        return self.get_kind_display()


def _remove_jobs(instance: Participant, **_: Any) -> None:
    ReviewJob.objects.filter(participants=instance).delete()


def _remove_task(instance: ReviewJob, **_: Any) -> None:
    BackgroundTask.objects.filter(pk=instance.task_id).delete()


pre_delete.connect(_remove_jobs, Participant)
post_delete.connect(_remove_task, ReviewJob)
