"""A robot job on two real Celery workers, of which one is killed on the way."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import psutil
import psycopg
import pytest

import simulator
from mlpie.control.engine import ControlEngine
from mlpie.control.presets import read_spec
from tests.programs import until
from tests.server import Server

pytestmark = pytest.mark.skipif(not simulator.available(), reason="Taichi is not installed")

SPEC = {"evaluations": 960, "algorithm": {"kind": "nsga2", "population": 96, "offspring": 96}}
START = f"""
from mlpie.control.presets import read_spec
from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.robots.spec import RobotSpec, start_job
from mlpie.site.signin import owner
spec = RobotSpec(read_spec({SPEC})).spec(EstimatorSettings("size"), 0, asking=False)
start_job(owner(), "Shared", spec, seeds=1)
"""


@contextmanager
def worker(site):
    command = [sys.executable, "-m", "mlpie", "worker", "background", "--processes", "1"]
    process = psutil.Popen(command, cwd=site.home, env=site.environment, stdout=subprocess.DEVNULL)
    try:
        yield process
    finally:
        kill(process)


def kill(process):
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


def simulates(process):
    """A worker loads Taichi with its first robot."""
    children = process.children(recursive=True)
    return any("taichi" in each.path for child in children for each in child.memory_maps())


def test_two_workers_share_a_job_and_one_finishes_it_alike_alone(postgres, redis, tmp_path):
    url = postgres.new_database("robots")
    services = {"DATABASE_URL": url, "REDIS_URL": redis.url}
    site = Server(tmp_path, MLPIE_LEASE_SECONDS="3", MLPIE_CORES="1", **services)
    site.manage("migrate")
    with ExitStack() as stack:
        database = stack.enter_context(psycopg.connect(url, autocommit=True))

        def read(query):
            return [value for (value,) in database.execute(query)]

        workers = [stack.enter_context(worker(site)) for _ in range(2)]
        until(lambda: read("SELECT count(*) FROM work_worker") == [2])
        site.manage("shell", "-c", START)

        shares = set()  # Of generations, as workers were seen to hold them.

        def under_way():
            shares.update(read("SELECT id FROM runs_backgroundtask WHERE lease IS NOT NULL"))
            return len(shares) >= 3

        until(under_way)
        assert all(map(simulates, workers))
        kill(workers[0])
        assert read("SELECT status FROM runs_run") == ["active"]
        until(lambda: read("SELECT status FROM runs_run") != ["active"])
        assert read("SELECT evaluations FROM runs_run") == [SPEC["evaluations"]]
        [front] = read("SELECT front FROM runs_checkpoint")

    alone = ControlEngine(read_spec(SPEC), seed=0)
    alone.advance(SPEC["evaluations"])
    expected = [each.to_json() for each in alone.front()]
    assert [(each["formulas"], each["quality"]) for each in front] == [
        (each["formulas"], each["quality"]) for each in expected
    ]
