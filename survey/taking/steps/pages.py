"""The steps that are plain pages."""

from typing import Any
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from survey.models import Participant, Study, StudyPart
from survey.models.addresses import mended
from survey.taking import seats
from survey.taking.forms import BackgroundForm, ConsentForm
from survey.taking.public import forget_browser
from survey.taking.steps.base import StudyStep, Visit


class Consent(StudyStep):
    """Nobody is stored before it, so the entrance serves it."""

    def context(self, visit: Visit) -> dict[str, Any]:
        return {"form": ConsentForm(None, "", ask_id=bool(visit.study.id_parameter))}


class Questionnaire(StudyStep):
    def applies(self, study: Study, part: StudyPart | None) -> bool:
        return study.questions.exists()

    def context(self, visit: Visit) -> dict[str, Any]:
        return {"form": BackgroundForm(visit.study)}

    def submit(self, request: HttpRequest, visit: Visit, who: Participant) -> HttpResponse | None:
        form = BackgroundForm(visit.study, request.POST)
        if not form.is_valid():
            return self.show(request, visit, form=form)
        seats.advance(who, self.name, background=form.cleaned_data)
        return None


class WaitingRoom(StudyStep):
    previewed = False

    def context(self, visit: Visit) -> dict[str, Any]:
        """Those far back ask seldom, so that a long line costs the server little."""
        assert visit.participant
        ahead = seats.ahead_of(visit.participant)
        return {"place": ahead + 1, "again_ms": min(1000 + 250 * ahead, 20_000)}

    def submit(self, request: HttpRequest, visit: Visit, who: Participant) -> HttpResponse | None:
        seats.admit(who)
        if request.get_preferred_type(["text/html", "application/json"]) == "text/html":
            return None
        return JsonResponse(self.context(visit) if who.step == self.name else {"place": 0})


class Introduction(StudyStep):
    def context(self, visit: Visit) -> dict[str, Any]:
        part, wiring = visit.part, visit.part.subject.wiring
        legend = part.legend if visit.participant else part.subject.legend()
        names = wiring.examples(legend) if wiring.outputs else sorted(legend)
        return {
            "part": part,
            "parts": visit.study.parts.count(),
            "target_meaning": part.meanings.get(part.spec.get("target")),
            "legend": [(name, legend[name]) for name in names],
            "diagram": wiring.diagram(names),
        }

    def submit(self, request: HttpRequest, visit: Visit, who: Participant) -> None:
        (seats.advance if who.seated else seats.queue)(who, self.name)


class Done(StudyStep):
    def context(self, visit: Visit) -> dict[str, Any]:
        who, study = visit.participant, visit.study
        if who and who.guest and who.finished_with != who.key:
            return {"elsewhere": True}
        url = mended(study.completion_url)  # It may have been frozen with SONA's placeholder.
        recruiter_id = quote(who.recruiter_id if who else "ID", safe="")
        return {"code": study.completion_code, "url": url.replace("{id}", recruiter_id)}

    def submit(self, request: HttpRequest, visit: Visit, who: Participant) -> HttpResponse:
        return forget_browser(render(request, "studies/take/left.html", vars(visit)), who)
