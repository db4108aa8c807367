"""Files of every kind through the upload page and the command, and new rows through their page."""

import json

import pytest
from django.urls import reverse

from mlpie.cli import main
from mlpie.runs.models import Dataset
from tests.problems.test_table_pages import upload
from tests.regression.sample_tables import save
from tests.regression.saved_files import FILES, ROWS
from tests.runs.tools import as_file, caught_up, drain, start_run


def test_the_upload_page_shows_each_kind_of_file(signed_in):
    for kind, content in FILES.items():
        table = upload(signed_in, content, "saved.dat").context["table"]
        assert table.values_of(table.column("y")).tolist() == [row[2] for row in ROWS], kind


@pytest.mark.parametrize("kind", ["logger", "commented header", "unicode text", "xls", "parquet"])
def test_the_command_reads_them_too(tmp_path, capsys, kind):
    path = save(tmp_path, FILES[kind])
    assert main(["fit", str(path), "--target=y", "--evaluations=300", "--threads=1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["columns"] == ["a", "b"]


def test_an_encoding_is_asked_for_with_a_preview(signed_in):
    page = upload(signed_in, FILES["plain"].replace("a,", "Größe,").encode("cp1252"))
    assert 'value="cp1252">Western European (Windows): Größe,b,y' in page.text
    signed_in.post(
        reverse("read-again", args=[Dataset.objects.get().pk]), {"read-encoding": "cp1252"}
    )
    drain()
    assert Dataset.objects.get().table.names[0] == "Größe"


def test_an_example_can_be_downloaded(signed_in):
    address = reverse("example-file", args=["auto-mpg"])
    assert address in signed_in.get("/").text
    lines = signed_in.get(address).text.splitlines()
    assert (len(lines), lines[1]) == (393, "8,307,130,3504,12,70,USA,chevrolet chevelle malibu,18")
    assert signed_in.get(reverse("example-file", args=["other"])).status_code == 404


def test_the_page_predicts_for_an_unknown_level_only_when_asked(signed_in, dataset):
    run = caught_up(start_run(dataset, asking=False))
    signed_in.get(run.get_absolute_url())
    drain()
    key = next(card.key for card in run.scorecards.all() if "[fuel = " in str(card.data))
    new = as_file("weight (kg),power,fuel\n1000,90,diesel\n1000,90,Disel\n")
    page = signed_in.post(reverse("predict", args=[run.pk]), {"model": key, "file": new}).url
    drain()
    assert "Predicted 1 of 2 rows" in signed_in.get(page).text
    signed_in.post(page, {"read-unknown_levels": "average"})
    drain()
    assert "Predicted 2 of 2 rows" in signed_in.get(page).text
