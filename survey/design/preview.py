"""The participant's pages, as an owner previews them. Nothing is stored and nothing is searched,
so the formulas are random ones over the table's variables.
"""

from typing import Any, Self
from uuid import UUID

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from mlpie.formula import Shown
from mlpie.formula.sampling import random_formula
from mlpie.regression.settings import SearchSettings
from survey.comparison.dialogue import Message
from survey.comparison.views import compare
from survey.design.views import own_study
from survey.models import Study, StudyTable
from survey.taking import extras
from survey.taking.forms import BackgroundForm, ConsentForm
from survey.taking.steps.practice import PRACTICE_LEGEND, Sample, Samples, practice_pairs
from survey.taking.steps.comparisons import SURVEY_ITEMS, instruction_for
from survey.taking.views import completion_url

PAIR_PAGES = ("practice", "comparisons", "survey")


class Stop:
    """One page of the preview, by its number from 1."""

    def __init__(self, study: Study, number: int) -> None:
        self.study, self.number = study, number
        tables = list(study.tables.all())
        pages = [("consent", 0), *[("questions", 0)] * study.questions.exists(), ("practice", 0)]
        for position in range(1, len(tables) + 1):
            pages += [(name, position) for name in ("introduction", "comparisons", "survey")]
        pages.append(("done", 0))
        if not 1 <= number <= len(pages):
            raise Http404
        self.count, self.parts = len(pages), len(tables)
        self.name, self.position = pages[number - 1]
        self.table: StudyTable | None = tables[self.position - 1] if self.position else None

    @property
    def onward(self) -> str:
        if self.number == self.count:
            return self.study.get_absolute_url()
        return reverse("study-preview", args=[self.study.pk, self.number + 1])


class PreviewPairs(Samples):
    """Over HTTP it remembers nothing, so it gives each state the id of its message as a version:
    the page then ignores the first state, with which a mere look is answered.
    """

    def __init__(self, stop: Stop) -> None:
        self.preview, self.study, self.key = stop, stop.study, stop.study.pk
        self.position = stop.position
        if stop.table is None:
            super().__init__(practice_pairs(), PRACTICE_LEGEND, stop.onward)
            return
        legend = stop.table.explain_variables()
        study, self.wiring = stop.study, stop.table.wiring
        if stop.name == "survey":
            super().__init__(self._samples(legend, [""] * SURVEY_ITEMS), legend, stop.onward)
            return
        self.most = study.max_answers + study.extra_pairs
        planned = extras.plan(study, 1, "preview")
        hints = []
        for number in range(1, study.max_answers + 1):
            hints += [instruction_for(planned[number].wanted)] if number in planned else []
            hints.append("")
        super().__init__(self._samples(legend, hints), legend, stop.onward)
        self.least = study.min_answers + study.extra_pairs

    def _samples(self, legend: dict[str, str], hints: list[str]) -> list[Sample]:
        condition = self.study.conditions.first()
        operators = SearchSettings.from_json(condition.search if condition else {}).operators
        rng, outputs = np.random.default_rng(self.preview.number), self.wiring.outputs
        names = [name for name in legend if name not in outputs]

        def model() -> Shown:
            count = len(outputs) or 1
            return tuple(random_formula(rng, names, operators, max_depth=3) for _ in range(count))

        return [(model(), model(), hint) for hint in hints]

    @classmethod
    def open(cls, user: Any, session: Any, **route: Any) -> Self:
        stop = Stop(own_study(user, route["study_id"]), route["number"])
        if stop.name not in PAIR_PAGES or (stop.table and not stop.table.ready):
            raise Http404
        return cls(stop)

    def refresh(self) -> None:
        """Nobody else changes a preview."""

    def act(self, message: Message) -> None:
        super().act(message)
        if isinstance(message.get("id"), int):
            self.version = message["id"]


@never_cache
@require_http_methods(["GET", "POST"])
def preview(request: HttpRequest, study_id: UUID, number: int) -> HttpResponse:
    study = own_study(request.user, study_id)
    stop = Stop(study, number)
    template = f"studies/take/{stop.name}.html"
    if stop.table and not stop.table.ready:
        context = {"study": study, "dataset": stop.table.dataset}
        return render(request, "studies/reading.html", context)
    if stop.name in PAIR_PAGES:
        return compare(request, PreviewPairs, template, study_id=study_id, number=number)
    if request.method == "POST":
        return redirect(stop.onward)
    page: dict[str, Any] = {"study": study, "preview": stop}
    if stop.name == "consent":
        page["form"] = ConsentForm(None, "", ask_id=False)
    elif stop.name == "questions":
        page["form"] = BackgroundForm(study)
    elif stop.table:
        legend = stop.table.explain_variables()
        page |= {"table": stop.table, **stop.table.introduce(legend), "position": stop.position}
        page["parts"] = stop.parts
    else:
        page["url"] = completion_url(study, "ID")
    return render(request, template, page)
