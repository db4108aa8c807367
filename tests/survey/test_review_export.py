import csv
import io
import json
import re

import pytest

from mlpie.formula import Formula
from mlpie.runs.models import Answer, BackgroundTask, Pair
from survey.models import BlindItem, Participant, Round
from survey.review import export, rows
from survey.review.codebook import codebook
from survey.review.models import Decision
from survey.review.records import Records
from tests.runs.tools import drain
from tests.survey.reviewing import (
    add_person,
    decide,
    download,
    exported_files,
    exported_json,
    filled_study,
    rows_of,
    url,
)
from tests.survey.studies import Visitor, export_rows, make_study


@pytest.fixture
def study(alice, signed_in):
    study = filled_study(alice, people=3, task_sets=1)
    for each in Round.objects.all():
        each.listed_pairs.create(
            position=1, left=["x"], right=["y"], choice="left", answered_at=each.started_at
        )
    decide(signed_in, study, person=study.participants.first().pk)
    return study


def test_both_forms_hold_what_the_page_counts_and_the_codebook_describes(study, signed_in):
    files, whole = exported_files(signed_in, study), exported_json(signed_in, study)
    for name, count in signed_in.get(url(study, "export")).context["counts"].items():
        assert count["rows"] == len(whole[name]) > 0
        kept = [row.get("accepted", not row["excluded"]) for row in whole[name]]
        assert 0 < count["counted"] == sum(kept) < count["rows"]
    book = rows_of(files["codebook.csv"])
    for name, table in rows.TABLES.items():
        described = [entry["column"] for entry in book if entry["table"] == name]
        written = rows_of(files[f"{name}.csv"])
        assert list(written[0]) == list(whole[name][0]) == described
        assert len(written) == len(whole[name])
        assert next(table(Records(study))).keys() == codebook(study, identified=True)[name].keys()
    protocol = json.loads(files["protocol.json"])["protocol"]
    assert protocol == whole["protocol"]
    assert protocol["conditions"] == study.protocol["conditions"]


def test_exported_formulas_read_back(study):
    for row in export_rows(study, "answers"):
        shown = Formula.from_json(Pair.objects.get(pk=row["pair_id"]).left[0])
        assert Formula.parse(row["left"]) == shown
        assert row["left_size"] == shown.size


def test_identities_are_left_out_unless_asked_for(study, signed_in):
    person = study.participants.first()
    for asked in ({}, {"identified": "on"}):
        files = "".join(exported_files(signed_in, study, **asked).values())
        for text in (files, download(signed_in, study, form="json", **asked).decode()):
            assert person.code in text
            assert (person.recruiter_id in text) == (study.completion_code in text) == bool(asked)
            assert not any(str(key) in text for key in (person.token, study.key, study.test_key))


def test_simulated_participants_are_left_out_unless_asked_for(study, signed_in):
    bot = study.participants.first()
    Participant.objects.filter(pk=bot.pk).update(simulated=True)
    assert bot.code not in json.dumps(exported_json(signed_in, study))
    asked = exported_json(signed_in, study, "?simulated=1")
    assert [row["simulated"] for row in asked["participants"]] == [True, False, False]
    assert len(asked["answers"]) == len(export_rows(study, "answers", simulated=True)) == 72


def test_no_cell_is_a_formula_to_a_spreadsheet(study, signed_in):
    typed = '=1+1;=2+2;"@SUM(1)\n+A1\t-A1, and more'
    study.participants.update(responses={"q1": typed})
    study.participants.filter(pk=study.participants.last().pk).update(recruiter_id="@SUM(1)")
    study.conditions.filter(name="Bayesian").update(name="+A1")
    Decision.objects.update(reason=typed, researcher="-A1")
    negative = [Formula.parse("-2 * tax + age").to_json()]
    Pair.objects.update(left=negative)
    BlindItem.objects.update(own=negative, own_test_r2=-0.25)

    files = exported_files(signed_in, study, identified="on")
    for text in (text for name, text in files.items() if name.endswith(".csv")):
        for separator in ",;\t":
            lines = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
            risky = {c for line in lines for c in line if c.lstrip().startswith(tuple("=+-@"))}
            assert all(re.fullmatch(r"-[\d.]+", cell) for cell in risky)
    assert rows_of(files["survey.csv"])[0]["own_test_r2"] == "-0.25"
    assert exported_json(signed_in, study)["participants"][0]["q1"] == typed


def test_an_export_belongs_to_the_owner_who_ordered_it(study, signed_in, client, django_user_model):
    colleague = django_user_model.objects.create_user("bob", is_staff=True)
    study.owners.add(colleague)
    client.force_login(colleague)
    download(signed_in, study, identified="on")
    assert client.get(url(study, "download")).status_code == 404


def test_a_withdrawal_deletes_the_file_and_the_log_entries(
    study, signed_in, django_capture_on_commit_callbacks
):
    download(signed_in, study)
    path = export.export_path(study.jobs.get().task)
    assert path.exists()
    with django_capture_on_commit_callbacks(execute=True):
        study.participants.first().delete()
    assert not (path.exists() or BackgroundTask.objects.exists() or Decision.objects.exists())
    assert signed_in.get(url(study, "download")).status_code == 404


def test_a_withdrawal_during_the_export_leaves_no_file(study, signed_in, monkeypatch):
    def withdraw(records):
        study.participants.first().delete()
        return []

    monkeypatch.setitem(rows.TABLES, "decisions", withdraw)
    signed_in.post(url(study, "export"))
    folder = study.jobs.get().task.folder
    drain()
    assert not folder.exists()


def test_what_a_participant_really_did_is_what_is_exported(alice, signed_in):
    extras = {"attention_checks": 1, "repeated_pairs": 1, "validation_pairs": 1}
    study = make_study(alice, min_answers=6, max_answers=6, **extras)
    visitor = Visitor(study).begin()
    visitor.send(action="undo", pair=visitor.answer("right")["state"]["undo"])
    person = visitor.complete().participant  # Always the left.

    data = exported_json(signed_in, study)
    assert [row["answer_id"] for row in data["answers"]] == sorted(
        Answer.objects.values_list("pk", flat=True)
    )
    undone, *standing = data["answers"]
    assert (undone["choice"], undone["undone"], undone["accepted"]) == ("right", True, False)
    assert all(row["accepted"] and row["prediction"] is not None for row in standing)
    (row,) = data["participants"]
    assert [row[key] for key in ("status", "answers", "checks")] == ["completed", 9, 1]
    assert (row["repeats"], row["repeats_same"]) == (1, 0)
    assert len(data["survey"]) == 4
    for item in data["survey"]:
        chosen = "own" if item["own_side"] == "left" else "other"
        assert item["outcome"] == (chosen if item["choice"] else "identical")
    assert "Repeat of" in signed_in.get(url(study, "person", person.code)).text
    assert signed_in.get(url(study, "results")).context["survey"]


def test_an_export_that_is_out_of_date_is_not_handed_out_without_a_word(study, signed_in):
    for change in (
        lambda: decide(signed_in, study, answer=Answer.objects.last().pk),
        lambda: add_person(study, ["left"]),
    ):
        download(signed_in, study)
        assert "out of date" not in signed_in.get(url(study, "export")).text
        change()
        page = signed_in.get(url(study, "download"), follow=True)
        assert ("out of date" in page.text, "file/?old=1" in page.text) == (True, True)
        assert signed_in.get(url(study, "download"), {"old": 1}).streaming
