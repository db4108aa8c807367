"""The form that starts a job, and the body editor's files."""

import io
import json

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone

import simulator
from mlpie.control.brains import BRAINS
from mlpie.control.brains.mlp import Perceptron
from mlpie.control.presets import presets
from mlpie.control.tasks.voxels.own_world import packed
from mlpie.errors import InputError
from mlpie.options import Domain, Whole, option
from mlpie.problems.robots.forms import JobForm
from mlpie.runs.models import Run
from mlpie.runs.templatetags.formulas import duration
from mlpie.search.limit import Limit
from mlpie.work.models import Worker
from tests.control.tools import yard
from tests.problems.robots import as_sent, tiny
from tests.runs.tools import as_file

BODY = "task.voxels.body"


@pytest.fixture
def send(alice, signed_in):
    def post(url="/robots/new/", **changes):
        return signed_in.post(url, as_sent(alice, tiny(), **changes))

    return post


@pytest.mark.parametrize("name", presets())
def test_an_untouched_form_gives_its_preset(alice, name):
    try:
        spec = presets()[name].spec
    except InputError as error:
        pytest.skip(str(error))
    form = JobForm(alice, "A job", spec, as_sent(alice, spec))
    assert form.is_valid(), form.errors
    assert form.search.to_json() == spec.to_json()


def test_the_form_starts_what_was_chosen_and_another_can_start_from_it(send, signed_in):
    changes = {"brain": "mlp", "brain.mlp.hidden": "[3, 2]", BODY: "drawn", "seeds": 2, "seed": 7}
    page = send(**changes, **{f"{BODY}.drawn.voxels": "[[3,1],[4,0]]"})
    runs = list(Run.objects.order_by("created_at"))
    assert page.url == runs[0].job.get_absolute_url()
    assert [(run.spec.seed, run.spec.estimator.name) for run in runs] == [(7, "size"), (8, "size")]
    search = runs[0].problem.search
    assert (search.brain.hidden, search.task.body.voxels) == ((3, 2), ((3, 1), (4, 0)))
    again = signed_in.get(f"/robots/new/?like={runs[0].job_id}")
    assert 'value="[[3, 1], [4, 0]]"' in again.text


def test_a_form_outlives_the_job_that_it_started_from(send):
    send()
    like = f"?like={(job := Run.objects.get().job).pk}"
    job.delete()
    assert "It will take" in send(f"/robots/new/estimate/{like}").json()["text"]
    send(f"/robots/new/{like}")
    assert Run.objects.get().problem.search == tiny()


def test_a_limit_reaches_every_seed_and_the_next_job(send, signed_in):
    send(percent=2, least_quality=-5, seeds=2)
    job = Run.objects.earliest("created_at").job
    signed_in.post(reverse("job-repeat", args=[job.pk]), {"seeds": 1})
    assert [run.problem.limit(run.steps()) for run in job.runs.all()] == [Limit(0.02, -5)] * 3
    again = signed_in.get(f"/robots/new/?like={job.pk}").context["form"]
    assert (again["percent"].value(), again["least_quality"].value()) == ("2", -5)


def test_steering_leads_to_the_comparison_page(send):
    assert send(steer="").url == f"/runs/{Run.objects.get().pk}/compare/"
    assert Run.objects.get().spec.estimator.name == "bayes"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"evaluations": 0}, "Evaluations: Ensure this value is greater"),
        ({"evaluations": ""}, "Evaluations: must be a whole number"),
        ({"least_quality": "nan"}, "With reward at least: Enter a number"),
        ({"screening": "nan"}, "Screening: Enter a number"),
        ({"brain": "os.system"}, "Brain: Select a valid choice"),
        ({"brain": ""}, "Brain: must be one of trees"),
        ({BODY: "drawn", f"{BODY}.drawn.voxels": "[[3,0,3]]"}, "Voxels: the body is disconnected"),
        ({BODY: "drawn", f"{BODY}.drawn.voxels": "[[3]"}, "Voxels: Enter a valid JSON"),
        ({BODY: "drawn", f"{BODY}.drawn.voxels": "[" * 50_000}, "Voxels: This is too long"),
        ({BODY: "grid", "task.voxels.architecture": "centralised"}, "if the body evolves"),
        ({"brain": "mlp", "steer": ""}, "Only a search for formulas can be steered"),
        ({"seeds": 2, "steer": ""}, "one search at a time"),
    ],
)
def test_a_wrong_choice_is_named_and_starts_nothing(send, changes, cause):
    page = send(**changes)
    assert (page.status_code, cause in page.text, Run.objects.count()) == (400, True, 0)


def test_the_estimate_follows_the_form(send, settings):
    settings.CORES = 2
    reply = send("/robots/new/estimate/", evaluations=10**6, seeds=3).json()
    expected = duration(3 * 10**6 * tiny().seconds_each / 2)
    assert (reply["text"], reply["steerable"]) == (
        f"It will take {expected} on 2 idle cores.",
        True,
    )
    assert send("/robots/new/estimate/", brain="mlp").json()["steerable"] is False
    assert send("/robots/new/estimate/", seeds=0).json()["field"] == "seeds"
    assert [duration(s) for s in (2, 47, 400, 90_000)] == [
        "a few seconds", "about 45 seconds", "about 7 minutes", "about 25 hours"
    ]  # fmt: skip


def test_a_new_kind_appears_by_itself_but_not_an_option_that_could_name_code(
    send, signed_in, monkeypatch
):
    class Import(Domain):
        allowed = "a module"

        def read(self, value):
            return value

    class Novel(Perceptron):
        label = "A novel brain"
        lobes: int = option(2, "How many lobes.", Whole(1, 9))
        module: str = option("", "Code to import.", Import())

    monkeypatch.setitem(BRAINS, "novel", Novel)
    page = signed_in.get("/robots/new/").text
    assert ("How many lobes." in page, "Code to import." in page) == (True, False)
    send(**{"brain": "novel", "brain.novel.lobes": 5, "brain.novel.module": "os"})
    brain = Run.objects.get().problem.search.brain
    assert (brain.lobes, brain.module) == (5, "")


def test_the_gpu_is_offered_while_it_has_a_worker(send, signed_in):
    assert "GPU workers" not in signed_in.get("/robots/new/").text
    Worker.objects.create(name="one", queues="gpu", seen_at=timezone.now())
    assert "GPU workers" in signed_in.get("/robots/new/").text
    send(gpu="on")
    assert Run.objects.get().queue == "gpu"


def test_a_world_of_ones_own_is_read_drawn_and_started_in(send, signed_in):
    file = as_file(json.dumps(yard().to_json()).encode(), "yard.json")
    objects = signed_in.post("/robots/world/read/", {"file": file}).json()["objects"]
    task = {"world": "own", "objects": objects, "start_column": 12, "gravity": 0.5}
    task["reward"] = "30%: peak_height\r\ndistance - package_gap"
    fields = {f"task.voxels.{name}": value for name, value in task.items()}
    world = send("/robots/new/estimate/", **fields).json()["world"]
    assert (world["robot"], world["finish"], world["package"]) == ([12, 3, 3, 4], 29, "package")
    wrong = send("/robots/new/estimate/", **fields | {"task.voxels.finish_line": 2}).json()
    assert (wrong["field"], wrong["world"]) == (
        "task.voxels.finish_line",
        {"objects": world["objects"]},
    )
    send(**fields)
    started = Run.objects.get().problem.search.task
    assert (started.course.start, started.course.gravity) == ((12, 3), 0.5)
    assert started.stage_ends == (0.3,)


def test_what_is_not_shown_is_neither_read_nor_refused_nor_lost(send):
    hidden = {"objects": packed(yard()), "start_column": -4, "terrain_spacing": 1}
    fields = {f"task.voxels.{name}": value for name, value in hidden.items()}
    fields |= {"brain.mlp.hidden": "[3", f"{BODY}.grid.width": 7}
    form = send(**fields, evaluations=0).context["form"]
    assert list(form.errors) == ["evaluations"]
    assert {name: str(form[name].value()) for name in fields} == {
        name: str(value) for name, value in fields.items()
    }
    send(**fields)
    assert Run.objects.get().problem.search == tiny()
    hilly = send("/robots/new/estimate/", **fields, **{"task.voxels.world": "hilly"}).json()
    assert hilly["field"] == "task.voxels.terrain_spacing"


def test_the_robot_in_a_world_file_can_be_the_body(signed_in):
    world = yard(new_object_2=simulator.Placed(simulator.Body.of([[3, 1], [4, 0]]), 2, 3))
    file = as_file(json.dumps(world.to_json()).encode(), "yard.json")
    reply = signed_in.post("/robots/body/read/", {"file": file}).json()
    assert reply["voxels"] == [[3, 1], [4, 0]]


@pytest.mark.parametrize(
    ("world", "cause"),
    [
        ("{", "mine.json is not a usable world file: it is not JSON"),
        ('{"grid_width": 3, "grid_height": 3, "objects": {"a": {}}}', "object 'a': 'indices' is"),
        (
            '{"grid_width": 3, "grid_height": 3, "objects": {}}',
            "mine.json cannot be used: it has no",
        ),
    ],
)
def test_a_wrong_world_file_is_refused_by_its_own_name(signed_in, world, cause):
    reply = signed_in.post("/robots/world/read/", {"file": as_file(world.encode(), "mine.json")})
    assert (reply.status_code, cause in reply.json()["error"]) == (400, True)


def npz(*arrays):
    buffer = io.BytesIO()
    np.savez(buffer, *arrays)
    return buffer.getvalue()


def test_a_body_file_keeps_its_own_links_on_the_way_in_and_out(signed_in):
    voxels, links = [[3, 1], [4, 2]], [[0, 0, 1], [1, 2, 3]]
    file = as_file(npz(np.array(voxels, float), links), "robot.npz")
    body = signed_in.post("/robots/body/read/", {"file": file}).json()
    reply = signed_in.post("/robots/body/write/", {k: json.dumps(v) for k, v in body.items()})
    written = np.load(io.BytesIO(reply.content))
    assert (written["arr_0"].tolist(), written["arr_1"].tolist()) == (voxels, links)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"text", "mine.npz is not a usable robot file"),
        (npz([[1, 2]]), "no actuator"),
        (npz([[3, 5]]), "from 0 to 4"),
        (npz(np.array([{}])), "mine.npz is not a usable robot file"),
        (bytes(1_000_001), "at most 1,000,000 bytes"),
    ],
    ids=["text", "passive", "ground", "pickle", "large"],
)
def test_a_wrong_body_file_is_refused_by_its_own_name(signed_in, content, cause):
    reply = signed_in.post("/robots/body/read/", {"file": as_file(content, "mine.npz")})
    assert (reply.status_code, cause in reply.json()["error"]) == (400, True)


@pytest.mark.parametrize("voxels", ["[[0]]", "[[3], [3, 3]]", "{", "7"])
def test_a_wrong_body_is_not_exported(signed_in, voxels):
    reply = signed_in.post("/robots/body/write/", {"voxels": voxels, "links": "[]"})
    assert (reply.status_code, list(reply.json())) == (400, ["error"])
