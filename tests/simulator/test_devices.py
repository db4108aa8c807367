"""A GPU is taken only where its check favours it. test_backend.py checks software Vulkan."""

import json
import sys

import numpy as np
import pytest

import simulator
from mlpie.cli import gpu as command
from mlpie.cli import main
from simulator import backend
from simulator.device_check import gap
from simulator.devices import verdict

GOOD = {"gaps": [1e-6, 2e-6, 0.01], "cpu": [[32, 1e5], [512, 1e5]], "gpu": [[32, 2e4], [512, 3e5]]}


@pytest.fixture
def machine(taichi, monkeypatch, tmp_path):
    """`plug` starts a process anew, with a GPU whose check runs `code`. It returns the checks."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr(backend.Backend, "_init", lambda self: None)
    for name in ("_current", "_may_choose", "_held"):
        monkeypatch.setattr(backend, name, getattr(backend, name))
    (checks := tmp_path / "checks").touch()

    def plug(found=GOOD, device="Card, driver 1", code=None):
        code = code or f"print({json.dumps(found)!r})"
        noted = f"with open({str(checks)!r}, 'a') as file: file.write('x')\n{code}"
        monkeypatch.setattr(verdict, "CHECK", [sys.executable, "-S", "-c", noted])
        for module in (backend, command):
            monkeypatch.setattr(module, "device_name", lambda arch: device)
        backend._gpu.cache_clear()
        simulator.start(threads=1)
        return lambda: len(checks.read_text())

    yield plug
    backend._gpu.cache_clear()


def test_a_gpu_gets_the_batches_on_which_it_is_faster(machine):
    checks = machine()
    assert (backend.for_batch(1).device, backend.current().device, checks()) == ("", "", 0)
    taken = [backend.for_batch(robots).arch == "cuda" for robots in (32, 128, 256, 10_000)]
    assert taken == [False, False, True, True]
    assert simulator.hold(512).label == backend.for_batch(1).label == "Card, driver 1 (cuda)"
    assert simulator.hold(64) is backend.for_batch(10_000) is backend.current()


def test_a_verdict_is_remembered_until_the_driver_changes(machine):
    wrong = GOOD | {"gaps": [0.5] * 3}
    for found, device, arch, count in (
        (GOOD, "Card, driver 1", "cuda", 1),
        (wrong, "Card, driver 1", "cuda", 1),
        (wrong, "Card, driver 2", backend.CPU, 2),
    ):
        checks = machine(found, device)
        assert (backend.for_batch(512).arch, checks()) == (arch, count)


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ({"found": GOOD | {"gaps": [0.01] * 3}}, "disagrees with the CPU by up to 0.01"),
        ({"found": GOOD | {"gaps": [0, 0, np.inf]}}, "disagrees with the CPU by up to inf"),
        ({"code": "raise SystemExit('no memory')"}, "exit code 1: no memory"),
    ],
)
def test_a_gpu_that_fails_is_passed_over_and_refused_by_name(
    machine, monkeypatch, capsys, check, cause
):
    machine(**check)
    assert backend.for_batch(512).arch == backend.CPU and cause in capsys.readouterr().err
    monkeypatch.setenv("TI_ARCH", "cuda")
    with pytest.raises(simulator.UnavailableError, match=cause):
        simulator.start(threads=1)


def test_a_check_that_hangs_is_ended(machine, monkeypatch):
    monkeypatch.setattr(verdict, "CHECK_SECONDS", 0.05)
    machine(code="import time; time.sleep(600)")
    assert backend.for_batch(512).arch == backend.CPU


def test_paths_that_end_early_or_hold_no_number_are_infinitely_far():
    path = np.zeros((3, 2, 2))
    assert [gap(path, each) for each in (path - 1, path[:2], path * np.nan)] == [1, np.inf, np.inf]


def test_the_command_checks_again_and_prints_agreement_and_speeds(machine, capsys):
    machine(code="raise SystemExit(1)")
    assert backend.for_batch(512).arch == backend.CPU
    machine()
    assert main(["gpu", "--threads", "1"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "median 2.0e-06" in printed and "batches like these: 512." in printed
    assert printed.endswith("32 100,000 20,000 512 100,000 300,000")
    assert backend.for_batch(512).arch == "cuda"


def test_the_command_replaces_the_verdict_of_a_worker_with_fewer_threads(machine):
    machine(code="print('a driver says hello')")
    assert backend.for_batch(512).arch == backend.CPU
    machine(code=f"print({json.dumps(GOOD)!r}); print('a driver says goodbye')")
    assert main(["gpu", "--threads", "2"]) == 0
    assert backend.for_batch(512).arch == "cuda"


def test_the_command_prints_strict_json_for_a_device_that_gives_no_number(machine, capsys):
    machine(GOOD | {"gaps": [0, np.inf]})
    assert main(["gpu", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["gaps"], found["agrees"]) == ([0, None], False)
