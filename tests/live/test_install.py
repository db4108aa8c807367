"""The wheel, away from the checkout."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.programs import ROOT
from tests.server import Server


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    subprocess.run([*pip, "--no-compile", "--target", folder, wheel], check=True)
    return folder


def test_the_wheel_serves_its_own_pages_and_files(installed, tmp_path):
    server = Server(
        tmp_path,
        "--workers",
        "0",
        PYTHONPATH=str(installed),
        DJANGO_SETTINGS_MODULE="mlpie.site.settings",
    )
    with server:
        client = server.client()
        page = client.get("/").text
        files = {*re.findall('"(/static/[^"]+)"', page + client.get("/admin/").text)}
        files |= {"/static/fonts/stix-two-math.woff2", "/static/plotly/plotly.min.js"}
        assert "Find a formula you can read" in page
        assert {client.get(path).status_code for path in files} == {200}
        assert (tmp_path / "secret-key").stat().st_mode & 0o077 == 0
        assert {c.laddr.ip for c in server.process.net_connections()} == {"127.0.0.1"}


def test_the_wheel_has_its_command_and_needs_no_file_of_the_checkout(installed, tmp_path):
    environment = {**os.environ, "PYTHONPATH": str(installed), "MLPIE_HOME": str(tmp_path)}
    code = (
        "import json, mlpie.site.settings as s, simulator, survey;"
        "print(json.dumps([str(s.assets.TEMPLATES), simulator.__file__, survey.__file__]))"
    )

    def run(*command):
        return subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True
        )

    assert all(
        Path(p).is_relative_to(installed)
        for p in json.loads(run(sys.executable, "-c", code).stdout)
    )
    refused = run(installed / "bin" / "mlpie", "fit", "absent.csv", "--target", "y")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "absent.csv" in refused.stderr
