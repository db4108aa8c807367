"""Everything that, with the log, decides the course of a run."""

from dataclasses import asdict, dataclass
from typing import Any

from mlpie.loop.pacing import Pacing
from mlpie.preference.settings import EstimatorSettings

VERSION = 1


@dataclass(frozen=True)
class RunSpec:
    problem: str  # A key of problems.PROBLEMS.
    task: dict[str, Any]  # JSON that only that problem reads.
    estimator: EstimatorSettings
    pacing: Pacing
    seed: int
    asking: bool = True  # Whether a person answers pairs.

    def to_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "version": VERSION,
            "estimator": self.estimator.to_json(),
            "pacing": asdict(self.pacing),
        }

    @staticmethod
    def from_json(data: dict[str, Any]) -> "RunSpec":
        return RunSpec(
            data["problem"],
            data["task"],
            EstimatorSettings.from_json(data["estimator"]),
            Pacing(**data["pacing"]),
            data["seed"],
            data["asking"],
        )
