from mlpie.runs.models.background_task import Chore
from mlpie.runs.models.dataset import Dataset
from mlpie.runs.models.job import Job
from mlpie.runs.models.log import LEARN, Answer, Entry, Pair
from mlpie.runs.models.results import Checkpoint, Report, Scorecard, StatePart
from mlpie.runs.models.run import Run, Setup
from mlpie.runs.models.taste import SavedTaste
from mlpie.work.leases import BACKGROUND, GPU, INTERACTIVE, Leased
from mlpie.work.models import Worker

__all__ = [
    "BACKGROUND",
    "GPU",
    "INTERACTIVE",
    "LEARN",
    "Answer",
    "Checkpoint",
    "Chore",
    "Dataset",
    "Entry",
    "Job",
    "Leased",
    "Pair",
    "Report",
    "Run",
    "SavedTaste",
    "Scorecard",
    "Setup",
    "StatePart",
    "Worker",
]
