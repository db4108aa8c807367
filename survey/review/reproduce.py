"""Works out each headline figure of a study's Results from the CSV files beside this script.

    python reproduce.py

It needs pandas and SciPy. It prints CSV: each figure's value, its 95% interval, its p and its
number of people. Shares are from 0 to 1 and times in seconds. The intervals are in intervals.py.
"""

import sys
from collections.abc import Iterator
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from intervals import Shares, mean_of

Figure = tuple[str, str, Any]  # A condition or a group, a name, and an estimate.


def read(table: str) -> Any:
    names = dict.fromkeys(["condition", "source", "rival", "left_group", "right_group"], "string")
    path = Path(__file__).with_name(f"{table}.csv")
    rows = pd.read_csv(path, encoding="utf-8-sig", dtype=names, keep_default_na=False, na_values="")
    return rows[rows.accepted == 1].copy() if "accepted" in rows else rows


def figures() -> Iterator[Figure]:
    seed = read("participants").set_index("participant").baseline_seed

    def share(means: Any, clustered: bool = True) -> Any:
        return Shares(means, seed[means.index] if clustered else None).estimate()

    def mean(values: Any, within: tuple[float, float], clustered: bool = True) -> Any:
        values = values.dropna()
        return (
            mean_of(values, within, seed[values.index] if clustered else None)
            if len(values)
            else None
        )

    survey = read("survey").query("outcome != 'identical'")
    survey = survey.assign(score=survey.outcome.map({"own": 1, "equal": 0.5, "other": 0}))
    for (condition, yoked), rows in survey.groupby(["condition", survey.rival == "yoked"]):
        against = "another participant" if yoked else "the baselines"
        yield (
            condition,
            f"preference against {against}",
            share(rows.groupby("participant").score.mean()),
        )

    tasks = read("tasks")
    for condition, rows in tasks[tasks.rival.notna()].groupby("condition"):
        sides = [rows[rows.source == "own"], rows[rows.source != "own"]]
        right = [side.groupby("participant").correct.mean() for side in sides]
        time = [side.groupby("participant").think_ms.median() / 1000 for side in sides]
        for whose, accuracy, seconds in zip(("own", "rival"), right, time, strict=True):
            if len(accuracy):
                yield condition, f"accuracy on {whose} models", share(accuracy)
                yield condition, f"time on {whose} models", mean(seconds, (0, inf))
        yield condition, "accuracy, own less rival", mean(right[0] - right[1], (-1, 1))
        yield condition, "time, own less rival", mean(time[0] - time[1], (-inf, inf))
    for (condition, group), rows in tasks[tasks.rival.isna()].groupby(["condition", "source"]):
        people = rows.groupby("participant")
        yield condition, f"accuracy on {group}", share(people.correct.mean(), False)
        yield condition, f"time on {group}", mean(people.think_ms.median() / 1000, (0, inf), False)

    pairs = read("pairs").fillna({"left_group": "", "right_group": ""})
    pairs = pairs[pairs.left_group != pairs.right_group]
    left = pairs.choice.map({"left": 1, "tie": 0.5, "right": 0})
    both = [
        pairs.assign(group=pairs.left_group, won=left),
        pairs.assign(group=pairs.right_group, won=1 - left),
    ]
    for group, rows in pd.concat(both).groupby("group"):
        yield "", f"choices of {group}", share(rows.groupby("participant").won.mean(), False)

    answers = (
        read("answers").query("purpose == 'learn' and choice != 'tie'").dropna(subset="prediction")
    )
    for condition, rows in answers.groupby("condition"):
        chosen = np.where(rows.choice == "left", 1, -1)
        leanings = {"size": rows.right_size - rows.left_size, "phi": rows.left_phi - rows.right_phi}
        wrong = (1 - chosen * np.sign(rows.prediction - 0.5)) / 2
        yield condition, "mispredicted", share(wrong.groupby(rows.participant).mean(), False)
        for name, leaning in leanings.items():
            lead = ((1 - chosen * np.sign(leaning)) / 2 - wrong).groupby(rows.participant).mean()
            yield condition, f"lead over {name}", mean(lead, (-1, 1), False)


if __name__ == "__main__":
    found = [{"condition": a, "figure": b, **vars(c)} for a, b, c in figures() if c]
    pd.DataFrame(found).to_csv(sys.stdout, index=False, float_format="%.6g")
