"""A fit as a weighted linear regression on its constants, which is what it is near its optimum."""

from functools import cached_property

import numpy as np

from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.explain.constants import constants_of, slopes
from mlpie.regression.explain.fit import ModelOnRows
from mlpie.regression.loss import TAILS

MOST_ROWS = 100_000
_LEAST_SLOPE = 0.1
_RANK = 1e-8  # A singular value below this share of the largest is zero.


class Linearised:
    """For a fit of one formula. ``design`` (rows, free constants) and ``residuals`` are in units of
    each row's standard deviation, up to a common factor. Row i stands for ``counts[i]`` rows.

    ``root`` times its transpose is the inverse of the information, over the combinations of
    constants that the rows determine. ``determined`` tells which constants are among those.
    """

    def __init__(self, fit: ModelOnRows) -> None:
        self.fit = fit
        self.data = data = fit.rows(fit.train, MOST_ROWS)
        self.predicted = fit.predict_rows(data)[0]
        self.counts = _counts(fit.train.weights, data) * (fit.count / data.rows)
        self.free = [i for i, each in enumerate(constants_of(fit.only)) if each.fitted]
        self.design, self.residuals = self._standardised()
        rows = self.design * np.sqrt(self.counts)[:, None]
        sizes = np.abs(rows).max(axis=0)
        sizes[sizes == 0] = 1
        rows /= sizes
        _, singular, directions = np.linalg.svd(np.linalg.qr(rows, "r"), full_matrices=False)
        kept = singular > _RANK * singular.max(initial=0)
        self.root: Array = directions[kept].T / singular[kept] / sizes[:, None]
        self.determined = np.square(directions[kept]).sum(axis=0) > 1 - 1e-6
        self.rank = int(kept.sum())
        self.freedom = float(self.counts.sum()) - self.rank

    def _standardised(self) -> tuple[Array, Array]:
        model, y, predicted = self.fit.only, self.data.y, self.predicted
        with np.errstate(all="ignore"):
            if self.fit.errors == "relative":
                factor, residuals = 1 / np.abs(predicted), (y - predicted) / np.abs(predicted)
            else:
                factor = np.sqrt(np.maximum(self.fit.outcome.variance(predicted), 1e-30))
                residuals = (y - predicted) / factor
        usable = np.isfinite(residuals) & np.isfinite(factor)
        design = slopes(model.whole, self.data.columns, self.data.rows)[:, self.free]
        design *= np.where(usable, factor, 0)[:, None]
        return design, np.where(usable, residuals, 0)

    @cached_property
    def pulls(self) -> Array:
        """How hard each row pulls at the fit: its residual, less so for a wild row if the errors
        are robust. Huber's correction keeps the usual formulas for standard errors right.
        """
        if self.fit.errors != "robust":
            return self.residuals
        excess = np.square(self.residuals / self.fit.only.loss.scale) / TAILS
        slope = np.average((1 - excess) / np.square(1 + excess), weights=self.counts)
        return self.residuals / (1 + excess) / max(slope, _LEAST_SLOPE)

    @cached_property
    def scale(self) -> float:
        """The standard deviation of the pulls."""
        unit = float(np.abs(self.pulls).max())
        if not unit or self.freedom <= 0:
            return 0.0
        return unit * float(np.square(self.pulls / unit) @ self.counts / self.freedom) ** 0.5

    @cached_property
    def whitened(self) -> Array:
        """The design in the coordinates of ``root``, in which the information is the identity."""
        return self.design @ self.root

    @cached_property
    def leverage(self) -> Array:
        """The share of each row's prediction that the row itself decides."""
        return np.square(self.whitened).sum(axis=1)

    @property
    def left_out(self) -> float:
        """The share of the deviance that is explained if each row is predicted without itself."""
        data, kept = self.data, np.maximum(1 - self.leverage, _LEAST_SLOPE)
        errors = data.outcome.deviance(data.y, self.predicted)
        shares = np.ones(data.rows) if data.weights is None else data.weights
        growth = (errors / kept**2) @ shares / (errors @ shares or 1.0)
        return float(
            1 - (1 - data.outcome.explained(data.y, self.predicted, data.weights)) * growth
        )


def _counts(every: Array | None, data: Data) -> Array:
    """A whole weight is that many rows. Other weights say only how rows compare."""
    if every is None or data.weights is None:
        return np.ones(data.rows)
    return data.weights / (every.mean() if np.any(every % 1) else 1.0)
