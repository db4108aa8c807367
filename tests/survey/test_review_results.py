"""The page's figures, against the same figures worked out by pandas from the export."""

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone
from scipy import stats

from mlpie.runs.models import Answer, Pair
from survey.models import BlindItem, ComprehensionTask
from tests.survey.reviewing import decide, exported_json, filled_study, headlines, reproduced, url


@pytest.fixture
def study(alice, signed_in):
    """With something of each kind that the results must leave out."""
    study = filled_study(alice, people=24, answers=36, task_sets=1)
    people, answers = list(study.participants.all()), list(Answer.objects.order_by("pk"))
    study.participants.filter(pk=people[1].pk).update(simulated=True)
    Answer.objects.filter(pk__in=[a.pk for a in answers[::11]]).update(retracted_at=timezone.now())
    Pair.objects.filter(answer__in=answers[::7]).update(prediction=0.5)
    Pair.objects.filter(answer__in=answers[::13]).update(prediction=None)
    Answer.objects.filter(pk__in=[a.pk for a in answers[::5]]).update(think_ms=None)
    items = [item.pk for item in BlindItem.objects.all()]
    BlindItem.objects.filter(pk__in=items[-3:]).update(choice="")
    ids = {"answer": [a.pk for a in answers[::9]], "survey": items[::9], "person": people[2].pk}
    decide(
        signed_in, study, task=ComprehensionTask.objects.values_list("pk", flat=True)[:20:3], **ids
    )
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
    rows = {row["label"]: row for by in ("parts", "bins") for row in dict(survey[by])["Bayesian"]}
    own = items[items.condition == "Bayesian"]
    groups = {
        "Against φ": own[own.rival == "phi"],
        "τ = 25": own[own.tau == 25],
        "Heating": own[own.table == "Heating"],
        "10–14": own[own.answers_learnt.between(10, 14)],
    }
    for label, group in groups.items():
        means, estimate = per_person(group, "score"), rows[label]["estimate"]
        assert (estimate.value, estimate.people) == pytest.approx((means.mean(), len(means)))
        outcomes = ("own", "equal", "other", "identical")
        assert rows[label]["counts"] == [(group.outcome == each).sum() for each in outcomes]
    assert [each["baselines"].people for each in survey["findings"]] == [11, 11]

    first, second = (per_person(group, "score").mean() for _, group in items.groupby("condition"))
    assert survey["contrasts"][0][2].value == pytest.approx(first - second)
    asked = own.dropna(subset="score")
    line = stats.linregress(per_person(asked, "answers_learnt"), per_person(asked, "score"))
    assert survey["findings"][0]["slope"].value == pytest.approx(10 * line.slope)

    one = signed_in.get(url(study, "results"), {"table": study.parts.last().pk}).context["survey"]
    assert one["findings"][0]["baselines"].value == pytest.approx(rows["Heating"]["estimate"].value)
    both = signed_in.get(url(study, "results"), {"simulated": 1}).context["survey"]
    assert both["findings"][1]["baselines"].people == 12


def test_conditions_are_compared_by_accuracy_on_own_models(study, signed_in):
    own = accepted(signed_in, study, "tasks").query("source == 'own'")
    first, second = (per_person(group, "correct").mean() for _, group in own.groupby("condition"))
    (contrast,) = signed_in.get(url(study, "results")).context["understanding"]["contrasts"]
    assert contrast[2].value == pytest.approx(first - second)


def test_the_exports_script_gives_every_headline_with_its_interval(study, signed_in, tmp_path):
    BlindItem.objects.filter(tau=25, rival="phi").update(rival="yoked")
    study.conditions.filter(name="Bayesian").update(name="NA")
    figures = reproduced(signed_in, study, tmp_path)
    assert (len(figures), figures) == (2 * 11, headlines(signed_in, study))


def test_a_fixed_estimator_shows_no_learning_however_easy_its_pairs_become(alice, signed_in):
    study = filled_study(alice)
    for pair in Pair.objects.select_related("fixed"):
        Pair.objects.filter(pk=pair.pk).update(prediction=pair.fixed.size)
    by_size = signed_in.get(url(study, "results")).context["learning"]["rows"][0]["fixed"][0]
    assert (by_size["lead"].value, by_size["growth"].value) == (0, 0)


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
    chosen = learnt.choice.map({"left": 1, "right": -1})
    learnt = learnt.assign(
        lead=(1 - chosen * np.sign(learnt.left_phi - learnt.right_phi)) / 2 - learnt.wrong
    )
    early, late = (per_person(part, "lead") for _, part in learnt.groupby(learnt.number > 5))
    assert row["fixed"][1]["growth"].p == pytest.approx(
        stats.ttest_rel(late, early).pvalue, rel=1e-3
    )

    second = learnt[learnt.number.between(6, 10)]
    expected = {
        "misprediction": per_person(second, "wrong").mean(),
        "thinking": per_person(second, "think_ms").median() / 1000,
        "reached": second.participant.nunique(),
    }
    for name, value in expected.items():
        assert learning[name]["labels"][1] == "6–10"
        assert learning[name]["series"][0]["points"][1]["value"] == pytest.approx(value)
