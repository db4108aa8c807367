"""A small table's cross-validation, and the refit of a chosen formula."""

import json

import pytest
from django.urls import reverse

from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.tables.spec import TableSpec
from mlpie.regression.classes import model_from_json
from mlpie.regression.measures import r2
from mlpie.runs.models import Run
from tests.runs.test_result_pages import settled
from tests.runs.tools import SMALL, cars, caught_up, make_dataset, start_run


def test_a_refit_uses_all_rows_and_keeps_the_honest_score(signed_in, dataset):
    run = caught_up(start_run(dataset, asking=False))
    before = settled(signed_in, run).context["chosen"]
    addresses = {signed_in.post(reverse("refit", args=[run.pk, before.key])).url for _ in range(2)}
    (address,) = addresses
    page = settled(signed_in, run, model=address.split("=")[1])
    after, rows = page.context["chosen"], run.problem.all_rows
    scores = [r2(rows.y, model_from_json(c.model).predict(rows.columns)) for c in (before, after)]
    assert (rows.rows, after.checked) == (120, before.checked)
    assert scores[0] < scores[1] == pytest.approx(after.quality)
    assert "Refitted to all 120 rows" in page.text
    assert "Before the refit" in page.text
    assert 'id="refit"' not in page.text
    saved = signed_in.get(reverse("download", args=[run.pk, after.key, "json"])).text
    assert json.loads(saved)["model"] == after.model
    assert json.loads(saved)["intervals"]


def test_a_small_table_is_fitted_whole_and_scored_by_repeating_the_search(signed_in, dataset):
    small = make_dataset(dataset.owner, cars(30))
    spec = TableSpec("use").resolved(small.table).spec(EstimatorSettings(), SMALL, 0, False)
    run = caught_up(Run.start(spec, owner=small.owner, dataset=small, title="small"))
    page = settled(signed_in, run)
    trial = run.problem.trial(page.context["chosen"], page.context["evidence"].validation)
    assert run.problem.train.rows == trial.data.rows == 30
    assert 0.5 < r2(trial.data.y, trial.predicted) < page.context["chosen"].quality
    assert "too small to hold rows out" in page.text
    assert 'id="refit"' not in page.text
