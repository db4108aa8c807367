"""The one list of a participant's steps. Routes, addresses, the preview and the review read it."""

from collections.abc import Sequence
from itertools import groupby

from django.urls import reverse

from survey.models import Participant, Study, StudyPart
from survey.models.participant import Stop
from survey.taking.steps import blind, comparisons, pages, practice
from survey.taking.steps.base import PairsStep, StudyStep

FLOW: tuple[StudyStep, ...] = (
    pages.Consent("consent", "Consent"),
    pages.Questionnaire("questions", "Background questions"),
    practice.PracticeStep("practice", "Practice"),
    pages.WaitingRoom("waiting", "Waiting room", in_each_part=True),
    pages.Introduction("introduction", "A part's introduction", in_each_part=True),
    comparisons.ComparingStep("comparing", "Comparisons", in_each_part=True),
    blind.SurveyStep("survey", "Blind survey", in_each_part=True),
    pages.Done("done", "Completed"),
)
STEPS = {step.name: step for step in FLOW}


def route(study: Study, parts: Sequence[StudyPart]) -> list[Stop]:
    """The stops of someone who takes the parts in that order."""
    stops, position = [], 1
    for in_each_part, group in groupby(FLOW, lambda step: step.in_each_part):
        steps = list(group)
        for number, part in enumerate(parts if in_each_part else [None], 1):
            position = number if part else position
            here = (step for step in steps if step.applies(study, part))
            stops += [Stop(step.name, position, part and part.pk) for step in here]
    return stops


def page_of(participant: Participant) -> str:
    """The path of their current step itself. Each page of pairs has its own."""
    step = STEPS[participant.step]
    if not isinstance(step, PairsStep):
        return participant.link
    return reverse(step.name, args=[participant.key, *[participant.position] * step.in_each_part])
