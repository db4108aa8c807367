"""Everything that, with the log, decides the course of a run."""

from dataclasses import dataclass
from typing import Any

from mlpie.loop.pacing import Pacing
from mlpie.preference.settings import EstimatorSettings
from mlpie.stored import Format

FORMAT = Format("run")


@dataclass(frozen=True)
class RunSpec:
    problem: str  # A key of problem.PROBLEMS.
    task: dict[str, Any]  # JSON that only that problem reads.
    estimator: EstimatorSettings
    pacing: Pacing
    seed: int
    asking: bool = True  # Whether a person answers pairs.

    def to_json(self) -> dict[str, Any]:
        parts = {"estimator": self.estimator.to_json(), "pacing": self.pacing.to_json()}
        return FORMAT.stamp(vars(self) | parts)

    @staticmethod
    def from_json(data: dict[str, Any]) -> "RunSpec":
        FORMAT.check(data)
        estimator = EstimatorSettings.from_json(data["estimator"], stored=True)
        pacing = Pacing.from_json(data["pacing"], stored=True)
        return RunSpec(
            data["problem"], data["task"], estimator, pacing, data["seed"], data["asking"]
        )
