from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, count
from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone

from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.formula.tree import shown_to_json
from mlpie.runs.models.log import LEARN, Answer, Pair
from mlpie.runs.problem import PROBLEMS, Problem
from mlpie.runs.spec import RunSpec
from mlpie.runs.tasks import SearchSlice
from mlpie.search.steering import Step
from mlpie.work.leases import BACKGROUND, INTERACTIVE, Leased
from mlpie.work.messages import send_change
from mlpie.work.registry import perform

MAX_TYPED = 20
MAX_ANSWERS = 1000
MAX_STEPS = 200


class Run(Leased):
    """A search and the person who steers it. Every change of state is a method here.

    Those methods lock the row and bring this copy up to date. They raise InputError if the run's
    state does not allow the change.
    """

    class Status(models.TextChoices):
        ACTIVE = "active", "Running"
        PAUSED = "paused"
        DONE = "done"
        CANCELLED = "cancelled"
        FAILED = "failed"

    # A study participant's run has no owner: it is reached through the study alone.
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="runs"
    )
    dataset = models.ForeignKey("Dataset", models.CASCADE, null=True, related_name="runs")
    job = models.ForeignKey("Job", models.CASCADE, null=True, related_name="runs")
    title = models.CharField(max_length=600)
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    error = models.TextField(blank=True)
    asking = models.BooleanField(help_text="The person has not finished answering.")
    attended = models.BooleanField(help_text="A person is waiting for the search.")
    keeps_taste = models.BooleanField(default=True, help_text="Until its taste is forgotten.")
    pinned_queue = models.CharField(
        max_length=20, blank=True, help_text="Where its slices go, whoever waits for them."
    )
    version = models.PositiveIntegerField(default=0, help_text="Grows with every change.")
    answered = models.PositiveIntegerField("answers", default=0)
    logged = models.PositiveIntegerField(default=0, help_text="Entries in the log.")
    budget = models.PositiveBigIntegerField()
    # What follows is written by the workers.
    applied = models.PositiveIntegerField(default=0, help_text="Entries that the loop took in.")
    idle = models.BooleanField(default=False, help_text="The loop waits for the next entry.")
    slices = models.PositiveIntegerField(default=0)
    evaluations = models.PositiveBigIntegerField(default=0)
    insights = models.JSONField(null=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("result", args=[self.pk])

    @classmethod
    def start(cls, spec: RunSpec, typed: Sequence[Shown] = (), **fields: Any) -> "Run":
        with transaction.atomic():
            if fields.get("owner") and not fields.get("job"):
                fields["title"] = cls._unused_title(fields["owner"], fields["title"])
            run = cls.objects.create(
                asking=spec.asking, attended=spec.asking, budget=spec.pacing.budget, **fields
            )
            Setup.objects.create(run=run, spec=spec.to_json())
            run.pinned_queue = PROBLEMS[spec.problem].queue_for(spec)
            for formulas in typed:
                run._record("add", formulas=shown_to_json(formulas))
            run.settle()
        return run

    @classmethod
    def _unused_title(cls, owner: Any, title: str) -> str:
        """Numbered from the second on, so that runs and their tastes can be told apart."""
        title = title[:580]
        used = set(owner.runs.filter(title__startswith=title).values_list("title", flat=True))
        titles = chain([title], (f"{title}, run {number}" for number in count(2)))
        return next(each for each in titles if each not in used)

    @cached_property
    def spec(self) -> RunSpec:
        return RunSpec.from_json(self.setup.spec)

    @cached_property
    def problem(self) -> Problem:
        return PROBLEMS[self.spec.problem](self)

    @property
    def busy(self) -> bool:
        """Whether the workers have something left to do."""
        return self.status == Run.Status.ACTIVE and (self.applied < self.logged or not self.idle)

    @property
    def stopped(self) -> bool:
        """Whether it can be resumed."""
        return self.status not in (Run.Status.ACTIVE, Run.Status.DONE)

    @property
    def percent(self) -> int:
        return min(100, 100 * self.evaluations // self.budget)

    def current_pair(self) -> Pair | None:
        open_pairs = self.pairs.filter(answer=None, number=self.answered + 1)
        return open_pairs.order_by("rank").first()

    def last_answer(self) -> Answer | None:
        return self.answers.filter(retracted_at=None).order_by("pk").last()

    def answer(self, pair_id: int, choice: str, **timing: int | None) -> None:
        """Store the answer to the current pair. A repeat changes nothing, and is no error."""
        with self.changing():
            pair = self.current_pair()
            if pair is None or pair.pk != pair_id or not self.listening:
                if self.answers.filter(pair_id=pair_id).exists():
                    return
                raise InputError("That pair is no longer the one being asked.")
            if self.logged >= 3 * MAX_ANSWERS or self.answered >= MAX_ANSWERS:
                raise InputError("This run has had all the answers it can take. Please finish.")
            Answer.objects.create(run=self, pair=pair, choice=choice, **timing)
            if pair.purpose == LEARN:
                self.answered += 1
                self._record("answer", pair=pair.number, outcome=choice)

    def undo(self, pair_id: int) -> None:
        """Retract the latest answer, if it is to that pair, and ask the pair again."""
        with self.changing():
            answer = self.last_answer()
            if answer is None or answer.pair_id != pair_id or not self.listening:
                return
            answer.retracted_at = timezone.now()
            answer.save(update_fields=["retracted_at"])
            answer.pair.ask_again()
            if answer.pair.purpose == LEARN:
                self.answered -= 1
                self._record("undo", pair=answer.pair.number)

    @property
    def listening(self) -> bool:
        return self.asking and self.status == Run.Status.ACTIVE

    def finish(self) -> None:
        with self.changing():
            if self.listening:
                self.asking = False
                self._record("finish")

    def extend(self, asking: bool = False) -> None:
        """Add the first budget again, to be spent in the background or with more answers."""
        with self.changing():
            self._require("extended", Run.Status.ACTIVE, Run.Status.DONE)
            if self.asking or (asking and not self.spec.asking):
                raise InputError("This run cannot be extended in that way now.")
            self.asking = self.attended = asking
            self.budget += self.spec.pacing.budget
            self._record("reopen" if asking else "extend", evaluations=self.spec.pacing.budget)

    def add(self, formulas: Shown) -> None:
        """A stopped run takes it in when it is resumed."""
        with self.changing():
            if self.log.filter(kind="add").count() >= MAX_TYPED:
                raise InputError(f"A run takes at most {MAX_TYPED} formulas of your own.")
            self._record("add", formulas=shown_to_json(formulas))

    def steps(self) -> list[Step]:
        """What the person has said outright and not undone, in order."""
        standing: dict[int, Step] = {}
        for entry in self.log.filter(kind__in=["steer", "revert"]).order_by("number"):
            step = Step.from_json(entry.data["step"])
            if standing.pop(step.number, None) is None:
                standing[step.number] = step
        return list(standing.values())

    def steer(self, step: Step) -> None:
        """The search goes on under the step for a while. A stopped run does when it is resumed."""
        with self.changing():
            if len(steps := self.steps()) >= MAX_STEPS:
                raise InputError(f"A run takes at most {MAX_STEPS} steps. Undo some first.")
            self.problem.check_steps([*steps, step])
            pacing = self.spec.pacing
            # A new rule may leave little of the front, and a finished run has no reserve left.
            more = pacing.head_start if self.asking or step.edit else pacing.reserve
            more *= step.redirects
            self.budget += more
            # A search in the background leaves the warm worker free for the next edit.
            self.attended = self.asking or bool(step.choice)
            step = replace(step, number=self.logged + 1)
            self._record("steer", step=step.to_json(), evaluations=more)

    def revert(self, number: int) -> None:
        """Undo a step. A repeat changes nothing."""
        with self.changing():
            others = {step.number: step for step in self.steps()}
            if (step := others.pop(number, None)) is None:
                return
            keys = [each.edit.source for each in others.values() if each.edit]
            if step.edit and step.edit.key in keys:
                raise InputError("A later edit builds on this one. Undo that first.")
            self.problem.check_steps(list(others.values()))
            self._record("revert", step=step.to_json())

    def pause(self) -> None:
        with self.changing():
            self._require("paused", Run.Status.ACTIVE, Run.Status.PAUSED)
            self.status = Run.Status.PAUSED

    def resume(self) -> None:
        """Go on from the last checkpoint, after a pause, a cancellation or a failure."""
        with self.changing():
            self._require("resumed", *(set(Run.Status) - {Run.Status.DONE}))
            if self.status == Run.Status.CANCELLED and self.spec.asking:
                last = self.log.filter(kind__in=["finish", "reopen"]).order_by("number").last()
                self.asking = last is None or last.kind == "reopen"
            self.status, self.error = Run.Status.ACTIVE, ""

    def cancel(self) -> None:
        with self.changing():
            self._require("cancelled", *(set(Run.Status) - {Run.Status.DONE}))
            self.status, self.asking = Run.Status.CANCELLED, False

    def take_turn(self) -> None:
        perform(SearchSlice(), self)

    def fail(self, cause: str) -> None:
        if self.status != Run.Status.CANCELLED:
            self.status, self.error = Run.Status.FAILED, cause
        self.settle()

    @contextmanager
    def changing(self) -> Iterator[None]:
        with transaction.atomic():
            before = Run.objects.select_for_update().values(*CHANGING).get(pk=self.pk)
            vars(self).update(before)
            yield
            self.settle(before)

    def settle(self, before: dict[str, Any] | None = None) -> None:
        """Save a locked run, queue it if it has work left, and tell its pages to look again.

        Given the values ``before`` a change, it writes only those that differ.
        """
        if self.status == Run.Status.ACTIVE and not self.busy and not self.asking:
            self.status = Run.Status.DONE
        queue = self.pinned_queue or (INTERACTIVE if self.attended else BACKGROUND)
        # A study's newcomer is reading the introduction, and a crowd of them must stall nobody.
        urgent = self.asking and bool(self.slices or self.owner_id)
        self.set_due(queue if self.busy else "", urgent)
        self.version += 1
        if before:
            changed = {name: now for name in before if (now := getattr(self, name)) != before[name]}
            Run.objects.filter(pk=self.pk).update(**changed)
        else:
            self.save()
        transaction.on_commit(partial(send_change, str(self.pk), self.version))

    def _record(self, kind: str, **data: Any) -> None:
        if not self.stopped:
            self.status = Run.Status.ACTIVE
        self.logged += 1
        self.log.create(number=self.logged, kind=kind, data=data)

    def _require(self, change: str, *allowed: Status) -> None:
        if self.status not in allowed:
            raise InputError(f"A run that is {self.status} cannot be {change}.")


# The fields that differ between two copies of a run.
CHANGING = [
    field.attname
    for field in Run._meta.concrete_fields
    if field.name not in ("id", "created_at", "owner", "dataset", "job", "title", "pinned_queue")
]


class Setup(models.Model):
    """The large and lasting parts of a run, kept out of the row that every click rewrites."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="setup")
    spec = models.JSONField()
    legend = models.JSONField(default=dict, help_text="What each variable means.")

    def __str__(self) -> str:
        return str(self.run)
