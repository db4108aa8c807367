"""Short-lived rows through which web processes agree. They hold digests, and no one's data."""

from django.db import models


class Submission(models.Model):
    """The latest form that was sent from one loading of a page."""

    page = models.CharField(max_length=64, primary_key=True)
    content = models.CharField(max_length=64)
    location = models.TextField(help_text="Where it led. Empty while it is being handled.")
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.location


class TurnCount(models.Model):
    """What a rate limit has counted for one key."""

    label = models.CharField(max_length=64, primary_key=True)
    turns = models.PositiveIntegerField(default=0)
    ends = models.FloatField(db_index=True, help_text="In seconds since the epoch.")

    def __str__(self) -> str:
        return self.label
