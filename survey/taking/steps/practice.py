"""Pairs that come from no search and are stored nowhere."""

from collections.abc import Sequence
from typing import Any, Self

from django.shortcuts import get_object_or_404

from mlpie.errors import InputError
from mlpie.formula import Formula, Shown
from mlpie.formula.tree import shown_to_json
from mlpie.runs.wiring import Wiring
from survey.comparison.dialogue import Dialogue, Message, describe_pair, page_state
from survey.models import Participant
from survey.taking import seats
from survey.taking.steps.base import PairsStep

# The two sides of each are of about one size, so that the practice suggests no right answer.
PRACTICE = (
    ("width * height + 2", "(width + height) / 2", "Choose the one that is easier for you."),
    ("max(width, height) - 1", "width^2 / height", "There is no right or wrong answer."),
    ("log(width) + height", "sqrt(width) + height", "If you cannot decide, choose “Can’t tell”."),
)
PRACTICE_LEGEND = {"width": "the width of a box", "height": "the height of a box"}

Sample = tuple[Shown, Shown, str]


def practice_pairs() -> list[Sample]:
    return [((Formula.parse(a),), (Formula.parse(b),), hint) for a, b, hint in PRACTICE]


class Samples(Dialogue):
    """Asks a list of pairs, whose ids count from 1, and then goes on to ``onward``."""

    wiring = Wiring()

    def __init__(self, pairs: Sequence[Sample], legend: dict[str, str], onward: str) -> None:
        self.pairs, self.legend, self.onward = pairs, legend, onward
        self.answered = 0
        self.least = len(pairs)
        self.version = 0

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
            pair=describe_pair(self.answered + 1, *sides, self.legend, hint, self.wiring),
            answered=self.answered,
            goal=self.least,
            undo=self.answered or None,
            can_finish=self.answered >= self.least,
        )


class Practice(Samples):
    """Only how far they have come is stored."""

    by_account = False

    def __init__(self, participant: Participant) -> None:
        super().__init__(practice_pairs(), PRACTICE_LEGEND, participant.link)
        self.participant = participant
        self.study = participant.study
        self.key = participant.token
        self._catch_up()

    @classmethod
    def open(cls, user: Any, session: Any, **route: Any) -> Self:
        return cls(get_object_or_404(Participant.objects.with_token(route["token"])))

    def refresh(self) -> None:
        self.participant.refresh_from_db(fields=["step", "practised"])
        self._catch_up()

    def reach(self, answered: int) -> None:
        if answered < len(self.pairs):
            self.participant.move("practice", practised=answered)
            seats.touch(self.participant)
        else:
            seats.advance(self.participant, "practice", practised=answered)
        self._catch_up()

    def finish(self) -> None:
        raise InputError("The practice ends after its last pair.")

    def _catch_up(self) -> None:
        here = self.participant.step == "practice"
        self.answered = self.participant.practised if here else len(self.pairs)


class PracticeStep(PairsStep):
    path, dialogue = "practice/", Practice
