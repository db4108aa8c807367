"""Jobs set beside each other, each over its seeds."""

from collections import Counter
from functools import cached_property
from statistics import median
from string import ascii_uppercase
from typing import Any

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


class Standing:
    """How far a job's runs have come. Charts name it by its letter, never by a user's text."""

    def __init__(self, job: Job, index: int = 0) -> None:
        self.job, self.letter = job, ascii_uppercase[index]
        self.runs = list(job.runs.order_by("created_at"))
        self.busy = any(run.busy for run in self.runs)
        self.statuses = dict(Counter(run.status for run in self.runs))  # A Counter has "items" 0.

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
    def seeds(self) -> list[tuple[Run, dict[str, Any] | None]]:
        """Each run, with the last row of its history."""
        stored = self._stored("latest")
        return [(run, stored.get(run.pk)) for run in self.runs]

    @property
    def median(self) -> float | None:
        rewards = [row["best"] for _, row in self.seeds if row]
        return median(rewards) if rewards else None

    @property
    def compared(self) -> list[History]:
        """A seed that was cancelled or failed would hold all others to the budget that it reached,
        so it counts only in a job that has no other.
        """
        cut = (Run.Status.CANCELLED, Run.Status.FAILED)
        whole = [history for run, history in self.histories.items() if run.status not in cut]
        return whole or list(self.histories.values())

    def curve(self) -> dict[str, Any]:
        return {"letter": self.letter, **quartile_curve(self.compared)._asdict()}

    @cached_property
    def champion(self) -> dict[str, Any]:
        """The best seed's "run" and best "card", and whether a newer card is "coming"."""
        found = [(row["best"], index) for index, (_, row) in enumerate(self.seeds) if row]
        if not found:
            return {}
        run = self.runs[max(found)[1]]
        scoring = scoring_of(run)
        cards = [each.card.model for each in listings(run) if each.card.model]
        card = max(cards, key=lambda card: card.quality, default=None)
        return {"run": run, "card": card, "coming": bool(scoring and scoring.pending)}


def differences(standings: list[Standing]) -> tuple[int, list[Difference]]:
    """The most evaluations that all seeds reached, and the tests of each two jobs by then."""
    budget, samples = at_equal_budget({each.letter: each.compared for each in standings})
    return budget, mann_whitney(samples)
