"""The blind survey's results: did people prefer the models found for them?

A pair scores 1 if the person chose their own model, 0 if the other, and a half for "equal". An
identical pair was never asked, so it is counted but has no score.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlpie.formula.operators import Array
from survey.models.study import Rival
from survey.review.charts import Chart, chart
from survey.review.groups import (
    Mask,
    PerPerson,
    bin_width,
    columns,
    contrasts,
    corrected,
    person_means,
    share,
)
from survey.review.records import Records
from survey.review.rows import outcome
from survey.review.statistics import IntervalEstimate, trend
from survey.stimuli.matching import TAUS

SCORES = {"own": 1.0, "equal": 0.5, "other": 0.0, "identical": -1.0}
PREFERENCE, ANSWERS = "Preference for their own", "Answers given in the search"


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
                *("round__participant", "round__participant__number", "round__condition"),
                "round__part",
            )
        )
        self.score, rival, tau, self.answers, self.person, number, condition, part = columns(
            ((SCORES[outcome(*row[:3])], Rival.values.index(row[3]), *row[4:]) for row in rows), 8
        )
        self.seed, self.asked = number % self.study.pool, self.score >= 0
        self.everyone = np.ones(len(self.score), dtype=bool)
        self.baselines = rival != Rival.values.index(Rival.YOKED)
        self.rivals = {
            f"Against {each.label}": rival == place
            for place, each in enumerate(Rival)
            if each in self.study.rivals
        }
        self.taus = {f"τ = {each}": tau == each for each in TAUS}
        self.conditions = {c.name: condition == c.pk for c in self.study.conditions.all()}
        self.parts = {each.name: part == each.pk for each in self.study.parts.all()}

    def means(self, among: Mask, values: Array | None = None) -> PerPerson:
        scores = self.score if values is None else values
        return person_means(self.person, scores, 1.0 * self.asked, among, self.seed)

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

    def slope(self, among: Mask) -> IntervalEstimate | None:
        """The change in a person's preference for each ten answers more."""
        return trend(self.means(among, self.answers).values / 10, self.means(among).values)

    def summary(self) -> dict[str, Any] | None:
        """All that the page shows. None until there is an accepted pair.

        Nothing is pooled over conditions, and the yoked rival is kept apart from the baselines.
        """
        if not len(self.score):
            return None
        bins, conditions = self.bins(), self.conditions
        main = self.baselines if self.baselines.any() else self.everyone
        parts = {name: among for name, among in self.parts.items() if among.any()}

        def breakdown(among: Mask) -> list[dict[str, Any]]:
            rows = self.rows({label: among & each for label, each in self.rivals.items()})
            for groups in (self.taus, parts if len(parts) > 1 else {}):
                rows += self.rows({label: among & main & each for label, each in groups.items()})
            return rows

        return {
            "findings": [
                {
                    "condition": name,
                    "baselines": share(self.means(among & self.baselines)),
                    "yoked": share(self.means(among & ~self.baselines)),
                    "slope": self.slope(among & main),
                }
                for name, among in conditions.items()
            ],
            "parts": [(name, breakdown(among)) for name, among in conditions.items()],
            "contrasts": contrasts(
                {name: self.means(c & main) for name, c in conditions.items()}, self.study.within
            ),
            "bins": [
                (name, self.rows({label: among & main & each for label, each in bins.items()}))
                for name, among in conditions.items()
            ],
            "by_condition": self._chart("Condition", conditions, self.rivals),
            "by_answers": self._chart(ANSWERS, bins, {k: c & main for k, c in conditions.items()}),
        }

    def _chart(self, title: str, groups: Mapping[str, Mask], series: Mapping[str, Mask]) -> Chart:
        points = {
            name: [share(self.means(each & among)) for among in groups.values()]
            for name, each in series.items()
        }
        return chart("points", title, PREFERENCE, list(groups), points, percent=True, reference=0.5)
