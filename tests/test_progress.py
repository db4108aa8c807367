import sys

import pytest

from mlpie import progress
from tests.programs import until


@pytest.fixture
def lines(monkeypatch):
    said = []
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.001)
    monkeypatch.setattr(progress, "say", said.append)
    return said


def test_a_log_is_told_of_a_step_while_it_runs(lines):
    with progress.progress_bar() as show:
        show("Searching", 0.25)
        until(lambda: "Searching: 25%" in lines)
        show("Explaining", None)
        until(lambda: "Explaining…" in lines)


def test_a_library_logs_only_steps_of_unknown_length(lines):
    with progress.progress_bar(None) as show:
        show("Searching", 0.25)
        show("Compiling", None)
        until(lambda: lines)
    assert set(lines) == {"Compiling…"}


def test_a_terminal_gets_a_bar_and_its_streams_back(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "BAR_SECONDS", 0)
    before = sys.stderr
    with progress.waiting("Reading [b].csv"):
        until(lambda: sys.stderr is not before)
    assert sys.stderr is before
    assert "Reading [b].csv" in capsys.readouterr().err
