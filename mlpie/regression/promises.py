"""What a person promises of every model: directions, and bounds on the prediction."""

import math
from typing import NamedTuple

import numpy as np

from mlpie.regression.data import Data
from mlpie.regression.settings import SearchSettings, members, sources_of


class Limit(NamedTuple):
    """Limits on a formula's slope by a variable or, with no name, on the formula itself."""

    name: str | None
    low: float
    high: float


def limits_of(settings: SearchSettings, data: Data) -> list[Limit]:
    sources = sources_of(data.variables)
    limits = [
        Limit(name, *slopes)
        for columns, slopes in (
            (settings.increasing, (0.0, math.inf)),
            (settings.decreasing, (-math.inf, 0.0)),
        )
        for column in columns
        for name in members(column, sources)
    ]
    least, most = data.outcome.predict(np.array([-math.inf, math.inf]))
    low, high = (
        float(data.outcome.link(bound)) if bound is not None and least < bound < most else endless
        for bound, endless in ((settings.lowest, -math.inf), (settings.highest, math.inf))
    )
    return limits + [Limit(None, low, high)] * (math.isfinite(low) or math.isfinite(high))
