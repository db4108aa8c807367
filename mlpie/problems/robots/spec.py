"""What a run on robots is asked to do, and how its search is paced."""

from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction

from mlpie.control.evaluation import PACK
from mlpie.control.solution import spec_of
from mlpie.control.spec import Spec
from mlpie.errors import InputError
from mlpie.loop.pacing import Pacing
from mlpie.preference.settings import EstimatorSettings
from mlpie.runs.models import Job, Run
from mlpie.runs.spec import RunSpec
from mlpie.runs.steering import set_limit
from mlpie.runs.wiring import ModelWiring, Place
from mlpie.search.limit import Limit
from simulator.architectures import MOORE

HEAD_START_SECONDS, ANSWER_SECONDS = 6.0, 0.7  # Of CPU time, which a person may wait for.
MOST_SEEDS = 50
FIXED_TASTES = {"size": "none, so shorter is better", "phi": "φ, a standard score"}
OPAQUE = "Only a search for formulas can be steered. Choose a brain that is made of them."


@dataclass(frozen=True)
class RobotSpec:
    search: Spec
    gpu: bool = False  # Whether it waits for the workers of the GPU queue.
    taste: tuple[str, str] | None = None  # The id and the name of the saved one that it follows.

    def spec(self, estimator: EstimatorSettings, seed: int, asking: bool) -> RunSpec:
        if asking and not self.search.readable:
            raise InputError(OPAQUE)
        own = replace(self, search=self.search.for_steering()) if asking else self
        task = {"search": own.search.to_json(), "gpu": self.gpu, "taste": self.taste}
        return RunSpec("robot", task, estimator, own.pacing, seed, asking)

    @staticmethod
    def from_json(data: dict[str, Any]) -> "RobotSpec":
        taste = data.get("taste")
        return RobotSpec(spec_of(data["search"]), data["gpu"], taste and (taste[0], taste[1]))

    @property
    def pacing(self) -> Pacing:
        """From the task's stated cost and not from a clock, so that a seed repeats a run."""
        budget = self.search.evaluations

        def share(seconds: float, most: int) -> int:
            return PACK * max(1, min(round(seconds / self.search.seconds_each), most) // PACK)

        head_start = min(share(HEAD_START_SECONDS, budget // 4), budget - budget // 4)
        return Pacing(budget, head_start, share(ANSWER_SECONDS, budget // 60), budget // 4, None)

    def legend(self) -> dict[str, str]:
        return {name: port.meaning for name, port in self.search.legend().items()}

    @property
    def wiring(self) -> ModelWiring:
        ports, outputs = self.search.legend(), tuple(self.search.task.ports.outputs)
        places = {
            name: Place(spot, port.sensor)
            for name, port in ports.items()
            if (spot := port.cell or port.offset) and name not in outputs
        }
        if cells := [port.cell for port in ports.values() if port.cell]:
            return ModelWiring(outputs, places, {cell: "r{}_c{}".format(*cell) for cell in cells})
        around = {offset: way for way, offset in MOORE.items()}
        return ModelWiring(outputs, places, around | {(0, 0): "this voxel"}, own=(0, 0))


def taste_of(spec: RunSpec) -> str:
    """Which taste ranked a run's controllers, in words."""
    estimator, (_, name) = spec.estimator, spec.task.get("taste") or ("", "a saved one")
    if estimator.prior:
        saved = f"{name} ({estimator.prior.answers:,} answer{'s' * (estimator.prior.answers != 1)})"
        return saved + ", and your answers" * spec.asking
    return "your answers" if estimator.learns else FIXED_TASTES[estimator.name]


def limit_of(job: Job) -> Limit:
    """That of its first run, as it stands. Further seeds and jobs like it start from this."""
    first = job.runs.earliest("created_at")
    return first.problem.limit(first.steps())


def start_job(owner: Any, title: str, spec: RunSpec, seeds: int, limit: Limit | None = None) -> Job:
    with transaction.atomic():
        job = Job.objects.create(owner=owner, title=title)
        _start_runs(job, spec, range(spec.seed, spec.seed + seeds), limit or Limit())
    return job


def repeat_job(job: Job, seeds: int) -> None:
    """Add runs with the next seeds. Raises InputError."""
    with transaction.atomic():
        job.refresh_from_db(from_queryset=Job.objects.select_for_update())
        specs = [run.spec for run in job.runs.select_related("setup")]
        if specs[0].asking:
            raise InputError("A job that you steered cannot be repeated without you.")
        if not 1 <= seeds <= MOST_SEEDS - len(specs):
            raise InputError(f"A job has from 1 to {MOST_SEEDS} seeds; this one has {len(specs)}.")
        first = max(spec.seed for spec in specs) + 1
        _start_runs(job, specs[0], range(first, first + seeds), limit_of(job))


def _start_runs(job: Job, spec: RunSpec, seeds: range, limit: Limit) -> None:
    for seed in seeds:
        title = f"{job.title}, seed {seed}"
        set_limit(Run.start(replace(spec, seed=seed), owner=job.owner, job=job, title=title), limit)
