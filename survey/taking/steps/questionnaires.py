"""The researcher's questions, wherever in the flow they are asked."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from survey.models import Participant, Question, Study, StudyPart
from survey.models.participant import SCREENED
from survey.taking import seats
from survey.taking.forms import QuestionnaireForm
from survey.taking.steps.base import StudyStep, Visit


class Questionnaire(StudyStep):
    """Asks the questions whose ``when`` is this step's name."""

    template = "questions"

    def questions(self, study: Study, part: int | None) -> dict[str, Question]:
        every = study.keyed_questions().items()
        return {key: q for key, q in every if q.when == self.name and q.part_id in (None, part)}

    def applies(self, study: Study, part: StudyPart | None) -> bool:
        return bool(self.questions(study, part.pk if part else None))

    def context(self, visit: Visit) -> dict[str, Any]:
        questions = self.questions(visit.study, visit.stop.part)
        context = {
            "form": QuestionnaireForm(visit.study, questions),
            "heading": f"title_{self.name}",
        }
        if (
            self.name == Question.When.SCREENING
            and visit.participant
            and visit.participant.simulated
        ):
            context["eligible"] = {key: _eligible(question) for key, question in questions.items()}
        return context

    def submit(self, request: HttpRequest, visit: Visit, who: Participant) -> HttpResponse | None:
        questions = self.questions(visit.study, visit.stop.part)
        form = QuestionnaireForm(visit.study, questions, request.POST)
        if not form.is_valid():
            return self.show(request, visit, form=form)
        given, suffix = form.cleaned_data, f".{who.position}" * self.in_each_part
        responses = who.responses | {key + suffix: value for key, value in given.items()}
        screening = self.name == Question.When.SCREENING
        out = screening and not all(each.admits(given[key]) for key, each in questions.items())
        seats.advance(who, self.name, SCREENED * out, responses=responses)
        return None


def _eligible(question: Question) -> str:
    """An answer that passes. Only a test run is told, so that bots reach the rest of the study."""
    ends = [end for end in (question.eligible_low, question.eligible_high) if end is not None]
    tried: list[Any] = question.option_list if question.has_options else [*ends]
    if question.kind == Question.Form.SCALE:
        tried = list(question.points)
    return str(next(filter(question.admits, tried), tried[0]))
