from tests.runs.fixtures import dataset, done, run  # noqa: F401
