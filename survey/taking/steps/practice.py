"""Pairs that come from no search and are stored nowhere."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, Self

import numpy as np
from django.utils import timezone

from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.formula.tree import shown_to_json
from mlpie.runs.wiring import ModelWiring
from survey.comparison.dialogue import Message, page_state
from survey.models import Participant, Study, StudyPart
from survey.taking import seats
from survey.taking.steps.base import PairsStep, ParticipantDialogue, Sample, Visit

# The two sides of each are of about one size, so that the practice suggests no right answer.
PRACTICE = [
    (Formula.parse(left), Formula.parse(right))
    for left, right in (
        ("width * height + 2", "(width + height) / 2"),
        ("max(width, height) - 1", "width^2 / height"),
        ("log(width) + height", "sqrt(width) + height"),
    )
]
NAMES = ("width", "height")
TICK = timedelta(milliseconds=1)


def practice_pairs(study: Study) -> list[Sample]:
    say = study.say
    names = {name: say(name) for name in NAMES}
    return [
        ((a.renamed(names),), (b.renamed(names),), say(f"practice_{number}", tie=say("tie")))
        for number, (a, b) in enumerate(PRACTICE, 1)
    ]


def practice_legend(study: Study) -> dict[str, str]:
    return {study.say(name): study.say(f"{name}_meaning") for name in NAMES}


class Samples(ParticipantDialogue):
    """Asks a list of pairs, whose ids count from 1, and then goes on to ``onward``."""

    wiring = ModelWiring()

    def __init__(
        self, study: Study, pairs: Sequence[Sample], legend: dict[str, str], onward: str
    ) -> None:
        self.study, self.pairs, self.legend, self.onward = study, pairs, legend, onward
        self.answered = self.version = 0
        self.least = self.most = len(pairs)

    def reach(self, answered: int) -> None:
        self.answered = answered

    def answer(self, pair_id: int, choice: str, **timing: int | None) -> None:
        if not 1 <= pair_id <= len(self.pairs):
            raise InputError("There is no such pair.")
        self.reach(max(self.answered, pair_id))

    def undo(self, pair_id: int) -> None:
        if 1 <= pair_id <= len(self.pairs):
            self.reach(pair_id - 1)

    def finish(self) -> None:
        self.reach(len(self.pairs))

    def state(self) -> Message:
        if self.answered >= len(self.pairs):
            return page_state(version=self.version, next=self.onward)
        left, right, hint = self.pairs[self.answered]
        sides = shown_to_json(left), shown_to_json(right)
        return page_state(
            version=self.version,
            pair=self.shown(self.answered + 1, sides, self.legend, self.wiring, hint),
            answered=self.answered,
            goal=self.least,
            undo=self.answered or None,
            can_finish=self.answered >= self.least,
        )


class Practice(Samples):
    """Only how far they have come is stored. The time of that is the version of a state."""

    def __init__(self, participant: Participant) -> None:
        study = participant.study
        super().__init__(study, practice_pairs(study), practice_legend(study), participant.link)
        self.participant = participant
        self.key = participant.token
        self._catch_up()

    @classmethod
    def open(cls, user: Any, session: Any, **route: Any) -> Self:
        return cls(Participant.with_key(route["token"]))

    def refresh(self) -> None:
        self.participant.refresh_from_db(fields=["step", "practised", "seen_at"])
        self._catch_up()

    def reach(self, answered: int) -> None:
        who = self.participant
        seats.touch(who)
        now = max(timezone.now(), who.seen_at + TICK)
        if answered < len(self.pairs):
            who.move("practice", practised=answered, seen_at=now)
        else:
            seats.advance(who, "practice", practised=answered, seen_at=now)
        self._catch_up()

    def finish(self) -> None:
        raise InputError("The practice ends after its last pair.")

    def _catch_up(self) -> None:
        here = self.participant.step == "practice"
        self.answered = self.participant.practised if here else len(self.pairs)
        self.version = (self.participant.seen_at - self.participant.consented_at) // TICK + 1


class PracticeStep(PairsStep):
    path, dialogue = "practice/", Practice

    def applies(self, study: Study, part: StudyPart | None) -> bool:
        return any(each.searched or each.spec["pairs"] for each in study.parts.all())

    def samples(self, visit: Visit, rng: np.random.Generator) -> tuple[list[Sample], int]:
        return practice_pairs(visit.study), len(PRACTICE)

    def legend(self, visit: Visit) -> dict[str, str]:
        return practice_legend(visit.study)
