"""Analyses on the pages of one job and of several."""

import re
from statistics import median

import pytest

import simulator
from mlpie.problems.robots.analyses import Analyse
from mlpie.runs.models import BackgroundTask
from tests.problems.robots import NETWORK, make_job
from tests.problems.test_robot_pages import compare_url, settled
from tests.runs.tools import drain

pytestmark = pytest.mark.skipif(not simulator.available(), reason="Taichi is not installed")

HEBBIAN = NETWORK | {"brain": "hebbian", "evaluations": 20}


def analyse_url(*jobs):
    return compare_url(*jobs).replace("compare", "analyse")


def rows_of(page):
    found = page.context["analyses"]["found"]
    return {task.arguments["name"]: task.result["rows"] for _, task in found}


def test_a_job_is_analysed_over_its_seeds_and_again_once_it_has_changed(alice, signed_in):
    job = make_job(alice, seeds=3, evaluations=16)
    url = job.get_absolute_url()
    assert "no result to analyse" in signed_in.post(analyse_url(job), follow=True).text
    assert ">Analyse</button>" in settled(signed_in, url).text
    assert signed_in.post(analyse_url(job)).url == f"{url}#analyses"
    assert "Analysing…" in signed_in.get(url).text
    page = settled(signed_in, url)
    rows = rows_of(page)
    assert list(rows) == ["efficiency", "terrain", "gaits"] and 'id="analyse"' not in page.text
    best = [seed.latest["best"] for seed in page.context["standing"].seeds]
    assert [(row["seed"], row["cells"][0]) for row in rows["efficiency"]] == [
        (seed, f"{each:.2f}") for seed, each in [*enumerate(best), (None, median(best))]
    ]

    signed_in.post(f"{url}repeat/", {"seeds": 1})
    assert "Analyse again" in settled(signed_in, url).text
    signed_in.post(analyse_url(job))
    job.runs.latest("created_at").delete()
    assert "deleted before it was analysed" in settled(signed_in, url).text
    assert BackgroundTask.objects.of(Analyse).count() == 3


def test_each_analysis_takes_the_jobs_that_it_fits_and_only_the_owner_sees_it(
    alice, signed_in, outsider, client
):
    jobs = make_job(alice, evaluations=16), make_job(alice, **HEBBIAN)
    drain()
    assert signed_in.post(analyse_url(*jobs)).url == f"{compare_url(*jobs)}#analyses"
    page = settled(signed_in, compare_url(*jobs))
    letters = {name: "".join(row["group"] for row in rows) for name, rows in rows_of(page).items()}
    assert (letters["gaits"], letters["learning"], letters["specialisation"]) == ("AB", "B", "B")
    assert not rows_of(signed_in.get(jobs[0].get_absolute_url()))

    pictures = re.findall('<img src="([^"]+)"', page.text)
    assert [signed_in.get(url).content[:4] for url in pictures] == [b"\x89PNG"] * 2
    for method, url in (("get", pictures[0]), ("post", analyse_url(*jobs))):
        assert getattr(outsider, method)(url).status_code == 404
        assert getattr(client, method)(url).url.startswith("/sign-in/")
