"""The README's walk-throughs and the manual's links. live/test_study_browser.py walks a study."""

import json
import re
import runpy
from pathlib import Path

import pandas as pd
import pytest
from django.urls import reverse
from sklearn.metrics import r2_score

import simulator
from mlpie.cli import main
from tests import readme
from tests.programs import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mlpie(words, *more):
    assert words[0] == "mlpie"
    assert main([*words[1:], "--threads=1", *more] if more else words[1:]) == 0


def test_a_table_is_fitted_and_predicted(signed_in, capsys):
    download = signed_in.get(reverse("example-file", args=["auto-mpg"]))
    Path(re.search('filename="(.*)"', download["Content-Disposition"])[1]).write_bytes(
        download.content
    )
    fit, predict = readme.commands("Fit a table")
    mlpie(fit, "--evaluations=2000")
    assert "Gradient boosting" in Path("cars/report.html").read_text(encoding="utf-8")
    mlpie(predict)
    cars = pd.read_csv("predictions.csv")
    assert r2_score(cars["mpg"], cars["predicted mpg"]) > 0.8

    capsys.readouterr()
    (code,) = readme.blocks("Fit a table", "python")
    exec(code, names := {})
    assert names["model"].score(cars, cars["mpg"]) > 0.8
    assert "weight" in capsys.readouterr().out


def test_a_pole_is_balanced_by_the_download(capsys):
    evolve, (python, policy), _ = readme.commands("Evolve a controller")
    mlpie(evolve, "--evaluations=200", "--json")
    reward = json.loads(capsys.readouterr().out)["best"]["reward"]
    runpy.run_path(policy, run_name="__main__")
    printed = re.search(r"\d+\.\d+", capsys.readouterr().out)[0]
    assert (python, float(printed)) == ("python", pytest.approx(reward, abs=0.06))
    assert reward > 100  # Pushing at random earns about 22.


@pytest.mark.skipif(not simulator.available(), reason="Taichi is not installed")
def test_a_robot_is_evolved():
    mlpie(readme.commands("Evolve a controller")[-1], "--evaluations=32")
    assert simulator.load_robot("walker/body.npz").actuators.any()
    assert "action" in Path("walker/formulas.txt").read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_of_the_manual_leads_somewhere():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^) ]+)\)", page.read_text(encoding="utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken
