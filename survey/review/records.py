"""The queries behind every count, chart and export, so that they cannot disagree."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet

from mlpie.errors import InputError
from mlpie.regression.portable.cells import tidy
from mlpie.runs.models import Answer, BackgroundTask
from mlpie.work.registry import TaskArguments
from survey.models import BlindItem, ComprehensionTask, ListedPair, Round, Study
from survey.models.participant import STATUSES, Participants
from survey.review.models import MAX_REASON, Decision, ReviewJob

Rows = QuerySet[Any, Any]

PERSON, ANSWER, SURVEY, PAIR, TASK = Decision.Subject.values
# From each kind of row to its participant's id.
PERSON_OF = {PERSON: "pk", ANSWER: "run__round__participant"}
PERSON_OF |= dict.fromkeys((SURVEY, PAIR, TASK), "round__participant")


@dataclass(frozen=True)
class Records:
    """A study's data. With a ``job``, only the people and answers there were at its start."""

    study: Study
    simulated: bool = False  # Whether simulated participants count beside the real ones.
    job: ReviewJob | None = None
    person: int | None = None  # The id of the only participant to look at.

    @classmethod
    def of(cls, task: BackgroundTask) -> "Records":
        return cls(task.job.study, task.job.simulated, task.job)

    def people(self) -> Rows:
        return self._members().with_status(self.study).annotate(excluded=_excluded(PERSON))

    def statuses(self) -> dict[str, int]:
        """How many have "completed", are "in_progress", and so on for each of STATUSES."""
        counts = {each.replace(" ", "_"): Count("pk", filter=Q(status=each)) for each in STATUSES}
        return self.people().aggregate(**counts)

    def rounds(self) -> Rows:
        return Round.objects.filter(participant__in=self._members())

    def answers(self) -> Rows:
        """Every stored answer. It is ``accepted`` unless undone, or it or its giver is excluded."""
        rows = Answer.objects.filter(run__round__participant__in=self._members())
        if self.job:
            rows = rows.filter(created_at__lte=self.job.task.created_at)
        return _judged(rows, ANSWER, Q(retracted_at=None))

    def items(self) -> Rows:
        """The blind survey's pairs: ``accepted`` if answered or identical, unless excluded."""
        rows = BlindItem.objects.filter(round__participant__in=self._members())
        return _judged(rows, SURVEY, ~Q(choice="") | Q(identical=True))

    def listed_pairs(self) -> Rows:
        rows = ListedPair.objects.filter(round__participant__in=self._members())
        return _judged(rows, PAIR, Q(answered_at__isnull=False))

    def tasks(self) -> Rows:
        rows = ComprehensionTask.objects.filter(round__participant__in=self._members())
        return _judged(rows, TASK, Q(answered_at__isnull=False))

    def trials(self) -> dict[str, Rows]:
        """All that is answered besides the comparisons, by a decision's subject."""
        return {SURVEY: self.items(), PAIR: self.listed_pairs(), TASK: self.tasks()}

    def decisions(self) -> Rows:
        return Decision.objects.filter(participant__in=self._members())

    def counts(self) -> dict[str, dict[str, int]]:
        """The rows of the export's main tables, and how many of them are accepted."""
        tables = {
            "participants": (self.people(), Q(excluded=False)),
            "answers": (self.answers(), Q(accepted=True)),
            "survey": (self.items(), Q(accepted=True)),
            "pairs": (self.listed_pairs(), Q(accepted=True)),
            "tasks": (self.tasks(), Q(accepted=True)),
        }
        return {
            name: rows.aggregate(rows=Count("pk"), counted=Count("pk", filter=accepted))
            for name, (rows, accepted) in tables.items()
        }

    def revision(self) -> str:
        """A digest that changes with anything that an export would hold."""
        state = [
            list(
                self.people()
                .order_by("step", "position")
                .values_list("step", "position")
                .annotate(Count("pk"))
            ),
            self.answers().aggregate(Count("pk"), Count("retracted_at")),
            [rows.aggregate(Count("pk"), Count("answered_at")) for rows in self.trials().values()],
            self.decisions().aggregate(Count("pk")),
            (self.study.withdrawals, self.study.quota),
        ]
        return hashlib.sha256(repr(state).encode()).hexdigest()

    def decide(
        self, subject: str, ids: Iterable[int], excludes: bool, reason: str, researcher: str
    ) -> int:
        """Exclude or restore this study's rows with those ids, and return how many that changed."""
        if not 0 < len(reason := tidy(reason)) <= MAX_REASON:
            raise InputError(f"Give a reason, of at most {MAX_REASON} characters.")
        rows = {PERSON: self.people(), ANSWER: self.answers(), **self.trials()}[subject]
        entry = {"excludes": excludes, "reason": reason, "researcher": researcher}
        with self.study.locked():  # Or a double click would be logged twice.
            changing = rows.filter(pk__in=ids, excluded=not excludes)
            made = Decision.objects.bulk_create(
                Decision(subject=subject, item=item, participant_id=person, **entry)
                for item, person in changing.values_list("id", PERSON_OF[subject])
            )
        return len(made)

    def start(self, kind: str, owner: Any, arguments: TaskArguments) -> ReviewJob:
        """Start a background task, in place of the owner's last job of that kind."""
        with self.study.locked():
            self.study.jobs.filter(kind=kind, owner=owner).delete()
            task = BackgroundTask().start(arguments)
            job = self.study.jobs.create(
                task=task, owner=owner, kind=kind, simulated=self.simulated
            )
            job.participants.add(*self._members().values_list("pk", flat=True))
        return job

    def _members(self) -> Participants:
        people = (self.job or self.study).participants.all()
        if self.person:
            return people.filter(pk=self.person)
        return people if self.simulated else people.filter(simulated=False)


def _excluded(subject: str, path: str = "pk") -> Q:
    return Q(**{f"{path}__in": Decision.excluded(subject)})


def _judged(rows: Rows, subject: str, stands: Q) -> Rows:
    excluded, giver = _excluded(subject), _excluded(PERSON, PERSON_OF[subject])
    return rows.annotate(excluded=excluded, accepted=stands & ~excluded & ~giver)
