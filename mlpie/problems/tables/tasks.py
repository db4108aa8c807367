"""The background tasks on tables."""

from typing import Any

from mlpie.work.registry import TaskArguments


class Predict(TaskArguments, name="tables.predict"):
    """Its result has "notes", or else a "question"."""

    key: str  # Of the scorecard.
    filename: str
    options: dict[str, Any]  # How to read the file.


class FitBaselines(TaskArguments, name="tables.fit-baselines"):
    """The usual models, fitted to the same rows for comparison."""
