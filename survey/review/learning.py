"""How the comparisons went: how often the estimator was wrong, and how long people thought.

The estimator is wrong if, before an answer, it favoured the side that was not chosen. It is half
wrong if it favoured neither. "Can't tell" has no side, and is not counted.

Pairs get easier as a search goes on, for any estimator. So learning is measured as the lead over
size and φ, which learn nothing, on the very same pairs.
"""

from typing import Any

import numpy as np
from django.db.models import Case, Count, F, Q, Sum, When

from mlpie.runs.models import LEARN, Pair
from survey.models import VALIDATION
from survey.models.study import Rival
from survey.review.charts import chart
from survey.review.groups import (
    Mask,
    PerPerson,
    bin_width,
    columns,
    contrasts,
    differences,
    mean,
    person_means,
    share,
)
from survey.review.records import ANSWER, PERSON_OF, Records
from survey.review.statistics import IntervalEstimate
from survey.taking.fixed_estimators import predict_fixed

NUMBER = "Pair's number in the search"
FIXED = ("size", "phi")


def _wrong_by(name: str) -> Sum:
    for_left = F(f"pair__fixed__{name}")
    wrong = Case(When(choice="left", then=1 - for_left), When(choice="right", then=for_left))
    return Sum(wrong, filter=Q(pair__prediction__isnull=False), default=0.0)


class Mispredictions:
    """The accepted answers, summed by the database for each person and bin of pair numbers."""

    def __init__(self, records: Records, table: int | None = None) -> None:
        self.width = bin_width(records.study)
        predict_fixed(Pair.objects.filter(run__round__participant__study=records.study))
        self.within = records.study.within
        answers = records.answers().filter(accepted=True, pair__purpose__in=(LEARN, VALIDATION))
        sided = ~Q(choice="tie")
        wrong = Q(choice="left", pair__prediction__lt=0.5) | Q(
            choice="right", pair__prediction__gt=0.5
        )
        groups = {
            "person": F(PERSON_OF[ANSWER]),
            "bin": (F("pair__number") - 1) / self.width,
            "learn": Q(pair__purpose=LEARN),
            "condition": F("run__round__condition"),
        }
        sums = {
            "predicted": Count("pair__prediction", filter=sided),
            "wrong": Count("pk", filter=wrong),
            "even": Count("pk", filter=sided & Q(pair__prediction=0.5)),
            "timed": Count("think_ms"),
            "thought": Sum("think_ms", default=0),
            **{f"by_{name}": _wrong_by(name) for name in FIXED},
        }
        rows = (answers.filter(run__round__part=table) if table else answers).values(**groups)
        found = columns(rows.annotate(**sums).values_list(*groups, *sums), len(groups) + len(sums))
        self.person, self.bin, learn, condition = found[:4]
        self.predicted, missed, even, self.timed, self.thought = found[4:9]
        self.learn, self.wrong = learn == 1, missed + even / 2
        self.fixed = dict(zip(FIXED, found[9:], strict=True))
        self.conditions = {
            each.name: condition == each.pk for each in records.study.conditions.all()
        }

    def misses(self, among: Mask) -> PerPerson:
        return person_means(self.person, self.wrong, self.predicted, among)

    def lead(self, name: str, among: Mask) -> PerPerson:
        """How much less often the estimator was wrong than that fixed one."""
        return person_means(self.person, self.fixed[name] - self.wrong, self.predicted, among)

    def against(self, name: str, among: Mask) -> dict[str, Any]:
        """The lead, and by how much it was greater after the first bin than in it."""
        early, late = (self.lead(name, among & when) for when in (self.bin == 0, self.bin > 0))
        return {
            "name": Rival(name).label,
            "misses": share(person_means(self.person, self.fixed[name], self.predicted, among)),
            "lead": mean(self.lead(name, among)),
            "growth": mean(differences(late, early), (-2, 2)),
        }

    def seconds(self, among: Mask) -> IntervalEstimate | None:
        """The median and the quartiles of people's mean thinking times."""
        means = person_means(self.person, self.thought / 1000, self.timed, among).values
        if not len(means):
            return None
        low, median, high = np.percentile(means, [25, 50, 75]).tolist()
        return IntervalEstimate(median, len(means), low, high)

    def reached(self, among: Mask) -> IntervalEstimate:
        people = len(np.unique(self.person[among]))
        return IntervalEstimate(people, people)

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
                    "fixed": [self.against(name, among & self.learn) for name in FIXED],
                    "validation": share(validation[name]),
                }
                for name, among in self.conditions.items()
            ],
            "contrasts": contrasts(validation, self.within),
            "misprediction": lines(
                "Mispredicted", lambda among: share(self.misses(among)), percent=True, reference=0.5
            ),
            "lead": lines(
                "Lead over φ",
                lambda among: mean(self.lead("phi", among)),
                percent=True,
                reference=0,
            ),
            "thinking": lines("Seconds for a pair", self.seconds),
            "reached": lines("People", self.reached),
        }
