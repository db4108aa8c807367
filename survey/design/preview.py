"""The participant's pages, as an owner previews them. Nothing is stored and nothing is searched,
so random formulas stand in for those of a search.
"""

from typing import Any, Self

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from survey.comparison.dialogue import Message
from survey.comparison.views import compare
from survey.design.views import own_study, owners_page
from survey.models import Study
from survey.taking import flow
from survey.taking.steps.base import PairsStep, Visit
from survey.taking.steps.practice import Samples


class Preview:
    """One page of the preview, by its number from 1."""

    def __init__(self, study: Study, number: int) -> None:
        route = next(iter(flow.routes(study).values()), None) or flow.route(
            study, [(part, 0) for part in study.parts.all()]
        )
        stops = [stop for stop in route if flow.STEPS[stop.step].previewed(study)]
        if not 1 <= number <= len(stops):
            raise Http404
        self.study, self.number, self.count = study, number, len(stops)
        self.visit = Visit(study, stops[number - 1], stops[-1].position)
        self.step = flow.STEPS[self.visit.stop.step]
        self.ready = not self.step.in_each_part or self.visit.part.ready
        following = reverse("study-preview", args=[study.pk, number + 1])
        self.onward = following if number < len(stops) else study.get_absolute_url()


class PreviewPairs(Samples):
    """Over HTTP it remembers nothing, so it gives each state the id of its message as a version:
    the page then ignores the first state, with which a mere look is answered.
    """

    by_account = True

    def __init__(self, page: Preview, step: PairsStep) -> None:
        pairs, least = step.samples(page.visit, np.random.default_rng(page.number))
        super().__init__(page.study, pairs, step.legend(page.visit), page.onward)
        self.preview, self.key, self.least = page, page.study.pk, least
        if step.in_each_part:
            self.wiring = page.visit.part.subject.wiring

    @classmethod
    def open(cls, user: Any, session: Any, **route: Any) -> Self:
        page = Preview(own_study(user, route["study_id"]), route["number"])
        if not (isinstance(page.step, PairsStep) and page.ready):
            raise Http404
        return cls(page, page.step)

    def refresh(self) -> None:
        """Nobody else changes a preview."""

    def act(self, message: Message) -> None:
        super().act(message)
        if isinstance(message.get("id"), int):
            self.version = message["id"]


@owners_page
def preview(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    page = Preview(study, number)
    if not page.ready:
        context = {"study": page.study, "dataset": page.visit.part.dataset}
        return render(request, "studies/reading.html", context)
    if isinstance(page.step, PairsStep):
        template = f"studies/take/{page.step.name}.html"
        return compare(request, PreviewPairs, template, study_id=study.pk, number=number)
    if request.method == "POST":
        return redirect(page.onward)
    return page.step.show(request, page.visit, preview=page)
