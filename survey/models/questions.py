from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from survey.models.parts import StudyPart
from survey.models.study import Study

MOST_POINTS = 11  # On a rating scale.
SETTINGS = (
    *("text", "kind", "when", "required", "options", "low", "high", "low_label", "high_label"),
    *("eligible", "eligible_low", "eligible_high"),
)


class Question(models.Model):
    """One item of a questionnaire. An answer that is not eligible screens its giver out."""

    class Form(models.TextChoices):
        CHOICE = "choice", "One of several options"
        SEVERAL = "several", "Any of several options"
        SCALE = "scale", "A rating scale"
        NUMBER = "number", "A number"
        TEXT = "text", "Free text"

    class When(models.TextChoices):
        """The values name steps of the flow."""

        SCREENING = "screening", "First, to screen people"
        START = "questions", "At the start"
        BEFORE = "before", "Before a part"
        AFTER = "after", "After a part"
        END = "closing", "At the end"

    study = models.ForeignKey(Study, models.CASCADE, related_name="questions")
    text = models.CharField("question", max_length=300)
    kind = models.CharField("answer", max_length=10, choices=Form, default=Form.CHOICE)
    when = models.CharField("asked", max_length=10, choices=When, default=When.START)
    part = models.ForeignKey(StudyPart, models.CASCADE, null=True, blank=True, related_name="+")
    required = models.BooleanField("An answer is required", default=False)
    options = models.TextField(max_length=4000, blank=True, help_text="One on each line.")
    low = models.FloatField("least", null=True, blank=True)
    high = models.FloatField("most", null=True, blank=True)
    low_label = models.CharField("what the least means", max_length=100, blank=True)
    high_label = models.CharField("what the most means", max_length=100, blank=True)
    eligible = models.TextField(
        "eligible options",
        max_length=4000,
        blank=True,
        help_text="One on each line. Whoever chooses none of them is screened out.",
    )
    eligible_low = models.FloatField("least that is eligible", null=True, blank=True)
    eligible_high = models.FloatField("most that is eligible", null=True, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text

    @property
    def has_options(self) -> bool:
        return self.kind in (Question.Form.CHOICE, Question.Form.SEVERAL)

    @property
    def in_each_part(self) -> bool:
        return self.when in (Question.When.BEFORE, Question.When.AFTER)

    @property
    def option_list(self) -> list[str]:
        return _lines(self.options)

    @property
    def points(self) -> range:
        """Of a rating scale."""
        low = 1 if self.low is None else int(self.low)
        return range(low, (5 if self.high is None else int(self.high)) + 1)

    @property
    def summary(self) -> str:
        """What can be answered."""
        if self.has_options:
            return " · ".join(self.option_list)
        if self.kind != Question.Form.SCALE:
            return self.get_kind_display()
        ends = (self.points[0], self.low_label), (self.points[-1], self.high_label)
        return " to ".join(f"{point} ({label})" if label else str(point) for point, label in ends)

    def admits(self, answer: Any) -> bool:
        if self.has_options:
            chosen = answer if isinstance(answer, list) else [answer]
            return any(each in _lines(self.eligible) for each in chosen)
        low, high = self.eligible_low, self.eligible_high
        return (low is None or answer >= low) and (high is None or answer <= high)

    def clean(self) -> None:
        if not self.in_each_part:
            self.part = None
        if self.has_options and not self.option_list:
            raise ValidationError({"options": "Give the options, one on each line."})
        if self.kind == Question.Form.SCALE:
            ends = [end for end in (self.low, self.high) if end is not None]
            whole = all(abs(end) <= 100 and end == int(end) for end in ends)
            if not whole or not 2 <= len(self.points) <= MOST_POINTS:
                raise ValidationError({"high": f"A scale has 2 to {MOST_POINTS} whole numbers."})
        if self.low is not None and self.high is not None and self.high < self.low:
            raise ValidationError({"high": "This cannot be below the least."})
        if self.when == Question.When.SCREENING:
            self.required = True
            self._check_screening()

    def _check_screening(self) -> None:
        low, high = self.eligible_low, self.eligible_high
        if self.kind == Question.Form.TEXT:
            raise ValidationError({"kind": "Free text cannot screen people."})
        if self.has_options:
            if not set() < set(_lines(self.eligible)) <= set(self.option_list):
                raise ValidationError({"eligible": "Copy one or more of the options here."})
        elif low is None and high is None:
            raise ValidationError({"eligible_low": "Give the least or the most that is eligible."})
        elif low is not None and high is not None and high < low:
            raise ValidationError({"eligible_high": "This cannot be below the least."})

    def describe(self) -> dict[str, Any]:
        lists = {"options": self.option_list, "eligible": _lines(self.eligible)}
        part = self.part.name if self.part else None
        return {name: getattr(self, name) for name in SETTINGS} | lists | {"part": part}


def _lines(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))
