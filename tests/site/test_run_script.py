"""The script that installs and starts ML-PIE, with pip stood in for."""

import runpy
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from tests.programs import ROOT


@pytest.fixture
def script(tmp_path):
    names = runpy.run_path(str(ROOT / "run"))["main"].__globals__
    names["VENV"] = tmp_path
    return names


@pytest.mark.parametrize("refusals", [0, 1, 2])
def test_linux_takes_the_cpu_build_of_torch_wherever_it_is_found(script, monkeypatch, refusals):
    asked = []

    def pip(command, **_):
        asked.append(command)
        return SimpleNamespace(returncode=len(asked) <= refusals)

    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(subprocess, "run", pip)
    monkeypatch.setattr(subprocess, "call", lambda command, **_: 0)
    script["install"]("")
    assert all(any(word.endswith("+cpu") for word in command) for command in asked)
    assert ["--index-url" in command for command in asked] == [False, True][: 1 + bool(refusals)]
    assert (script["VENV"] / "installed").exists()


def test_where_a_process_cannot_be_replaced_it_waits_and_passes_the_status_on(script, monkeypatch):
    script.update(
        WINDOWS=True, PYTHON=sys.executable, signal=SimpleNamespace(signal=print, SIGINT=2)
    )
    with pytest.raises(SystemExit, match="7"):
        script["become"]("-S", "-c", "raise SystemExit(7)")


@pytest.mark.parametrize(
    ("system", "machine", "built"),
    [
        *[("linux", "x86_64", True), ("win32", "AMD64", True), ("darwin", "arm64", True)],
        *[("linux", "aarch64", False), ("win32", "ARM64", False), ("darwin", "x86_64", False)],
    ],
)
def test_taichi_is_asked_for_only_where_it_has_a_build(system, machine, built):
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (taichi,) = (need for need in map(Requirement, needs) if need.name == "taichi")
    place = {"sys_platform": system, "platform_machine": machine, "python_version": "3.12"}
    assert taichi.marker.evaluate(place) == built
