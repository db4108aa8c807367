"""How each person answered, and the flags that suggest a closer look. A flag excludes nobody."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, F, FloatField, Max, Q, Sum
from django.db.models.functions import Cast

from survey.models import ATTENTION, REPEAT, Question
from survey.review.records import ANSWER, PERSON_OF, Records, Rows

FAST_MS = 1000
HASTY_MS = 2000
ENOUGH = 10  # Answers, before a habit is flagged.

# Each flag's name, and when it is raised.
FLAGS = {
    "attention": ("Failed a check", "At least one attention check was failed."),
    "speeding": ("Speeding", f"Most of at least {ENOUGH} answers took under a second."),
    "one_side": ("One side", f"90% of at least {ENOUGH} choices went to the same side."),
    "undecided": ("Undecided", f"80% of at least {ENOUGH} answers were “Can't tell”."),
    "inconsistent": ("Inconsistent", "Most of at least 3 repeated pairs got another answer."),
    "distracted": (
        "Distracted",
        f"The page lost focus during a quarter of at least {ENOUGH} answers.",
    ),
    "untimed": (
        "No page",
        f"Most of at least {ENOUGH} answers came without the times that the page measures.",
    ),
    "regular": (
        "Clockwork",
        f"The thinking times of at least {ENOUGH} answers varied by under 10% of their mean.",
    ),
    "overclaimed": (
        "Made-up times",
        "The thinking times add up to over twice what the server saw pass since consent.",
    ),
    "hasty": ("Hasty tasks", "Most of at least 4 tasks took under two seconds."),
    "straight": ("Straight line", "At least 6 rating scales all got the same number."),
}


@dataclass(frozen=True)
class Conduct:
    """Counts of one person's answers. Undone answers are left out, and excluded ones are not."""

    answers: int = 0
    timed: int = 0
    fast: int = 0
    left: int = 0  # This and the next two leave out attention checks, which dictate a side.
    right: int = 0
    ties: int = 0
    checks: int = 0
    checks_passed: int = 0
    repeats: int = 0
    repeats_same: int = 0
    unfocused: int = 0
    tasks: int = 0
    tasks_right: int = 0
    tasks_hasty: int = 0
    ratings: int = 0
    ratings_distinct: int = 0
    # These are over answers of every kind, with the blind survey and the tasks.
    clicks: int = 0
    clicks_timed: int = 0
    think_total_ms: float = 0
    think_sd_ms: float = 0
    elapsed_ms: float = 0  # From consent to their last answer, by the server's clock.

    @property
    def flags(self) -> list[str]:
        """Keys of FLAGS."""
        sided = self.left + self.right
        raised = {
            "attention": self.checks_passed < self.checks,
            "speeding": self.timed >= ENOUGH and 2 * self.fast > self.timed,
            "one_side": sided >= ENOUGH and 10 * max(self.left, self.right) >= 9 * sided,
            "undecided": sided + self.ties >= ENOUGH and self.ties >= 4 * sided,
            "inconsistent": self.repeats >= 3 and 2 * self.repeats_same < self.repeats,
            "distracted": self.answers >= ENOUGH and 4 * self.unfocused >= self.answers,
            "untimed": self.clicks >= ENOUGH and 2 * self.clicks_timed < self.clicks,
            "regular": self.clicks_timed >= ENOUGH
            and 10 * self.think_sd_ms * self.clicks_timed <= self.think_total_ms,
            # Two tabs time the same stretch twice, so some excess is honest.
            "overclaimed": self.think_total_ms > 2 * self.elapsed_ms + 5000,
            "hasty": self.tasks >= 4 and 2 * self.tasks_hasty > self.tasks,
            "straight": self.ratings >= 6 and self.ratings_distinct == 1,
        }
        return [key for key in FLAGS if raised[key]]

    @property
    def flag_names(self) -> list[str]:
        return [FLAGS[key][0] for key in self.flags]


def conduct_by_person(records: Records) -> dict[int, Conduct]:
    """By participant's id. Anyone without answers has an empty one."""
    check, repeat = Q(pair__purpose=ATTENTION), Q(pair__purpose=REPEAT)
    expected = Q(choice=F("pair__expected"))
    kinds: dict[str, Q | None] = {
        "answers": None,
        "timed": Q(think_ms__isnull=False),
        "fast": Q(think_ms__lt=FAST_MS),
        "left": Q(choice="left") & ~check,
        "right": Q(choice="right") & ~check,
        "ties": Q(choice="tie") & ~check,
        "checks": check,
        "checks_passed": check & expected,
        "repeats": repeat,
        "repeats_same": repeat & expected,
        "unfocused": Q(blurs__gt=0),
    }
    listed = {name: kinds[name] for name in ("timed", "fast")}
    listed |= {"left": Q(choice="left"), "right": Q(choice="right"), "ties": Q(choice="tie")}
    of_tasks = {
        "tasks": None,
        "tasks_right": Q(response=F("solution")),
        "tasks_hasty": Q(think_ms__lt=HASTY_MS),
    }
    sources = [(ANSWER, records.answers().filter(retracted_at=None), "created_at", kinds)]
    for (subject, rows), counts in zip(
        records.trials().items(), ({}, listed, of_tasks), strict=True
    ):
        sources.append((subject, rows.exclude(answered_at=None), "answered_at", counts))

    totals: dict[int, Counter[str]] = defaultdict(Counter)
    latest: dict[int, datetime] = {}
    for subject, rows, when, counts in sources:
        for row in _sums(rows.order_by().values(person=F(PERSON_OF[subject])), when, counts):
            person, last = row.pop("person"), row.pop("last")
            latest[person] = max(last, latest.get(person, last))
            totals[person].update(row)
    scales = {
        key for key, q in records.study.keyed_questions().items() if q.kind == Question.Form.SCALE
    }
    conduct: dict[int, Conduct] = defaultdict(Conduct)
    for person, consented, responses in records.people().values_list(
        "pk", "consented_at", "responses"
    ):
        ratings = [
            v for key, v in responses.items() if key.partition(".")[0] in scales and v is not None
        ]
        own: dict[str, Any] = dict(totals[person])
        squares, timed = own.pop("squares", 0), max(own.get("clicks_timed", 0), 1)
        variance = squares / timed - (own.get("think_total_ms", 0) / timed) ** 2
        conduct[person] = Conduct(
            **own,
            ratings=len(ratings),
            ratings_distinct=len(set(ratings)),
            think_sd_ms=round(max(variance, 0) ** 0.5),
            elapsed_ms=(latest.get(person, consented) - consented) // timedelta(milliseconds=1),
        )
    return conduct


def _sums(rows: Rows, when: str, counts: Mapping[str, Q | None]) -> Rows:
    thought = Cast("think_ms", FloatField())
    return rows.annotate(
        **{name: Count("pk", filter=kind) for name, kind in counts.items()},
        clicks=Count("pk"),
        clicks_timed=Count("think_ms"),
        think_total_ms=Sum("think_ms", default=0),
        squares=Sum(thought * thought, default=0.0),
        last=Max(when),
    )
