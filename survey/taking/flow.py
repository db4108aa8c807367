"""The one list of a participant's steps. Routes, addresses, the preview and the review read it."""

from itertools import groupby, product
from typing import NamedTuple

from django.db.models import prefetch_related_objects
from django.urls import reverse

from survey.models import Participant, Study, StudyPart
from survey.models.participant import Stop
from survey.stimuli.orders import balanced_orders
from survey.taking.steps import comparisons, last_pairs, pages, practice, questionnaires, tasks
from survey.taking.steps.base import PairsStep, StudyStep

FLOW: tuple[StudyStep, ...] = (
    pages.Consent("consent", "Consent"),
    questionnaires.Questionnaire("screening", "Screening questions"),
    questionnaires.Questionnaire("questions", "Questions at the start"),
    practice.PracticeStep("practice", "Practice"),
    questionnaires.Questionnaire("before", "Questions before a part", in_each_part=True),
    pages.WaitingRoom("waiting", "Waiting room", in_each_part=True),
    pages.Introduction("introduction", "A part's introduction", in_each_part=True),
    comparisons.ComparingStep("comparing", "Comparisons", in_each_part=True),
    last_pairs.SurveyStep("survey", "Blind survey", in_each_part=True),
    last_pairs.ListedStep("listed", "Your own pairs", in_each_part=True),
    tasks.TasksStep("tasks", "Comprehension tasks", in_each_part=True),
    questionnaires.Questionnaire("after", "Questions after a part", in_each_part=True),
    questionnaires.Questionnaire("closing", "Questions at the end"),
    pages.Done("done", "Completed"),
    pages.ScreenedOut("screened", "Screened out"),
)
STEPS = {step.name: step for step in FLOW}


class Cell(NamedTuple):
    """One of the ways through a study, which are given out in balance."""

    condition: int  # The id of their only condition, or of their first.
    condition_order: int
    order: int  # Of the parts.


def routes(study: Study) -> dict[Cell, list[Stop]]:
    """Whoever takes every condition takes each searched part in each, and any other part once."""
    prefetch_related_objects([study], "parts", "questions")
    parts, conditions = list(study.parts.all()), [each.pk for each in study.conditions.all()]
    blocks = [(0, [pk]) for pk in conditions]
    if study.within:
        orders = balanced_orders(len(conditions))
        blocks = [(k, [conditions[index] for index in order]) for k, order in enumerate(orders)]
    laid_out = {}
    for (k, block), (number, order) in product(blocks, enumerate(balanced_orders(len(parts)))):
        rounds = [
            (parts[index], condition)
            for condition, index in product(block, order)
            if parts[index].searched or condition == block[0]
        ]
        laid_out[Cell(block[0], k, number)] = route(study, rounds)
    return laid_out


def route(study: Study, rounds: list[tuple[StudyPart, int]]) -> list[Stop]:
    """The stops of someone who takes those parts, each in that condition."""
    stops, position = [], 1
    for in_each_part, group in groupby(FLOW, lambda step: step.in_each_part):
        steps = list(group)
        if not in_each_part:
            stops += [Stop(step.name, position) for step in steps if step.applies(study, None)]
            continue
        for position, (part, condition) in enumerate(rounds, 1):
            here = (step for step in steps if step.applies(study, part))
            stops += [Stop(step.name, position, part.pk, condition) for step in here]
    return stops


def page_of(participant: Participant) -> str:
    """The path of their current step itself. Each page of pairs has its own."""
    step = STEPS[participant.step]
    if not isinstance(step, PairsStep):
        return participant.link
    return reverse(step.name, args=[participant.key, *[participant.position] * step.in_each_part])
