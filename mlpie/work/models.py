from datetime import timedelta

from django.db import models
from django.utils import timezone

BEAT = timedelta(seconds=5)


class Worker(models.Model):
    """A worker process's latest sign of life."""

    name = models.CharField(max_length=300, primary_key=True)
    queues = models.CharField(max_length=100, help_text="Separated by commas.")
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @classmethod
    def alive(cls, queue: str = "") -> models.QuerySet["Worker"]:
        return cls.objects.filter(seen_at__gt=timezone.now() - 3 * BEAT, queues__contains=queue)
