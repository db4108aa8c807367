import uuid
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.urls import reverse

from mlpie.preference.description import describe
from mlpie.preference.taste import Taste
from mlpie.runs.models.run import Run


class SavedTastes(models.QuerySet["SavedTaste"]):
    def default(self) -> "SavedTaste | None":
        """Of one owner's: the latest of their own that has learnt anything."""
        return self.filter(personal=True, data__answers__gt=0).defer("data").first()


class SavedTaste(models.Model):
    """What a run learnt, a prior pooled from several, or an imported file."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tastes")
    run = models.OneToOneField("Run", models.SET_NULL, null=True, related_name="taste")
    name = models.CharField(max_length=300)
    personal = models.BooleanField(
        default=False, help_text="The owner's own. Their latest starts their next run."
    )
    data = models.JSONField()
    updated_at = models.DateTimeField("updated", auto_now=True)

    objects = SavedTastes.as_manager()

    class Meta:
        ordering = ["-updated_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("tastes")

    def forget(self) -> None:
        """Delete it, and keep its run from saving it again."""
        with transaction.atomic():
            if self.run_id:
                Run.objects.filter(pk=self.run_id).update(keeps_taste=False)
            self.delete()

    @cached_property
    def insights(self) -> dict[str, Any]:
        """For runs/insights.html. A run knows which traits swayed its own pairs."""
        learnt = self.run and self.run.insights
        if learnt and learnt["taste"]:
            return learnt
        return {"taste": describe(self.taste).to_json()}

    @property
    def taste(self) -> Taste:
        return Taste.from_json(self.data)
