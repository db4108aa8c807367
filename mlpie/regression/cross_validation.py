"""The scores of a whole search, repeated on parts of a table and tried on the rest."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpie.formula.operators import Array
from mlpie.regression.classes import AnyModel, model_from_json, size_of
from mlpie.regression.data import Data
from mlpie.regression.dependence import folds
from mlpie.regression.report import Scores


@dataclass(frozen=True)
class CrossValidation:
    """The front and the suggestion that a search found in each of ``folds(data, seed=seed)``."""

    seed: int
    fronts: tuple[tuple[AnyModel, ...], ...]
    suggested: tuple[int, ...]

    def predicted(self, data: Data, size: int | None = None) -> tuple[Data, Array]:
        """The rows that were scored, each with the prediction of a search that never saw it.

        That is its suggestion's, or with a ``size``, that of its best model that is no larger.
        """
        scored, predictions = [rows for _, rows in folds(data, seed=self.seed)], []
        for rows, front, suggested in zip(scored, self.fronts, self.suggested, strict=True):
            model = front[suggested]
            if size is not None:
                model = [min(front, key=size_of), *(m for m in front if size_of(m) <= size)][-1]
            predictions.append(model.predict(data.take(rows).columns))
        return data.take(np.concatenate(scored)), np.concatenate(predictions)

    def scores(self, data: Data, size: int | None = None) -> Scores:
        return Scores.of(*self.predicted(data, size))

    def to_json(self) -> dict[str, Any]:
        fronts = [[model.to_json() for model in front] for front in self.fronts]
        return {"seed": self.seed, "fronts": fronts, "suggested": list(self.suggested)}

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> CrossValidation:
        fronts = tuple(tuple(map(model_from_json, front)) for front in data["fronts"])
        return CrossValidation(data["seed"], fronts, tuple(data["suggested"]))
