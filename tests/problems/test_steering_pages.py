from dataclasses import replace

import pytest
from django.urls import reverse

from mlpie.formula.tree import shown_from_json
from mlpie.loop.pacing import Pacing
from mlpie.problems.tables.spec import PACINGS
from mlpie.problems.tables.tasks import REPORT, WriteReport
from mlpie.regression import searching
from mlpie.regression.model import Model
from mlpie.runs.models import Run
from mlpie.runs.worker.slices import replay
from tests.live.owner import SETTINGS
from tests.problems.robots import make_run
from tests.runs.test_result_pages import settled
from tests.runs.tools import answer, caught_up, drain, listed

WEIGHT = "weight (kg)"


def post(client, run, name, **data):
    """What the page then says in its messages."""
    page = client.post(reverse(name, args=[run.pk]), data, follow=True)
    caught_up(run)
    return " ".join(map(str, page.context["messages"]))


def names(model):
    return shown_from_json(model.formulas)[0].names


def numbers(context):
    return [each for term in context["terms"] for each in term.numbers]


def test_every_kind_of_step_keeps_the_answers_replays_and_is_reported(signed_in, run):
    answer(run, 4)
    post(signed_in, run, "promise-direction", column="power", direction="decreasing")
    trait = run.insights["taste"]["traits"][0]
    post(signed_in, run, "correct-trait", trait=f"neutral {trait['key']}")
    assert trait["key"] not in [each["key"] for each in run.insights["taste"]["traits"]]
    assert "but in the data it plainly rises" in settled(signed_in, run).text
    post(signed_in, run, "undo-step", step=run.steps()[0].number)
    post(signed_in, run, "promise-bounds", lowest=0)
    answer(run, 1).finish()
    post(signed_in, caught_up(run), "set-limit", percent=10)
    source = settled(signed_in, run).context["chosen"].key
    post(signed_in, run, "edit", source=source, edit="column power")

    page = settled(signed_in, run)
    assert (run.answered, run.status) == (5, "done")
    assert page.context["chosen"].origin == "Edited by you"
    assert not any("power" in names(model) for model in [page.context["chosen"], *listed(page)])
    assert replay(run) == Run.objects.get(pk=run.pk).checkpoint.candidates
    signed_in.get(reverse("report", args=[run.pk, page.context["chosen"].key]))
    drain()
    report = (run.tasks.of(WriteReport).get().folder / REPORT).read_text("utf-8")
    for words in (
        "never below 0",
        "within 10% of the best",
        "Banned the column power",
        "no harder",
    ):
        assert words in report
    assert "never rises" not in report


def test_editing_shows_no_held_out_score_and_each_edit_is_undone(signed_in, done):
    chosen = settled(signed_in, done).context["chosen"]
    address = reverse("editing", args=[done.pk, chosen.key])
    first = signed_in.get(address).context
    place = numbers(first)[0].place
    for _ in range(2):  # As from two tabs.
        post(signed_in, done, "edit", source=chosen.key, edit=f"fix {place}", value=0.125)
    page = signed_in.get(address)
    edited = page.context["card"]
    assert len(done.steps()) == 1
    assert "Nothing was changed" in page.text
    assert [each.text for each in numbers(page.context) if each.fixed] == ["0.125"]
    assert page.context["expected"] < first["expected"] < chosen.quality
    assert f"{edited.checked:.3f}" not in page.text
    model = Model.from_json(chosen.model)
    one_fixed = replace(model, fixed=(*model.fixed, float(numbers(first)[0].text)))
    assert done.problem.expected(replace(chosen, model=one_fixed.to_json())) == first["expected"]
    post(signed_in, done, "edit", source=edited.key, edit=f"column {WEIGHT}")
    earlier, later = done.steps()
    assert "Undo that first" in post(signed_in, done, "undo-step", step=earlier.number)
    post(signed_in, done, "undo-step", step=later.number)
    assert signed_in.get(address).context["card"].key == edited.key
    post(signed_in, done, "undo-step", step=earlier.number)
    assert signed_in.get(reverse("editing", args=[done.pk, edited.key])).context["card"] == chosen
    assert settled(signed_in, done).context["listing"].suggested


def test_the_final_pairs_end_with_the_one_that_the_person_chose(signed_in, done):
    post(signed_in, done, "set-limit", percent=30)
    page = settled(signed_in, done)
    first, evaluations = page.context["chosen"], done.evaluations
    while pair := page.context["steering"].final["pair"]:
        assert "which is easier to understand" in page.text
        longer = max(pair, key=lambda side: shown_from_json(side)[0].size)
        choice = {"choice": "left" if longer is pair[0] else "right", "logged": done.logged}
        assert not post(signed_in, done, "choose-finalist", **choice)
        assert "no longer" in post(signed_in, done, "choose-finalist", **choice)
        page = settled(signed_in, done)
    chosen, shortest = page.context["chosen"], page.context["shortest"]
    assert chosen.size > first.size >= shortest.size
    assert shortest.quality >= 0.7 * max(model.quality for model in listed(page)) - 1e-3
    assert "Size alone would have given <a" in page.text
    assert done.evaluations == evaluations


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("promise-bounds", {"lowest": 5, "highest": 4}, "must be below the highest"),
        ("promise-bounds", {"lowest": 1000}, "No formula can keep"),
        ("promise-bounds", {"lowest": "nan"}, "Never below"),
        ("promise-direction", {"column": "nothing", "direction": "increasing"}, "not an input"),
        ("set-limit", {"percent": 200}, "Within this"),
        ("correct-trait", {"trait": "harder nothing"}, "no trait"),
        ("choose-finalist", {"choice": "left"}, "no longer"),
        ("edit", {"source": "x", "edit": "remove x"}, "Edit"),
    ],
)
def test_a_refused_step_leaves_no_trace(signed_in, outsider, run, name, data, reason):
    assert reason in post(signed_in, run, name, **data)
    assert outsider.post(reverse(name, args=[run.pk]), data).status_code == 404
    assert run.logged == 0


def test_the_form_takes_promises_and_a_limit_and_refuses_what_cannot_hold(signed_in, dataset):
    address, asked = dataset.get_absolute_url(), SETTINGS | {"direction0": "increasing"}
    assert "No formula can keep" in signed_in.post(address, asked | {"highest": -1}).text
    assert "not an input" in signed_in.post(address, asked | {"features": "power"}).text
    signed_in.post(address, asked | {"lowest": 0, "percent": 2})
    search = Run.objects.get().problem.search
    assert (search.increasing, search.lowest, search.within) == ((WEIGHT,), 0, 0.02)


def test_a_promise_that_a_grammar_cannot_keep_is_refused_on_both_forms(
    signed_in, dataset, monkeypatch
):
    monkeypatch.setitem(searching.TRIAL, "grammar", 10)
    monkeypatch.setitem(PACINGS, "grammar", Pacing(4, 2, 1, 2, 4))
    asked = SETTINGS | {"grammar": "<f> ::= <const> + <const> * power", "direction1": "decreasing"}
    refused, started = (
        signed_in.post(dataset.get_absolute_url(), asked | changes).url
        for changes in ({}, {"direction1": "increasing"})
    )
    assert "Looking for a formula" in signed_in.get(refused).text
    drain()
    assert "has the grammar’s form, and whose prediction never rises" in signed_in.get(refused).text
    run = Run.objects.get()
    assert signed_in.get(started).url == run.get_absolute_url()

    post(signed_in, run, "promise-direction", column="power", direction="decreasing")
    page = signed_in.get(run.get_absolute_url())
    assert "That promise was not made" in page.text and "plainly rises" in page.text
    assert not run.steps()
    post(signed_in, run, "promise-bounds", highest=1e6)
    page = signed_in.get(run.get_absolute_url())
    assert "is never above 1000000" in page.text and "was not made" not in page.text


def test_a_limit_on_the_reward_moves_a_controllers_suggestion_and_finalists(alice, signed_in):
    run = answer(make_run(alice, asking=True, task="point-maze", evaluations=64), 1)
    run.finish()
    front = Run.objects.get(pk=caught_up(run).pk).checkpoint.candidates
    post(signed_in, run, "set-limit", least_quality=front[0].quality - 1)
    page = settled(signed_in, run)
    assert page.context["chosen"].quality == front[0].quality < front[-1].quality
    assert "which is easier to understand" in page.text
    post(signed_in, run, "set-limit", least_quality=front[-1].quality + 1)
    page = settled(signed_in, run)
    assert page.context["chosen"].quality == front[-1].quality
    assert "Nothing found reaches reward" in page.text
