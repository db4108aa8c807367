import csv
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import simulator
from mlpie import Taste, evolve
from mlpie.cli import main
from mlpie.control.engine import ControlEngine
from mlpie.control.folder import FolderSearch
from mlpie.control.presets import parse_spec
from mlpie.formula import Formula
from mlpie.loop.unattended import CHECKPOINT
from mlpie.search.engine import Candidate
from mlpie.stored import unpack

SPEC = """
evaluations = 160
screening = 0.5
task = { steps = 20, sensors = ["area", "velocity_y"] }
algorithm = { kind = "nsga2", population = 16, offspring = 16 }
"""
# Saves after every slice, and is killed within the fourth.
KILLED = """
import os, sys
from mlpie.cli import main
from mlpie.control import folder
from mlpie.loop import unattended
unattended.SAVE_SECONDS, unattended.SAVE_SHARE = 0, 1e9
advance = folder.ControlEngine.advance
def advance_and_die(engine, *more):
    advance(engine, *more)
    if engine.evaluations > 40:
        os.kill(os.getpid(), 9)
folder.ControlEngine.advance = advance_and_die
main(sys.argv[1:])
"""

needs_taichi = pytest.mark.skipif(not simulator.available(), reason="Taichi is not installed")


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.setenv("MLPIE_HOME", str(tmp_path / "home"))
    (tmp_path / "spec.toml").write_text(SPEC)
    return ["evolve", str(tmp_path / "spec.toml"), "--threads", "1", "--seed", "3", "--json"]


@pytest.fixture(scope="module")
def undisturbed():
    engine = ControlEngine(parse_spec(SPEC), 3)
    engine.advance(160)
    return engine


def result_of(command, capsys):
    assert main(command) == 0
    printed = capsys.readouterr()
    return json.loads(printed.out), printed.err


@needs_taichi
def test_it_stops_at_ctrl_c_and_goes_on_to_the_same_result(
    command, undisturbed, capsys, monkeypatch
):
    def interrupted(engine, *more, advance=ControlEngine.advance):
        if engine.evaluations == 16:
            signal.raise_signal(signal.SIGINT)
        advance(engine, *more)

    monkeypatch.setattr(ControlEngine, "advance", interrupted)
    assert main(command) == 130
    assert "Stopped at 32 evaluations" in capsys.readouterr().err
    result, progress = result_of([*command, "--sensors"], capsys)
    assert "Going on from 32 evaluations" in progress and "best reward" in progress
    best = result["best"]
    assert (result["evaluations"], best["search_reward"]) == (160, undisturbed.suggested().reward)
    assert best["size"] == sum(Formula.parse(text).size for text in best["formulas"])
    assert best["body"] == [[3, 3, 3, 3], [3, 3, 3, 3], [4, 0, 0, 4]]
    assert list(result["sensors"]) == ["area", "velocity_y"]

    assert main(command[:-1]) == 0
    assert f"action = {best['formulas'][0]}" in capsys.readouterr().out


@needs_taichi
def test_it_survives_a_kill(command, undisturbed, capsys, tmp_path):
    command += ["--out", str(out := tmp_path / "out")]
    assert subprocess.run([sys.executable, "-c", KILLED, *command]).returncode == -signal.SIGKILL
    assert unpack((out / CHECKPOINT).read_bytes())["engine"]["evaluations"] == 36
    result, _ = result_of(command, capsys)
    assert result == json.loads((out / "result.json").read_text())
    assert json.loads((out / "front.json").read_text()) == [
        c.to_json() for c in undisturbed.front()
    ]
    history = list(csv.DictReader((out / "history.csv").read_text().splitlines()))
    assert [float(row["median"]) for row in history] == [r["median"] for r in undisturbed.history()]
    assert {"policy.py", "body.npz", "formulas.txt"} < {path.name for path in out.iterdir()}


@needs_taichi
def test_seconds_count_over_all_sittings(tmp_path):
    def sitting(seconds):
        ticks = iter(range(1000))
        search, shares = FolderSearch(tmp_path, parse_spec(SPEC), 0), []
        search.run(seconds, shares.append, lambda: next(ticks) / 8)
        return len(shares), search.checkpoint.seconds

    assert [sitting(0.5), sitting(0.5), sitting(0.75)] == [(4, 0.5), (0, 0.5), (2, 0.75)]


def test_a_taste_that_the_first_release_saved_ranks_the_front(capsys, tmp_path):
    (path,) = Path(__file__).parents[1].glob("stored/0.1/*taste*.json")
    command = ["evolve", "--preset=cart-pole", "--evaluations=64", f"--out={tmp_path}", "--json"]
    result_of([*command, "--threads=1", f"--taste={path}"], capsys)
    front = [*map(Candidate.from_json, json.loads((tmp_path / "front.json").read_text()))]
    expected = Taste.load(path).score([each.formulas for each in front])
    assert [each.readability for each in front] == pytest.approx(expected)
    assert main(command) == 2
    assert "another taste" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "one of the arguments"),
        (["--preset", "runner"], "preset: must be one of "),
        (["missing.toml"], "Cannot read missing.toml"),
        (["empty.toml"], "empty.toml sets nothing"),
        (["--preset", "biped", "--seconds", "nan"], "--seconds must be"),
        (["--preset", "biped", "--seed", "-1"], "--seed must be"),
        (["--preset", "biped", "--evaluations", "0"], "evaluations: must be a whole number"),
        (["--preset", "biped", "--body", "file"], "not a usable robot file"),
        (["--preset", "point-maze", "--body", "file"], "--body is for voxel robots"),
        (["--preset", "cart-pole", "--transfer"], "--transfer is for voxel robots"),
        (["--preset", "biped", "--out", "file"], "Cannot write to file"),
        (["--preset", "biped", "--out", "other"], "another spec"),
        (["--preset", "biped", "--out", "broken"], "Start again with --fresh"),
    ],
)
def test_bad_input_exits_with_two_and_one_line(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_text("text")
    (tmp_path / "empty.toml").write_text("# Only a comment\n")
    for name in ("other", "broken"):
        FolderSearch(tmp_path / name, parse_spec(SPEC), 0)
    (tmp_path / "broken" / CHECKPOINT).write_bytes(b"PK\x03\x04")
    assert main(["evolve", *arguments]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_maze_says_how_often_the_goal_is_reached(capsys, tmp_path):
    assert main(["evolve", "--preset=point-maze", "--evaluations=4", f"--out={tmp_path}"]) == 0
    assert "It reaches the goal in 0% of those episodes." in capsys.readouterr().out


def test_a_limit_chooses_anew_from_the_front_of_a_finished_search(capsys, tmp_path):
    def result(*limit):
        search = ["--preset=point-maze", "--evaluations=64", f"--out={tmp_path}", "--json"]
        assert main(["evolve", *search, *limit]) == 0
        said = capsys.readouterr()
        return json.loads(said.out), said.err

    rewards = [each["reward"] for each in result()[0]["front"]]
    worst, best = rewards[0], rewards[-1]
    assert worst < best
    for limit, reward in [
        ("--within=0", best),
        (f"--least-reward={worst}", worst),
        ("--within=1", next(each for each in rewards if each >= best - abs(best))),
        (f"--least-reward={best + 1}", best),
    ]:
        found, said = result(limit)
        assert found["best"]["search_reward"] == reward
        assert ("Nothing found reaches" in said) == limit.endswith(f"={best + 1}")
    options = {"preset": "point-maze", "evaluations": 64, "out": tmp_path, "progress": False}
    assert evolve(**options, least_reward=worst).size < evolve(**options, within=0).size


def test_the_presets_are_listed(capsys):
    assert main(["evolve", "--list"]) == 0
    assert "walker" in capsys.readouterr().out
