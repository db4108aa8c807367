"""From the home page to a started run."""

import numpy as np
import pytest
from django.urls import reverse

from mlpie.runs.models import Dataset, Run
from mlpie.runs.worker.solver import Solver
from tests.runs.tools import FEATURES, answer, as_file, cars, drain, make_dataset


def upload(client, content, name="cars.csv"):
    response = client.post(reverse("add-table"), {"file": as_file(content, name)})
    drain()
    return client.get(response.url)


def submit(client, dataset, **changes):
    """Send the form as a browser would with nothing touched, but for ``changes``."""
    form = client.get(dataset.get_absolute_url()).context["form"]
    values = {
        name: next(iter(f.choices))[0] for name, f in form.fields.items() if hasattr(f, "choices")
    }
    values |= {"required": [], "categories": []} | {
        f.name: f.value() for f in form if f.value() is not None
    }
    return client.post(dataset.get_absolute_url(), values | changes)


def test_the_defaults_start_a_run_on_the_last_column(signed_in, dataset):
    response = submit(signed_in, dataset, meaning1="kW at the wheels")
    run = Run.objects.get()
    assert response.url == reverse("compare", args=[run.pk])
    assert (run.problem.spec.target, run.problem.spec.features) == ("use", FEATURES)
    assert Solver.of(run).legend()["power"] == "kW at the wheels"


def test_boston_leaves_race_out_and_says_so(signed_in):
    assert "column on race" in signed_in.get("/").text
    signed_in.post(reverse("add-table"), {"example": "boston"})
    drain()
    submit(signed_in, Dataset.objects.get())
    task = Run.objects.get().problem.spec
    assert (task.target, len(task.features), "B" in task.features) == ("MEDV", 12, False)


def test_advanced_choices_reach_the_search(signed_in, dataset):
    choices = {"operators": ["add", "mul"], "max_size": 9, "required": ["fuel"], "seed": 4}
    response = submit(
        signed_in, dataset, **choices, start="power + [fuel = diesel]", alone="", effort=10
    )
    assert response.status_code == 302, response.context["form"].errors
    run = Run.objects.get()
    search = run.problem.spec.search
    assert (search.operators, search.max_size, search.required) == (("add", "mul"), 9, ("fuel",))
    assert (run.asking, run.spec.seed, run.log.get().kind) == (False, 4, "add")


def test_the_thesis_preset_brings_its_own_operators(signed_in, dataset):
    submit(signed_in, dataset, preset="thesis", estimator="thesis")
    run = Run.objects.get()
    assert ("plog" in run.problem.spec.search.operators, run.budget) == (True, 10_000)


def test_the_latest_taste_starts_the_next_run(signed_in, run):
    answer(run, 3)
    other = make_dataset(run.owner, cars().replace("power", "torque"))
    submit(signed_in, other)
    assert other.runs.get().spec.estimator.prior.answers == 3


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"target": "fuel", "outcome": "number"}, "must hold numbers"),
        ({"target": "absent"}, "valid choice"),
        ({"features": ["use"]}, "at least one column"),
        ({"operators": []}, "at least one operator"),
        ({"start": "power +"}, "The formula ends"),
        ({"start": "(" * 900}, "levels deep"),
        ({"start": "power / [fuel = diesel]"}, "no finite value"),
        ({"start": "power * power + power", "max_size": 3}, "5 nodes; the limit is 3"),
        ({"grammar": "<f> ::= <const> * <var>", "required": ["power", "fuel"]}, "can hold all"),
        ({"grammar": "<f> ::= <const> * power / fuel | <const> * log(fuel)"}, "no finite value"),
        ({"grammar": "<f> ::= exp(sin(<const> * <var>))", "max_nesting": 1}, "may nest at most"),
        ({"max_size": 1000}, "Size limit"),
        ({"unit1": "blorps"}, "blorps"),
        ({"outcome": "yes-no"}, "A yes/no outcome has 2 classes"),
        ({"hold_out": "group:fuel"}, "Too few groups"),
        ({"hold_out": "file"}, "Choose the second file"),
    ],
)
def test_a_wrong_choice_names_its_cause(signed_in, dataset, changes, cause):
    response = submit(signed_in, dataset, **changes)
    assert (response.status_code, cause in response.text, Run.objects.count()) == (400, True, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (cars(rows=4), "Too few rows"),
        ("a,use\n" + "".join(f"{i * i},7\n" for i in range(20)), "constant"),
    ],
    ids=["short", "constant"],
)
def test_a_table_that_cannot_be_fitted_says_why(signed_in, alice, text, cause):
    assert cause in submit(signed_in, make_dataset(alice, text), target="use").text


@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n\x1a\n\0\0\0", b"PK\x03\x04broken"])
def test_an_unreadable_file_says_why(signed_in, content):
    assert "Cannot read “cars.csv”" in upload(signed_in, content).text


def test_a_file_past_the_limit_is_not_kept(signed_in, monkeypatch):
    monkeypatch.setattr("mlpie.regression.tables.limits.MAX_BYTES", 100)
    assert "too large" in upload(signed_in, cars()).text
    assert not Dataset.objects.exists()


def test_an_ambiguous_file_asks_and_is_read_as_answered(signed_in):
    page = upload(signed_in, cars().replace("power", "Stärke").encode("cp1252"))
    assert 'name="read-encoding" value="cp1252"' in page.text
    url = reverse("read-again", args=[Dataset.objects.get().pk])
    signed_in.post(url, {"read-encoding": "cp1252"})
    drain()
    assert "Stärke" in Dataset.objects.get().table.names


def test_deleting_a_table_removes_its_runs_and_files(
    signed_in, run, django_capture_on_commit_callbacks
):
    folder = run.dataset.folder
    with django_capture_on_commit_callbacks(execute=True):
        signed_in.post(reverse("dataset-delete", args=[run.dataset_id]))
    assert (Run.objects.count(), folder.exists()) == (0, False)


def clinic(patients=30):
    """Four visits for each patient, and a ward that is written as a code."""
    rng = np.random.default_rng(0)
    lines = (
        f"P{p},{1 + p % 3},{rng.uniform(1, 9):.2f},{rng.uniform(50, 90):.1f}\n"
        for p in np.repeat(range(patients), 4)
    )
    return "patient,ward_code,dose,pulse\n" + "".join(lines)


def test_the_form_says_which_rows_it_holds_out_and_why(signed_in, alice):
    dataset = make_dataset(alice, clinic())
    page = signed_in.get(dataset.get_absolute_url()).text
    assert "Whole groups of patient (suggested)" in page
    assert "“patient” sorts the rows into 30 groups" in page
    query = {"target": "dose", "outcome": "count", "hold_out": "random"}
    advice = signed_in.get(reverse("advice", args=[dataset.pk]), query).json()
    assert "“dose” is no count" in advice["outcome"]["sentence"]
    assert "But “patient” sorts" in advice["hold_out"]["sentence"]
    submit(signed_in, dataset)
    problem = Run.objects.get().problem
    assert str(problem.spec.hold_out) == "group:patient"
    assert set(problem.train.groups).isdisjoint(problem.test.groups)


def test_the_form_points_out_a_column_that_gives_the_target_away(signed_in, alice):
    lines = cars().splitlines()
    cost = ["cost", *(f"{1.8 * float(line.split(',')[-1]):.1f}" for line in lines[1:])]
    dataset = make_dataset(alice, "\n".join(map(",".join, zip(cost, lines, strict=True))))
    advice = signed_in.get(reverse("advice", args=[dataset.pk]), {"target": "use"}).json()
    assert [leak["columns"] for leak in advice["leaks"]] == [["cost"]]


def test_units_and_codes_reach_the_run_and_the_next_form(signed_in, alice):
    dataset = make_dataset(alice, clinic())
    assert "These look like codes" in signed_in.get(dataset.get_absolute_url()).text
    submit(signed_in, dataset, unit2="mg", unit3="1/min", categories=["ward_code"])
    train = Run.objects.get().problem.train
    assert (train.variables[-1].unit.symbol, train.target_unit.symbol) == ("mg", "1/min")
    assert train.categories[0].levels == ("1", "2", "3")
    form = signed_in.get(dataset.get_absolute_url()).context["form"]
    assert (form["unit2"].value(), form["categories"].value()) == ("mg", ("ward_code",))


def test_a_second_file_is_checked_before_the_run_starts(signed_in, dataset):
    def send(text):
        url = submit(signed_in, dataset, hold_out="file", file=as_file(text, "new/2025.csv")).url
        assert 'aria-label="Reading"' in signed_in.get(url).text
        drain()
        return signed_in.get(url)

    refused = send(cars(30, seed=1).replace("power", "torque"))
    assert "second file cannot be used" in refused.text and "“power”" in refused.text
    assert not Run.objects.exists() and not list(dataset.folder.glob("second-*"))
    assert send(cars(30, seed=1)).url == reverse("compare", args=[Run.objects.get().pk])
    problem = Run.objects.get().problem
    assert (problem.train.rows, problem.test.rows) == (120, 30)
