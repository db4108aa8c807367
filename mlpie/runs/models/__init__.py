from mlpie.runs.models.background_task import BackgroundTask
from mlpie.runs.models.dataset import Dataset
from mlpie.runs.models.guards import Submission, TurnCount
from mlpie.runs.models.job import Job
from mlpie.runs.models.log import LEARN, Answer, Entry, Pair
from mlpie.runs.models.results import Checkpoint, Report, Scorecard, StatePart
from mlpie.runs.models.run import Run, Setup
from mlpie.runs.models.taste import SavedTaste
