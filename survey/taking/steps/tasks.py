"""Comprehension tasks, one on each page. The page has the options, and never which is right."""

import random
from dataclasses import asdict
from typing import Any

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from mlpie.control.notation import notes
from mlpie.formula.tree import shown_from_json, shown_to_json
from survey.models import ComprehensionTask, Participant, Study, StudyPart
from survey.models.subjects import USUAL_RANGE, ListedSubject
from survey.stimuli.comprehension import TaskContent, make_task
from survey.stimuli.inputs import grid, written
from survey.taking import seats
from survey.taking.baselines import random_model
from survey.taking.dealing import listed_model
from survey.taking.forms import TaskForm
from survey.taking.steps.base import NothingToDo, StudyStep, Visit, explained


class TasksStep(StudyStep):
    def applies(self, study: Study, part: StudyPart | None) -> bool:
        return bool(study.task_sets)

    def show(self, request: HttpRequest, visit: Visit, **more: Any) -> HttpResponse:
        if who := visit.participant:
            tasks = list(_tasks_of(who))
            if not (waiting := [task for task in tasks if task.answered_at is None]):
                raise NothingToDo  # Their search failed, or a rival was withdrawn.
            task, number, legend = waiting[0], len(tasks) - len(waiting) + 1, visit.part.legend
        else:
            legend, tasks = visit.part.subject.legend(), _samples(visit)
            asked = request.GET.get("task", "")
            number = int(asked) if asked in map(str, range(1, len(tasks) + 1)) else 1
            task = tasks[number - 1]
            more["more_tasks"] = number < len(tasks)
        page = _page(visit.study, task, legend) | {"number": number, "count": len(tasks)}
        return super().show(request, visit, **page | more)

    def submit(self, request: HttpRequest, visit: Visit, who: Participant) -> HttpResponse | None:
        """A form that is sent again names a task that has its answer, and changes nothing."""
        waiting = _tasks_of(who).filter(answered_at=None)
        first = list(waiting[:2])
        if first and request.POST.get("task") == str(first[0].position):
            form = TaskForm(visit.study, len(first[0].content["options"]), request.POST)
            if not form.is_valid():
                return self.show(request, visit, form=form)
            waiting.filter(pk=first[0].pk).update(answered_at=timezone.now(), **form.cleaned_data)
            if len(first) == 1:
                seats.advance(who, self.name)
        return None


def _tasks_of(who: Participant) -> Any:
    mine = {"round__participant": who, "round__position": who.position}
    return ComprehensionTask.objects.filter(**mine)


def _page(study: Study, task: ComprehensionTask, legend: dict[str, str]) -> dict[str, Any]:
    say, content, model = study.say, TaskContent(**task.content), shown_from_json(task.formula)
    varied = dict(zip(("name", "low", "high"), content.varied, strict=False))
    names = {*model[0].names, *(each[0] for each in content.options if task.kind == "importance")}
    lines = [(name, legend.get(name, "")) for name in sorted(names)]
    lines += [(note.typeset, explained(study, note.typeset, note.meaning)) for note in notes(model)]
    options: list[dict[str, Any]] = []
    for number, option in enumerate(content.options, 1):
        match task.kind:
            case "direction":
                options.append({"text": say(option)})
            case "importance":
                options.append(
                    {"text": say("range", name=option[0], low=option[1], high=option[2])}
                )
            case "graph":
                options.append(_graph(study, number, option, content.axis))
            case _:
                options.append({"text": option})
    return {
        "task_position": task.position,
        "model": model,
        "prompt": say(f"task_{task.kind}", **varied),
        "given": content.given,
        "held": task.kind != "value",
        "varied": varied,
        "axis": _labels(np.array(content.axis)) if content.axis else [],
        "options": options,
        "legend": [line for line in lines if line[1]],
        "form": TaskForm(study, len(options)),
    }


def _graph(study: Study, number: int, heights: list[float], axis: list[float]) -> dict[str, Any]:
    """Its points are on a square of 100, and its text is for those who cannot see it."""
    across, up = np.linspace(0, 100, len(heights)), np.array(heights)
    values = "; ".join(_labels(axis[0] + up[:: len(up) // 8] * (axis[1] - axis[0])))
    points = " ".join(f"{x:g},{100 - 100 * y:.1f}" for x, y in zip(across, up, strict=True))
    return {"text": study.say("graph", number=number, values=values), "points": points}


def _labels(values: Any) -> list[str]:
    """To a hundredth or so of their range."""
    places = 1 - int(np.floor(np.log10(np.ptp(values))))
    return [written(round(float(value), places)) for value in values]


def _samples(visit: Visit) -> list[ComprehensionTask]:
    """For the preview, one of each kind: on the researcher's formulas, or on random ones."""
    part, subject, rng = visit.part, visit.part.subject, np.random.default_rng(0)
    names = subject.examples(subject.legend())
    grids = {name: grid(*USUAL_RANGE) for name in names}
    models = [random_model(part, names or ["x"], rng) for _ in range(20)]
    grids |= {name: grid(*USUAL_RANGE) for model in models for name in model[0].names}
    if isinstance(subject, ListedSubject):
        models = [*(listed_model(part, e.formula) for e in subject.listing.formulas[:5]), *models]
        grids |= subject.grids()
    tasks: list[ComprehensionTask] = []
    for kind in [*visit.study.task_kinds, "value"]:
        if tasks and kind == "value":  # It comes last only if no other kind could be made.
            break
        for formula, *_ in models:
            if made := make_task(kind, formula, grids, random.Random(0)):
                stored = {"formula": shown_to_json((formula,)), "content": asdict(made[0])}
                tasks.append(ComprehensionTask(position=len(tasks) + 1, kind=kind, **stored))
                break
    return tasks
