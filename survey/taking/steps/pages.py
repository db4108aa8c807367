"""The steps that are plain pages."""

from typing import Any
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from survey.models import Participant, Question, Study, StudyPart
from survey.models.addresses import mended
from survey.taking import seats
from survey.taking.dealing import deal
from survey.taking.forms import ConsentForm
from survey.taking.public import forget_browser
from survey.taking.steps.base import StudyStep, Visit


class Consent(StudyStep):
    """Nobody is stored before it, so the entrance serves it."""

    def context(self, visit: Visit) -> dict[str, Any]:
        return {"form": ConsentForm(visit.study, None, "", bool(visit.study.id_parameter))}


class WaitingRoom(StudyStep):
    needs_search = True

    def previewed(self, study: Study) -> bool:
        return False

    def context(self, visit: Visit) -> dict[str, Any]:
        """Those far back ask seldom, so that a long line costs the server little."""
        assert visit.participant
        ahead = seats.ahead_of(visit.participant)
        return {"place": ahead + 1, "again_ms": min(1000 + 500 * ahead, 40_000)}

    def submit(self, request: HttpRequest, visit: Visit, who: Participant) -> HttpResponse | None:
        seats.admit(who)
        if request.get_preferred_type(["text/html", "application/json"]) == "text/html":
            return None
        return JsonResponse(self.context(visit) if who.step == self.name else {"place": 0})


class Introduction(StudyStep):
    def context(self, visit: Visit) -> dict[str, Any]:
        part, wiring = visit.part, visit.part.subject.wiring
        legend = part.legend if visit.participant else part.subject.legend()
        names = part.subject.examples(legend)
        target, meaning = part.spec.get("target"), part.meanings.get(part.spec.get("target"))
        return {
            "part": part,
            "target": f"{target} ({meaning})" if meaning else target,
            "legend": [(name, legend[name]) for name in names if legend[name] or part.searched],
            "diagram": wiring.diagram(names),
        }

    def submit(self, request: HttpRequest, visit: Visit, who: Participant) -> None:
        if not visit.part.searched:
            deal(seats.start_round(who))
        elif not who.seated:
            seats.queue(who, self.name)
            return
        seats.advance(who, self.name)


class Done(StudyStep):
    template = "done"

    def reward(self, study: Study) -> tuple[str, str]:
        """The code and the address."""
        return study.completion_code, study.completion_url

    def context(self, visit: Visit) -> dict[str, Any]:
        who, study = visit.participant, visit.study
        if who and who.guest and who.finished_with != who.key:
            return {"elsewhere": True}
        code, url = self.reward(study)
        url = mended(url)  # It may have been frozen with SONA's placeholder.
        recruiter_id = quote(who.recruiter_id if who else "ID", safe="")
        return {"code": code, "url": url.replace("{id}", recruiter_id)}

    def submit(self, request: HttpRequest, visit: Visit, who: Participant) -> HttpResponse:
        return forget_browser(render(request, "studies/take/left.html", vars(visit)), who)


class ScreenedOut(Done):
    """The other end of a route, to which only the screening questions lead."""

    def applies(self, study: Study, part: StudyPart | None) -> bool:
        return any(each.when == Question.When.SCREENING for each in study.questions.all())

    def reward(self, study: Study) -> tuple[str, str]:
        return study.screened_code, study.screened_url
