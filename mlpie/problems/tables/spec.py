"""What a run on a table is asked to do, and how much search it gets."""

from mlpie.loop.pacing import Pacing
from mlpie.options import NAME, REQUIRED, Nested, OrNone, Part, Whole, option
from mlpie.preference.settings import EstimatorSettings
from mlpie.regression.settings import COLUMNS, SearchSettings
from mlpie.runs.spec import RunSpec

HELD_OUT = 0.3

PACINGS = {
    "default": Pacing(200_000, head_start=15_000, per_answer=1000, reserve=100_000, per_slice=4000),
    "grammar": Pacing(30_000, head_start=3000, per_answer=256, reserve=12_000, per_slice=1024),
    "thesis": Pacing(10_000, head_start=1000, per_answer=200, reserve=1000, per_slice=1000),
}


class TableSpec(Part, kw_only=False):
    """What a run predicts, from which columns, and how it searches."""

    target: str = option(REQUIRED, "The column to predict.", NAME)
    features: tuple[str, ...] = option(REQUIRED, "The columns to search with.", COLUMNS)
    weights: str | None = option(None, "The column that holds each row's weight.", OrNone(NAME))
    split_seed: int = option(0, "Decides the held-out rows.", Whole(0, 2**63))
    search: SearchSettings = option(SearchSettings(), "How to search.", Nested(SearchSettings))

    def spec(
        self, estimator: EstimatorSettings, pacing: Pacing, seed: int, asking: bool = True
    ) -> RunSpec:
        return RunSpec("table", self.to_json(), estimator, pacing, seed, asking)
