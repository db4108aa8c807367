"""How each person answered, and the flags that suggest a closer look. A flag excludes nobody."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, F, Q

from survey.models import ATTENTION, REPEAT
from survey.review.records import ANSWER, PERSON_OF, Rows

FAST_MS = 1000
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
        }
        return [key for key in FLAGS if raised[key]]

    @property
    def flag_names(self) -> list[str]:
        return [FLAGS[key][0] for key in self.flags]


def conduct_by_person(answers: Rows) -> dict[int, Conduct]:
    """By participant's id. Anyone without answers has an empty one."""
    check, repeat = Q(pair__purpose=ATTENTION), Q(pair__purpose=REPEAT)
    expected = Q(choice=F("pair__expected"))
    kinds = {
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
    rows = answers.filter(retracted_at=None).values(person=F(PERSON_OF[ANSWER]))
    counted = rows.annotate(**{name: Count("pk", filter=kind) for name, kind in kinds.items()})
    return defaultdict(Conduct, {row.pop("person"): Conduct(**row) for row in counted})
