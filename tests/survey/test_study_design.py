"""The designer's pages, as an owner and as an outsider."""

import pytest
from django.db.models import ProtectedError
from django.test import Client
from django.urls import reverse

from mlpie.preference.pooling import pool_tastes
from mlpie.runs.models import Run, SavedTaste
from mlpie.runs.worker.tastes import standing_answers
from survey.models import Study
from survey.models.study import PROTOCOL_FIELDS
from survey.review.conduct import Conduct
from tests.runs.tools import answer, drain, make_dataset, start_run
from tests.survey.studies import Visitor, everything, make_draft, make_study, opened

SONA = "https://school.example/webstudy_credit.aspx?experiment_id=7&credit_token=9f"


def act(client, study, action, **fields):
    path = reverse("study-act", args=[study.pk])
    return client.post(path, {"action": action, **fields}, follow=True).content.decode()


def offered(client, path):
    page = client.get(path).context
    values = {field.name: field.value() for field in page["form"]}
    return {k: v for k, v in values.items() if v is not None} | {"shown": page["shown"]}


def edit(client, path, **changes):
    """Send a form as the page offers it, but for ``changes``. Returns its errors."""
    response = client.post(path, offered(client, path) | changes)
    return response.context["form"].errors if response.status_code == 400 else {}


def test_the_thesis_protocol_is_a_template_to_which_a_table_is_added(signed_in, alice):
    assert "no studies yet" in signed_in.get("/studies/").content.decode()
    signed_in.post("/studies/", {"preset": "thesis"})
    study = Study.objects.get()
    assert "still being read" in act(signed_in, study, "open")
    choose = reverse("study-choose-table", args=[study.pk])
    path = signed_in.post(choose, {"table": make_dataset(alice).pk}).url
    assert "target" in edit(signed_in, path)
    assert "name" in edit(signed_in, path, target="use", name="Boston housing")
    assert "no column" in str(edit(signed_in, path, target="use", features=["use"]))
    assert not edit(signed_in, path, target="use", meaning2="what it burns")
    assert "Finding the baselines" in act(signed_in, study, "open")
    study.refresh_from_db()
    protocol = study.protocol
    assert [table["target"] for table in protocol["tables"]] == ["MEDV", "use"]
    assert protocol["tables"][1]["features"] == ["weight (kg)", "power", "fuel"]
    assert "(what it burns)" in str(study.parts.last().legend)
    [condition] = protocol["conditions"]
    assert condition["estimator"] == {
        "name": "thesis",
        "encoding": "counts",
        "warm_up": "phi",
        "pair_choice": "random",
        "prior": None,
    }
    assert (condition["search"]["preset"], condition["pacing"]["budget"]) == ("thesis", 10_000)
    assert (protocol["version"], protocol["taus"], Run.objects.count()) == (2, [5, 25], 2 * 21)


def test_settings_that_cannot_work_are_refused(signed_in, alice):
    path = reverse("study-edit", args=[make_draft(alice).pk])
    for wrong, changes in [
        ("max_answers", {"min_answers": 9}),
        ("min_answers", {"repeated_pairs": 2}),
        ("quota", {"quota": 0}),
        ("completion_url", {"completion_url": "javascript://example.org/%0aalert(1)"}),
        ("id_parameter", {"completion_url": "https://example.org/?code={id}"}),
        ("id_parameter", {"id_parameter": "?id="}),
        ("id_parameter", {"completion_url": SONA + "&survey_code=XXXX"}),
        ("completion_url", {"completion_url": "https://example.org/?pid={{%PROLIFIC_PID%}}"}),
        ("completion_url", {"completion_url": "https://example.org/complete?cc=XXXXXXX"}),
        ("completion_code", {"completion_url": "https://example.org/complete?cc=OTHER"}),
    ]:
        assert list(edit(signed_in, path, **changes)) == [wrong]
    assert not edit(signed_in, path, quota=200, repeated_pairs=1)
    assert Study.objects.get().quota == 200
    assert not edit(signed_in, path, completion_url="https://example.org/complete?cc=C0DE42")


def test_saving_the_same_consent_text_keeps_its_version(signed_in, alice):
    study = make_draft(alice, consent="One.\n\nTwo.")
    assert not edit(signed_in, reverse("study-edit", args=[study.pk]), consent="One.\r\n\r\nTwo.")
    assert Study.objects.get().consent_version == study.consent_version


def test_a_condition_keeps_its_own_copy_of_a_taste(signed_in, alice):
    study = make_draft(alice)
    run = answer(start_run(study.parts.get().dataset), 2)
    pooled = pool_tastes([standing_answers(run)]).to_json()
    saved = SavedTaste.objects.create(owner=alice, name="Pooled", data=pooled)
    new = reverse("study-add", args=[study.pk, "conditions"])
    assert "name" in edit(signed_in, new, name="size")
    assert "taste" in edit(signed_in, new, name="B", estimator="thesis", taste=saved.pk)
    assert not edit(signed_in, new, name="B", taste=saved.pk)
    saved.delete()
    path = reverse("study-part", args=[study.pk, "conditions", study.conditions.last().pk])
    assert not edit(signed_in, path, preset="thesis")
    condition = study.conditions.last()
    assert (condition.estimator["prior"], condition.prior_name) == (pooled, "Pooled")
    assert (condition.budget, "pdiv" in condition.search["operators"]) == (10_000, True)
    assert not edit(signed_in, path, estimator="thesis", taste="", operators=["add", "div"])
    assert not edit(signed_in, path)
    condition = study.conditions.last()
    assert (condition.estimator["prior"], condition.estimator["pair_choice"]) == (None, "random")
    assert condition.search["operators"] == ["add", "pdiv"]


def pages_of(study):
    """Every address of the designer that takes a POST."""
    paths = [reverse(name, args=[study.pk]) for name in ("study-edit", "study-choose-table")]
    for kind in ("parts", "conditions", "questions"):
        part = getattr(study, kind).first()
        paths.append(reverse("study-add", args=[study.pk, kind]))
        paths += [
            reverse(n, args=[study.pk, kind, part.pk]) for n in ("study-part", "study-remove")
        ]
    return paths


def test_opening_freezes_the_protocol_and_a_copy_can_be_changed(signed_in, alice):
    study = make_draft(alice)
    study.questions.create(text="Age?", kind="text")
    Visitor(opened(study)).consent()
    table = study.parts.get()
    fields = {name: getattr(study, name) for name in PROTOCOL_FIELDS} | {"title": "Changed"}
    fields |= {"text": "New?", "name": "New", "target": "power", "features": ["use"]}
    fields |= {"table": table.dataset_id}
    for path in pages_of(study):
        page = signed_in.post(f"{path}?dataset={table.dataset_id}", fields, follow=True)
        assert "To change it, make a copy" in page.content.decode()
    assert Study.objects.get().describe() == study.protocol
    with pytest.raises(ProtectedError):
        table.dataset.delete()

    act(signed_in, study, "copy")
    copy = Study.objects.get(status="draft")
    assert copy.describe() == study.protocol | {"title": "Cars (copy)"}
    assert (copy.participants.count(), copy.key == study.key) == (0, False)
    assert not edit(signed_in, reverse("study-edit", args=[copy.pk]), consent="Another text.")
    assert Study.objects.get(pk=copy.pk).consent_version != study.consent_version


def test_only_owners_reach_a_study(signed_in, outsider, alice):
    study = make_draft(alice)
    study.questions.create(text="Age?", kind="text")
    names = ("study", "study-act", "study-delete")
    paths = [*pages_of(study), *(reverse(name, args=[study.pk]) for name in names)]
    for path in [*paths, reverse("study-preview", args=[study.pk, 1])]:
        assert {outsider.get(path).status_code, outsider.post(path).status_code} <= {404, 405}
        assert Client().get(path).url.startswith("/sign-in/")
    assert "Cars" not in outsider.get("/studies/").content.decode()

    assert "no account" in act(signed_in, study, "add-owner", account="nobody")
    assert "at least one owner" in act(signed_in, study, "remove-owner", account="alice")
    act(signed_in, study, "add-owner", account="outsider")
    assert "Cars" in outsider.get("/studies/").content.decode()
    choose = reverse("study-choose-table", args=[study.pk])
    assert outsider.post(choose, {"table": make_dataset(alice).pk}).status_code == 404
    act(outsider, study, "remove-owner", account="alice")
    assert signed_in.get(study.get_absolute_url()).status_code == 404


def test_the_preview_shows_every_step_as_text_and_leaves_no_data(signed_in, alice):
    markup = "<script>alert(1)</script>"
    study = make_draft(alice, tables=2, title=markup, consent=markup, attention_checks=1)
    study.questions.create(text=markup, options=markup)
    study.parts.update(name=markup, introduction=markup, meanings={"use": markup})
    before = everything()
    visitor = Visitor(study, client=signed_in).open(reverse("study-preview", args=[study.pk, 1]))
    pages, instructions = 0, []
    while visitor.path != study.get_absolute_url():
        assert "Nothing is stored" in visitor.text
        assert markup not in visitor.text
        pages += 1
        if not visitor.state:
            visitor.submit()
            continue
        while pair := visitor.state["pair"]:
            instructions.append(pair["instruction"])
            visitor.send(action="answer", pair=pair["id"], choice="left")
        visitor.open(visitor.state["next"])
    assert (pages, len(instructions)) == (10, 3 + 2 * (5 + 4))
    assert sum("choose formula" in each for each in instructions) == 2
    assert markup not in visitor.text
    assert everything() == before


def test_a_failed_baseline_is_shown_and_can_be_tried_again(signed_in, alice):
    study = make_draft(alice)
    act(signed_in, study, "open")
    Run.objects.first().fail("The disk was full.")
    drain()
    assert "The disk was full." in signed_in.get(study.get_absolute_url()).content.decode()
    assert "being prepared" in Visitor(study).open().text
    act(signed_in, study, "retry")
    drain()
    assert "Your consent" in Visitor(study).open().text


def test_closing_clearing_and_deleting(signed_in, alice):
    study = make_study(alice)
    real, _ = Visitor(study).begin(), Visitor(study, simulated=True).begin()
    assert "1 under way" in act(signed_in, study, "clear-simulated")
    assert (list(study.participants.all()), Run.objects.count()) == ([real.participant], 4)
    delete = reverse("study-delete", args=[study.pk])
    assert "Close the study before" in signed_in.post(delete, follow=True).content.decode()
    act(signed_in, study, "close")
    assert "closed" in Visitor(study).open().text
    assert "C0DE42" in real.complete().text
    assert "1 of 50 completed" in act(signed_in, study, "open")
    assert "Your consent" in Visitor(study).open().text
    act(signed_in, study, "close")
    signed_in.post(delete)
    assert (Study.objects.count(), Run.objects.count()) == (0, 0)


@pytest.mark.parametrize("end", ["=XXXX", "=%SURVEY_CODE%", "=${e://Field/id}", "=", "={ID}", None])
def test_sonas_placeholder_is_mended(signed_in, alice, end):
    path = reverse("study-edit", args=[make_draft(alice, tables=0, id_parameter="sona_id").pk])
    assert not edit(signed_in, path, completion_url=SONA + (f"&survey_code{end}" if end else ""))
    assert Study.objects.get().completion_url == SONA + "&survey_code={id}"


def test_two_owners_keep_each_others_changes(signed_in, alice):
    study = make_draft(alice)
    path = reverse("study-edit", args=[study.pk])
    mine = offered(signed_in, path)
    assert not edit(signed_in, path, consent="Their\r\nconsent.")
    assert signed_in.post(path, mine | {"quota": 7}).status_code == 302
    assert list(Study.objects.values_list("consent", "quota")) == [("Their\nconsent.", 7)]

    page = signed_in.post(path, mine | {"consent": "My own words."})
    assert ("Their\nconsent." in page.text, "My own words." in page.text) == (True, True)
    assert Study.objects.get().consent == "Their\nconsent."
    again = {"consent": "My own words.", "quota": 7, "shown": page.context["shown"]}
    signed_in.post(path, mine | again)
    assert Study.objects.get().consent == "My own words."

    part = reverse("study-part", args=[study.pk, "parts", study.parts.get().pk])
    mine = offered(signed_in, part)
    assert not edit(signed_in, part, features=["power"])
    signed_in.post(part, mine | {"introduction": "About cars."})
    table = study.parts.get()
    assert (table.spec["features"], table.introduction) == (["power"], "About cars.")
    table.delete()
    assert "A long text" in signed_in.post(part, mine | {"introduction": "A long text"}).text


def test_a_study_keeps_an_owner_who_can_sign_in(signed_in, alice, django_user_model):
    study = make_draft(alice, tables=0)
    study.owners.add(django_user_model.objects.create_user("bob", is_active=False))
    assert "not disabled" in act(signed_in, study, "remove-owner", account="alice")
    act(signed_in, study, "remove-owner", account="bob")
    assert list(study.owners.all()) == [alice]


def test_a_table_that_cannot_be_deleted_names_whose_study_holds_it(signed_in, outsider, alice):
    study = make_draft(alice)
    dataset = study.parts.get().dataset
    act(signed_in, study, "add-owner", account="outsider")
    act(outsider, study, "copy")
    signed_in.post(reverse("study-delete", args=[study.pk]))
    page = signed_in.post(f"{dataset.get_absolute_url()}delete/", follow=True)
    assert "the study “Cars (copy)” of outsider" in page.text


def test_whatever_destroys_asks_first(signed_in, alice):
    study = make_draft(alice)
    before, act_path = everything(), reverse("study-act", args=[study.pk])
    for path in [
        reverse("study-remove", args=[study.pk, "parts", study.parts.get().pk]),
        f"{act_path}?action=clear-simulated",
        f"{act_path}?action=remove-owner&account=alice",
    ]:
        assert 'class="danger"' in signed_in.get(path).text
    assert everything() == before


def test_the_template_has_enough_checks_and_the_preview_has_the_id_field(signed_in):
    signed_in.post("/studies/", {"preset": "short"})
    study = Study.objects.get()
    assert study.attention_checks == 2
    assert Conduct(repeats=study.repeated_pairs).flags == ["inconsistent"]
    Study.objects.update(id_parameter="PROLIFIC_PID")
    assert "Your participant id" in signed_in.get(reverse("study-preview", args=[study.pk, 1])).text
