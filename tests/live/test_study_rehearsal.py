"""Rehearsals, on real servers that the commands start themselves."""

import json
import os
import subprocess
import sys

import pytest

from mlpie.cli import main
from tests.programs import ROOT, program


def run(module, *arguments, **environment):
    lean = {"MLPIE_CORES": "1", "MLPIE_LEASE_SECONDS": "2", **environment}
    inherited = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
    command = [sys.executable, "-m", module, *arguments, "--json"]
    done = subprocess.run(command, cwd=ROOT, env=inherited | lean, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_throwaway_rehearsal_passes_the_waiting_room_and_leaves_nothing(tmp_path):
    arguments = ["--bots", "2", "--seats", "1", "--answers", "5", "--think", "0"]
    folders = {"MLPIE_HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    figures = run("mlpie", "study", "rehearse", *arguments, **folders)
    assert (figures["participants"], figures["completed"], figures["waited_for_a_seat"]) == (
        2,
        2,
        1,
    )
    assert figures["exported"] == figures["acknowledged"] >= 2 * (5 + 3)
    assert figures["ack_p99_ms"] > 0
    assert not [*tmp_path.glob("home"), *tmp_path.glob("rehearsal*")]


def test_no_answer_is_lost_or_doubled_when_worker_web_server_and_redis_are_killed():
    program("redis-server"), program("initdb")
    figures = run("benchmarks.study_load", "--celery", "--only", "crashes", "--bots", "4")[
        "crashes"
    ]
    assert figures.pop("acknowledged") >= 4 * 15
    assert figures == {
        "killed": ["worker", "web server", "Redis"],
        "participants": 4,
        "completed": 4,
        "missing_from_export": 0,
        "surplus_in_export": 0,
    }


@pytest.mark.parametrize(
    "arguments",
    [["--bots", "0"], ["--think", "nan"], ["--link", "join/abc"], ["--link", "x", "--seats", "3"]],
)
def test_bad_arguments_are_refused_in_one_line(arguments, capsys):
    assert main(["study", "rehearse", *arguments]) == 2
    assert capsys.readouterr().err.count("\n") == 1
