"""The pages of robot jobs, without a browser."""

import csv
import gzip
import io
import json
import re
import zipfile

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import simulator
from mlpie import Estimator, Formula
from mlpie.control.solution import Solution
from mlpie.preference.phi import phi
from mlpie.problems.robots import tasks
from mlpie.problems.robots.comparison import JobStanding
from mlpie.problems.robots.spec import RobotSpec
from mlpie.problems.robots.worker import results, sharing
from mlpie.runs.models import Checkpoint, Job, Run
from mlpie.runs.worker import scoring
from tests.problems.robots import ARCHIVES, NETWORK, make_job, make_run, tiny
from tests.runs.tools import caught_up, drain, listed

pytestmark = pytest.mark.skipif(not simulator.available(), reason="Taichi is not installed")


def settled(client, url):
    """The page, once all that it has ordered is done."""
    for _ in range(4):
        drain()
        page = client.get(url)
        if "data-again" not in page.text:
            return page
    raise AssertionError("The page never stops changing.")


def result(client, run, query=""):
    return settled(client, run.get_absolute_url() + query)


def played(client, page):
    """The recordings that the page's player is given."""
    urls = re.findall('data-recording="([^"]+)"', page.text)
    for url in urls:
        client.get(url)
    drain()
    return [json.loads(gzip.decompress(client.get(url).content)) for url in urls]


def compare_url(*jobs):
    return "/robots/compare/?" + "&".join(f"job={job.pk}" for job in jobs)


@pytest.fixture
def robot(alice):
    return caught_up(make_run(alice))


def test_the_robot_that_plays_is_the_one_that_is_shown_and_downloaded(robot, signed_in):
    page = result(signed_in, robot)
    chosen = page.context["chosen"]
    [recording] = played(signed_in, page)
    assert recording["reward"] == chosen.quality
    assert len(recording["frames"]) == 21
    assert '<mi class="var">action</mi>' in page.text

    base = f"/runs/{robot.pk}/models/{chosen.key}"
    archive = zipfile.ZipFile(io.BytesIO(signed_in.get(f"{base}/zip/").content))
    solution = Solution.from_detail(json.loads(archive.read("controller.json")))
    assert solution.record()["frames"] == recording["frames"]
    assert page.context["recording"].result == solution.figures()
    assert signed_in.get(f"{base}/policy-py/").content == archive.read("policy.py")
    body = np.load(io.BytesIO(signed_in.get(f"{base}/body-npz/").content))
    assert body["arr_0"].tolist() == [[3, 3, 3, 3], [3, 3, 3, 3], [4, 0, 0, 4]]


def test_a_second_robot_plays_beside_the_first(robot, signed_in):
    first, *_, last = listed(result(signed_in, robot))
    page = result(signed_in, robot, f"?model={first.key}&beside={last.key}")
    rewards = [recording["reward"] for recording in played(signed_in, page)]
    assert rewards == [first.quality, last.quality]
    assert len(played(signed_in, result(signed_in, robot, "?beside=%00&model=none"))) == 1


def test_a_network_has_a_page_but_takes_no_formula(alice, signed_in):
    run = caught_up(make_run(alice, **NETWORK))
    page = result(signed_in, run)
    assert "and no formula" in page.text
    assert "Try your own formula" not in page.text
    assert played(signed_in, page)[0]["reward"] == page.context["history"][-1]["best"]
    assert signed_in.post(f"/runs/{run.pk}/formula/", {"formula": "1"}).status_code == 400


def test_a_typed_controller_is_tried_and_listed(robot, signed_in):
    assert signed_in.post(f"/runs/{robot.pk}/formula/", {"formula": "smell"}).status_code == 400
    signed_in.post(f"/runs/{robot.pk}/formula/", {"formula": "action = 3 * velocity_y"})
    [typed] = listed(result(signed_in, robot), typed=True)
    page = result(signed_in, robot, f"?model={typed.key}")
    assert "Your controller" in page.text
    assert played(signed_in, page)[0]["reward"] == typed.quality != 0


def test_a_cell_of_an_archive_plays_its_elite(alice, signed_in):
    run = caught_up(make_run(alice, **ARCHIVES))
    archives = signed_in.get(f"/robots/runs/{run.pk}/archives/").json()
    assert set(archives) == {"brain", "body", "behaviour"}
    elite = min(archives["body"]["elites"], key=lambda elite: elite["reward"])
    url = f"/robots/runs/{run.pk}/cell/"
    key = signed_in.post(url, {"archive": "body", "cell": elite["cell"]}).json()["key"]
    assert "Fetching that controller" in signed_in.get(f"/runs/{run.pk}/?model={key}").text
    page = result(signed_in, run, f"?model={key}")
    assert f"From cell {elite['cell']} of the body archive" in page.text
    assert played(signed_in, page)[0]["reward"] == elite["reward"]
    for wrong in ({"archive": "body", "cell": 16}, {"archive": "nose", "cell": 0}, {}):
        assert signed_in.post(url, wrong).status_code == 404


def test_archives_are_scored_by_phi_and_by_a_taste_that_was_saved_later(alice, signed_in):
    run = caught_up(make_run(alice, **ARCHIVES))
    url = f"/robots/runs/{run.pk}/archives/?taste"
    assert "Your taste (steer a job first)" in result(signed_in, run).text
    assert "taste" not in signed_in.get(url).json()["body"]["elites"][0]

    estimator = Estimator()
    estimator.tell(Formula.parse("sin(sin(area))"), Formula.parse("area"))
    saved = alice.tastes.create(name="Mine", personal=True, data=estimator.taste().to_json())
    assert "steer a job first" not in result(signed_in, run).text
    assert [signed_in.get(url).status_code for _ in range(2)] == [202, 202]
    drain()
    scored = signed_in.get(url)
    engine, elites = results._engine(run), scored.json()["body"]["elites"]
    models = [engine.population.archives["body"].elites[each["cell"]].shown for each in elites]
    mine = Estimator(engine.variables, engine.operators, prior=saved.taste).score(models)
    assert [each["phi"] for each in elites] == [phi(model) for model in models]
    assert (scored.status_code, [each["taste"] for each in elites]) == (200, pytest.approx(mine))

    saved.save()  # As after another answer.
    assert signed_in.get(url).status_code == 202
    drain()
    assert signed_in.get(url).status_code == 200
    assert run.tasks.of(tasks.ScoreArchives).count() == 1


def test_a_steered_run_scores_its_own_archives_and_networks_have_no_scores(alice, signed_in):
    steered = caught_up(make_run(alice, asking=True, **ARCHIVES))
    archives = signed_in.get(f"/robots/runs/{steered.pk}/archives/?taste").json()
    assert {"phi", "taste"} < archives["brain"]["elites"][0].keys()
    opaque = caught_up(make_run(alice, brain="mlp", **ARCHIVES))
    assert 'value="phi"' not in result(signed_in, opaque).text


def test_waves_without_sensors_can_be_distilled_from_their_page(alice, signed_in):
    blind = {"task": {"steps": 20, "sensors": []}, "brain": "phases", "evaluations": 16}
    assert 'id="distil"' in result(signed_in, caught_up(make_run(alice, **blind))).text


def test_a_sensor_test_lists_each_sensor_and_plays_its_episode(robot, signed_in):
    signed_in.post(f"/robots/runs/{robot.pk}/tests/sensors/")
    test = result(signed_in, robot).context["tests"][2]
    names = [task.arguments["name"] for task in test["conditions"]]
    assert names == ["area", "velocity_x", "velocity_y"]
    assert any(c.result[0]["reward"] != c.result[0]["before"] for c in test["conditions"])
    winner = test["conditions"][2].result[1]
    page = result(signed_in, robot, f"?model={winner['key']}")
    assert "Tested without velocity_y" in page.text
    assert played(signed_in, page)[0]["reward"] == winner["reward"]


def test_a_test_of_changed_physics_gives_the_share_that_is_kept(robot, signed_in):
    signed_in.post(f"/robots/runs/{robot.pk}/tests/robustness/")
    page = result(signed_in, robot)
    test = page.context["tests"][1]
    rewards = {task.arguments["name"]: task.result[0]["reward"] for task in test["conditions"]}
    assert len(set(rewards.values())) == 9 and test["usual"] == rewards["no change"]
    assert (
        f"<small>{max(rewards['gravity × 2'], 0) / rewards['no change']:z.0%}</small>" in page.text
    )
    assert "With gravity and friction ±30%" in page.text and "Simulated on: " in page.text


def test_a_robust_search_lists_reward_against_robustness(alice, signed_in):
    run = make_run(alice, evaluations=32, task={"steps": 10, "robustness": 0.5})
    assert "When the search has ended" in signed_in.get(run.get_absolute_url()).text
    drain()
    page = result(signed_in, run)
    rows = page.context["trade_off"].result
    assert all(row["worst"] <= row["usual"] and f"traded-{row['key']}" in page.text for row in rows)
    assert run.scorecards.get(key=rows[-1]["key"]).model.quality == rows[-1]["worst"]


def test_a_transfer_test_is_of_the_search_as_it_stood(robot, signed_in):
    url = f"/robots/runs/{robot.pk}/tests/transfer/"
    signed_in.post(url)
    robot.extend()
    assert "has stopped" in signed_in.post(url, follow=True).text
    robot.tasks.of(tasks.PlanTest).update(urgent=False, queue="")
    drain()
    robot.tasks.of(tasks.PlanTest).get().start(tasks.PlanTest("transfer", 96))
    page = result(signed_in, robot)
    assert len(page.context["tests"][0]["conditions"]) == 20
    assert "The search went on before this was tried." in page.text
    assert "Run the test again" in page.text


def test_jobs_are_compared_over_their_seeds(alice, signed_in):
    jobs = make_job(alice, "=1+1 <b>", seeds=3), make_job(alice, seeds=3, evaluations=48, **NETWORK)
    page = settled(signed_in, compare_url(*jobs))
    assert "=1+1 &lt;b&gt;" in page.text
    assert len(played(signed_in, page)) == 2

    text = signed_in.get(compare_url(*jobs).replace("/?", "/file/?")).text
    rows = list(csv.DictReader(io.StringIO(text)))
    assert rows[0]["job"] == "'=1+1 <b>"
    best = {
        (row["letter"], row["seed"]): float(row["best"])
        for row in rows
        if int(row["evaluations"]) <= 48
    }
    a, b = ([best[letter, seed] for seed in "012"] for letter in "AB")
    [tested] = page.context["tested"]
    assert (tested.u, tested.p) == tuple(mannwhitneyu(a, b))
    curve = page.context["curves"][1]
    ends = [curve[name][-1] for name in ("lower", "median", "upper")]
    assert ends == pytest.approx(np.percentile(b, [25, 50, 75]))


def test_a_cancelled_seed_does_not_hold_the_others_back(alice):
    job = make_job(alice, seeds=2, evaluations=32)
    drain()
    Run.objects.filter(pk=job.runs.first().pk).update(status="cancelled", evaluations=16)
    assert len(JobStanding(job).compared) == 1
    job.runs.update(status="cancelled", evaluations=16)
    assert len(JobStanding(job).compared) == 2


def test_a_job_is_paused_resumed_repeated_cancelled_and_deleted_as_one(alice, signed_in):
    job = make_job(alice, seeds=2)
    url = job.get_absolute_url()

    def after(path, **data):
        page = signed_in.post(url + path, data, follow=True)
        return page.text, sorted(job.runs.values_list("status", flat=True))

    assert after("control/pause/")[1] == ["paused"] * 2
    assert after("repeat/", seeds=1)[1] == ["active", "paused", "paused"]
    assert "More seeds: Enter a whole number" in after("repeat/", seeds="x")[0]
    assert after("control/resume/")[1] == ["active"] * 3
    assert after("control/cancel/")[1] == ["cancelled"] * 3
    assert signed_in.post(url + "control/extend/").status_code == 404
    assert after("delete/")[1] == []


def test_a_job_goes_with_its_last_run_and_is_not_among_the_tables(robot, signed_in):
    assert robot.title not in signed_in.get("/").text
    assert robot.job.title in signed_in.get("/robots/").text
    assert signed_in.post(f"/runs/{robot.pk}/delete/").url == "/robots/"
    assert not Job.objects.exists()


def test_watching_a_long_job_gathers_only_so_many_cards_and_recordings(
    robot, signed_in, monkeypatch
):
    monkeypatch.setattr(scoring, "KEPT_CARDS", 1)
    monkeypatch.setattr(tasks, "KEPT_RECORDINGS", 2)
    for key in ("a", "b", "c"):
        robot.scorecards.create(key=key, data={})
    robot.scorecards.create(key="d", data={"origin": "A cell"})
    models = listed(result(signed_in, robot))
    kept = set(robot.scorecards.values_list("key", flat=True))
    assert kept == {"c", "d", *(model.key for model in models)}
    assert len(models) > 2
    for model in models:
        result(signed_in, robot, f"?model={model.key}")
    assert robot.tasks.of(tasks.RecordEpisode).count() == 2


def test_a_pair_names_its_outputs_and_shows_where_its_sensors_are(alice, signed_in):
    task = {"steps": 20, "architecture": "messaging"}
    run = caught_up(make_run(alice, asking=True, task=task))
    pair = signed_in.get(f"/runs/{run.pk}/compare/").context["state"]["pair"]
    outputs = re.findall(
        r"(\w+) *=", re.sub("<[^>]*>", "", pair["left"].replace('<div class="math"', " <div"))
    )
    assert outputs == [name for name, _ in pair["legend"][:2]] == ["action", "message1"]
    assert all(meaning for _, meaning in pair["legend"])
    sensors = [name for name, _ in pair["legend"][2:] if name.isidentifier()]
    assert pair["diagram"].count("<b>") == len(sensors)


@pytest.mark.parametrize(
    ("architecture", "name", "place"),
    [("distributed", "area_down_left", 6), ("centralised", "area_r2_c3", 11)],
)
def test_the_diagram_puts_a_sensor_in_its_voxel(architecture, name, place):
    diagram = RobotSpec(tiny(task={"architecture": architecture})).wiring.diagram([name])
    cells = re.findall("<td.*?</td>", diagram)
    assert [index for index, cell in enumerate(cells) if "<b>area</b>" in cell] == [place]


def test_without_taichi_the_pages_and_the_job_say_so(alice, signed_in, monkeypatch):
    for module in (simulator, simulator.backend):
        monkeypatch.setattr(module, "available", lambda: False)
    monkeypatch.setattr(sharing, "_warm", set())
    for url in ("/robots/", "/robots/new/"):
        assert "need Taichi, which is not installed" in signed_in.get(url).text
    run = caught_up(make_run(alice))
    assert "need Taichi, which is not installed" in result(signed_in, run).text
    assert (run.status, Checkpoint.objects.count()) == ("failed", 0)
    assert signed_in.get(run.job.get_absolute_url()).status_code == 200


def test_an_outsider_reaches_nothing(robot, signed_in, outsider, client):
    key = result(signed_in, robot).context["chosen"].key
    job, run = robot.job.get_absolute_url(), f"/robots/runs/{robot.pk}/"
    query = f"?job={robot.job_id}"
    gets = [job, f"{job}delete/", f"{run}archives/", f"{run}recordings/{key}/"]
    gets += [f"/robots/compare/{query}", f"/robots/compare/file/{query}"]
    gets += [f"/robots/new/?like={robot.job_id}", f"/runs/{robot.pk}/models/{key}/zip/"]
    posts = [f"{job}control/pause/", f"{job}repeat/", f"{job}delete/", f"{run}cell/"]
    posts += [f"{run}tests/sensors/", f"/robots/new/estimate/?like={robot.job_id}"]
    for method, urls in (("get", gets), ("post", posts)):
        for url in urls:
            assert getattr(outsider, method)(url).status_code == 404, url
            assert getattr(client, method)(url).url.startswith("/sign-in/"), url
    assert all(signed_in.get(url).status_code == 200 for url in gets)
    assert robot.job.title not in outsider.get("/robots/").text
    assert signed_in.get("/robots/compare/?job=1").status_code == 404
    assert "Tick the jobs" in signed_in.get("/robots/compare/", follow=True).text
