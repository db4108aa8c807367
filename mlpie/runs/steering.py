"""How a run has been steered, as its pages tell of it."""

from functools import cached_property
from typing import Any

from django import forms

from mlpie.formula.tree import shown_from_json
from mlpie.regression.portable.cells import counted
from mlpie.runs.models import Checkpoint, Run
from mlpie.search.limit import Limit
from mlpie.search.steering import Edit, Step, changes_between


class LimitForm(forms.Form):
    percent = forms.FloatField(label="Within this % of the best", min_value=0, max_value=100)
    least_quality = forms.FloatField(label="With R² at least", min_value=-1e300, max_value=1e300)
    percent.required = least_quality.required = False

    def limit(self) -> Limit:
        """The limit that a valid form sets."""
        percent, least = self.cleaned_data["percent"], self.cleaned_data["least_quality"]
        return Limit(None if percent is None else percent / 100, least)

    def offer(self, limit: Limit) -> None:
        percent = None if limit.within is None else f"{100 * limit.within:g}"
        self.initial.update(percent=percent, least_quality=limit.least_quality)

    def name_measure(self, measure: str) -> None:
        self.fields["least_quality"].label = f"With {measure} at least"


def set_limit(run: Run, limit: Limit) -> None:
    """As a step of the run, unless that is its limit already."""
    problem = run.problem
    if changes := changes_between(problem.limit(run.steps()), limit):
        told = f"Suggest the most readable {problem.noun} {limit.words(problem.measure)}."
        run.steer(Step(told, changes))


class Steering:
    def __init__(self, run: Run) -> None:
        self.run, self.steps = run, run.steps()
        self.said = [step for step in self.steps if not step.choice]
        self.choices = [step for step in self.steps if step.choice]
        self.limit = run.problem.limit(self.steps)

    @property
    def limit_form(self) -> LimitForm:
        form = LimitForm(auto_id="limit-%s")
        form.offer(self.limit)
        form.name_measure(self.run.problem.measure)
        return form

    @property
    def undoable(self) -> list[Step]:
        """All but the edits that later ones build on."""
        sources = {step.edit.source for step in self.steps if step.edit}
        return [step for step in self.steps if not (step.edit and step.edit.key in sources)]

    @cached_property
    def edit(self) -> Edit | None:
        """The latest edit. Its model is shown first, until the search is sent on from there."""
        last = next((step for step in reversed(self.steps) if step.redirects), None)
        if last is None or last.edit is None:
            return None
        since = self.run.log.filter(number__gt=last.number, kind__in=["finish", "extend", "reopen"])
        return None if since.exists() else last.edit

    @property
    def edit_is_checked(self) -> bool:
        """Whether the rules are still those under which that edit was made."""
        made = next((step.number for step in self.steps if step.edit == self.edit), 0)
        undone = self.run.log.filter(kind="revert", number__gt=made, data__step__number__lt=made)
        return bool(self.edit) and not undone.exists()

    @property
    def given(self) -> list[float]:
        """The numbers that the person has fixed. They stay so in the search's later models."""
        return next((step.edit.given for step in reversed(self.steps) if step.edit), [])

    def latest_form_of(self, key: str) -> str:
        """The key of what the edits that stand have made of a model, or of what it came from."""
        standing = {step.edit.source: step.edit.key for step in self.steps if step.edit}
        logged = self.run.log.filter(kind="revert").values_list("data", flat=True)
        edits = (Step.from_json(data["step"]).edit for data in logged)
        undone = {edit.key: edit.source for edit in edits if edit}
        for links in undone, standing:
            while key in links:
                key = links[key]
        return key

    @cached_property
    def final(self) -> dict[str, Any] | None:
        """The checkpoint's FinalRound, if the run has ended with one and no edit came after."""
        rounds = Checkpoint.objects.filter(run=self.run).values_list("overview__final", flat=True)
        return None if self.edit or self.run.stopped or self.run.asking else rounds.first()

    @property
    def pair(self) -> list[str]:
        """The two finalists to ask about, as HTML."""
        problem, sides = self.run.problem, self.final["pair"] if self.final else []
        return [problem.wiring.mathml(problem.present(shown_from_json(side))) for side in sides]

    @property
    def sentences(self) -> list[str]:
        """For a report."""
        answers, asked = self.run.answered, len(self.choices)
        told = [f"Your taste was learnt from {counted(answers, 'answer')}."] * bool(answers)
        told += [step.words for step in self.said]
        settled = f"You chose among the finalists in {counted(asked, 'pair')}."
        return told + [settled] * bool(asked)
