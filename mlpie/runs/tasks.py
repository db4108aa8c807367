"""The background tasks that all problems share."""

from mlpie.work.registry import TaskArguments


class SearchSlice(TaskArguments, name="runs.search"):
    """The next slice of a run, which is its own leased row."""


class ScoreFront(TaskArguments, name="runs.score-front"):
    slices: int


class ReadTable(TaskArguments, name="tables.read"):
    """Its result has a "question" if the file is ambiguous. It also rebuilds a damaged table."""


class PoolRuns(TaskArguments, name="runs.pool-tastes"):
    owner: int
    runs: list[str]
    name: str
