import os
import subprocess
import sys

import pytest

from mlpie.errors import InputError
from mlpie.site import environment
from tests.programs import ROOT, free_port

READERS = {
    "MLPIE_URL": environment.public_url,
    "DATABASE_URL": environment.database_from_url,
    "REDIS_URL": environment.redis_url,
    "MLPIE_CORES": lambda: environment.positive("MLPIE_CORES", 1),
}
WRONG = {
    "MLPIE_URL": ["a.test", "ftp://a.test", "https://", "https://a.test/pie", "https://a.test:x",
                  "https://a.test:99999", "https://u:secret@a.test", "https://*", "https://[1]"],
    "DATABASE_URL": ["secret", "mysql://u:secret@a.test/d", "postgres://u:secret@a.test",
                     "postgres://u:secret/1@a.test/d", "postgres://u:secret@[/d", "sqlite://"],
    "REDIS_URL": ["a.test:6379", "redis://:secret@a.test:x", "amqp://u:secret@a.test", "redis://"],
    "MLPIE_CORES": ["many", "0", "nan", "inf"],
}  # fmt: skip


def python(tmp_path, *arguments, **variables):
    variables = {**os.environ, "MLPIE_HOME": str(tmp_path), **variables}
    variables.pop("DJANGO_SETTINGS_MODULE", None)
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize(("name", "value"), [(n, v) for n in WRONG for v in WRONG[n]])
def test_a_wrong_value_is_named_and_not_repeated(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name) as raised:
        READERS[name]()
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("value", "origin"),
    [
        ("HTTPS://Pie.Test:443/", "https://pie.test"),
        ("https://pie.test:80", "https://pie.test:80"),
        ("http://[::1]:8000", "http://[::1]:8000"),
    ],
)
def test_the_public_url_is_an_origin(monkeypatch, value, origin):
    monkeypatch.setenv("MLPIE_URL", value)
    assert environment.public_url() == origin


def test_the_deployment_check_is_clean(tmp_path):
    arguments = ["manage.py", "check", "--deploy", "--fail-level", "DEBUG"]
    done = python(tmp_path, *arguments, MLPIE_URL="https://pie.test")
    assert done.stdout == "System check identified no issues (0 silenced).\n", done.stderr


def test_a_command_gives_the_cause_in_one_line(tmp_path):
    closed = f"postgres://u:secret@127.0.0.1:{free_port()}/d"
    for variable, cause in [
        ({"MLPIE_URL": "a.test"}, "MLPIE_URL"),
        ({"DATABASE_URL": closed}, "open"),
    ]:
        done = python(tmp_path, "-m", "mlpie", "link", **variable)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        assert cause in done.stderr and "secret" not in done.stderr


def test_seats_follow_the_workers_and_not_every_core(tmp_path):
    code = "import mlpie.site.settings as s; print(s.SEATS)"
    assert python(tmp_path, "-c", code, MLPIE_CORES="64").stdout == "100\n"
