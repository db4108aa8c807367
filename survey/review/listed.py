"""The results of the researcher's own pairs: how often each formula, or group, was chosen.

A formula scores 1 if it was chosen, 0 if the other was, and a half for "Can't tell".
"""

import json
from typing import Any

import numpy as np

from survey.review.groups import columns, person_means, share
from survey.review.records import Records

FOR_THE_LEFT = {"left": 1.0, "tie": 0.5, "right": 0.0}


def choices(records: Records, part: int | None = None) -> dict[str, Any] | None:
    """The "groups" and the "formulas", each most chosen first. None until there is an answer."""
    pairs = records.listed_pairs().filter(accepted=True)
    fields = ("round__participant", "choice", "left", "left_group", "right", "right_group")
    formulas: dict[str, int] = {}
    groups: dict[str, int] = {}
    sides = []
    for person, choice, *both in (pairs.filter(round__part=part) if part else pairs).values_list(
        *fields
    ):
        left = FOR_THE_LEFT[choice]
        for (model, group), score in ((both[:2], left), (both[2:], 1 - left)):
            places = (
                formulas.setdefault(json.dumps(model), len(formulas)),
                groups.setdefault(group, len(groups)),
            )
            sides.append((person, score, *places, both[1] != both[3]))
    if not sides:
        return None
    person, score, formula, group, across = columns(sides, 5)

    def ranked(places: dict[str, int], column: Any, counted: Any) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        for label, place in places.items():
            among = (column == place) & counted
            if estimate := share(person_means(person, score, np.ones(len(score)), among)):
                rows.append({"label": label, "pairs": int(among.sum()), "estimate": estimate})
        return sorted(rows, key=lambda row: -row["estimate"].value)

    by_formula = [
        row | {"model": json.loads(row["label"])} for row in ranked(formulas, formula, True)
    ]
    return {"groups": ranked(groups, group, across == 1), "formulas": by_formula}
