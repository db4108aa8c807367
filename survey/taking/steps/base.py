"""What a step is, to a participant and to the preview."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from mlpie.control.notation import NOTES
from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.runs.wiring import ModelWiring
from survey.comparison.dialogue import Dialogue, Message, describe_pair
from survey.models import Participant, Study, StudyPart
from survey.models.participant import Stop
from survey.taking import seats
from survey.wording.wording import ENGLISH

Sample = tuple[Shown, Shown, str]  # Two models and an instruction.

_SYMBOLS = {note.typeset: f"symbol_{op}" for op, note in NOTES.items() if f"symbol_{op}" in ENGLISH}


class NothingToDo(Exception):
    """Raised in place of a step's page, when it turns out to hold nothing for this person."""


@dataclass(frozen=True)
class Visit:
    """Someone at a stop. In the preview there is no participant."""

    study: Study
    stop: Stop
    rounds: int  # How many their route has.
    participant: Participant | None = None

    @cached_property
    def part(self) -> StudyPart:
        return self.study.parts.get(pk=self.stop.part or 0)


@dataclass(frozen=True)
class StudyStep:
    """A page of a participant's. Routes store its ``name``, so that never changes."""

    name: str
    label: str  # For researchers.
    in_each_part: bool = False
    template: ClassVar[str] = ""  # If not its name.
    needs_search: ClassVar[bool] = False

    def applies(self, study: Study, part: StudyPart | None) -> bool:
        return not self.needs_search or bool(part and part.searched)

    def previewed(self, study: Study) -> bool:
        return True

    def context(self, visit: Visit) -> dict[str, Any]:
        return {}

    def show(self, request: HttpRequest, visit: Visit, **more: Any) -> HttpResponse:
        context = {**vars(visit), **self.context(visit), **more}
        return render(request, f"studies/take/{self.template or self.name}.html", context)

    def submit(self, request: HttpRequest, visit: Visit, who: Participant) -> HttpResponse | None:
        """Take this step's form. With None, they are sent to wherever they then stand."""
        seats.advance(who, self.name)
        return None


class PairsStep(StudyStep):
    """The comparison page, whose ``dialogue`` goes on to the next stop by itself."""

    path: ClassVar[str]  # Below the personal link.
    dialogue: ClassVar[type[Dialogue]]

    def samples(self, visit: Visit, rng: np.random.Generator) -> tuple[list[Sample], int]:
        """For the preview: pairs like this step's, and how many of them must be answered."""
        raise NotImplementedError

    def legend(self, visit: Visit) -> dict[str, str]:
        return visit.part.subject.legend()


class ParticipantDialogue(Dialogue):
    """A page of pairs that speaks the study's words. Its address tells who is there."""

    by_account = False
    study: Study
    least = 0  # The answers after which they may end it.

    def act(self, message: Message) -> None:
        try:
            super().act(message)
        except InputError:
            early = message.get("action") == "finish"
            text = self.study.say("too_few", least=self.least) if early else self.study.say("stale")
            raise InputError(text) from None

    def shown(
        self,
        pair_id: int,
        sides: Iterable[Any],
        legend: dict[str, str],
        wiring: ModelWiring,
        instruction: str = "",
    ) -> Message:
        left, right = sides
        pair = describe_pair(pair_id, left, right, legend, instruction, wiring)
        lines = ([name, explained(self.study, name, text)] for name, text in pair["legend"])
        pair["legend"] = [line for line in lines if line[1]]
        return pair


def explained(study: Study, name: str, meaning: str) -> str:
    """A line of a legend. That of an unusual symbol comes in the study's words."""
    return study.say(_SYMBOLS[name]) if name in _SYMBOLS else meaning
