"""The owner of a run at the comparison page."""

from typing import Any, Self

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.urls import reverse

from mlpie.runs.models import Pair, Run, Setup
from mlpie.work.leases import INTERACTIVE
from mlpie.work.models import Worker
from survey.comparison.dialogue import Dialogue, Message, describe_pair

SUGGESTED_ANSWERS = 25


class RunSession(Dialogue):
    """The owner of a run, answering its pairs. A study's participant is a subclass."""

    watched = True

    def __init__(self, run: Run) -> None:
        self.run = run
        self.key = run.pk
        self._legend: dict[str, str] = {}

    @classmethod
    def open(cls, user: Any, session: Any, **route: Any) -> Self:
        if not user.is_authenticated:
            raise Http404
        return cls(get_object_or_404(Run, pk=route["run_id"], owner=user))

    def refresh(self) -> None:
        self.run.refresh_from_db()

    def answer(self, pair_id: int, choice: str, **timing: int | None) -> None:
        self.run.answer(pair_id, choice, **timing)

    def undo(self, pair_id: int) -> None:
        self.run.undo(pair_id)

    def finish(self) -> None:
        self.run.finish()

    def state(self) -> Message:
        run = self.run
        pair = run.current_pair() if run.listening else None
        last = run.last_answer() if run.listening else None
        return {
            "version": run.version,
            "pair": pair and self.describe(pair),
            "waiting": pair is None and run.busy,
            "notice": "" if pair else self.notice(),
            "next": None if run.asking else self.next_url(),
            "answered": run.answered,
            "goal": SUGGESTED_ANSWERS,
            "undo": last and last.pair_id,
            "can_finish": run.listening,
            "stopped": run.stopped,
            "insights": self.insights(),
        }

    def describe(self, pair: Pair) -> Message:
        if not self._legend:
            self._legend = Setup.objects.values_list("legend", flat=True).get(run=self.run)
        wiring = self.run.problem.wiring
        return describe_pair(pair.pk, pair.left, pair.right, self._legend, wiring=wiring)

    def notice(self) -> str:
        run = self.run
        if run.status == Run.Status.FAILED:
            return f"This run has failed. {run.error}"
        if run.status != Run.Status.ACTIVE:
            return f"This run is {run.status}."
        if not run.busy:
            return "There are no new pairs left to ask about. You can finish now."
        if run.slices:
            return "Queued behind other work…" if run.queued else "Finding the next pair…"
        if Worker.alive(INTERACTIVE).exists():
            return "Searching for the first formulas…"
        return "Waiting for the search to start. After installing, this takes about a minute."

    def next_url(self) -> str:
        return reverse("result", args=[self.run.pk])

    def insights(self) -> str:
        """HTML for "What your choices show", or "" to hide it."""
        context = {"insights": self.run.insights, "corrects": self.run.pk}
        return render_to_string("runs/insights.html", context).strip()
