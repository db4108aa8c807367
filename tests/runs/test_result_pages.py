import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from asgiref.sync import async_to_sync
from django.urls import reverse
from sklearn.metrics import r2_score

from mlpie.runs.models import Run, SavedTaste
from tests.runs.tools import (
    answer,
    as_file,
    cars,
    caught_up,
    drain,
    listed,
    make_dataset,
    start_run,
)


def settled(client, run, **query):
    """The result page, once the work that looking at it orders is done."""
    while (page := client.get(run.get_absolute_url(), query)).context["changing"]:
        drain()
    return page


def download(client, run, key, form):
    return client.get(reverse("download", args=[run.pk, key, form]))


def predictor(client, run, key):
    exec(download(client, run, key, "python").text, module := {})
    return module["predict"]


def test_every_listed_model_downloads_as_the_one_that_was_scored(signed_in, done):
    page = settled(signed_in, done)
    table = pd.read_csv(io.StringIO(cars()))
    held_out = table[table["use"].isin(done.problem.test.y)]
    held_out = held_out[held_out["power"].isin(done.problem.test.columns["power"])]
    assert len(page.context["models"]) > 3
    for model in listed(page):
        predicted = predictor(signed_in, done, model.key)(held_out)
        assert r2_score(held_out["use"], predicted) == pytest.approx(model.checked, abs=1e-9)
    assert page.context["listing"].suggested
    assert "Linear model" in page.text
    assert "Gradient boosting" in page.text


def test_held_out_rows_steer_neither_the_search_nor_the_suggestion(alice, done):
    table = pd.read_csv(io.StringIO(cars()))
    table.loc[~table["use"].isin(done.problem.train.y), "use"] *= -3
    other = answer(start_run(make_dataset(alice, table.to_csv(index=False))), 3)
    other.finish()
    mine, theirs = done.checkpoint, caught_up(other).checkpoint
    assert not np.array_equal(other.problem.test.y, done.problem.test.y)
    assert (mine.front, mine.suggested) == (theirs.front, theirs.suggested)


def test_a_typed_formula_is_scored_and_placed(signed_in, done):
    url = reverse("add-formula", args=[done.pk])
    assert "Did you mean power" in signed_in.post(url, {"formula": "powr"}).text
    assert "no finite value" in signed_in.post(url, {"formula": "1 / [fuel = diesel]"}).text
    signed_in.post(url, {"formula": "power^2"})
    page = settled(signed_in, done)
    (typed,) = [point for point in page.context["front"]["points"] if point["typed"]]
    train = done.problem.train
    expected = np.corrcoef(train.columns["power"] ** 2, train.y)[0, 1] ** 2
    assert typed["quality"] == pytest.approx(expected, abs=5e-4)
    assert "Your formula" in settled(signed_in, done, model=typed["key"]).text


def test_predictions_for_a_file_with_its_columns_in_another_order(signed_in, done):
    key = settled(signed_in, done).context["chosen"].key
    new = pd.read_csv(io.StringIO(cars(12, seed=5)))[["fuel", "power", "weight (kg)"]]
    form = {"model": key, "file": as_file(new.to_csv(index=False))}
    address = signed_in.post(reverse("predict", args=[done.pk]), form).url
    assert signed_in.get(address + "file/").status_code == 404
    drain()
    assert "Predicted 12 of 12 rows" in signed_in.get(address).text

    async def read(response):
        return b"".join([chunk async for chunk in response]).decode("utf-8-sig")

    rows = csv.DictReader(io.StringIO(async_to_sync(read)(signed_in.get(address + "file/"))))
    expected = predictor(signed_in, done, key)(new)
    assert [float(row["predicted use"]) for row in rows] == pytest.approx(list(expected))


def test_a_taste_is_exported_imported_pooled_and_outlives_its_run(signed_in, done):
    exported = signed_in.get(reverse("taste-export", args=[done.taste.pk])).content
    assert json.loads(exported)["answers"] == 3
    signed_in.post(reverse("taste-import"), {"file": as_file(exported, "mine.json")})
    refused = signed_in.post(reverse("taste-import"), {"file": as_file("[]")}, follow=True)
    assert "not a taste" in refused.text
    second = answer(start_run(done.dataset), 2)
    signed_in.post(reverse("taste-pool"), {"runs": [done.pk, second.pk]})
    drain()
    signed_in.post(reverse("run-delete", args=[done.pk]))
    assert sorted((t.taste.people, t.taste.answers) for t in SavedTaste.objects.all()) == [
        (1, 2),
        (1, 3),
        (1, 3),
        (2, 5),
    ]


def pages_of(client, run):
    """Every address that shows or changes something of the run."""
    key = settled(client, run).context["chosen"].key
    form = {"model": key, "file": as_file(cars())}
    predictions = client.post(reverse("predict", args=[run.pk]), form).url
    drain()
    shown = [
        *(reverse(name, args=[run.pk]) for name in ("result", "compare", "run-delete")),
        *(reverse(name, args=[run.dataset_id]) for name in ("dataset", "dataset-delete")),
        reverse("download", args=[run.pk, key, "text"]),
        reverse("taste-export", args=[run.taste.pk]),
        predictions,
        reverse("report", args=[run.pk, key]),
        reverse("advice", args=[run.dataset_id]) + "?target=use",
        predictions + "file/",
    ]
    posted = [
        *(reverse(name, args=[run.pk]) for name in ("add-formula", "predict")),
        reverse("control", args=[run.pk, "cancel"]),
        reverse("read-again", args=[run.dataset_id]),
        reverse("taste-delete", args=[run.taste.pk]),
    ]
    return shown, posted


ADMIN_LISTS = [f"/admin/runs/{name}/" for name in ("dataset", "run", "answer")]


def admin_pages(run):
    rows = (run.dataset, run, run.answers.first())
    return [f"{url}{row.pk}/change/" for url, row in zip(ADMIN_LISTS, rows, strict=True)]


def test_nobody_else_reads_or_changes_a_run(signed_in, outsider, client, run):
    shown, posted = pages_of(signed_in, answer(run))
    for url in shown + posted:
        assert {outsider.get(url).status_code, outsider.post(url).status_code} <= {404, 405}
        assert client.get(url).url.startswith(reverse("sign-in"))
    assert {signed_in.get(url).status_code for url in shown} == {200}
    for url in ["/", reverse("tastes"), *ADMIN_LISTS, *admin_pages(run)]:
        assert "cars.csv" in signed_in.get(url).text
        assert "cars.csv" not in outsider.get(url, follow=True).text
    assert Run.objects.get().status == "active"


def test_names_stay_text_on_every_page_and_the_admin_renders_formulas(signed_in, alice):
    tag = "<script>alert(1)</script>"
    dataset = make_dataset(alice, cars().replace("diesel", tag).replace("petrol", f"z{tag}"))
    run = answer(start_run(dataset), 4)
    shown, _ = pages_of(signed_in, run)
    for url in ["/", reverse("tastes"), *shown[:5], *ADMIN_LISTS, *admin_pages(run)]:
        assert tag not in signed_in.get(url).text
    assert "&lt;script&gt;alert(1)" in signed_in.get(shown[0]).text
    for url in [ADMIN_LISTS[2], *admin_pages(run)[1:]]:
        assert "<math" in signed_in.get(url).text


def test_a_formula_with_a_pole_between_the_rows_comes_with_a_warning(signed_in, done):
    texts = ["1 / (power - 100.03)", "1 / (power + 1) + 1 / ([fuel = diesel] - 0.5)"]
    for text in texts:
        signed_in.post(reverse("add-formula", args=[done.pk]), {"formula": text})
    typed = listed(settled(signed_in, done), typed=True)
    typed.sort(key=lambda model: model.size)
    pages = [settled(signed_in, done, model=model.key).text for model in typed]
    assert ["wild prediction" in page for page in pages] == [True, False]
