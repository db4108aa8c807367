"""How much quality a person will give up for a model that is easier to read."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlpie.options import OrNone, Part, Real, option


class Limit(Part, kw_only=False):
    """If both options are set, both must hold. With neither, the engine judges by itself."""

    within: float | None = option(
        None,
        "Suggest the most readable one within this share of the best, such as 0.02.",
        OrNone(Real()),
        flag="SHARE",
    )
    least_quality: float | None = option(
        None,
        "Suggest the most readable one with at least this reward.",
        OrNone(Real(-1e300, 1e300)),
        flag="--least-reward X",
    )

    def __bool__(self) -> bool:
        return self.within is not None or self.least_quality is not None

    def admits(self, qualities: ArrayLike) -> NDArray[np.bool_]:
        """Which are good enough. If none is, the best one is."""
        qualities = np.asarray(qualities, np.float64)
        best = qualities.max()
        near = -math.inf if self.within is None else best - self.within * abs(best)
        least = -math.inf if self.least_quality is None else self.least_quality
        return qualities >= min(max(near, least), best)

    def words(self, measure: str) -> str:
        """Completes "the most readable one ...". ``measure`` names the quality, such as "R²"."""
        parts = [] if self.within is None else [f"within {100 * self.within:g}% of the best"]
        if self.least_quality is not None:
            parts.append(f"with {measure} at least {self.least_quality:g}")
        return " and ".join(parts) or "that is as good as the best"

    def shortfall(self, quality: float, measure: str) -> str:
        """A sentence if the suggestion's ``quality`` is less than was asked for, and else ""."""
        if self.least_quality is None or quality >= self.least_quality:
            return ""
        return f"Nothing found reaches {measure} {self.least_quality:g}, so the best is suggested."
