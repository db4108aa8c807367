"""The blind survey's results: did people prefer the models found for them?

A pair scores 1 if the person chose their own model, 0 if the other, and a half for "equal". An
identical pair was never asked, so it is counted but has no score.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlpie.formula.operators import Array
from survey.models.parts import Rival
from survey.models.study import TAUS
from survey.review.charts import chart
from survey.review.groups import Mask, bin_width, columns, contrasts, corrected, person_means, share
from survey.review.records import Records
from survey.review.rows import outcome
from survey.review.statistics import Estimate, trend

SCORES = {"own": 1.0, "equal": 0.5, "other": 0.0, "identical": -1.0}
VERDICTS = {"own": "Their own", "equal": "Equal", "other": "The other"}
PREFERENCE, ANSWERS = "Preference for their own", "Answers given on the table"


class BlindSurvey:
    """The accepted pairs, of one table or of all."""

    def __init__(self, records: Records, table: int | None = None) -> None:
        self.study = records.study
        items = records.items().filter(accepted=True)
        rows = (
            (items.filter(round__part=table) if table else items)
            .order_by()
            .values_list(
                *("identical", "choice", "own_side", "rival", "tau", "round__run__answered"),
                *("round__participant", "round__participant__condition", "round__part"),
            )
        )
        self.score, rival, tau, self.answers, self.person, condition, on_table = columns(
            ((SCORES[outcome(*row[:3])], row[3] == Rival.PHI, *row[4:]) for row in rows), 7
        )
        self.asked = self.score >= 0
        self.everyone = np.ones(len(self.score), dtype=bool)
        self.rivals = {"Against size": rival == 0, "Against φ": rival == 1}
        self.taus = {f"τ = {each}": tau == each for each in TAUS}
        self.conditions = {c.name: condition == c.pk for c in self.study.conditions.all()}
        self.tables = {t.name: on_table == t.pk for t in self.study.parts.all()}

    def means(self, among: Mask, values: Array | None = None) -> Array:
        scores = self.score if values is None else values
        return person_means(self.person, scores, self.asked.astype(np.float64), among)

    def rows(self, groups: Mapping[str, Mask]) -> list[dict[str, Any]]:
        """A table's rows: for each group, the count of each outcome and the preference."""
        estimates = corrected([share(self.means(among)) for among in groups.values()])
        return [
            {
                "label": label,
                "counts": [int((self.score[among] == score).sum()) for score in SCORES.values()],
                "estimate": estimate,
            }
            for (label, among), estimate in zip(groups.items(), estimates, strict=True)
        ]

    def bins(self) -> dict[str, Mask]:
        width = bin_width(self.study)
        starts = self.answers // width * width
        return {
            f"{start}–{start + width - 1}": starts == start
            for start in range(int(starts.min()), int(starts.max()) + 1, width)
        }

    def slope(self) -> Estimate | None:
        """The change in a person's preference for each ten answers more."""
        return trend(self.means(self.everyone, self.answers) / 10, self.means(self.everyone))

    def summary(self) -> dict[str, Any] | None:
        """All that the page shows. None until there is an accepted pair."""
        if not len(self.score):
            return None
        bins = self.bins()
        present = {name: among for name, among in self.tables.items() if among.any()}
        parts = {
            "Condition": self.conditions,
            "Rival": self.rivals,
            "Percentile": self.taus,
            "Table": present,
        }
        overall = self.rows({"Everyone": self.everyone})
        counted = {
            label: [
                Estimate(int((self.score[among] == SCORES[key]).sum()), len(self.means(among)))
                for among in bins.values()
            ]
            for key, label in VERDICTS.items()
        }
        return {
            "overall": overall[0]["estimate"],
            "parts": [("", overall), *((k, self.rows(g)) for k, g in parts.items() if len(g) > 1)],
            "contrasts": contrasts({name: self.means(c) for name, c in self.conditions.items()}),
            "bins": [("", self.rows(bins))],
            "slope": self.slope(),
            "by_condition": self._chart("Condition", self.conditions),
            "by_answers": self._chart(ANSWERS, bins),
            "verdicts": chart("bars", ANSWERS, "Pairs", list(bins), counted),
        }

    def _chart(self, title: str, groups: Mapping[str, Mask]) -> dict[str, Any]:
        series = {
            name: [share(self.means(rival & among)) for among in groups.values()]
            for name, rival in self.rivals.items()
        }
        return chart("points", title, PREFERENCE, list(groups), series, percent=True, reference=0.5)
