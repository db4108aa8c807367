"""How the comparisons went: how often the estimator was wrong, and how long people thought.

The estimator is wrong if, before an answer, it favoured the side that was not chosen. It is half
wrong if it favoured neither. "Can't tell" has no side, and is not counted.
"""

from typing import Any

import numpy as np
from django.db.models import Count, F, Q, Sum

from mlpie.formula.operators import Array
from mlpie.runs.models import LEARN
from survey.models import VALIDATION
from survey.review.charts import chart
from survey.review.groups import Mask, bin_width, columns, contrasts, person_means, share
from survey.review.records import ANSWER, PERSON_OF, Records
from survey.review.statistics import Estimate, mean_of

NUMBER = "Pair's number on the table"


class Mispredictions:
    """The accepted answers, summed by the database for each person and bin of pair numbers."""

    def __init__(self, records: Records, table: int | None = None) -> None:
        self.width = bin_width(records.study)
        answers = records.answers().filter(accepted=True, pair__purpose__in=(LEARN, VALIDATION))
        sided = ~Q(choice="tie")
        wrong = Q(choice="left", pair__prediction__lt=0.5) | Q(
            choice="right", pair__prediction__gt=0.5
        )
        groups = {
            "person": F(PERSON_OF[ANSWER]),
            "bin": (F("pair__number") - 1) / self.width,
            "learn": Q(pair__purpose=LEARN),
        }
        sums = {
            "predicted": Count("pair__prediction", filter=sided),
            "wrong": Count("pk", filter=wrong),
            "even": Count("pk", filter=sided & Q(pair__prediction=0.5)),
            "timed": Count("think_ms"),
            "thought": Sum("think_ms", default=0),
        }
        rows = (answers.filter(run__round__part=table) if table else answers).values(**groups)
        self.person, self.bin, learn, self.predicted, missed, even, self.timed, self.thought = (
            columns(rows.annotate(**sums).values_list(*groups, *sums), 8)
        )
        self.learn, self.wrong = learn == 1, missed + even / 2
        people = records.people().values_list("pk", flat=True)
        self.conditions = {
            each.name: np.isin(self.person, list(people.filter(condition=each)))
            for each in records.study.conditions.all()
        }

    def misses(self, among: Mask) -> Array:
        return person_means(self.person, self.wrong, self.predicted, among)

    def change(self, among: Mask) -> Estimate | None:
        """Each person's misprediction after the first bin, less that in it."""
        counted = among & self.learn & (self.predicted > 0)
        early, late = counted & (self.bin == 0), counted & (self.bin > 0)
        both = np.isin(self.person, np.intersect1d(self.person[early], self.person[late]))
        return mean_of(self.misses(late & both) - self.misses(early & both)) if both.any() else None

    def seconds(self, among: Mask) -> Estimate | None:
        """The median and the quartiles of people's mean thinking times."""
        means = person_means(self.person, self.thought / 1000, self.timed, among)
        if not len(means):
            return None
        low, median, high = np.percentile(means, [25, 50, 75]).tolist()
        return Estimate(median, len(means), low, high)

    def reached(self, among: Mask) -> Estimate:
        people = len(np.unique(self.person[among]))
        return Estimate(people, people)

    def summary(self) -> dict[str, Any] | None:
        """All that the page shows. None until there is an accepted answer."""
        if not self.learn.any():
            return None
        bins = {
            f"{k * self.width + 1}–{(k + 1) * self.width}": self.learn & (self.bin == k)
            for k in range(int(self.bin[self.learn].max()) + 1)
        }

        def lines(title: str, measure: Any, **options: Any) -> dict[str, Any]:
            series = {
                name: [measure(condition & among) for among in bins.values()]
                for name, condition in self.conditions.items()
            }
            return chart("lines", NUMBER, title, list(bins), series, **options)

        validation = {name: self.misses(c & ~self.learn) for name, c in self.conditions.items()}
        return {
            "width": self.width,
            "rows": [
                {
                    "label": name,
                    "learn": share(self.misses(among & self.learn)),
                    "change": self.change(among),
                    "validation": share(validation[name]),
                }
                for name, among in self.conditions.items()
            ],
            "contrasts": contrasts(validation),
            "misprediction": lines(
                "Mispredicted", lambda among: share(self.misses(among)), percent=True, reference=0.5
            ),
            "thinking": lines("Seconds for a pair", self.seconds),
            "reached": lines("People", self.reached),
        }
