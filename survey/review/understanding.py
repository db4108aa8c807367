"""The tasks' results: how often people were right and how long they took, by source."""

from collections.abc import Mapping
from math import inf
from typing import Any

import numpy as np
from django.db.models import F, Q

from survey.models.rounds import OWN
from survey.models.study import Rival
from survey.review.charts import chart
from survey.review.groups import (
    Mask,
    PerPerson,
    columns,
    contrasts,
    differences,
    mean,
    person_means,
    person_medians,
    share,
)
from survey.review.records import Records
from survey.review.statistics import IntervalEstimate
from survey.stimuli.comprehension import KINDS

OWN_MODELS, RIVALS = "Their own model", "Any rival"
MOST_GROUPS = 6  # For every two to be compared, and all to be drawn.


class Understanding:
    """The accepted tasks, of one part or of all. A person's time is the median of their times."""

    def __init__(self, records: Records, part: int | None = None) -> None:
        study, tasks = records.study, records.tasks().filter(accepted=True)
        rows = list(
            (tasks.filter(round__part=part) if part else tasks)
            .order_by()
            .annotate(right=Q(response=F("solution")))
            .values_list(
                *("source", "rival", "kind", "right", "think_ms", "confidence"),
                *("round__participant", "round__participant__number", "round__condition"),
            )
        )
        self.source, self.rival, kind = np.array([row[:3] for row in rows], str).reshape(-1, 3).T
        self.correct, milliseconds, self.confidence, self.person, number, condition = columns(
            (row[3:] for row in rows), 6
        )
        self.seconds, self.listed = milliseconds / 1000, self.rival == ""
        self.seed = np.where(self.listed, -self.person, number % study.pool)
        self.own = ~self.listed & (self.source == OWN)
        self.rivals = ~self.listed & ~self.own
        self.within = study.within
        self.kinds = {KINDS[each]: kind == each for each in study.task_kinds}
        self.conditions = {each.name: condition == each.pk for each in study.conditions.all()}

    def accuracy(self, among: Mask) -> PerPerson:
        return person_means(self.person, self.correct, np.ones(len(among)), among, self.seed)

    def time(self, among: Mask) -> PerPerson:
        return person_medians(self.person, self.seconds, among, self.seed)

    def gains(self, among: Mask) -> dict[str, IntervalEstimate | None]:
        """Own models less rivals, for each person."""
        own, rivals = among & self.own, among & self.rivals
        return {
            "gain": mean(differences(self.accuracy(own), self.accuracy(rivals))),
            "longer": mean(differences(self.time(own), self.time(rivals)), (-inf, inf)),
        }

    def sources(self) -> dict[str, Mask]:
        rivals = {f"Rival: {each.label}": self.rivals & (self.source == each) for each in Rival}
        sources = {OWN_MODELS: self.own, RIVALS: self.rivals, **rivals, **self.groups()}
        return {label: among for label, among in sources.items() if among.any()}

    def groups(self) -> dict[str, Mask]:
        """Those of the researcher's own formulas."""
        names = np.unique(self.source[self.listed]).tolist()
        return {f"Group: {name}": self.listed & (self.source == name) for name in names}

    def row(self, label: str, among: Mask) -> dict[str, Any]:
        sure = person_means(self.person, self.confidence, np.ones(len(among)), among).values
        return {
            "label": label,
            "tasks": int(among.sum()),
            "accuracy": share(self.accuracy(among)),
            "time": mean(self.time(among), (0, inf)),
            "confidence": float(sure.mean()) if len(sure) else None,
        }

    def summary(self) -> dict[str, Any] | None:
        """All that the page shows. None until there is an accepted task."""
        if not len(self.correct):
            return None
        sources, groups = self.sources(), self.groups()
        sets = {f"Against {each.label}": self.rival == each for each in Rival}
        shown = {k: v for k, v in sources.items() if not k.startswith("Rival: ")}
        conditions = {name: among for name, among in self.conditions.items() if among.any()}

        def paired(among: Mask, by: Mapping[str, Mask]) -> list[dict[str, Any]]:
            found = ({"label": label, **self.gains(among & each)} for label, each in by.items())
            return [row for row in found if row["gain"]]

        def points(title: str, measure: str, **options: Any) -> dict[str, Any]:
            series = {
                label: [self.row(label, among & each)[measure] for among in conditions.values()]
                for label, each in list(shown.items())[:MOST_GROUPS]
            }
            return chart("points", "Condition", title, list(conditions), series, **options)

        return {
            "findings": [
                {
                    "condition": name,
                    "own": self.row("", among & self.own),
                    "rivals": self.row("", among & self.rivals),
                    **self.gains(among),
                }
                for name, among in conditions.items()
                if (among & self.own).any()
            ],
            "rows": [
                (
                    name,
                    [
                        self.row(k, among & each)
                        for k, each in sources.items()
                        if (among & each).any()
                    ],
                )
                for name, among in conditions.items()
            ],
            "gains": [
                (name, rows)
                for name, among in conditions.items()
                if (rows := paired(among, sets | self.kinds))
            ],
            "contrasts": contrasts(
                {name: self.accuracy(among & self.own) for name, among in conditions.items()},
                self.within,
            ),
            "groups": contrasts({k: self.accuracy(v) for k, v in groups.items()}, within=True)
            if len(groups) <= MOST_GROUPS
            else [],
            "accuracy": points("Tasks right", "accuracy", percent=True),
            "time": points("Seconds for a task", "time"),
        }
