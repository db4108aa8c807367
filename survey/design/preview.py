"""The participant's pages, as an owner previews them. Nothing is stored and nothing is searched,
so the formulas are random ones over the table's variables.
"""

from functools import partial
from typing import Any, Self
from uuid import UUID

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from survey.comparison.dialogue import Message
from survey.comparison.views import compare
from survey.design.views import own_study
from survey.models import Study
from survey.taking import flow
from survey.taking.baselines import random_model
from survey.taking.steps.base import PairsStep, Visit
from survey.taking.steps.practice import PRACTICE_LEGEND, Samples, practice_pairs


class Preview:
    """One page of the preview, by its number from 1."""

    def __init__(self, study: Study, number: int) -> None:
        route = flow.route(study, list(study.parts.all()))
        stops = [stop for stop in route if flow.STEPS[stop.step].previewed]
        if not 1 <= number <= len(stops):
            raise Http404
        self.study, self.number, self.count = study, number, len(stops)
        self.visit = Visit(study, stops[number - 1])
        self.step = flow.STEPS[self.visit.stop.step]
        self.ready = not self.step.in_each_part or self.visit.part.ready
        following = reverse("study-preview", args=[study.pk, number + 1])
        self.onward = following if number < len(stops) else study.get_absolute_url()


class PreviewPairs(Samples):
    """Over HTTP it remembers nothing, so it gives each state the id of its message as a version:
    the page then ignores the first state, with which a mere look is answered.
    """

    def __init__(self, page: Preview, step: PairsStep) -> None:
        self.preview, self.study, self.key = page, page.study, page.study.pk
        if not step.in_each_part:
            super().__init__(practice_pairs(), PRACTICE_LEGEND, page.onward)
            return
        subject = page.visit.part.subject
        legend, self.wiring = subject.legend(), subject.wiring
        hints, least = step.outline(page.visit)
        draw = partial(random_model, page.visit.part, legend, np.random.default_rng(page.number))
        super().__init__([(draw(), draw(), hint) for hint in hints], legend, page.onward)
        self.least, self.most = least, len(hints)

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


@never_cache
@require_http_methods(["GET", "POST"])
def preview(request: HttpRequest, study_id: UUID, number: int) -> HttpResponse:
    page = Preview(own_study(request.user, study_id), number)
    if not page.ready:
        context = {"study": page.study, "dataset": page.visit.part.dataset}
        return render(request, "studies/reading.html", context)
    if isinstance(page.step, PairsStep):
        template = f"studies/take/{page.step.name}.html"
        return compare(request, PreviewPairs, template, study_id=study_id, number=number)
    if request.method == "POST":
        return redirect(page.onward)
    return page.step.show(request, page.visit, preview=page)
