"""Real programs for tests: Chromium, Redis and PostgreSQL."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def program(*names):
    """The path of the first that is installed. Skips the test if none is, except in CI."""
    debian = [str(path) for path in sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    search = os.pathsep.join([*debian, os.environ["PATH"]])
    for name in names:
        if path := shutil.which(name, path=search):
            return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")


def until(condition, seconds=180):
    """Return the first true value of ``condition()``. The limit only ends a test that hangs."""
    start = asked = time.monotonic()
    while not (value := condition()):
        now = time.monotonic()
        assert now < start + seconds, "The wait timed out."
        time.sleep(min(0.05 + 3 * (now - asked), 1))  # Or a costly page would starve the workers.
        asked = time.monotonic()
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        options = ["--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(
            [program("redis-server"), *options], stdout=subprocess.DEVNULL
        )
        until(lambda: listening(self.port))

    def kill(self):
        self.process.kill()
        self.process.wait()


class Postgres:
    def __init__(self):
        self.bin = Path(program("initdb")).resolve().parent
        self.port = free_port()
        self.folder = tempfile.mkdtemp(prefix="mlpie-postgres-")
        self.user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-D", self.folder, "-U", "mlpie", "-A", "trust", "-E", "UTF8", "-N")
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "start", "-w", "-D", self.folder, "-o", options)

    def new_database(self, name):
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "mlpie", name)
        return f"postgres://mlpie@127.0.0.1:{self.port}/{name}"

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate", "-D", self.folder)
        shutil.rmtree(self.folder)

    def _run(self, name, *arguments):
        command = [self.bin / name, *arguments]
        subprocess.run(command, user=self.user, cwd="/", check=True, stdout=subprocess.DEVNULL)
