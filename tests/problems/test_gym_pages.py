"""Jobs on Gymnasium's environments, and distilling from a job's page."""

import sys

import pytest

import simulator
from mlpie.control.imitation import distillation
from mlpie.control.solution import forget_specs
from mlpie.control.tasks.gym import inspection
from mlpie.control.tasks.gym.runner import RUNNER
from mlpie.problems.robots.worker import sharing
from mlpie.runs.models import Run
from tests.problems.robots import NETWORK, as_sent, make_run, tiny
from tests.problems.test_robot_pages import played, result
from tests.runs.tools import answer, caught_up

CART = {"kind": "gymnasium", "steps": 30, "episodes": 1}
MENU = "task.gymnasium.environment"


@pytest.fixture(autouse=True)
def without_taichi(monkeypatch, settings):
    settings.CORES = 1
    for module in (simulator, simulator.backend):
        monkeypatch.setattr(module, "available", lambda: False)
    monkeypatch.setattr(sharing, "_warm", set())
    monkeypatch.setattr(RUNNER, "processes", 1)


def test_a_steered_job_has_pairs_a_replay_and_a_policy(alice, signed_in):
    assert "Taichi" not in signed_in.get("/robots/new/?preset=cart-pole").text
    signed_in.post("/robots/new/", as_sent(alice, tiny(task=CART), steer=""))
    run = answer(Run.objects.get(), 2)
    assert run.answers.count() == 2 and "pushed to the right" in run.setup.legend["push_right"]
    page = settled_once(signed_in, run)
    [recording] = played(signed_in, page)
    fresh = settled_once(signed_in, run).context["recording"].result
    assert recording["kind"] == "gymnasium" and recording["reward"] >= fresh["worst"]
    assert recording["final"] == f"{recording['reward']:.2f}"
    assert "On other tasks" not in page.text and "With one sensor disabled" in page.text
    policy = signed_in.get(f"/runs/{run.pk}/models/{page.context['chosen'].key}/policy-py/")
    assert "def policy(observation" in policy.text


def settled_once(client, run):
    """A run that waits for answers never stops changing."""
    client.get(run.get_absolute_url())
    return client.get(caught_up(run).get_absolute_url())


def test_the_form_offers_the_operators_environments_and_takes_no_other(
    alice, signed_in, monkeypatch
):
    monkeypatch.setenv("MLPIE_ENVIRONMENTS", "lab:Arm-v0")
    assert '<option value="lab:Arm-v0">' in signed_in.get("/robots/new/").text
    page = signed_in.post("/robots/new/", as_sent(alice, tiny(task=CART), **{MENU: "this:A-v0"}))
    assert (page.status_code, "this" in sys.modules) == (400, False)
    extra = {"task.gymnasium.arguments": '{"xml_file": "/any"}'}
    signed_in.post("/robots/new/", as_sent(alice, tiny(task=CART), **extra))
    assert Run.objects.get().problem.search.task.arguments == "{}"


def test_a_job_whose_environment_has_gone_says_so_and_can_be_deleted(alice, signed_in, monkeypatch):
    monkeypatch.setattr(inspection, "_inspect_elsewhere", inspection.inspect)
    monkeypatch.setenv("MLPIE_ENVIRONMENTS", name := "tests.control.odd_environments:Plain-v0")
    run = make_run(alice, task=CART | {"environment": name})
    monkeypatch.delenv("MLPIE_ENVIRONMENTS")
    monkeypatch.setattr("mlpie.control.tasks.gym.recipes._named", {})
    forget_specs()
    page = signed_in.get(run.get_absolute_url())
    assert page.status_code == 409 and "must be listed in MLPIE_ENVIRONMENTS" in page.text
    assert f'href="/runs/{run.pk}/delete/"' in page.text
    for path in ("/robots/", f"/robots/jobs/{run.job_id}/", f"/robots/new/?like={run.job_id}"):
        assert signed_in.get(path, follow=True).status_code in (200, 409)
    assert signed_in.get(f"/runs/{run.pk}/delete/").status_code == 200
    signed_in.post(f"/runs/{run.pk}/delete/")
    assert not Run.objects.exists()


def test_without_mujoco_the_form_and_the_job_say_what_to_install(alice, signed_in, monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    assert "gymnasium[mujoco]" in signed_in.get("/robots/new/?preset=swimmer").text
    run = caught_up(make_run(alice, task=CART | {"environment": "Swimmer-v5", "steps": 7}))
    assert (run.status, "gymnasium[mujoco]" in run.error) == ("failed", True)


def test_a_network_is_distilled_from_its_page_by_its_owner_alone(
    alice, signed_in, outsider, monkeypatch
):
    monkeypatch.setattr(distillation, "EVOLUTION_SECONDS", 0)
    run = caught_up(make_run(alice, task=CART, **NETWORK))
    url = f"/robots/runs/{run.pk}/distil/{result(signed_in, run).context['chosen'].key}/"
    assert outsider.post(url).status_code == 404
    signed_in.post(url)
    assert "still being distilled" in signed_in.post(url, follow=True).text

    teacher, *_, evolved = result(signed_in, run).context["imitation"].result
    page = result(signed_in, run, f"?model={evolved['key']}")
    assert "<math" in page.text and "Distilled: evolved further" in page.text
    assert played(signed_in, page)[0]["reward"] >= evolved["worst"]
    assert evolved["reward"] >= teacher["reward"]
