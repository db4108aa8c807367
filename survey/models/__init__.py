from survey.models.influence import Influence
from survey.models.participant import Participant
from survey.models.parts import Baseline, Condition, StudyPart
from survey.models.questions import Question
from survey.models.rounds import (
    ATTENTION,
    REPEAT,
    VALIDATION,
    BlindItem,
    ComprehensionTask,
    FixedPrediction,
    ListedPair,
    Round,
)
from survey.models.study import Study
