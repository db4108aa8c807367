import hashlib
import secrets
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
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
from survey.stimuli.comprehension import KINDS
from survey.stimuli.matching import TASK_TAU, TAUS
from survey.wording.wording import LANGUAGES, Wording, check_override

PROTOCOL = Format("protocol", 2, "mlpie-protocol")
PROTOCOL_FIELDS = (
    *("title", "language", "instructions", "consent", "pair_question", "texts"),
    *("min_answers", "max_answers", "attention_checks", "repeated_pairs", "validation_pairs"),
    *("blind_survey", "rivals", "baseline_seeds", "task_sets", "task_kinds", "within", "seed"),
    *("quota", "patience_minutes", "id_parameter", "completion_code", "completion_url"),
    *("screened_code", "screened_url"),
)
FIRST_PLACE = PAIRS_AHEAD + 1  # Of an extra pair, which is stored as far ahead as the loop's own.
MOST = {"parts": 6, "conditions": 8, "questions": 60}  # By the name of the relation.
MOST_PEOPLE = 100_000
MARKDOWN = "Markdown: # Heading, - item, **bold**, [words](https://example.org)."


def new_key() -> str:
    return secrets.token_hex(12)


def between(low: int, high: int) -> list[Any]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Rival(models.TextChoices):
    """Where the model comes from that a person's own meets. SIZE and PHI name estimators."""

    SIZE = "size", "size"
    PHI = "phi", "φ"
    YOKED = "yoked", "another participant"


def usual_pool(quota: int) -> int:
    return min(max(quota // 4, 10), 50)


def every_rival() -> list[str]:
    return list(Rival.values)


def every_task_kind() -> list[str]:
    return list(KINDS)


class Study(models.Model):
    """A protocol and those who follow it. Once it is opened, only its quota can change."""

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
    version = models.PositiveSmallIntegerField(
        default=PROTOCOL.version, editable=False, help_text="That of the protocol's rules."
    )
    quota_changes = models.JSONField(default=list, editable=False, help_text="[time, new quota].")

    title = models.CharField(max_length=200, help_text="Participants see it.")
    language = models.CharField(
        max_length=5,
        choices=LANGUAGES,
        default="en",
        help_text="Of the buttons and messages, and of the template's texts until you edit them.",
    )
    instructions = models.TextField(max_length=20_000, help_text=MARKDOWN)
    consent = models.TextField(
        "consent text",
        max_length=50_000,
        help_text="Each participant's consent is stored with its time and this text's version.",
    )
    pair_question = models.CharField(
        "question above each pair",
        max_length=200,
        blank=True,
        help_text="Empty for “Which is easier to understand?”.",
    )
    texts = models.JSONField(default=dict, blank=True, help_text="In place of the catalogue's.")
    min_answers = models.PositiveSmallIntegerField(
        "least answers",
        default=20,
        validators=between(3, 300),
        help_text="For each search, not counting the extra pairs below.",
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
    blind_survey = models.BooleanField(
        "End each search with a blind survey",
        default=True,
        help_text="Two pairs for each rival: does the person prefer their own model?",
    )
    rivals = models.JSONField(default=every_rival)
    baseline_seeds = models.PositiveSmallIntegerField(
        "searches for each baseline",
        null=True,
        blank=True,
        validators=between(1, 200),
        help_text="People take them in turn. Empty for a quarter of the quota, from 10 to 50.",
    )
    task_sets = models.PositiveSmallIntegerField(
        "sets of tasks",
        default=0,
        validators=between(0, 6),
        help_text="For each part. A set has one task of each kind on each of two formulas.",
    )
    task_kinds = models.JSONField("kinds of task", default=every_task_kind)
    within = models.BooleanField(
        "Everyone takes every condition",
        default=False,
        help_text="In counterbalanced order. Otherwise each person gets one condition.",
    )
    quota = models.PositiveIntegerField(
        default=50, validators=between(1, MOST_PEOPLE), help_text="How many participants you want."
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
    screened_code = models.CharField("code for those screened out", max_length=100, blank=True)
    screened_url = models.CharField(
        "address for those screened out",
        max_length=1000,
        blank=True,
        help_text="They never get the completion code or address.",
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

    @cached_property
    def say(self) -> Wording:
        own = dict(self.texts)
        if self.pair_question:  # Then "A is easier" would answer another question.
            usual = Wording(self.language, own)
            asked = {"easier": usual("choose"), "practice_1": self.pair_question}
            own = asked | own | {"pair_question": self.pair_question}
        return Wording(self.language, own)

    @property
    def pool(self) -> int:
        """How many searches each baseline has, each with a seed of its own."""
        return self.baseline_seeds or usual_pool(self.quota)

    @property
    def extra_pairs(self) -> int:
        """The pairs that teach nothing, in each search."""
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
        for name, known in (("rivals", Rival.values), ("task_kinds", list(KINDS))):
            chosen = getattr(self, name)
            if not isinstance(chosen, list) or not chosen or any(x not in known for x in chosen):
                errors[name] = f"Choose one or more of {', '.join(known)}."
            else:
                setattr(self, name, [each for each in known if each in chosen])
        try:
            for key, text in self.texts.items():
                check_override(key, text)
        except InputError as error:
            errors["texts"] = f"{key}: {error}"
        errors |= self._address_errors("completion") | self._address_errors("screened")
        if self.screened_code and self.screened_code == self.completion_code:
            errors["screened_code"] = "This must differ from the completion code."
        if errors:
            raise ValidationError(errors)

    def _address_errors(self, ending: str) -> dict[str, Any]:
        url, code = mended(getattr(self, f"{ending}_url")), getattr(self, f"{ending}_code")
        setattr(self, f"{ending}_url", url)
        try:
            if url:
                check_address(url)
        except ValidationError as error:
            return {f"{ending}_url": error}
        if "{id}" in url and not self.id_parameter:
            return {"id_parameter": "An address below needs each person's id, so this is needed."}
        if code_in(url) and code not in ("", code_in(url)):
            return {f"{ending}_code": f"Its address has the code {code_in(url)}. Give the same."}
        return {}

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A transaction that holds the study's row. This copy is brought up to date."""
        with transaction.atomic():
            self.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))
            yield

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Every change to the protocol is made inside this. Raises InputError once it is frozen."""
        with self.locked():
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
            "task_tau": TASK_TAU,
            "questions": [
                {"key": key, **each.describe()} for key, each in self.keyed_questions().items()
            ],
            "tables": [part.describe() for part in self.parts.all()],
            "conditions": [condition.describe() for condition in self.conditions.all()],
        }

    def keyed_questions(self) -> dict[str, Any]:
        """The questions, by their keys in ``Participant.responses`` and in exports."""
        return {f"q{number}": each for number, each in enumerate(self.questions.all(), 1)}
