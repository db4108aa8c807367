"""The group's taste, fitted by a worker from a study's accepted answers."""

from collections import defaultdict
from typing import Any

from django.db.models import Count, Max

from mlpie.errors import InputError
from mlpie.formula.tree import shown_from_json
from mlpie.runs.models import LEARN, Chore, SavedTaste
from survey.models import VALIDATION, Influence
from survey.review.charts import Chart, chart
from survey.review.records import ANSWER, PERSON_OF, Records, Rows
from survey.review.statistics import Estimate, mean_of

FIT_PRIOR = "studies.pool-tastes"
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


def fit_prior(chore: Chore) -> dict[str, Any]:
    """Saves the prior as a taste with the chore's id, and returns what the page shows of it."""
    from mlpie.preference.pooling import leave_one_out, pool_tastes, trait_weights

    records = Records.of(chore)
    fitted_on = basis(records)
    by_person = defaultdict(list)
    fields = (PERSON_OF[ANSWER], "pair__left", "pair__right", "choice")
    for person, left, right, choice in poolable(records).order_by("pk").values_list(*fields):
        by_person[person].append((shown_from_json(left), shown_from_json(right), choice))
    people = list(by_person.values())
    if len(people) < 2:
        raise InputError("Pooling needs accepted answers from at least two people.")
    taste = pool_tastes(people).to_json()
    result = {
        "basis": fitted_on,
        "people": len(people),
        "accuracy": [each for each in leave_one_out(people)["each"] if each],
        "traits": trait_weights(people),
    }
    among = ", simulated ones included" * records.simulated
    name = f"Pooled from {len(people)} participants of {records.study.title}{among}"
    with chore.committing():  # Raises if a withdrawal has deleted the chore.
        saved = {"owner_id": chore.job.owner_id, "name": name, "data": taste}
        SavedTaste.objects.update_or_create(pk=chore.pk, defaults=saved)
        Influence.record(taste, by_person)
    return result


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
    means = [Estimate(t["mean"], len(t["people"]), t["low"], t["high"]) for t in traits]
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
