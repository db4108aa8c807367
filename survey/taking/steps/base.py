"""What a step is, to a participant and to the preview."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from survey.comparison.dialogue import Dialogue
from survey.models import Participant, Study, StudyPart
from survey.models.participant import Stop
from survey.taking import seats


@dataclass(frozen=True)
class Visit:
    """Someone at a stop. In the preview there is no participant."""

    study: Study
    stop: Stop
    participant: Participant | None = None

    @cached_property
    def part(self) -> StudyPart:
        return self.study.parts.get(pk=self.stop.part or 0)


@dataclass(frozen=True)
class StudyStep:
    """A page, whose template has the step's ``name``. Routes store that, so it never changes."""

    name: str
    label: str  # For researchers.
    in_each_part: bool = False
    previewed: ClassVar[bool] = True

    def applies(self, study: Study, part: StudyPart | None) -> bool:
        return True

    def context(self, visit: Visit) -> dict[str, Any]:
        return {}

    def show(self, request: HttpRequest, visit: Visit, **more: Any) -> HttpResponse:
        context = {**vars(visit), **self.context(visit), **more}
        return render(request, f"studies/take/{self.name}.html", context)

    def submit(self, request: HttpRequest, visit: Visit, who: Participant) -> HttpResponse | None:
        """Take this step's form. With None, they are sent to wherever they then stand."""
        seats.advance(who, self.name)
        return None


class PairsStep(StudyStep):
    """The comparison page, whose ``dialogue`` goes on to the next stop by itself."""

    path: ClassVar[str]  # Below the personal link.
    dialogue: ClassVar[type[Dialogue]]

    def outline(self, visit: Visit) -> tuple[list[str], int]:
        """For a preview with random formulas: each pair's instruction, and the least answers."""
        raise NotImplementedError
