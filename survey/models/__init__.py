from survey.models.influence import Influence
from survey.models.participant import Participant
from survey.models.parts import Baseline, Condition, Question, StudyPart
from survey.models.rounds import ATTENTION, REPEAT, VALIDATION, BlindItem, Round
from survey.models.study import Study

__all__ = [
    "ATTENTION",
    "REPEAT",
    "VALIDATION",
    "Baseline",
    "BlindItem",
    "Condition",
    "Influence",
    "Participant",
    "Question",
    "Round",
    "Study",
    "StudyPart",
]
