"""Wrote the samples beside it. It runs only in a checkout of release 0.1 (e2bb800):

    python tests/stored/0.1/make.py

The samples are never written again. Every table is made up here, and every answer is simulated.
"""

import json
import os
import shutil
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
SEARCHES = {
    "voxels": """evaluations = 64
task = { steps = 20, sensors = ["area", "velocity_y"] }
algorithm = { kind = "nsga2", population = 16, offspring = 16 }
""",
    "network": """evaluations = 48
brain = "mlp"
task = { steps = 20, body = "grid" }
algorithm = { kind = "map-elites", cells = 16, offspring = 16 }
""",
    "walker": 'preset = "walker"\nevaluations = 128\ntask = { steps = 10 }\n',
    "cart-pole": 'preset = "cart-pole"\nevaluations = 128\n',
    "maze": 'preset = "point-maze"\nevaluations = 256\n',
}


def flats(rows, seed):
    """A CSV with semicolons, decimal commas, a category, a date, a percentage and a yes/no."""
    rng = np.random.default_rng(seed)
    lines = ["area (m2);town;sold;share;lift;price"]
    for _ in range(rows):
        area, town, days = rng.uniform(30, 140), rng.integers(3), int(rng.integers(900))
        share, lift = rng.integers(5, 60), rng.random() < 0.5
        price = area * (2 + town) + 0.12 * days + 2 * share + 60 * lift + rng.normal(0, 6)
        sold = date(2021, 1, 1) + timedelta(days)
        cells = [f"{area:.2f}", ("Ash", "Birch", "Élm")[town], f"{sold:%d/%m/%Y}", f"{share}%"]
        cells += ["yes" if lift else "no", f"{price:.1f}"]
        lines.append(";".join(cells).replace(".", ","))
    return "\n".join(lines) + "\n"


def write_searches(scratch):
    from mlpie.cli import main

    for name, spec in SEARCHES.items():
        kept, out = HERE / "evolve" / name, scratch / name
        kept.mkdir(parents=True)
        (kept / "spec.toml").write_text(spec)
        assert main(["evolve", str(kept / "spec.toml"), "--threads=1", f"--out={out}"]) == 0
        for file in ("checkpoint.npz", "controller.json"):
            shutil.copy(out / file, kept)
        result = json.loads((out / "result.json").read_text())
        del result["folder"]
        (kept / "result.json").write_text(json.dumps(result) + "\n")


def table_runs(alice, client):
    from mlpie.loop.pacing import Pacing
    from mlpie.preference.settings import EstimatorSettings
    from mlpie.regression.settings import SearchSettings
    from mlpie.runs.models import Run
    from mlpie.runs.tables.task import TableTask
    from tests.runs.tools import SMALL, answer, as_file, caught_up, drain, make_dataset

    dataset = make_dataset(alice, flats(90, seed=1))
    features = ("area (m2)", "town", "sold", "share", "lift")

    def start(title, pacing=SMALL, estimator="bayes", **search):
        task = TableTask("price", features, search=SearchSettings(**search))
        spec = task.spec(EstimatorSettings(estimator), pacing, 0)
        return Run.start(spec, owner=alice, dataset=dataset, title=title)

    done = answer(start("finished", Pacing(30_000, 5000, 500, 10_000, 4000)), 8)
    done.undo(done.last_answer().pair_id)
    done.add(done.problem.read("`area (m2)` * 3 + share"))
    answer(done, 2).finish()
    client.get(caught_up(done).get_absolute_url())
    drain()
    models = client.get(done.get_absolute_url()).context["models"]
    best = max(models, key=lambda model: model["quality"])["key"]
    (HERE / "new.csv").write_text(flats(12, seed=2))
    new = as_file(flats(12, seed=2), "new.csv")
    client.post(f"/runs/{done.pk}/predict/", {"model": best, "file": new})
    drain()
    (HERE / "model.json").write_bytes(client.get(f"/runs/{done.pk}/models/{best}/json/").content)
    (HERE / "taste.json").write_bytes(client.get(f"/tastes/{done.taste.pk}/").content)

    grammar = "<f> ::= <const> | <f> + <const> * <var>"
    others = [
        answer(start("half-answered"), 3),
        answer(start("thesis", estimator="thesis", preset="thesis"), 2),
        answer(start("grammar", grammar=grammar), 2),
    ]
    return done, best, others


def study_under_way(alice, client):
    from tests.survey.reviewing import decide, download
    from tests.survey.studies import Visitor, make_draft, opened

    checks = {"attention_checks": 1, "repeated_pairs": 1, "validation_pairs": 1}
    study = make_draft(
        alice, conditions=("bayes",), id_parameter="sona_id", min_answers=6, max_answers=6, **checks
    )
    study.questions.create(text="Field?", options="Art\nLaw")
    opened(study)

    def join(number):
        visitor = Visitor(study, f"?sona_id={number}").consent()
        return visitor.submit(step="questions", q1="Law").answer_all().start_table()

    first, _, under_way = join(101).complete(), join(102).complete(), join(103)
    for _ in range(2):
        under_way.answer("right")
    under_way.look()
    decide(client, study, person=first.participant.pk)
    decide(client, study, "restore", person=first.participant.pk)
    (HERE / "study-export.zip").write_bytes(download(client, study))
    (HERE / "study-export.json").write_bytes(download(client, study, form="json"))
    return study


def robot_jobs(alice, client):
    from mlpie.runs.models import BACKGROUND
    from mlpie.runs.work.process import work_once
    from tests.runs.robots import ARCHIVES, NETWORK, make_job, make_run
    from tests.runs.tools import caught_up, drain
    from tests.survey.studies import make_draft, opened

    archived = caught_up(make_run(alice, title="archives", **ARCHIVES))
    seeds = make_job(alice, "seeds", seeds=2, evaluations=36, **NETWORK)
    drain()
    for _ in range(2):
        client.get(archived.get_absolute_url())
        client.get(f"/robots/compare/?job={archived.job_id}&job={seeds.pk}")
        drain()
    client.post(f"/robots/runs/{archived.pk}/tests/sensors/")
    drain()

    paused = caught_up(make_run(alice, title="paused"))
    paused.extend()
    paused.pause()
    assert not work_once([BACKGROUND])

    study = make_draft(alice, tables=0, conditions=("bayes",), title="Robots")
    form = {"name": "Walker", "introduction": "It walks.", "evaluations": 128}
    client.post(f"/studies/{study.pk}/tables/new/?robot", form | {"search": paused.job_id})
    assert study.tables.exists()
    opened(study)
    return archived, seeds


def queue_work(alice, client, done, best, others, study, archived, seeds):
    """One of each kind that a page orders, with no worker to take it."""
    from mlpie.runs.models import Chore
    from mlpie.runs.robots import orders
    from mlpie.runs.tables.problem import MEASURE_YARDSTICKS
    from tests.runs.tools import as_file, cars
    from tests.survey.reviewing import url

    client.post("/tables/", {"file": as_file(cars(seed=3), "queued.csv")})
    new = as_file(flats(12, seed=2), "new.csv")
    client.post(f"/runs/{done.pk}/predict/", {"model": best, "file": new})
    client.post("/tastes/pool/", {"runs": [done.pk, others[0].pk]})
    client.get(others[0].get_absolute_url())
    Chore.order(MEASURE_YARDSTICKS, run=others[0])
    client.post(url(study, "export"), {"form": "json"})
    client.post(url(study, "taste"))

    maps = client.get(f"/robots/runs/{archived.pk}/archives/?taste").json()
    cell = {"archive": "body", "cell": maps["body"]["elites"][0]["cell"]}
    client.post(f"/robots/runs/{archived.pk}/cell/", cell)
    orders.recording_of(archived, archived.scorecards.last().key)
    archived.chores.filter(function=orders.RETEST).last().start(urgent=False)
    archived.chores.filter(function=orders.TEST_DIFFERENCES).last().start()
    run = seeds.runs.earliest("created_at")
    client.post(f"/robots/runs/{run.pk}/tests/sensors/")
    client.post(f"/robots/analyse/?job={seeds.pk}")
    client.post(f"/robots/runs/{archived.pk}/distil/{archived.scorecards.first().key}/")
    others[0].answer(others[0].current_pair().pk, "tie")


def expectations(done, scratch):
    """What 0.1 read from these samples, in plain values."""
    from mlpie import Estimator, Formula, Taste
    from mlpie.formula.tree import shown_from_json
    from mlpie.regression.model import Model
    from mlpie.regression.predictions import predict_file
    from mlpie.runs.models import Chore, Run

    def predictions(card):
        train, out = done.problem.train, scratch / "out.csv"
        model = Model.from_json(card.data["model"])
        predict_file(model, train.variables, train.target, HERE / "new.csv", out)
        rows = out.read_text("utf-8-sig").splitlines()[1:]
        cells = [row.rpartition(";")[2].replace(",", ".") for row in rows]
        return [float(cell) if cell else None for cell in cells]

    def texts(stored):
        return [str(formula) for formula in shown_from_json(stored)]

    texts_to_score = ["x", "x * y + 2", "log(x) / y", "sqrt(exp(x))", "max(x, y) - 3.5 * x^2"]
    estimator = Estimator(prior=Taste.load(HERE / "taste.json"))
    scores = estimator.score([Formula.parse(text) for text in texts_to_score])
    return {
        "runs": {
            str(run.pk): {
                "title": run.title,
                "status": run.status,
                "answers": list(run.answers.order_by("pk").values_list("choice", flat=True)),
                "evaluations": run.evaluations,
                "front": [texts(model["formulas"]) for model in run.checkpoint.front],
                "models": {card.key: texts(card.data["formulas"]) for card in run.scorecards.all()},
            }
            for run in Run.objects.all()
        },
        "predictions": {card.key: predictions(card) for card in done.scorecards.all()},
        "queued": sorted(Chore.objects.exclude(queue="").values_list("function", flat=True)),
        "taste_scores": dict(zip(texts_to_score, scores.tolist(), strict=True)),
    }


def make(scratch):
    home = scratch / "home"
    home.mkdir()
    (home / "secret-key").write_text("a-sample-that-guards-nothing-" * 3)
    os.environ |= {"MLPIE_HOME": str(home), "OMP_NUM_THREADS": "1"}
    sys.path.insert(0, str(HERE.parents[2]))
    from mlpie.cli.site import open_site

    open_site()
    from django.contrib.auth.models import User
    from django.db import connection
    from django.test import Client
    from django.test.utils import setup_test_environment

    from mlpie.site.backup.archive import back_up

    setup_test_environment()
    alice, client = User.objects.create_superuser("alice"), Client()
    client.force_login(alice)
    write_searches(scratch)
    done, best, others = table_runs(alice, client)
    study = study_under_way(alice, client)
    queue_work(alice, client, done, best, others, study, *robot_jobs(alice, client))
    expected = expectations(done, scratch) | {"exported_model": best}
    (HERE / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    back_up(HERE / "backup.zip")
    connection.close()
    shutil.make_archive(str(HERE / "data-folder"), "zip", home)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder))
