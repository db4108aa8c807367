"""A table's result page, its calculator and its report."""

import html
import re

import pytest
from asgiref.sync import async_to_sync
from django.urls import reverse

from mlpie.regression.explain.evidence import RESAMPLES
from tests.runs.test_result_pages import predictor, settled
from tests.runs.tools import cars, caught_up, drain, make_dataset, start_run

TAG = "<i>$x$</i>"


def report_of(client, run, key):
    async def read(response):
        return b"".join([chunk async for chunk in response]).decode()

    url = reverse("report", args=[run.pk, key])
    assert "Writing the report" in client.get(url).text
    assert client.get(url + "file/").status_code == 404
    drain()
    assert "Download the report" in client.get(url).text
    return async_to_sync(read)(client.get(url + "file/"))


def test_the_page_tells_what_it_found_what_that_means_and_whether_to_trust_it(signed_in, done):
    signed_in.get(done.get_absolute_url())
    drain()
    first = signed_in.get(done.get_absolute_url()).text  # The explanation waits for no worker.
    assert "the predicted use rises" in first and f"resampled rows, 0 of {RESAMPLES}" in first
    page = settled(signed_in, done)
    wanted = ["Suggested formula", "What it means", "Try a case", 'id="trust"', "Always the mean"]
    wanted += ["Readability cost", "form as given", "Chosen in", "Size limit"]
    places = [page.text.index(words) for words in wanted]
    assert places == sorted(places)
    assert f'id="held-out-score">{page.context["chosen"].checked:.3f}<' in page.text
    for listing in page.context["models"]:
        assert (
            "What it means"
            in signed_in.get(page.request["PATH_INFO"], {"model": listing.card.key}).text
        )


def test_the_calculator_gives_what_the_download_predicts(signed_in, outsider, done):
    card = settled(signed_in, done).context["chosen"]
    case = {"weight (kg)": 1500, "power": 250, "fuel": "diesel"}
    values = [
        each.levels.index(case[each.column]) if each.levels else case[each.column]
        for each in done.problem.explanation(card).effects.inputs
    ]
    url = reverse("case", args=[done.pk, card.key])
    text = signed_in.get(url, {"value": values}).text
    with pytest.warns(UserWarning, match="outside"):
        (expected,) = predictor(signed_in, done, card.key)({name: [v] for name, v in case.items()})
    stated = re.search(r"predicted use is ([\d.]+), with a 90% prediction interval", text)[1]
    assert float(stated) == pytest.approx(expected, rel=0.005)
    assert "“power” is outside the fitted range" in text
    for wrong in ([], ["nan"] * 3, [""] * 3, [7.5] * 3):
        assert signed_in.get(url, {"value": wrong}).status_code == 400
    assert outsider.get(url, {"value": values}).status_code == 404


def test_the_report_stands_alone_and_keeps_text_as_text(signed_in, outsider, alice):
    dataset = make_dataset(alice, cars().replace("diesel", TAG) + "900,,petrol,3\n")
    dataset.meanings = {"power": TAG}
    dataset.save()
    run = caught_up(start_run(dataset, asking=False))
    card = settled(signed_in, run).context["chosen"]
    report = report_of(signed_in, run, card.key)
    for words in ("the predicted use rises", "Gradient boosting", "Chosen in", "Size limit"):
        assert words in report
    assert "Left out 1 row with a missing value in “power”" in report
    assert TAG not in report and html.escape(TAG) in report and "<script" not in report
    assert set(re.findall(r'(?:src=|href=|url\()"(\w+)', report)) == {"data"}
    assert outsider.get(reverse("report-file", args=[run.pk, card.key])).status_code == 404
