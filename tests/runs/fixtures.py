import pytest

from tests.runs.tools import answer, caught_up, make_dataset, start_run


@pytest.fixture
def dataset(alice):
    return make_dataset(alice)


@pytest.fixture
def run(dataset):
    """Its first pair is ready."""
    return caught_up(start_run(dataset))


@pytest.fixture
def done(run):
    answer(run, 3).finish()
    return caught_up(run)
