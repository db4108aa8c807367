"""What an owner does to runs and tastes, off the straight path."""

import re

import pytest
from django.urls import reverse

from mlpie.runs.forms import EstimatorForm
from tests.runs.tools import answer, as_file, caught_up, start_run


def control(run, action):
    return reverse("control", args=[run.pk, action])


@pytest.mark.parametrize("action", ["pause", "cancel"])
def test_a_stopped_run_keeps_a_typed_formula_for_its_resumption(run, signed_in, action):
    signed_in.post(control(run, action))
    page = signed_in.post(reverse("add-formula", args=[run.pk]), {"formula": "power"}, follow=True)
    assert "Your formula is kept" in page.text and control(run, "resume") in page.text
    assert caught_up(run).stopped
    answering = signed_in.post(control(run, "resume"), {"answering": ""}).url
    assert answering == reverse("compare", args=[run.pk])
    assert len(caught_up(run).checkpoint.typed) == 1


def test_a_paused_run_s_comparison_page_offers_to_resume(run, signed_in):
    run.pause()
    page = signed_in.get(reverse("compare", args=[run.pk]))
    assert page.context["state"]["stopped"] and control(run, "resume") in page.text


def test_searching_longer_keeps_the_chosen_model(done, signed_in):
    page = f"{done.get_absolute_url()}?model=abc"
    assert (
        signed_in.post(control(done, "extend"), HTTP_REFERER=f"http://testserver{page}").url == page
    )


def test_a_taste_that_was_all_undone_does_not_replace_the_learnt_one(done, alice):
    afresh = answer(start_run(done.dataset))
    assert alice.tastes.default().run == afresh
    afresh.undo(afresh.last_answer().pair_id)
    caught_up(afresh)
    assert EstimatorForm(alice).initial["taste"] == str(alice.tastes.get(run=done).pk)


def test_forgetting_a_taste_asks_first_and_holds(run, alice, signed_in):
    url = reverse("taste-delete", args=[answer(run).taste.pk])
    assert "Forget “From use in cars.csv”?" in signed_in.get(url).text and alice.tastes.exists()
    signed_in.post(url)
    answer(run)
    assert not alice.tastes.exists()


def test_runs_and_tastes_are_told_apart_and_an_imported_one_shows_its_traits(run, alice, signed_in):
    second = answer(start_run(run.dataset))
    answer(run, 8)
    assert (run.title, second.title) == ("use in cars.csv", "use in cars.csv, run 2")
    labels = [label for _, label in EstimatorForm(alice).fields["taste"].choices[1:]]
    assert re.match(r"From use in cars.csv \(8 answers, ", labels[0])
    assert re.match(r"From use in cars.csv, run 2 \(1 answer, ", labels[1])
    exported = signed_in.get(reverse("taste-export", args=[run.taste.pk])).content
    form = {"file": as_file(exported, "mine.json")}
    page = signed_in.post(reverse("taste-import"), form, follow=True)
    assert page.context["shown"].name == "Imported from mine.json"
    assert re.search("find formulas with .* to understand", page.text)
