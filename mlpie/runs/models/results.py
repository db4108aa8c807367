"""What workers store for a run."""

from functools import cached_property
from typing import Any

from django.db import models

from mlpie.search.engine import Candidate


class Checkpoint(models.Model):
    """The state of the loop after the run's latest slice, and its front then."""

    run = models.OneToOneField("Run", models.CASCADE, primary_key=True, related_name="checkpoint")
    slices = models.PositiveIntegerField()
    state = models.BinaryField(help_text="Empty if it is so large that it is kept in parts.")
    parts = models.UUIDField(null=True, help_text="The lease under which those were written.")
    front = models.JSONField(help_text="Candidates, most readable first.")
    suggested = models.PositiveIntegerField(help_text="An index into the front.")
    typed = models.JSONField(help_text="The person's own formulas, with their readability.")
    overview = models.JSONField(default=dict, help_text="What the run's problem wrote for pages.")

    def __str__(self) -> str:
        return f"After slice {self.slices}"

    @property
    def candidates(self) -> list[Candidate]:
        return [Candidate.from_json(candidate) for candidate in self.front]


class StatePart(models.Model):
    """A piece of a large state. Each is written by itself, so no write lock is held for long."""

    run = models.ForeignKey("Run", models.CASCADE, related_name="state_parts")
    lease = models.UUIDField()
    slices = models.PositiveIntegerField()
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"After slice {self.slices}"


class Scorecard(models.Model):
    """A model exactly as the result page shows and exports it, with its scores.

    It never changes, so a download is the model on the page even while the search goes on.
    """

    run = models.ForeignKey("Run", models.CASCADE, related_name="scorecards")
    key = models.CharField(max_length=32, help_text="A digest of the formulas.")
    data = models.JSONField(help_text="What the run's problem wrote.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_card_a_key")]

    def __str__(self) -> str:
        return self.key

    @cached_property
    def model(self) -> Any:
        """As the problem's ``scored_class``, or None if it could not be scored."""
        if "error" in self.data:
            return None
        return self.run.problem.scored_class(**self.data, key=self.key)


class Report(models.Model):
    """The latest front whose models all have a scorecard."""

    run = models.OneToOneField("Run", models.CASCADE, primary_key=True, related_name="report")
    slices = models.PositiveIntegerField()
    entries = models.JSONField(help_text="Each has key, readability, suggested and typed.")

    def __str__(self) -> str:
        return f"After slice {self.slices}"
