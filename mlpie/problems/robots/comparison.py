"""Jobs set beside each other, each over its seeds."""

from collections import Counter
from functools import cached_property
from statistics import median
from string import ascii_uppercase
from typing import Any, NamedTuple

from mlpie.problems.robots.problem import RobotProblem
from mlpie.problems.robots.spec import taste_of
from mlpie.runs.models import Checkpoint, Job, Run
from mlpie.runs.reports import listings, scoring_of
from mlpie.search.statistics import (
    Difference,
    History,
    at_equal_budget,
    mann_whitney,
    quartile_curve,
)

MOST_JOBS = 8


class SeedResult(NamedTuple):
    run: Run
    latest: dict[str, Any] | None  # The last row of its history.
    fresh: dict[str, Any] | None  # The fresh episodes of its suggestion, once the budget is spent.
    counts: bool


class JobStanding:
    """How far a job's runs have come. Charts name it by its letter, never by a user's text."""

    def __init__(self, job: Job, index: int = 0) -> None:
        self.job, self.letter = job, ascii_uppercase[index]
        self.runs = list(job.runs.order_by("created_at"))
        self.busy = any(run.busy for run in self.runs)
        self.statuses = dict(Counter(run.status for run in self.runs))
        self.queued = self.busy and all(run.queued for run in self.runs if run.busy)

    @property
    def percent(self) -> int:
        return sum(run.percent for run in self.runs) // max(1, len(self.runs))

    def _stored(self, key: str) -> dict[Any, Any]:
        stored = Checkpoint.objects.filter(run__job=self.job)
        return {pk: value for pk, value in stored.values_list("run", f"overview__{key}") if value}

    @cached_property
    def histories(self) -> dict[Run, History]:
        stored = self._stored("history")
        return {run: stored[run.pk] for run in self.runs if run.pk in stored}

    @cached_property
    def seeds(self) -> list[SeedResult]:
        latest, fresh = self._stored("latest"), self._stored("fresh")
        # A seed that was cut short would hold all others to the budget that it reached.
        cut = (Run.Status.CANCELLED, Run.Status.FAILED)
        begun = [run for run in self.runs if run.pk in latest]
        whole = [r for r in begun if r.status not in cut or r.evaluations >= r.spec.pacing.budget]
        return [
            SeedResult(run, latest.get(run.pk), fresh.get(run.pk), run in (whole or begun))
            for run in self.runs
        ]

    @cached_property
    def counted(self) -> list[SeedResult]:
        """The one set of seeds behind every figure, curve and test."""
        return [seed for seed in self.seeds if seed.counts]

    @property
    def is_fresh(self) -> bool:
        """Whether its ``rewards`` are of fresh episodes, as they are once all have ended."""
        return all(seed.fresh for seed in self.counted)

    @property
    def rewards(self) -> list[float]:
        if self.is_fresh:
            return [seed.fresh["reward"] for seed in self.counted if seed.fresh]
        return [seed.latest["best"] for seed in self.counted if seed.latest]

    @property
    def median(self) -> float | None:
        return median(self.rewards) if self.counted else None

    @property
    def worst(self) -> float | None:
        return min(self.rewards, default=None)

    @property
    def taste(self) -> str:
        return taste_of(self.runs[0].spec)

    @property
    def compared(self) -> list[History]:
        return [self.histories[seed.run] for seed in self.counted if seed.run in self.histories]

    def curve(self) -> dict[str, Any]:
        return {"letter": self.letter, **quartile_curve(self.compared)._asdict()}

    @cached_property
    def champion(self) -> dict[str, Any]:
        """The best seed's "run", its suggested "card", "fresh" episodes, if more is "coming"."""
        found = [(seed.latest["best"], k) for k, seed in enumerate(self.seeds) if seed.latest]
        if not found:
            return {}
        run = self.runs[max(found)[1]]
        scoring = scoring_of(run)
        scored = [each for each in listings(run) if each.card.model]
        best = max(scored, key=lambda each: (each.suggested, each.card.model.quality), default=None)
        fresh = self.seeds[max(found)[1]].fresh if best and best.suggested else None
        coming = bool(scoring and scoring.pending)
        return {"run": run, "card": best and best.card.model, "fresh": fresh, "coming": coming}


def differences(standings: list[JobStanding]) -> tuple[int, list[Difference], bool]:
    """The most evaluations that all seeds reached, the tests by then of each two jobs on the same
    task, and whether there are different tasks.
    """
    budget, samples = at_equal_budget({each.letter: each.compared for each in standings})
    tasks = {each.letter: RobotProblem(each.runs[0]).search.task.challenge for each in standings}
    tested = [each for each in mann_whitney(samples) if tasks[each.first] == tasks[each.second]]
    adjusted = [each._replace(adjusted=min(each.p * len(tested), 1.0)) for each in tested]
    return budget, adjusted, len(set(tasks.values())) > 1
