"""The background tasks on a study's data. Each has a ReviewJob, which says whose data it is."""

from mlpie.work.registry import TaskArguments


class WriteExport(TaskArguments, name="studies.export"):
    form: str  # A key of export.FILES.
    identified: bool
    revision: str = ""  # That of the records when it was asked for.


class PoolTastes(TaskArguments, name="studies.pool-tastes"):
    """Fits the group's taste."""
