import uuid

from django.conf import settings
from django.db import models

from mlpie.preference.taste import Taste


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

    class Meta:
        ordering = ["-updated_at"]

    def __str__(self) -> str:
        return self.name

    @property
    def taste(self) -> Taste:
        return Taste.from_json(self.data)
