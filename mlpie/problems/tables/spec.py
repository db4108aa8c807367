"""What a run on a table is asked to do, and how much search it gets."""

from mlpie.loop.pacing import Pacing
from mlpie.preference.settings import EstimatorSettings
from mlpie.regression.spec import FitSpec
from mlpie.runs.spec import RunSpec

PACINGS = {
    "default": Pacing(200_000, head_start=10_000, per_answer=1000, reserve=100_000, per_slice=4000),
    "grammar": Pacing(30_000, head_start=3000, per_answer=256, reserve=12_000, per_slice=1024),
    "thesis": Pacing(10_000, head_start=1000, per_answer=200, reserve=1000, per_slice=1000),
}


class TableSpec(FitSpec, kw_only=False):
    """A fit as a run of the app. A second file lies in the dataset's folder."""

    def spec(
        self, estimator: EstimatorSettings, pacing: Pacing, seed: int, asking: bool = True
    ) -> RunSpec:
        return RunSpec("table", self.to_json(), estimator, pacing, seed, asking)
