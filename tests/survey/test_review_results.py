"""The page's figures, against the same figures worked out by pandas from the export."""

import pandas as pd
import pytest
from django.utils import timezone
from scipy import stats

from mlpie.runs.models import Answer, Pair
from survey.models import BlindItem
from tests.survey.reviewing import decide, exported_json, filled_study, url


@pytest.fixture
def study(alice, signed_in):
    """With something of each kind that the results must leave out."""
    study = filled_study(alice, people=14, answers=36)
    people, answers = list(study.participants.all()), list(Answer.objects.order_by("pk"))
    study.participants.filter(pk=people[1].pk).update(simulated=True)
    Answer.objects.filter(pk__in=[a.pk for a in answers[::11]]).update(retracted_at=timezone.now())
    Pair.objects.filter(answer__in=answers[::7]).update(prediction=0.5)
    Pair.objects.filter(answer__in=answers[::13]).update(prediction=None)
    Answer.objects.filter(pk__in=[a.pk for a in answers[::5]]).update(think_ms=None)
    items = [item.pk for item in BlindItem.objects.all()]
    BlindItem.objects.filter(pk__in=items[-3:]).update(choice="")
    ids = {"answer": [a.pk for a in answers[::9]], "survey": items[::9], "person": people[2].pk}
    decide(signed_in, study, **ids)
    return study


def accepted(client, study, table):
    rows = pd.DataFrame(exported_json(client, study)[table])
    return rows[rows.accepted].copy()


def per_person(rows, column):
    return rows.groupby("participant")[column].mean().dropna()


def test_survey_preferences(study, signed_in):
    items = accepted(signed_in, study, "survey")
    items["score"] = items.outcome.map({"own": 1, "equal": 0.5, "other": 0})
    survey = signed_in.get(url(study, "results")).context["survey"]
    rows = {row["label"]: row for _, part in survey["parts"] + survey["bins"] for row in part}
    groups = {
        "Everyone": items,
        "Bayesian": items[items.condition == "Bayesian"],
        "Against φ": items[items.rival == "phi"],
        "τ = 25": items[items.tau == 25],
        "Heating": items[items.table == "Heating"],
        "10–14": items[items.answers_learnt.between(10, 14)],
    }
    for label, group in groups.items():
        means, estimate = per_person(group, "score"), rows[label]["estimate"]
        assert (estimate.value, estimate.people) == pytest.approx((means.mean(), len(means)))
        outcomes = ("own", "equal", "other", "identical")
        assert rows[label]["counts"] == [(group.outcome == each).sum() for each in outcomes]
    assert survey["overall"].people == 12

    first, second = (per_person(group, "score").mean() for _, group in items.groupby("condition"))
    assert survey["contrasts"][0][2].value == pytest.approx(first - second)
    asked = items.dropna(subset="score")
    line = stats.linregress(per_person(asked, "answers_learnt"), per_person(asked, "score"))
    assert survey["slope"].value == pytest.approx(10 * line.slope)

    one = signed_in.get(url(study, "results"), {"table": study.parts.last().pk}).context["survey"]
    assert one["overall"].value == pytest.approx(rows["Heating"]["estimate"].value)
    both = signed_in.get(url(study, "results"), {"simulated": 1}).context["survey"]
    assert both["overall"].people == 13


def test_misprediction_and_thinking_time(study, signed_in):
    answers = accepted(signed_in, study, "answers").query("condition == 'Bayesian'")
    for_choice = answers.prediction.where(answers.choice == "left", 1 - answers.prediction)
    for_choice = for_choice[answers.choice != "tie"].dropna()
    answers["wrong"] = (for_choice < 0.5) + (for_choice == 0.5) / 2
    learnt = answers.query("purpose == 'learn'")
    learning = signed_in.get(url(study, "results")).context["learning"]

    row = learning["rows"][0]
    assert row["learn"].value == pytest.approx(per_person(learnt, "wrong").mean())
    validation = answers.query("purpose == 'validation'")
    assert row["validation"].value == pytest.approx(per_person(validation, "wrong").mean())
    early, late = (per_person(part, "wrong") for _, part in learnt.groupby(learnt.number > 5))
    assert row["change"].p == pytest.approx(stats.ttest_rel(late, early).pvalue, rel=1e-3)

    second = learnt[learnt.number.between(6, 10)]
    expected = {
        "misprediction": per_person(second, "wrong").mean(),
        "thinking": per_person(second, "think_ms").median() / 1000,
        "reached": second.participant.nunique(),
    }
    for name, value in expected.items():
        assert learning[name]["labels"][1] == "6–10"
        assert learning[name]["series"][0]["points"][1]["value"] == pytest.approx(value)
