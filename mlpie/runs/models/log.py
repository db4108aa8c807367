"""What a person was asked and what they did."""

from django.db import models
from django.utils import timezone

from mlpie.formula.tree import shown_from_json
from mlpie.loop.pacing import Event
from mlpie.search.steering import Step

LEARN = "learn"
LAST_RANK = 100


class Pair(models.Model):
    """One question. It is answered at most once: an undo asks a copy of it.

    The pairs with the purpose LEARN come from the loop and are numbered from 1. A pair with any
    other purpose teaches nothing and releases no search; it is asked before the LEARN pair of
    the same ``number``, in order of ``rank``.
    """

    run = models.ForeignKey("Run", models.CASCADE, related_name="pairs")
    number = models.PositiveIntegerField()
    rank = models.PositiveSmallIntegerField(default=LAST_RANK)
    purpose = models.CharField(max_length=20, default=LEARN)
    left = models.JSONField()
    right = models.JSONField()
    prediction = models.FloatField(
        null=True, help_text="The estimator's probability for the left, before the answer."
    )
    expected = models.CharField(
        max_length=5, blank=True, help_text="The attentive or the consistent choice, if any."
    )
    repeats = models.PositiveIntegerField(
        null=True, help_text="The number of the LEARN pair that this one shows with sides swapped."
    )

    class Meta:
        indexes = [models.Index(fields=["run", "number"])]

    def __str__(self) -> str:
        return f"Pair {self.number}"

    def ask_again(self) -> None:
        copy = Pair.objects.get(pk=self.pk)
        copy.pk = None
        copy.save(force_insert=True)


class Answer(models.Model):
    class Choice(models.TextChoices):
        LEFT = "left"
        RIGHT = "right"
        TIE = "tie", "Can't tell"

    run = models.ForeignKey("Run", models.CASCADE, related_name="answers")
    pair = models.OneToOneField(Pair, models.CASCADE, related_name="answer")
    choice = models.CharField(max_length=5, choices=Choice)
    created_at = models.DateTimeField("given", default=timezone.now)
    retracted_at = models.DateTimeField("undone", null=True)
    think_ms = models.PositiveIntegerField("thinking time (ms)", null=True)
    wait_ms = models.PositiveIntegerField("waiting time (ms)", null=True)
    blurs = models.PositiveIntegerField("times the page lost focus", default=0)

    def __str__(self) -> str:
        return f"{self.pair}: {self.get_choice_display()}"


class Entry(models.Model):
    """An event in a run's log. With the run's spec, the log reproduces the run."""

    run = models.ForeignKey("Run", models.CASCADE, related_name="log")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=10)
    data = models.JSONField(default=dict, help_text="The other fields of the loop's Event.")
    created_at = models.DateTimeField(default=timezone.now)
    slice = models.PositiveIntegerField(null=True, help_text="The slice that took it in, from 0.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_entry_a_number")]
        verbose_name_plural = "entries"

    def __str__(self) -> str:
        return f"{self.number}: {self.kind}"

    @property
    def event(self) -> Event:
        formulas = shown_from_json(self.data.get("formulas", []))
        step = Step.from_json(self.data["step"]) if "step" in self.data else None
        return Event(self.kind, **{**self.data, "formulas": formulas, "step": step})
