"""The group's taste, fitted by a worker from a study's accepted answers."""

from typing import Any

from django.db.models import Count, Max

from mlpie.runs.models import LEARN
from survey.models import VALIDATION
from survey.review.charts import Chart, chart
from survey.review.records import Records, Rows
from survey.review.statistics import IntervalEstimate, mean_of

PREDICTORS = {
    "pooled": "The others' pooled taste",
    "default": "The default prior",
    "size": "Size",
    "phi": "φ",
}


def poolable(records: Records) -> Rows:
    """An attention check says nothing of taste, and a repeat would count a verdict twice."""
    return records.answers().filter(accepted=True, pair__purpose__in=(LEARN, VALIDATION))


def basis(records: Records) -> dict[str, int | None]:
    """It changes when a fit would: with new answers, and with decisions."""
    return {
        **poolable(records).aggregate(answers=Count("pk"), last_answer=Max("pk")),
        **records.decisions().aggregate(last_decision=Max("pk")),
    }


def accuracy_rows(accuracy: list[dict[str, float]]) -> list[dict[str, Any]]:
    """Each predictor's accuracy over people, and by how much the pooled taste beats it."""
    if not accuracy:
        return []
    return [
        {
            "label": label,
            "accuracy": mean_of([each[key] for each in accuracy], within=(0, 1)),
            "gain": key != "pooled" and mean_of([each["pooled"] - each[key] for each in accuracy]),
        }
        for key, label in PREDICTORS.items()
    ]


def trait_chart(traits: list[dict[str, Any]]) -> Chart:
    """The group's mean for each trait, over a dot for each person."""
    means = [IntervalEstimate(t["mean"], len(t["people"]), t["low"], t["high"]) for t in traits]
    return chart(
        "rows",
        "",
        "Share of what sways a person (right of 0 is harder)",
        [trait["words"] for trait in traits],
        {"The group's mean": means},
        percent=True,
        reference=0,
        dots=[[round(weight, 3) for weight in trait["people"]] for trait in traits],
    )
