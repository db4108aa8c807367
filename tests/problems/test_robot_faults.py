"""Jobs off the straight path: mixed states, comparisons, stopping, and limits."""

import itertools

import pytest

from mlpie.control.imitation import distillation
from mlpie.errors import InputError
from mlpie.preference.bayes import Estimator
from mlpie.problems.robots import tasks
from mlpie.problems.robots.comparison import JobStanding
from mlpie.problems.robots.worker import sharing
from mlpie.runs.models import Job, Run, SavedTaste
from mlpie.work.leases import BACKGROUND
from mlpie.work.turns import work_once
from tests.problems.robots import as_sent, make_job, make_run, tiny
from tests.problems.test_gym_pages import CART, without_taichi  # noqa: F401
from tests.problems.test_robot_pages import result
from tests.runs.tools import caught_up, drain

SMALL = {"task": CART, "evaluations": 20}


def compared(client, *jobs):
    return client.get("/robots/compare/?" + "&".join(f"job={job.pk}" for job in jobs))


def test_every_page_opens_for_every_mix_of_states(alice, signed_in):
    job = make_job(alice, seeds=2, **SMALL)
    first, second = job.runs.all()
    caught_up(first)
    for mix in itertools.combinations(Run.Status.values, 2):
        for run, status in zip((first, second), mix, strict=True):
            Run.objects.filter(pk=run.pk).update(status=status)
        for page in (signed_in.get("/robots/"), signed_in.get(job.get_absolute_url())):
            assert page.status_code == 200, mix
    assert "1 failed" in compared(signed_in, job).text


def test_one_set_of_seeds_counts_and_other_tasks_get_no_verdict(alice, signed_in):
    job, twin = (make_job(alice, seeds=3, **SMALL) for _ in range(2))
    other = make_job(alice, **SMALL | {"task": CART | {"steps": 9}})
    drain()
    extended, cut, _ = job.runs.order_by("created_at")
    extended.extend()
    extended.cancel()
    Run.objects.filter(pk=cut.pk).update(status="cancelled", evaluations=5)
    standing = JobStanding(job)
    assert [seed.counts for seed in standing.seeds] == [True, False, True]
    assert len(standing.compared) == len(standing.rewards) == 2 and standing.is_fresh
    page = compared(signed_in, job, twin, other)
    assert "2 <small>of 3" in page.text and "different tasks" in page.text
    assert [(each.first, each.second) for each in page.context["tested"]] == [("A", "B")]
    assert 'id="resume"' in signed_in.get(job.get_absolute_url()).text


def test_a_job_like_this_has_its_repeats_and_its_taste_and_says_which_ran(alice, signed_in):
    def save(title):
        return SavedTaste.objects.create(
            owner=alice, name=title, data=Estimator().taste().to_json()
        )

    def start(query="", **changes):
        sent = as_sent(alice, tiny(**SMALL)) | changes
        assert signed_in.post(f"/robots/new/{query}", sent).status_code == 302
        return Job.objects.first()

    plain, terse = start(seeds=3, seed=7, taste=""), save("Terse")
    tasteful = start(taste=terse.pk)
    save("Newer")
    initial = signed_in.get(f"/robots/new/?like={plain.pk}").context["form"].initial
    assert (initial["seeds"], initial["seed"], initial["taste"]) == (3, 7, "")
    form = signed_in.get(like := f"/robots/new/?like={tasteful.pk}").context["form"]
    again = start(f"?like={tasteful.pk}", taste=form.initial["taste"])
    assert again.runs.get().setup.spec == tasteful.runs.get().setup.spec
    caught_up(again.runs.get())
    assert "Taste: Terse" in signed_in.get(again.get_absolute_url()).text
    assert "Terse" in signed_in.get(f"/robots/compare/file/?job={again.pk}").text
    terse.delete()
    assert "since forgotten" in signed_in.get(like).text


@pytest.mark.parametrize(
    ("brain", "note"),
    [
        ("cgp", "has no genes for it"),
        ({"max_size": 2}, "it has 3 parts, and this search"),
        ("trees", ""),
    ],
)
def test_the_page_says_why_a_typed_formula_cannot_join_the_search(alice, signed_in, brain, note):
    run = caught_up(make_run(alice, brain=brain, **SMALL))
    page = signed_in.post(
        f"/runs/{run.pk}/formula/", {"formula": "pole_angle + pole_spin"}, follow=True
    )
    assert note in page.text and ("cannot build on it" in page.text) == bool(note)


def test_tests_and_distilling_can_be_stopped_and_earlier_pupils_stay(alice, signed_in, monkeypatch):
    monkeypatch.setattr(
        distillation.DistilSettings.__init__,
        "__kwdefaults__",
        {"size": 7, "rounds": 0, "evaluations": 5, "seed": 0},
    )
    run = caught_up(make_run(alice, **SMALL))
    first, second = (each.card.key for each in result(signed_in, run).context["models"][:2])
    base, chosen = f"/robots/runs/{run.pk}", f"{run.get_absolute_url()}?model={first}"
    started = signed_in.post(f"{base}/tests/robustness/", headers={"Referer": chosen})
    assert started.url == f"{chosen}#tests"
    signed_in.post(f"{base}/distil/{first}/")
    assert all(f'id="stop-{k}"' in signed_in.get(chosen).text for k in ("robustness", "distil"))
    for work in ("robustness", "distil"):
        signed_in.post(f"{base}/stop/{work}/")
    assert not run.tasks.of(tasks.PlanTest, tasks.Distil).pending()
    assert all(f'id="{k}"' in signed_in.get(chosen).text for k in ("test-robustness", "distil"))

    signed_in.post(f"{base}/tests/robustness/")
    for key in (first, second, second):
        signed_in.post(f"{base}/distil/{key}/")
        drain()
    page = result(signed_in, run)
    assert page.context["distilled"] == [first, second] and "a delay of 3 steps" in page.text
    tested = result(signed_in, run, f"?model={page.context['tests'][0]['groups'][0]['key']}")
    assert "In that test" in tested.text and "In the search</dt>" not in tested.text


def test_a_cancelled_generation_is_dropped_in_its_midst(alice, monkeypatch):
    run, seen = (
        make_run(alice, task=CART, algorithm={"kind": "ga", "population": 400}, evaluations=400),
        [],
    )
    monkeypatch.setattr(sharing, "PIECE_SECONDS", 1e-3)
    monkeypatch.setattr(sharing, "LOOK_SECONDS", 0)

    def evaluate(batch, real=sharing.evaluation.evaluate):
        Run.objects.get(pk=run.pk).cancel()
        seen.extend(batch["genes"])
        return real(batch)

    monkeypatch.setattr(sharing.evaluation, "evaluate", evaluate)
    work_once([BACKGROUND])
    assert 0 < len(seen) < 20


def test_a_large_network_is_estimated_by_its_weights_and_refused_past_the_limit():
    def spec(hidden, population):
        brain, algorithm = (
            {"kind": "mlp", "hidden": hidden},
            {"kind": "ga", "population": population},
        )
        return tiny(task=CART, brain=brain, algorithm=algorithm)

    assert spec([215, 215], 64).seconds_each > 5 * spec([4], 64).seconds_each
    with pytest.raises(InputError, match="holds at most 20,000,000 weights"):
        spec([215, 215], 2000)
