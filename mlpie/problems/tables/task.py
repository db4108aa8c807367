"""What a run on a table is asked to do, and how much search it gets."""

from dataclasses import dataclass, field
from typing import Any

from mlpie.loop.pacing import Pacing
from mlpie.preference.settings import EstimatorSettings
from mlpie.regression.settings import SearchSettings
from mlpie.runs.spec import RunSpec

HELD_OUT = 0.3

PACINGS = {
    "default": Pacing(200_000, head_start=15_000, per_answer=1000, reserve=100_000, per_slice=4000),
    "grammar": Pacing(30_000, head_start=3000, per_answer=256, reserve=12_000, per_slice=1024),
    "thesis": Pacing(10_000, head_start=1000, per_answer=200, reserve=1000, per_slice=1000),
}


@dataclass(frozen=True)
class TableTask:
    target: str
    features: tuple[str, ...]
    weights: str | None = None
    split_seed: int = 0
    search: SearchSettings = field(default_factory=SearchSettings)

    def spec(
        self, estimator: EstimatorSettings, pacing: Pacing, seed: int, asking: bool = True
    ) -> RunSpec:
        task = {**vars(self), "features": list(self.features), "search": self.search.to_json()}
        return RunSpec("table", task, estimator, pacing, seed, asking)

    @staticmethod
    def from_json(data: dict[str, Any]) -> "TableTask":
        search = SearchSettings.from_json(data["search"])
        return TableTask(**{**data, "features": tuple(data["features"]), "search": search})
