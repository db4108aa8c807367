import gc

import pytest

from mlpie.runs.throttle import local_counts
from tests.runs.tools import answer, make_dataset, start_run


@pytest.fixture(autouse=True)
def fresh_counts():
    yield
    local_counts.clear()


@pytest.fixture
def home(settings, tmp_path, transactional_db):
    """A home folder of the test's own, and a database that nothing else holds open."""
    settings.HOME = tmp_path / "home"
    settings.HOME.mkdir()
    settings.MEDIA_ROOT = settings.HOME / "files"
    gc.collect()  # Closes the connections of earlier tests' threads.
    return settings.HOME


@pytest.fixture
def run(home, alice):
    """It has had two answers, and waits for the third."""
    return answer(start_run(make_dataset(alice)), 2)
