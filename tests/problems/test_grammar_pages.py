"""A run whose formulas have a form that its owner fixed."""

import re

import pytest
from django.urls import reverse

from mlpie.formula.tree import shown_from_json
from mlpie.problems.tables.spec import PACINGS
from mlpie.runs.models import Run
from tests.problems.test_table_pages import submit
from tests.runs.test_result_pages import download, settled
from tests.runs.tools import SMALL, caught_up

SUMS = "<f> ::= <const> | <f> + <const> * <var>  # <script>"
A_SUM = r"-?[\d.e-]+( [+-] [\d.e-]+ \* (power|`weight \(kg\)`|\[fuel = \w+\]))+"


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setitem(PACINGS, "grammar", SMALL)


def test_pairs_and_results_have_the_form_and_read_back(signed_in, dataset):
    submit(signed_in, dataset, grammar=SUMS)
    run = caught_up(Run.objects.get())
    pair = run.current_pair()
    shown = [str(shown_from_json(side)[0]) for side in (pair.left, pair.right)]
    run.finish()
    page = settled(signed_in, caught_up(run))
    shown += [download(signed_in, run, m.card.key, "text").text for m in page.context["models"]]
    assert len(shown) > 3
    assert all(re.fullmatch(A_SUM, text.strip()) for text in shown), shown
    assert "&lt;var&gt;  # &lt;script&gt;" in page.text

    address = reverse("add-formula", args=[run.pk])
    assert signed_in.post(address, {"formula": shown[-1]}).status_code == 302
    assert "does not have the grammar" in signed_in.post(address, {"formula": "power"}).text


@pytest.mark.parametrize(
    "form", ["<const> * power + <const>", "exp(power / <const>) + exp(<const> * power)"]
)
def test_a_form_with_nothing_to_choose_asks_no_pairs(signed_in, dataset, form):
    response = submit(signed_in, dataset, grammar=f"<f> ::= {form}")
    assert response.url == Run.objects.get().get_absolute_url()
    assert not Run.objects.get().asking


def test_a_faulty_grammar_starts_nothing_and_stays_in_its_box(signed_in, dataset):
    response = submit(signed_in, dataset, grammar="<f> ::= <const> * powr")
    assert "Did you mean power" in response.text
    assert "&lt;const&gt; * powr</textarea>" in response.text
    assert not Run.objects.exists()
