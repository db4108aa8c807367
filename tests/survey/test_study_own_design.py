"""What a researcher can design with no code: formulas, questions, words and protocols."""

import gettext
import io
import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from django.urls import reverse

import survey
from mlpie.errors import InputError
from mlpie.runs.models import Run
from survey.design.launch import copy_study
from survey.design.protocols import import_protocol, protocol_text
from survey.design.robots import new_robot
from survey.models import ListedPair, Study
from survey.review import power
from survey.review.statistics import mean_of
from survey.taking.joining import withdraw
from survey.wording import stock
from survey.wording.markdown import from_markdown
from survey.wording.wording import ENGLISH, check_override
from tests.programs import program
from tests.runs.tools import as_file, make_dataset
from tests.survey.reviewing import exported_json, filled_study, headlines, reproduced, url
from tests.survey.studies import Visitor, export_rows, make_draft, opened
from tests.survey.test_study_design import act, edit, offered

FORMULAS = (
    "formula,group\nsqrt(x) + y,plain\n2 * x - y,plain\nx^2 / (y + 1),knotty\nlog(x * y),knotty\n"
)


def listing(owner, pairs=2, **fields):
    """A draft whose one part is made of the researcher's formulas."""
    study = make_draft(owner, tables=0, **fields)
    spec = {"formulas": FORMULAS, "ranges": {}, "pairs": pairs}
    study.parts.create(problem="formulas", name="Mine", spec=spec)
    return study


def test_a_file_of_formulas_is_a_part_with_no_search(alice, signed_in, tmp_path, settings):
    settings.SEATS = 0
    study = make_draft(alice, tables=0, task_sets=1, task_kinds=["value", "graph"])
    new = reverse("study-add", args=[study.pk, "parts"]) + "?formulas"
    form = offered(signed_in, new) | {"introduction": "My own words."}
    refused = signed_in.post(new, form | {"file": as_file(FORMULAS + "x +,plain")}).text
    assert all(words in refused for words in ("Line 6: ", "My own words.", "log(x * y),knotty"))
    assert (
        "not text in UTF-8"
        in signed_in.post(new, form | {"file": as_file("x".encode("utf-16"))}).text
    )
    path = signed_in.post(new, form | {"file": as_file("\ufeff" + FORMULAS), "pairs": 2}).url
    assert "high78" in edit(signed_in, path, low78=5, high78=5)
    assert not edit(signed_in, path, low78=100, high78=700, meaning78="a length")
    preview = Visitor(study, client=signed_in).open(reverse("study-preview", args=[study.pk, 5]))
    assert "Task 1 of 2" in preview.text

    opened(study)
    for choice in ("left", "right", "tie", "left"):
        visitor = Visitor(study).begin()
        assert ["x", "a length"] in visitor.state["pair"]["legend"]
        assert "|" not in visitor.state["pair"]["left"]
        visitor.answer_all(choice).complete()
    assert not Run.objects.exists()
    pairs = export_rows(study, "pairs")
    assert set(Counter(frozenset((row["left"], row["right"])) for row in pairs).values()) == {2}
    tasks = export_rows(study, "tasks")
    assert Counter(row["source"] for row in tasks) == {"plain": 8, "knotty": 8}
    given = [dict(json.loads(row["content"])["given"]) for row in tasks if row["kind"] == "value"]
    assert all(100 <= int(each["x"]) <= 700 for each in given)
    figures = reproduced(signed_in, study, tmp_path)
    assert (len(figures), figures) == (6, headlines(signed_in, study))
    assert "knotty" in signed_in.get(url(study, "person", visitor.participant.code)).text
    withdraw(visitor.participant)
    assert ListedPair.objects.count() == 6


def test_questions_of_every_kind_are_asked_where_they_belong(alice, signed_in):
    study = listing(alice, pairs=1)
    other = study.parts.create(problem="formulas", name="Other", spec=study.parts.get().spec)
    new = reverse("study-add", args=[study.pk, "questions"])
    assert "options" in edit(signed_in, new, text="?")
    assert "high" in edit(signed_in, new, text="?", kind="scale", low=0, high=50)
    for fields in [
        {"text": "Age?", "kind": "number", "low": 0, "high": 120, "required": "on"},
        {"text": "Tools?", "kind": "several", "options": "Pen\nPaper\nNone"},
        {"text": "Ready?", "kind": "choice", "options": "Yes", "when": "before", "part": other.pk},
        {
            "text": "Hard?",
            "kind": "scale",
            "low": -2,
            "high": 2,
            "when": "after",
            "low_label": "No",
        },
        {"text": "More?", "kind": "text", "when": "closing"},
    ]:
        assert not edit(signed_in, new, **fields)
    visitor = Visitor(opened(study)).consent()
    for age, cause in (
        ("", "Please answer this."),
        ("121", "The most is 120."),
        ("nan", "give a number"),
    ):
        assert cause in visitor.submit(step="questions", q1=age).text
    visitor.submit(step="questions", q1="31.5", q2=["Pen", "Paper"])
    answers = {"before": {"q3": "Yes"}, "after": {"q4": 0}, "closing": {}}
    while (step := visitor.participant.step) != "done":
        assert "C0DE42" not in visitor.text
        visitor.submit(step=step, **answers[step]) if step in answers else visitor.step_on()
    rows = [
        (row["question"], row["table"], row["value"]) for row in export_rows(study, "responses")
    ]
    assert Counter(rows) == Counter(
        [
            ("q1", None, 31.5),
            ("q2", None, "Pen"),
            ("q2", None, "Paper"),
            ("q3", "Other", "Yes"),
            ("q4", "Mine", 0),
            ("q4", "Other", 0),
            ("q5", None, None),
        ]
    )
    assert export_rows(study, "participants")[0]["q2"] == "Pen | Paper"
    copy = copy_study(study, alice)
    assert copy.questions.get(text="Ready?").part == copy.parts.get(name="Other")


def test_whoever_is_screened_out_gets_the_other_code_and_takes_no_place(alice, signed_in):
    study = listing(alice, quota=1, screened_code="N0", screened_url="https://r.example/?cc=N0")
    new = reverse("study-add", args=[study.pk, "questions"])
    asked = {"text": "Fluent?", "options": "Yes\nNo", "when": "screening"}
    assert "eligible" in edit(signed_in, new, **asked, eligible="Maybe")
    assert not edit(signed_in, new, **asked, eligible="Yes")
    assert not edit(signed_in, new, text="Age?", kind="number", when="screening", eligible_low=18)
    opened(study)
    assert "eligible" not in Visitor(study).open().text
    for answers in ({"q1": "No", "q2": 30}, {"q1": "Yes", "q2": 17}):
        visitor = Visitor(study).consent()
        assert "eligible" not in visitor.text
        assert "Please answer" in visitor.submit(step="screening").text
        visitor.submit(step="screening", **answers).submit(step="screening", q1="Yes", q2=30)
        assert (
            'value="N0"' in visitor.text,
            "?cc=N0" in visitor.text,
            "C0DE42" in visitor.text,
        ) == (True, True, False)
    assert (
        "C0DE42"
        in Visitor(study).consent().submit(step="screening", q1="Yes", q2=18).complete().text
    )
    assert "1 of 1 completed" in act(signed_in, study, "quota", quota=1)
    assert "2 screened out" in signed_in.get(study.get_absolute_url()).text

    assert "all the participants" in Visitor(study).open().text
    assert "can be raised from 1" in act(signed_in, study, "quota", quota=0)
    act(signed_in, study, "quota", quota=2)
    assert "Your consent" in Visitor(study).open().text
    data = exported_json(signed_in, study)
    assert (data["protocol"]["quota"], data["quota_changes"][0][1]) == (1, 2)
    assert "N0" not in json.dumps(data["protocol"])


def test_conditions_within_a_person_are_counterbalanced(alice, signed_in):
    study = make_draft(alice, conditions=("size", "phi"), within=True, max_answers=3)
    study.parts.create(
        problem="formulas", name="Mine", spec={"formulas": "x;y", "ranges": {}, "pairs": 1}
    )
    opened(study)
    people = [Visitor(study).consent() for _ in range(4)]
    orders = Counter(
        tuple((stop[2], stop[3]) for stop in each.participant.route if stop[0] == "introduction")
        for each in people
    )
    assert (len(orders), {len(order) for order in orders}) == (4, {3})
    for visitor in people[:2]:
        searches = visitor.complete().participant.rounds.exclude(run=None)
        assert sorted((r.condition.name, r.run.spec.estimator.name) for r in searches) == [
            ("phi", "phi"),
            ("size", "size"),
        ]
    assert Counter(row["condition"] for row in export_rows(study, "survey")) == {
        "size": 8,
        "phi": 8,
    }
    results = signed_in.get(url(study, "results")).context["survey"]
    assert results["contrasts"][0][2].people == 2


def test_markdown_has_headings_lists_and_links_and_nothing_that_runs_or_loads():
    html = from_markdown(
        "# Aim\n\n- one\n- **two**\n\n[Ethics](https://example.org/a) [x](javascript:alert(1))\n"
        "<img src=x onerror=alert(1)> ![y](https://example.org/y.png) [z](data:text/html,z)"
    )
    assert set(re.findall(r"<(\w+)", html)) == {"h2", "ul", "li", "strong", "p", "a", "br"}
    assert set(re.findall('href="([^"]*)"', html)) == {
        "https://example.org/a",
        "https://example.org/y.png",
    }
    assert 'rel="noopener noreferrer"' in html


@pytest.mark.parametrize("language", ["it", "de", "es"])
def test_each_catalogue_is_whole_and_compiled(language):
    folder = Path(survey.__file__).parent / "locale" / language / "LC_MESSAGES"
    compiled = subprocess.run(
        [program("msgfmt"), "-o", "-", folder / "django.po"], capture_output=True, check=True
    )
    fresh, shipped = (
        gettext.GNUTranslations(io.BytesIO(data))._catalog
        for data in (compiled.stdout, (folder / "django.mo").read_bytes())
    )
    assert fresh == shipped
    texts = {text for name, text in vars(stock).items() if name.isupper() and isinstance(text, str)}
    assert shipped.keys() == {"", *ENGLISH.values(), *texts, *stock.CAR_COLUMNS.values()}
    for key, text in ENGLISH.items():
        check_override(key, shipped[text])
    assert "Model-translated" in (folder / "django.po").read_text()


def test_no_page_of_a_german_study_is_in_english(alice):
    study = make_draft(alice, language="de", task_sets=1, attention_checks=1, id_parameter="id")
    study.questions.create(text="Alter?", kind="number", when="closing")
    visitor = Visitor(opened(study)).open()
    pages = [visitor.submit(agree="").text, visitor.consent(recruiter_id="1").text]
    while visitor.participant.step != "done":
        if visitor.state and visitor.look()["pair"]:
            pages.append(json.dumps(visitor.send(action="finish"), ensure_ascii=False))
            if visitor.state["pair"]:
                pages.append(json.dumps(visitor.answer(), ensure_ascii=False))
        else:
            pages.append(visitor.step_on().text)
    pages += [visitor.open(visitor.participant.link + "withdraw/").text, visitor.submit().text]
    assert all('<html lang="de">' in page for page in pages if "<html" in page)
    phrases = {part.strip() for text in ENGLISH.values() for part in re.split(r"\{\w+\}", text)}
    assert [phrase for phrase in phrases if " " in phrase and phrase in "".join(pages)] == []
    visitor.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "de-AT"
    assert "nichts gespeichert" in visitor.open(visitor.path).text


def test_a_templates_texts_follow_the_language_until_they_are_edited(signed_in):
    signed_in.post("/studies/", {"preset": "comprehension", "language": "it"})
    study = Study.objects.get()
    assert study.title == "Quali formule sono facili da capire?"
    path = reverse("study-edit", args=[study.pk])
    assert not edit(signed_in, path, language="es", consent=study.consent + "\n\nDr. Mine")
    study.refresh_from_db()
    assert (study.consent[:12], study.consent[-8:]) == ("Este estudio", "Dr. Mine")
    assert study.parts.get().meanings["weight"] == "peso del coche, en libras"
    assert study.questions.get(kind="choice").option_list == ["No", "Sí"]


def test_a_study_words_its_own_question_and_any_other_text(alice, signed_in):
    study = listing(alice, pair_question="Which do you <trust>?")
    study.questions.create(text="Age?", kind="number", high=9, required=True)
    path = reverse("study-texts", args=[study.pk])
    assert list(edit(signed_in, path, check="Pick one", begin="Go {now}")) == ["begin", "check"]
    assert not edit(
        signed_in, path, begin="<b>Go</b>", too_high="100% over {limit}", required="100% needed"
    )
    visitor = Visitor(opened(Study.objects.get())).open()
    assert "&lt;b&gt;Go" in visitor.text
    assert "100% over 9" in visitor.consent().submit(step="questions", q1=10).text
    assert "100% needed" in visitor.submit(step="questions").text
    page = visitor.submit(step="questions", q1=1).text
    assert ("Which do you &lt;trust&gt;?" in page, "Choose A" in page, "easier" in page) == (
        True,
        True,
        False,
    )


@pytest.fixture
def elaborate(alice):
    study = make_draft(alice, conditions=("bayes", "phi"), texts={"begin": "Los"}, within=True)
    part = study.parts.create(
        problem="formulas",
        name="Mine",
        spec={"formulas": FORMULAS, "ranges": {"x": [2, 8]}, "pairs": 3},
        meanings={"x": "größe"},
    )
    study.questions.create(text="Hard?", kind="scale", high=7, when="after", part=part)
    new_robot(study).save()
    return study


def test_a_protocol_is_one_file_that_another_researcher_imports(
    elaborate, signed_in, outsider, django_user_model
):
    text = signed_in.get(reverse("study-protocol", args=[elaborate.pk])).text
    assert outsider.get(reverse("study-protocol", args=[elaborate.pk])).status_code == 404
    assert (
        "Upload “cars.csv” on Tables first"
        in outsider.post("/studies/import/", {"protocol": text}).text
    )
    colleague = django_user_model.objects.get(username="outsider")
    make_dataset(colleague)
    outsider.post("/studies/import/", {"file": as_file(text.replace("\n", "\r\n"))})
    imported = colleague.studies.get()
    assert (imported.draft, protocol_text(imported)) == (True, text)
    assert imported.parts.first().dataset.owner == colleague


def test_a_bad_protocol_is_refused_with_its_line_and_comes_back_as_typed(elaborate, signed_in):
    text = protocol_text(elaborate)
    for old, new, cause in [
        ('"quota": 50,', '"quota": 50', "not JSON"),
        ('"quota": 50', '"quota": "many"', "whole number"),
        ('"quota": 50', '"quota": 0', "greater than or equal to 1"),
        ('"quota": 50', '"qouta": 50', "no such setting"),
        ('"max_answers": 4', '"max_answers": 3, "min_answers": 9', "below the least"),
        ('"language": "en"', '"language": "xx"', "not a valid choice"),
        ('"title": "Cars"', r'"title": "\ud800"', "no text may have"),
        ('"name": "phi"', '"name": "bayes"', "already in use"),
        ('"pair_choice": "', '"pair_choice": "x', "pair_choice"),
        ("log(x * y)", "log(x *)", "Line 5"),
        ('"high": 7.0', '"high": NaN', "a number"),
        ('"part": "Mine"', '"part": "Yours"', "No part"),
    ]:
        bad = text.replace(old, new, 1)
        page = signed_in.post("/studies/import/", {"protocol": bad})
        line = bad[: text.index(old)].count("\n") + 1 + (cause == "not JSON")
        assert re.match(f"Line {line}: .*{cause}", page.context["cause"]), page.context["cause"]
        assert page.context["text"] == bad
    assert Study.objects.count() == 1


def test_no_value_in_a_protocol_gives_a_server_error(elaborate, alice):
    def places(node):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield node, key
            if isinstance(value, dict | list) and key not in ("robot", "search", "operators"):
                yield from places(value)

    data, refused = elaborate.describe(), 0
    for number, (node, key) in enumerate(list(places(data))):
        kept, node[key] = node[key], [None, [[]], {"a": 1}, "", -1e300][number % 5]
        try:
            import_protocol(json.dumps(data), alice).describe()
        except InputError as error:
            refused += str(error).startswith("Line 1: ")
        node[key] = kept
    assert refused > 50


def test_the_stated_number_of_people_finds_the_effect_four_times_in_five():
    variation, rng = power.VarianceComponents(0.08, 0.004), np.random.default_rng(0)
    seeds = np.arange(power.needed(0.1, variation, lambda people: 20)) % 20
    found = 0
    for _ in range(500):
        gains = rng.normal(0.1, 0.004**0.5, 20)[seeds] + rng.normal(0, 0.08**0.5, len(seeds))
        found += mean_of(gains, seeds=seeds).p < 0.05
    assert 380 < found < 430
    assert power.needed(0.02, variation, lambda people: 5) is None
    # The textbook's one-sample t test needs 34 people for half a standard deviation.
    assert power.needed(5, power.VarianceComponents(100, 0), lambda people: people) == 34


def test_the_design_page_says_how_many_people_an_effect_needs(alice, signed_in):
    study = make_draft(alice, task_sets=2, baseline_seeds=None)

    def asked(**query):
        query = {"measure": "accuracy", "effect": 10} | query
        page = signed_in.get(study.get_absolute_url(), query).text
        return int(found[1]) if (found := re.search(r"<strong>(\d+) participants", page)) else page

    assert 20 < asked() < asked(effect=7) < 400
    assert asked(measure="preference") > 20
    assert "at least 5" in asked(pilot=filled_study(alice, 4, 4, task_sets=1).pk)
    assert asked(pilot=filled_study(alice, 12, 4, task_sets=1).pk) != asked()
