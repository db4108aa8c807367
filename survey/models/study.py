import hashlib
import secrets
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone

from mlpie.errors import InputError
from mlpie.loop.pacing import PAIRS_AHEAD
from mlpie.stored import Format
from survey.models.addresses import check_address, code_in, mended

PROTOCOL = Format("protocol", 1, "mlpie-protocol")
PROTOCOL_FIELDS = (
    "title",
    "instructions",
    "consent",
    "min_answers",
    "max_answers",
    "attention_checks",
    "repeated_pairs",
    "validation_pairs",
    "quota",
    "patience_minutes",
    "id_parameter",
    "completion_code",
    "completion_url",
    "seed",
)
TAUS = (5, 25)
FIRST_PLACE = PAIRS_AHEAD + 1  # Of an extra pair, which is stored as far ahead as the loop's own.


def new_key() -> str:
    return secrets.token_hex(12)


def between(low: int, high: int) -> list[Any]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Study(models.Model):
    """A protocol and those who follow it. Only a draft, and its parts, can be changed."""

    class Status(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        CLOSED = "closed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owners = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="studies")
    key = models.CharField(max_length=24, unique=True, default=new_key, editable=False)
    test_key = models.CharField(max_length=24, unique=True, default=new_key, editable=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    created_at = models.DateTimeField("created", default=timezone.now, editable=False)
    opened_at = models.DateTimeField("opened", null=True, editable=False)
    protocol = models.JSONField(null=True, editable=False, help_text="Written once, on opening.")
    withdrawals = models.PositiveIntegerField(
        default=0, editable=False, help_text="All that is kept of real people who withdrew."
    )

    title = models.CharField(max_length=200, help_text="Participants see it.")
    instructions = models.TextField(
        max_length=20_000, help_text="Plain text. A blank line starts a paragraph."
    )
    consent = models.TextField(
        "consent text",
        max_length=50_000,
        help_text="Each participant's consent is stored with its time and this text's version.",
    )
    min_answers = models.PositiveSmallIntegerField(
        "least answers",
        default=20,
        validators=between(3, 300),
        help_text="For each table, not counting the extra pairs below.",
    )
    max_answers = models.PositiveSmallIntegerField(
        "most answers",
        default=30,
        validators=between(3, 300),
        help_text="Between the least and the most, the participant decides when to stop.",
    )
    attention_checks = models.PositiveSmallIntegerField(
        default=2,
        validators=between(0, 20),
        help_text="Pairs that say which side to choose. "
        "Prolific rejects only on two failed checks.",
    )
    repeated_pairs = models.PositiveSmallIntegerField(
        default=3,
        validators=between(0, 20),
        help_text="Earlier pairs, with the sides swapped. The flag “Inconsistent” needs three.",
    )
    validation_pairs = models.PositiveSmallIntegerField(
        default=3,
        validators=between(0, 20),
        help_text="The same for everyone, to test the estimator on pairs that it did not choose.",
    )
    quota = models.PositiveIntegerField(
        default=50, validators=between(1, 100_000), help_text="How many participants you want."
    )
    patience_minutes = models.PositiveSmallIntegerField(
        "minutes until a drop-out",
        default=30,
        validators=between(5, 10_080),
        help_text="After so long away, a participant's place is free. They can still finish.",
    )
    id_parameter = models.CharField(
        "recruiter's id parameter",
        max_length=50,
        blank=True,
        validators=[RegexValidator(r"^[A-Za-z0-9_.-]+\Z", "Use letters, digits, _, . and - only.")],
        help_text="Such as PROLIFIC_PID or sona_id. If it is set, everyone needs an id to join.",
    )
    completion_code = models.CharField(
        max_length=100, blank=True, help_text="Shown once the last answer is stored."
    )
    completion_url = models.CharField(
        "completion address",
        max_length=1000,
        blank=True,
        help_text="Where participants return to the recruiter. {id} stands for their id.",
    )
    seed = models.PositiveIntegerField(
        default=0,
        validators=between(0, 2**31 - 1),
        help_text="Decides the held-out rows, the baselines and the validation pairs.",
    )

    class Meta:
        ordering = ["-created_at"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])

    @property
    def draft(self) -> bool:
        return self.status == Study.Status.DRAFT

    @property
    def consent_version(self) -> str:
        return hashlib.sha256(self.consent.encode()).hexdigest()[:12]

    @property
    def extra_pairs(self) -> int:
        """The pairs that teach nothing, on each table."""
        return self.attention_checks + self.repeated_pairs + self.validation_pairs

    def clean(self) -> None:
        """Mends the completion address, and refuses settings that do not go together."""
        errors: dict[str, Any] = {}
        if self.max_answers < self.min_answers:
            errors["max_answers"] = "This cannot be below the least."
        if self.min_answers < (needed := self.extra_pairs + FIRST_PLACE - 1):
            errors["min_answers"] = (
                f"{self.extra_pairs} extra pairs need at least {needed} answers."
            )
        if url := mended(self.completion_url):
            self.completion_url = url
            if "{id}" in url and not self.id_parameter:
                errors["id_parameter"] = (
                    "The completion address needs each person's id, so this is needed."
                )
            try:
                check_address(url)
                if code_in(url) and self.completion_code not in ("", code_in(url)):
                    errors["completion_code"] = (
                        f"The completion address has the code {code_in(url)}. Give the same here."
                    )
            except ValidationError as error:
                errors["completion_url"] = error
        if errors:
            raise ValidationError(errors)

    def lock(self) -> None:
        """Hold the row until the transaction ends, and bring this copy up to date."""
        self.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Every change to the protocol is made inside this. Raises InputError once it is frozen."""
        with transaction.atomic():
            self.lock()
            if not self.draft:
                raise InputError("This study has been opened. To change it, make a copy.")
            yield

    def describe(self) -> dict[str, Any]:
        """The protocol as JSON."""
        return {
            **PROTOCOL.stamp({}),
            **{name: getattr(self, name) for name in PROTOCOL_FIELDS},
            "consent_version": self.consent_version,
            "taus": list(TAUS),
            "questions": [
                {"key": key, "text": question.text, "options": question.option_list}
                for key, question in self.keyed_questions().items()
            ],
            "tables": [part.describe() for part in self.parts.all()],
            "conditions": [condition.describe() for condition in self.conditions.all()],
        }

    def keyed_questions(self) -> dict[str, Any]:
        """The background questions, by the keys of ``Participant.background``."""
        return {f"q{number}": each for number, each in enumerate(self.questions.all(), 1)}
