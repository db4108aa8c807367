"""What differs on Windows, brought about here."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from mlpie import stored
from mlpie.cli import main
from mlpie.errors import InputError
from tests.regression.sample_tables import save


def test_output_to_a_file_with_a_code_page_is_utf_8_with_one_ending_a_line(tmp_path, monkeypatch):
    table, model = save(tmp_path, [["μ", "y"], *([n, 2 * n] for n in range(9))]), tmp_path / "m"

    def printed(*words):
        file = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n", write_through=True)
        monkeypatch.setattr(sys, "stdout", file)
        assert main([*map(str, words)]) == 0
        return file.buffer.getvalue().decode()

    assert "μ" in printed("fit", table, "--target=y", "--evaluations=300", "--save", model)
    lines = printed("predict", model, table).split("\r\n")
    assert lines[0].startswith("μ,y,predicted y") and "\r" not in "".join(lines)


def test_a_file_that_is_open_for_a_while_is_replaced_after_it(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "In use")] * 2, Path.replace

    def reluctantly(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", reluctantly)
    monkeypatch.setattr(stored, "MOVE_PAUSES", (0, 0))
    stored.write_file(tmp_path, "a", b"new")
    refusals += [PermissionError(13, "In use")] * 3
    with pytest.raises(InputError, match="In use"):
        stored.write_file(tmp_path, "a", b"newer")
    assert (tmp_path / "a").read_bytes() == b"new"


def test_help_loads_no_django_and_makes_no_data_folder(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "mlpie", "serve", "--help"]
    home = {"MLPIE_HOME": str(tmp_path / "home")}
    done = subprocess.run(command, env=os.environ | home, capture_output=True, text=True)
    assert "--no-browser" in done.stdout and "django" not in done.stderr
    assert not [*tmp_path.iterdir()]
