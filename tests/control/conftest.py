import pytest

import simulator
from mlpie.control.tasks import TASKS
from tests.control.tools import Mimic


@pytest.fixture(scope="package")
def taichi():
    """The kernel on one thread, for tests that simulate."""
    if not simulator.available():
        pytest.skip("Taichi has no build for this platform")
    return simulator.start(threads=1)


@pytest.fixture
def mimic(monkeypatch):
    """Registers the task "mimic", as a new kind of task would be."""
    monkeypatch.setitem(TASKS, "mimic", Mimic)
